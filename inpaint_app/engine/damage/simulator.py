"""The one way in to damage simulation."""

from dataclasses import dataclass

import numpy as np

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.damage import equations, photographs, procedural
from inpaint_app.engine.damage.kinds import DEFAULT_COVERAGE, MIN_SIDE, Options, SimulationError, check_request
from inpaint_app.engine.damage.shapes import Size


@dataclass(frozen=True)
class Damaged:
    """`image` equals the mural wherever `mask` is False."""

    image: Pixels
    mask: Mask


def simulate(
    mural: Pixels,
    kind: str,
    *,
    seed: int = 0,
    coverage: float | None = None,
    sample: Pixels | None = None,
    options: Options | None = None,
) -> Damaged:
    """Damage a copy of `mural`, as photographed in `sample` or procedurally. Both are (H, W, 3) uint8 RGB.

    A sample with no coverage is stretched over the mural once, in the orientation that `seed` picks (0 is upright).
    """
    options = options or Options()
    check_request(kind, seed, coverage)
    _check_picture(mural, "mural")
    size, rng = (mural.shape[0], mural.shape[1]), np.random.default_rng(seed)
    if sample is None:
        if options.has_thresholds:
            raise SimulationError("Thresholds apply to a sample photograph, and none was given.")
        pixels, zones = procedural.draw(rng, kind, size, coverage or DEFAULT_COVERAGE[kind])
    else:
        found = _photograph(sample, kind, size, seed, options)
        pixels, zones = (
            photographs.scatter(rng, found, size, coverage) if coverage else photographs.stretch(found, size)
        )
    mask = zones > 0
    if not mask.any():
        raise SimulationError(f"The damage comes to less than one pixel of a {size[1]} × {size[0]} mural.")
    if kind == "peeling":
        image = equations.peel(mural, pixels, mask, keep_colour=options.keep_colour or sample is None)
    elif kind == "crack":
        image = equations.crack(mural, pixels, zones)
    elif kind == "mould":
        image = equations.mould(mural, pixels, mask, options.mould_strength, options.mould_floor)
    else:
        image = equations.whiten(mural, mask)
    return Damaged(image, mask)


def _photograph(sample: Pixels, kind: str, size: Size, seed: int, options: Options) -> photographs.Photograph:
    if kind == "random":
        raise SimulationError("Random masks are not taken from a photograph; leave the sample out.")
    if options.high is not None and kind not in photographs.TWO_SIDED:
        raise SimulationError(f"Damage of the kind {kind!r} is dark, so it has only a low threshold.")
    _check_picture(sample, "sample")
    turned = np.ascontiguousarray(np.rot90(sample[:, :: -1 if seed & 4 else 1], seed % 4))
    # Shrinking pales thin lines, so it comes before the thresholds are chosen.
    turned = equations.onto(turned, (min(turned.shape[0], size[0]), min(turned.shape[1], size[1])))
    found = photographs.analyse(turned, kind, options)
    if not found.zones(found.levels).any():
        raise SimulationError(
            f"No {kind} was found in the sample: its grey levels run from {found.levels.min()} to "
            f"{found.levels.max()}, and none passes the thresholds."
        )
    return found


def _check_picture(picture: Pixels, name: str) -> None:
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
        raise SimulationError(f"The {name} must be 8-bit RGB, not {picture.dtype} of shape {picture.shape}.")
    if min(picture.shape[:2]) < MIN_SIDE:
        height, width = picture.shape[:2]
        raise SimulationError(f"The {name} is {width} × {height} px; each side must be at least {MIN_SIDE}.")
