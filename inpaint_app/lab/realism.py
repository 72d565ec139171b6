"""APLDiff's realism check: measure real damage, and simulated damage of the same extent on the same walls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from django.utils.translation import gettext as _

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.damage import geometry
from inpaint_app.engine.damage.kinds import MAX_COVERAGE, SimulationError
from inpaint_app.engine.damage.simulator import simulate
from inpaint_app.lab.crops import Samples
from muralsite.errors import Refusal

# A name, a picture and its damage.
Case = tuple[str, Pixels, Mask]
# The last bin takes everything sharper.
CURVATURE_BINS = np.linspace(0, 15, 31)
EXHIBIT_SIDE = 384


@dataclass(frozen=True)
class Measures:
    name: str
    coverage: float
    # (3, 256): the share of damaged pixels at each level of red, green and blue.
    colours: Array
    skeleton_length: float
    # Mean width in pixels: area over skeleton length.
    width: float
    # NaN, and all zeros, where no branch is long enough to have a curvature.
    curvature: float
    curvatures: Array
    fractal_dimension: float


@dataclass
class Group:
    label: str
    cases: list[Measures] = field(default_factory=list)
    # Picture, mask and curvature round the most damaged part of the most damaged case.
    exhibit: tuple[Array, ...] = ()

    def add(self, name: str, picture: Pixels, mask: Mask) -> None:
        lines = geometry.skeleton(mask)
        bends, length = geometry.curvature(lines), geometry.length(lines)
        known, area = bends[np.isfinite(bends)], int(mask.sum())
        if all(area / mask.size > case.coverage for case in self.cases):
            self.exhibit = tuple(layer[_busiest(lines)].copy() for layer in (picture, mask, bends))
        self.cases.append(
            Measures(
                name,
                coverage=area / mask.size,
                colours=np.stack([np.bincount(channel, minlength=256) for channel in picture[mask].T]) / area,
                skeleton_length=length,
                width=area / max(length, 1),
                curvature=float(known.mean()) if known.size else np.nan,
                curvatures=np.histogram(known.clip(max=CURVATURE_BINS[-1]), CURVATURE_BINS)[0] / max(known.size, 1),
                fractal_dimension=geometry.fractal_dimension(mask),
            )
        )

    def values(self, measure: str) -> Array:
        values = np.array([getattr(case, measure) for case in self.cases])
        return np.asarray(values[np.isfinite(values)])

    def pooled(self, histogram: str) -> Array:
        """Every case weighs the same, whatever its size."""
        total = np.sum([getattr(case, histogram) for case in self.cases], 0)
        return np.asarray(total / np.maximum(total.sum(-1, keepdims=True), 1e-12))

    def colour_distance(self, other: "Group") -> float:
        """Earth mover's distance between the colour histograms, in 8-bit levels, averaged over the channels."""
        return float(np.abs(np.cumsum(self.pooled("colours") - other.pooled("colours"), 1)).sum(1).mean())


def compare(
    cases: Iterable[Case],
    kinds: Sequence[str],
    *,
    repeats: int = 3,
    seed: int = 0,
    tick: Callable[[], object] = lambda: None,
) -> list[Group]:
    """The real group, then one for each kind of procedural damage."""
    if repeats < 1:
        raise Refusal(f"There must be at least one repeat, not {repeats}.")
    real, simulated = Group("real"), [Group(kind) for kind in dict.fromkeys(kinds)]
    for name, picture, mask in cases:
        coverage = float(mask.mean())
        if not 0 < coverage <= MAX_COVERAGE:
            raise Refusal(f"The mask of {name} marks {coverage:.0%} of it. Damage should be white, and the rest black.")
        real.add(name, picture, mask)
        for repeat in range(seed + (len(real.cases) - 1) * repeats, seed + len(real.cases) * repeats):
            for group in simulated:
                tick()
                damaged = simulate(picture, group.label, seed=repeat, coverage=coverage)
                group.add(f"{name}, seed {repeat}", damaged.image, damaged.mask)
    return [real, *simulated]


def comparisons(
    murals: Iterable[Case],
    kinds: Sequence[str],
    samples: Samples,
    tick: Callable[[], object] = lambda: None,
    **runs: int,
) -> dict[str, list[Group]]:
    """The report's sections: the murals, if there are any, and then each kind of sample."""
    sections = {_("Damaged murals"): (murals, kinds)}
    for kind, photographs in samples.items():
        sections[_("Sample photographs: %(kind)s") % {"kind": kind}] = extracted(photographs.items(), kind), [kind]
    compared = {title: compare(cases, chosen, tick=tick, **runs) for title, (cases, chosen) in sections.items()}
    return {title: groups for title, groups in compared.items() if groups[0].cases}


def extracted(photographs: Iterable[tuple[str, Pixels]], kind: str) -> Iterator[Case]:
    """Sample photographs with the masks that the simulator finds in them."""
    for name, photograph in photographs:
        try:
            yield name, photograph, simulate(photograph, kind, sample=photograph).mask
        except SimulationError as error:
            raise Refusal(f"{name}: {error}") from error


def _busiest(lines: Mask) -> tuple[slice, slice]:
    tops, lefts = (range(0, max(side - EXHIBIT_SIDE, 0) + 1, EXHIBIT_SIDE // 3) for side in lines.shape)
    windows = ((slice(y, y + EXHIBIT_SIDE), slice(x, x + EXHIBIT_SIDE)) for y in tops for x in lefts)
    return max(windows, key=lambda window: np.count_nonzero(lines[window]))
