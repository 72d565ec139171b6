"""Colour casts, as CIEDE2000 differences between mean colours."""

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.metrics.planes import strips
from inpaint_app.engine.metrics.registry import MetricError

# How far from the seam each side's mean reaches: enough to average out grain, and not the painting's design.
REACH = 4


def ciede2000(first: Array, second: Array) -> Array:
    """Between colours (..., 3) in CIELAB, with every weight at 1."""
    return np.asarray(deltaE_ciede2000(first, second))


def _difference(first: Array, second: Array) -> Array:
    """Between colours (n, 3) in sRGB from 0 to 255."""
    return ciede2000(*(rgb2lab(each.astype(np.float64) / 255) for each in (first, second)))


def bias(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    inside = None if mask is None else mask.view(np.uint8)
    return float(_difference(*(np.array([cv2.mean(each, inside)[:3]]) for each in (image, reference)))[0])


def seam_step(image: Pixels, mask: Mask) -> float:
    total, count = 0.0, 0
    for top, bottom in strips(mask.shape, 16 * REACH):
        start = max(top - REACH, 0)
        pixels, filled = image[start : bottom + REACH], mask[start : bottom + REACH]
        # Erosion takes what lies beyond the picture as filled, so its border is no seam.
        seam = filled & (cv2.erode(filled.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) == 0)
        seam[: top - start] = seam[bottom - start :] = False
        if seam.any():
            steps = _difference(*(_means(pixels, side, seam) for side in (filled, ~filled)))
            total, count = total + steps.sum(), count + len(steps)
    if not count:
        raise MetricError("There is no seam: the mask covers the whole picture.")
    return total / count


def _means(pixels: Pixels, side: Mask, at: Mask) -> Array:
    """(n, 3): around each pixel of `at`, the mean of the pixels on that side."""
    planes, square = np.dstack([pixels * side[..., None], side]), (2 * REACH + 1,) * 2
    sums = cv2.boxFilter(planes, cv2.CV_32F, square, normalize=False, borderType=cv2.BORDER_CONSTANT)[at]
    return np.divide(sums[:, :3], sums[:, 3:])
