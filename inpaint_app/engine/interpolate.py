"""Smooth interpolation across holes, the starting point of every learned fill."""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture


def resize(picture: Array, height: int, width: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """cv2.resize that keeps a lone channel's axis."""
    resized = cv2.resize(picture, (width, height), interpolation=interpolation)
    return resized.reshape(height, width, *picture.shape[2:])


def push_pull(picture: Picture, hole: Mask) -> Picture:
    """Fill `hole` from a pyramid of the known pixels (Gortler et al. 1996). Never reads under it."""
    known = (~hole).astype(np.float32)[..., None]
    return _pull(np.where(hole[..., None], np.float32(0), picture), known)


def _pull(weighted: Array, weight: Array) -> Picture:
    height, width = weight.shape[:2]
    if weight.min() >= 1 or max(height, width) == 1:
        return np.asarray(weighted / np.maximum(weight, 1e-12), np.float32)
    half = ((height + 1) // 2, (width + 1) // 2)
    coarse_weight = cv2.pyrDown(weight).reshape(*half, 1)
    # A quarter of a coarse pixel's footprint is evidence enough to trust it whole.
    gain = 1 / np.maximum(coarse_weight, 0.25)
    coarse = _pull(cv2.pyrDown(weighted).reshape(*half, -1) * gain, np.minimum(coarse_weight * 4, 1))
    behind = cv2.pyrUp(coarse)[:height, :width].reshape(weighted.shape)
    return np.asarray(weighted + (1 - weight) * behind, np.float32)
