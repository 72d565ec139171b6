"""The shape of damage, in the terms of APLDiff's realism check."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from inpaint_app.engine.arrays import Array, Mask

# Steps along the skeleton on each side of a point; with fewer, the pixel grid's own zigzag dominates.
CHORD = 6
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def skeleton(mask: Mask) -> Mask:
    return skeletonize(mask)


def length(lines: Mask) -> float:
    """In pixels. A diagonal step counts only where no two straight steps already join its ends."""
    a, b, c, d = lines[:-1, :-1], lines[:-1, 1:], lines[1:, :-1], lines[1:, 1:]
    straight = (lines[:, :-1] & lines[:, 1:]).sum() + (lines[:-1] & lines[1:]).sum()
    return float(straight + np.sqrt(2) * ((a & d & ~b & ~c).sum() + (b & c & ~a & ~d).sum()))


def curvature(lines: Mask) -> Array:
    """Degrees per pixel along a skeleton; NaN off it, and within a chord of an end or a fork."""
    height, width = lines.shape
    padded = np.pad(lines, 1)
    ring = [padded[y : y + height, x : x + width] for y, x in _RING]
    branches = np.sum([~ring[index - 1] & ring[index] for index in range(8)], 0, np.uint8)
    stops = cv2.dilate((lines & (branches != 2)).astype(np.uint8), np.ones((3, 3), np.uint8))
    result = np.full(lines.shape, np.nan, np.float32)
    # A contour runs along each side of a line, which puts the line's pixels in order.
    for contour in cv2.findContours(lines.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        x, y = contour[:, 0].T
        # Two steps more than a chord, which is how far the smoothing carries a corner.
        clear = ndimage.maximum_filter1d(stops[y, x], 2 * (CHORD + 2) + 1, mode="wrap") == 0
        if len(x) <= 4 * CHORD or not clear.any():
            continue
        path = ndimage.gaussian_filter1d(x + 1j * y, 1.5, mode="wrap")
        behind, ahead = (path - np.roll(path, CHORD))[clear], (np.roll(path, -CHORD) - path)[clear]
        turn = np.abs(np.angle(ahead * behind.conj(), deg=True))
        result[y[clear], x[clear]] = 2 * turn / (np.abs(behind) + np.abs(ahead))
    return result


def fractal_dimension(mask: Mask) -> float:
    """By counting boxes of 1, 2, 4... px up to an eighth of the shorter side: 1 for a line, 2 for a solid area."""
    counts, boxes = [int(mask.sum())], mask
    while len(counts) < 2 or min(boxes.shape) >= 16:
        boxes = np.pad(boxes, [(0, side % 2) for side in boxes.shape])
        boxes = boxes[::2, ::2] | boxes[::2, 1::2] | boxes[1::2, ::2] | boxes[1::2, 1::2]
        counts.append(int(boxes.sum()))
    return float(-np.polyfit(np.arange(len(counts)), np.log2(counts), 1)[0])
