"""Many ways to fill a hole, good and bad, for `fill_quality` to learn from.

Each takes a generator, the truth and the hole. `_spoilt` cheats: it spoils the truth in one way at a time.
OpenCV's FSR and ShiftMap are left out, so that the benchmark can try the score on methods that it has never seen.
"""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.restoration import inpaint_biharmonic

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.damage import plaster
from inpaint_app.engine.damage.shapes import fractal_noise
from inpaint_app.engine.interpolate import push_pull, resize
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.patchmatch import Field, blur, patch_means
from inpaint_app.engine.methods.registry import load_filler
from inpaint_app.engine.sparse import depth

Fill = Callable[[np.random.Generator, Picture, Mask], Array]


def _marching(flag: int) -> Fill:
    def fill(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
        known = (push_pull(truth, hole) * 255).round().astype(np.uint8)
        return cv2.inpaint(known, hole.astype(np.uint8), int(rng.choice([3, 3, 3, 5])), flag) / 255

    return fill


def _biharmonic(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    return inpaint_biharmonic(truth, hole, channel_axis=-1)


def _smooth(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    return push_pull(truth, hole) + rng.standard_normal((*hole.shape, 1)) * max(0, rng.uniform(-0.03, 0.05))


def _auto(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    window = Window(truth * ~hole[..., None], hole, hole, ~hole, int(rng.integers(2**31)))
    return load_filler("auto").fill([window], lambda share: None)[0]


def _network(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    """`auto` with no paint to copy: true contours near the rim, and fog further in."""
    window = Window(truth * ~hole[..., None], hole, hole, np.zeros_like(hole), 0)
    estimate = load_filler("auto").fill([window], lambda share: None)[0]
    return estimate + (blur(estimate, 1.2) - estimate) * np.minimum(depth(hole) / 4, 1)[..., None] * rng.random()


def _patches(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    """Wexler et al. 2007: patches vote, from coarse to fine."""
    side, stride = (8, 2) if rng.random() < 0.6 else (int(rng.choice([4, 8, 12])), 4)
    estimate = push_pull(truth, hole)
    for shrink in (4, 2, 1):
        size = len(hole) // shrink
        gap = resize(hole.astype(np.float32), size, size, cv2.INTER_AREA) > 0
        known, allowed = resize(truth, size, size, cv2.INTER_AREA), patch_means(~gap, side) > 0.999
        estimate = np.where(gap[..., None], resize(estimate, size, size), known)
        if not allowed.any():
            continue
        field = Field(gap, allowed, side, stride, int(rng.integers(2**31)))
        for _ in range(3):
            paint = cv2.cvtColor(estimate, cv2.COLOR_RGB2RGBA)
            field.search(paint, np.ones(gap.shape, np.float32), paint, sweeps=2)
            votes = field.vote(paint)
            estimate = np.where(gap[..., None], votes[..., :3] / np.maximum(votes[..., 4:], 1e-9), known)
    return estimate


def _stamped(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    """A clone stamp in a hurry: each part is copied from whichever of a few places suits its surroundings."""
    guess, reach = push_pull(truth, hole), rng.uniform(2, 10)
    trust = np.where(hole, np.float32(rng.uniform(0.01, 0.3)), np.float32(1))
    result, least = guess, np.full(hole.shape, np.inf, np.float32)
    for shift in rng.integers(-60, 61, (int(2 ** rng.uniform(2.5, 5.5)), 2)):
        source, unknown = np.roll(guess, shift, (0, 1)), np.roll(hole, shift, (0, 1))
        cost = blur(np.square(source - guess).sum(2) * trust + 0.05 * unknown, reach) + 9 * unknown
        result, least = np.where((cost < least)[..., None], source, result), np.minimum(cost, least)
    return result


def _spoilt(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    rows, columns = np.indices(hole.shape, np.float32)
    match rng.integers(4):
        case 0:
            return blur(truth, rng.uniform(0.8, 5))
        case 1:
            return truth * rng.normal(1, 0.1) + rng.normal(0, 0.05, 3)
        case 2:
            across, down = (fractal_noise(rng, (len(hole),) * 2, 60) * 2 + rng.normal(0, 5) for _ in range(2))
            return cv2.remap(truth, columns + across, rows + down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    return plaster.ground(rng, [], len(hole))


def _tinted(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    return _patches(rng, truth, hole) + rng.normal(0, 0.04) + rng.normal(0, 0.03, 3)


# A case gets one fill from each group.
GROUPS: tuple[tuple[Fill, ...], ...] = (
    (_marching(cv2.INPAINT_TELEA), _marching(cv2.INPAINT_NS)),
    (_biharmonic, _biharmonic, _marching(cv2.INPAINT_NS), _smooth),
    (_network, _network, _auto),
    (_patches, _patches, _patches, _auto),
    (_stamped,),
    (_spoilt, _spoilt, _tinted, _marching(cv2.INPAINT_TELEA)),
)


def several_fills(rng: np.random.Generator, truth: Picture, hole: Mask) -> Array:
    """(len(GROUPS), height, width, 3) uint8, each equal to the truth outside the hole."""
    fills = [group[int(rng.integers(len(group)))](rng, truth, hole) for group in GROUPS]
    return (np.where(hole[..., None], np.clip(fills, 0, 1), truth) * 255).round().astype(np.uint8)
