"""APLDiff's Eq. 1-11, with the corrections given in docs/simulation.md.

Pictures are (height, width, 3) uint8 RGB. A transfer takes a sample already mapped onto the mural,
returns a new picture, and writes only where the sample is damaged.
"""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.damage.shapes import Size

# Eq. 6's 0.5 and 1, doubled to fit a byte.
TRANSITION, CORE = 1, 2
CORE_RATIO = 0.8
CRACK_WEIGHTS = np.array([0, 0.6, 0.9])
CRACK_GAIN, CRACK_LIFT = 0.8, 10


def grey(picture: Pixels) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def onto(sample: Array, size: Size) -> Array:
    """Eq. 1, backwards: every mural pixel reads the sample, so enlarging leaves no gaps."""
    shrinking = size[0] <= sample.shape[0] and size[1] <= sample.shape[1]
    return cv2.resize(sample, size[::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def peeled_points(levels: Array, low: float, high: float) -> Mask:
    """Eq. 2."""
    return (levels > high) | (levels < low)


def peel(mural: Pixels, sample: Pixels, region: Mask, keep_colour: bool = False) -> Pixels:
    """Eq. 3."""
    return _replaced(mural, region, sample[region] if keep_colour else grey(sample)[region][:, None])


def wrinkled_points(levels: Array, low: float, high: float) -> Mask:
    """Eq. 4."""
    return (levels <= low) | (levels >= high)


def whiten(mural: Pixels, region: Mask) -> Pixels:
    """Eq. 5."""
    return _replaced(mural, region, np.array(255))


def crack_zones(levels: Array, edge: float) -> Array:
    """Eq. 6: CORE, TRANSITION or 0."""
    return (levels <= edge).astype(np.uint8) + (levels <= CORE_RATIO * edge)


def crack(mural: Pixels, sample: Pixels, zones: Array) -> Pixels:
    """Eq. 7 and 8."""
    region = zones > 0
    return _blended(mural, region, CRACK_GAIN * sample[region] + CRACK_LIFT, CRACK_WEIGHTS[zones[region]])


def mould_weights(spots: Array, strength: float, floor: float) -> Array:
    """Eq. 11, for (count, 3) colours."""
    return np.clip(np.linalg.norm(spots - spots.mean(0), axis=1) / 255 * strength, floor, 1)


def mould(mural: Pixels, sample: Pixels, region: Mask, strength: float, floor: float) -> Pixels:
    """Eq. 9 and 10."""
    spots = sample[region]
    return _blended(mural, region, spots, mould_weights(spots, strength, floor))


def _blended(mural: Pixels, region: Mask, colours: Array, weights: Array) -> Pixels:
    weights = weights[:, None]
    return _replaced(mural, region, np.rint((1 - weights) * mural[region] + weights * colours))


def _replaced(mural: Pixels, region: Mask, colours: Array) -> Pixels:
    damaged = mural.copy()
    damaged[region] = colours
    return damaged
