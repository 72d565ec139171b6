"""The inputs of APLDiff's four set-ups."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotations.imaging.arrays import write_png
from annotations.imaging.errors import ImageError
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.damage.equations import onto, whiten
from inpaint_app.engine.damage.geometry import skeleton
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.sparse import Box, depth
from inpaint_app.lab.crops import Samples, check_samples, damage, digest, grid, seed_from
from inpaint_app.lab.experiment.design import Design
from inpaint_app.lab.experiment.outside import add_result
from inpaint_app.lab.experiment.store import Case, Store
from inpaint_app.lab.walls import Wall
from muralsite.errors import Refusal

# Each case draws its coverage evenly from a range, so that there is a breakdown by mask ratio.
COVERAGE = {
    "random": (0.05, 0.5),
    "peeling": (0.05, 0.3),
    "wrinkle": (0.02, 0.12),
    "crack": (0.02, 0.1),
    "mould": (0.05, 0.3),
}


def eroded(mask: Mask, pixels: int) -> Mask:
    """What a hand would mark: all but the rim. It still follows a hairline, which plain erosion would erase."""
    return (depth(mask) > pixels) | skeleton(mask)


def source_names(clean: Sequence[Wall], damaged: Sequence[Wall], samples: Samples) -> dict[str, list[str]]:
    return {
        "clean": [wall.name for wall in clean],
        "damaged": [wall.name for wall in damaged],
        "samples": sorted(f"{kind}: {name}" for kind, photographs in samples.items() for name in photographs),
    }


def prepare(
    store: Store,
    design: Design,
    clean: Sequence[Wall],
    damaged: Sequence[Wall],
    samples: Samples,
    tick: Callable[[], object] = lambda: None,
) -> None:
    """Write every case. From then on the experiment no longer depends on its sources."""
    check_samples(samples, design.size)
    store.begin()
    cases: list[Case] = []
    skipped: list[str] = []
    if set(design.setups) - {"real"}:
        for number, crop in enumerate(islice(_crops(clean, design, skipped), design.crops)):
            tick()
            cases += _cases_with_truth(store, design, samples, number, *crop)
    if "real" in design.setups:
        for case in _real_cases(store, design, damaged, skipped):
            tick()
            cases.append(case)
    if not cases:
        need = _("There is nothing to test on. It takes clean murals of at least %(side)d px, or masked ones.")
        raise Refusal(" ".join([need % {"side": design.crop}, *skipped[:3]]))
    store.write_plan(design, cases, sources=source_names(clean, damaged, samples), skipped=skipped)


def _crops(walls: Sequence[Wall], design: Design, skipped: list[str]) -> Iterator[tuple[str, Box, Pixels]]:
    """Murals take turns, since crops of different murals say more than crops of one."""
    seen: set[str] = set()

    # Only the latest: a folder of murals does not fit in memory, and a lone one should be decoded once.
    opened = lru_cache(1)(lambda open_: open_())

    def crops_of(wall: Wall) -> Iterator[tuple[str, Box, Pixels]]:
        try:
            boxes = list(grid(opened(wall.open).height, opened(wall.open).width, design.crop, wall.marked))
            if not boxes and not wall.marked:
                skipped.append(_("%(name)s is smaller than a crop.") % {"name": wall.name})
            for box in sorted(boxes, key=lambda box: seed_from(design.seed, wall.name, box)):
                pixels = onto(wall.pixels(opened(wall.open).crop(*box)), (design.size, design.size))
                if (key := digest(pixels)) in seen:
                    # Counted twice, it would narrow the intervals.
                    skipped.append(_("A crop of %(name)s repeats an earlier one.") % {"name": wall.name})
                    continue
                seen.add(key)
                yield wall.name, box, pixels
        except ImageError as error:
            skipped.append(str(error))

    # The first turn is lazy, so that a few crops from a large folder read only a few files.
    turns = [crops_of(wall) for wall in sorted(walls, key=lambda wall: seed_from(design.seed, wall.name))]
    for crops in turns:
        yield from islice(crops, 1)
    yield from (crop for turn in zip_longest(*turns) for crop in turn if crop)


def _cases_with_truth(
    store: Store, design: Design, samples: Samples, number: int, mural: str, box: Box, clean: Pixels
) -> Iterator[Case]:
    truth, kinds = f"{number:04}", PHOTOGRAPHED_KINDS
    write_png(store.path("truth", truth), clean)
    for kind in ("random", *(kinds if design.every_kind else [kinds[number % len(kinds)]])):
        seed = seed_from(design.seed, mural, box, kind)
        rng = np.random.default_rng([seed, 1])
        hurt, sample = damage(clean, kind, seed, rng.uniform(*COVERAGE[kind]), samples)
        facts: dict[str, Any] = {"mural": mural, "box": box, "seed": seed, "truth": truth, "kind": kind}
        facts |= {"sample": sample or ""}
        setup, name = ("random", f"random-{truth}") if kind == "random" else ("masks", f"masks-{kind}-{truth}")
        if setup in design.setups:
            # Blanked, so that a method run elsewhere cannot see the answer either.
            yield _write(store, name, whiten(clean, hurt.mask), hurt.mask, hurt.mask, setup=setup, **facts)
        if kind != "random" and "simulated" in design.setups:
            name, erosion = f"simulated-{kind}-{truth}", int(rng.integers(1, 3))
            mask = _widened(eroded(hurt.mask, erosion), design)
            yield _write(store, name, hurt.image, mask, hurt.mask, setup="simulated", erosion=erosion, **facts)


def _real_cases(store: Store, design: Design, walls: Sequence[Wall], skipped: list[str]) -> Iterator[Case]:
    windows = ((wall, *window) for wall in walls for window in wall.damaged_windows())
    for number, (wall, box, picture, marked) in enumerate(windows):
        spared, unusable = (each.read(box) if each else np.zeros_like(marked) for each in (wall.spared, wall.unusable))
        mask = _widened(marked, design) & ~spared
        if (mask | unusable).all():
            skipped.append(_("The mask of %(name)s leaves no intact paint to restore from.") % {"name": wall.name})
            continue
        facts = {"setup": "real", "mural": wall.name, "box": box, "seed": design.seed}
        case = _write(store, f"real-{number:04}", picture, mask, marked, **facts)
        if (unusable & ~mask).any():
            write_png(store.path("unusable", case.name), unusable)
        for method, read in wall.results.items():
            store.add_brought(method)
            add_result(store, method, case, wall.pixels(read(box)))
        yield case


def _widened(mask: Mask, design: Design) -> Mask:
    return depth(~mask) <= design.margin


def _write(store: Store, name: str, picture: Pixels, mask: Mask, exact: Mask, **facts: Any) -> Case:
    if mask.all():
        raise Refusal(_("The margin leaves no intact paint in a crop. Choose a smaller one."))
    write_png(store.path("damage", name), exact)
    write_png(store.path("inputs/images", name), picture)
    write_png(store.path("inputs/masks", name), mask)
    return Case(name, ratio=float(exact.mean()), given_ratio=float(mask.mean()), **facts)
