"""Gradient magnitude similarity deviation (Xue et al. 2014), with the conventions of the authors' MATLAB code."""

import math

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.metrics.planes import grey, strips

STABILISER = 170
DIFFERENCE, AVERAGE = np.array([1.0, 0, -1]), np.full(3, 1 / 3)


def gmsd(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    x, y = grey(image), grey(reference)
    height, width = ((side + 1) // 2 for side in x.shape)
    count, total, squares = 0, 0.0, 0.0
    for top, bottom in strips((height, width), fewest=16):
        start = max(top - 1, 0)
        a, b = (_gradient(_halve(p[2 * start : 2 * bottom + 2]))[top - start : bottom - start] for p in (x, y))
        # One less the similarity: the same deviation, and no precision lost on near-equal images.
        unlike = np.square(a - b) / (a * a + b * b + STABILISER)
        if mask is not None:
            unlike = unlike[_halve(mask[2 * top : 2 * bottom]) > 0]
        values = unlike.ravel().astype(np.float64)
        count, total, squares = count + values.size, total + values.sum(), squares + values @ values
    return math.sqrt(max(squares - total**2 / count, 0) / max(count - 1, 1))


def _halve(plane: Array) -> Array:
    """Means of 2 × 2 blocks. Beyond the edge is black, here and in the gradient."""
    rows, columns = plane.shape
    even = cv2.copyMakeBorder(plane.astype(np.float32), 0, rows % 2, 0, columns % 2, cv2.BORDER_CONSTANT)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _gradient(plane: Array) -> Array:
    across = cv2.sepFilter2D(plane, -1, DIFFERENCE, AVERAGE, borderType=cv2.BORDER_CONSTANT)
    down = cv2.sepFilter2D(plane, -1, AVERAGE, DIFFERENCE, borderType=cv2.BORDER_CONSTANT)
    return np.sqrt(across * across + down * down)
