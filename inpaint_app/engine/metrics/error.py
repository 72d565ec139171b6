"""Mean squared error and peak signal-to-noise ratio, over the three colour channels on a scale of 0 to 1."""

import math

import cv2
import numpy as np

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.metrics.registry import MetricError


def mse(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    if mask is None:
        return cv2.norm(image, reference, cv2.NORM_L2SQR) / (255**2 * image.size)
    return cv2.norm(image, reference, cv2.NORM_L2SQR, mask.view(np.uint8)) / (255**2 * 3 * int(np.count_nonzero(mask)))


def psnr(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    error = mse(image, reference, mask)
    if error == 0:
        raise MetricError("PSNR is infinite: the pixels compared are identical.")
    return -10 * math.log10(error)
