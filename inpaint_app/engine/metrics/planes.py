"""What the classical metrics share: one grey plane, worked through in strips."""

from collections.abc import Iterator

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Pixels

# MATLAB's rgb2gray, which the metrics' authors used. OpenCV's rounder weights move some pixels by a level.
LUMA = np.array([[0.298936021293775, 0.587043074451121, 0.114020904255103]], np.float32)
# Strips bound the memory, and at this size a strip's temporaries stay in the processor's cache.
STRIP_PIXELS = 1 << 16


def strips(shape: tuple[int, ...], fewest: int = 1) -> Iterator[tuple[int, int]]:
    """The top and bottom of each strip. `fewest` rows keep a filter's overlap from dominating a wide image."""
    height, width = shape
    rows = max(STRIP_PIXELS // width, fewest)
    return ((top, min(top + rows, height)) for top in range(0, height, rows))


def grey(image: Pixels) -> Array:
    """(H, W) uint8."""
    plane = np.empty(image.shape[:2], np.uint8)
    for top, bottom in strips(plane.shape):
        plane[top:bottom] = cv2.convertScaleAbs(cv2.transform(image[top:bottom].astype(np.float32), LUMA))
    return plane
