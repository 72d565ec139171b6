"""Canny's edges and a drawing of the brush outlines, with no network."""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture

# The Gaussian that sees a stroke, and the one that steadies its direction.
STROKE, ALONG = 1.1, 1.1
# A stroke also counts by this share of how much darker it is than the paint within that Gaussian.
TONE, AROUND = 0.15, 5
# A line starts where it is this strong, and is followed as long as it is that.
STRONG, FAINT = 0.028, 0.012
# Anything shorter is grain.
SHORTEST = 14


def prepared(picture: Picture) -> Array:
    """The paper's preprocessing, in grey: a bilateral filter, then sharpened where Sobel's gradient is steep."""
    grey = cv2.bilateralFilter(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 5, 0.08, 2)
    slope = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    return grey + np.minimum(slope, 1) * (grey - cv2.GaussianBlur(grey, (0, 0), 1))


def edges(grey: Array) -> Mask:
    levels = np.clip(cv2.GaussianBlur(grey, (0, 0), 1.2) * 255, 0, 255).astype(np.uint8)
    return np.asarray(cv2.Canny(levels, 50, 110, L2gradient=True) > 0)


def outlines(grey: Array) -> Mask:
    """Dark strokes at their own width, and the dark side of a border between two colours."""
    soft = cv2.GaussianBlur(grey, (0, 0), STROKE)
    hessian = np.dstack([cv2.Sobel(soft, -1, *order, scale=0.25) for order in ((2, 0), (1, 1), (0, 2))])
    xx, xy, yy = cv2.split(cv2.GaussianBlur(hessian, (0, 0), ALONG))
    # The curvature across a dark line. It counts only so far as it exceeds that along, which leaves out blots.
    spread = cv2.magnitude((xx - yy) / 2, xy)
    darker = np.minimum((xx + yy) / 2 + spread, 2.5 * spread) + TONE * (cv2.GaussianBlur(grey, (0, 0), AROUND) - soft)
    # A bold stroke is cut at a share of its own depth, or it would come out wider than it is.
    inside = darker > np.maximum(FAINT, 0.35 * cv2.dilate(darker, np.ones((7, 7), np.uint8)))
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    kept = np.bincount(labels[darker > STRONG], minlength=count) > 0
    kept &= sizes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1) >= SHORTEST
    return np.asarray(kept[labels] & inside)
