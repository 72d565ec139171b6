"""The difference in the correlation feature (Haralick et al. 1973) of two grey-level co-occurrence matrices.

The matrices are symmetric, with 256 levels, at a distance of one pixel. Their correlation follows from sums over
the pairs of pixels, so they are never built.
"""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.metrics.planes import grey
from inpaint_app.engine.metrics.registry import MetricError

# The first and second pixel of every pair: across, down, and along both diagonals.
DIRECTIONS = (
    (np.s_[:, :-1], np.s_[:, 1:]),
    (np.s_[:-1, :], np.s_[1:, :]),
    (np.s_[:-1, :-1], np.s_[1:, 1:]),
    (np.s_[:-1, 1:], np.s_[1:, :-1]),
)


def correlation_difference(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    return abs(correlation(grey(image), mask) - correlation(grey(reference), mask))


def correlation(plane: Array, mask: Mask | None) -> float:
    """The mean over the directions in which some pair of pixels lies inside the mask."""
    values = []
    for first, second in DIRECTIONS:
        a, b = plane[first], plane[second]
        inside = None if mask is None else (mask[first] & mask[second]).view(np.uint8)
        count = 2 * (a.size if inside is None else cv2.countNonZero(inside))
        if not count:
            continue
        # Python's integers keep the variance exact.
        total = sum(round(cv2.norm(x, cv2.NORM_L1, mask=inside)) for x in (a, b))
        squares = sum(round(cv2.norm(x, cv2.NORM_L2SQR, mask=inside)) for x in (a, b))
        if not (spread := count * squares - total**2):
            raise MetricError("GLCM correlation is undefined: one of the images is flat where they are compared.")
        values.append(1 - count * cv2.norm(a, b, cv2.NORM_L2SQR, inside) / spread)
    if not values:
        raise MetricError("GLCM correlation is undefined: no two pixels of the mask are neighbours.")
    return sum(values) / len(values)
