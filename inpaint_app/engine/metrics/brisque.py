"""BRISQUE (Mittal, Moorthy and Bovik 2012), with the conventions of the authors' MATLAB release."""

import math
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.metrics.planes import grey, strips
from inpaint_app.engine.metrics.registry import MetricError

# The generalised Gaussians among which the release searches, and each one's E[|x|]² / E[x²].
SHAPES = np.arange(200, 10001) / 1000
RATIOS = np.array([math.gamma(2 / shape) ** 2 / math.gamma(1 / shape) / math.gamma(3 / shape) for shape in SHAPES])
# MATLAB's imresize at one half: the bicubic kernel, widened to antialias.
HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Brisque:
    def __init__(self, weights: Path, device: str) -> None:
        self.model = {name: values.astype(np.float64) for name, values in load_file(weights).items()}

    def __call__(self, image: Pixels) -> float:
        plane, model = grey(image), self.model
        if plane.min() == plane.max():
            raise MetricError("BRISQUE is undefined on a flat image.")
        features = np.array(scene_statistics(plane) + scene_statistics(halve(plane)))
        scaled = 2 * (features - model["lowest"]) / model["span"] - 1
        kernel = np.exp(-model["gamma"] * np.square(model["vectors"] - scaled).sum(1))
        return (kernel @ model["coefficients"] - model["rho"]).item()


def halve(plane: Array) -> Array:
    """Exact in float32, because the taps are multiples of 1/256 and the plane has 8 bits."""
    smooth = cv2.sepFilter2D(plane, cv2.CV_32F, HALVING, HALVING, anchor=(3, 3), borderType=cv2.BORDER_REFLECT)
    return smooth[::2, ::2].copy()


def normalise(plane: Array) -> Array:
    """Each pixel less its local mean, over its local deviation (MSCN). Beyond the edge is black, as in the release."""
    result = np.empty(plane.shape, np.float32)
    for top, bottom in strips(plane.shape, fewest=48):
        start = max(top - 3, 0)
        x = plane[start : bottom + 3].astype(np.float64)
        rows = slice(top - start, bottom - start)
        mean, square = (cv2.GaussianBlur(y, (7, 7), 7 / 6, borderType=cv2.BORDER_CONSTANT)[rows] for y in (x, x * x))
        result[top:bottom] = (x[rows] - mean) / (np.sqrt(np.abs(square - mean * mean)) + 1)
    return result


def scene_statistics(plane: Array) -> list[float]:
    """The 18 features of one scale."""
    x = normalise(plane)
    width = x.shape[1]
    magnitude, power = cv2.norm(x, cv2.NORM_L1) / x.size, cv2.norm(x, cv2.NORM_L2SQR) / x.size
    features = [SHAPES[np.abs(1 / RATIOS - power / magnitude**2).argmin()], power]

    # The release pairs the last row and column with the first.
    wrapped = cv2.copyMakeBorder(x, 0, 1, 1, 1, cv2.BORDER_WRAP)
    sums = np.zeros((len(NEIGHBOURS), 2, 3))
    for top, bottom in strips(x.shape):
        for total, (down, right) in zip(sums, NEIGHBOURS, strict=True):
            product = x[top:bottom] * wrapped[top + down : bottom + down, 1 + right : 1 + right + width]
            for side, keep in zip(total, (cv2.THRESH_TOZERO_INV, cv2.THRESH_TOZERO), strict=True):
                part = cv2.threshold(product, 0, 0, keep)[1]
                side += cv2.countNonZero(part), cv2.norm(part, cv2.NORM_L1), cv2.norm(part, cv2.NORM_L2SQR)
    return features + [feature for total in sums for feature in fit_asymmetric(total, x.size)]


def fit_asymmetric(sums: Array, size: int) -> list[float]:
    """Shape, mean and both variances of an asymmetric generalised Gaussian, by its moments.

    `sums` holds, for the negative and then the positive samples, their count, sum of magnitudes and sum of squares.
    """
    counts, magnitudes, squares = sums.T
    if not counts.all():
        raise MetricError("BRISQUE is undefined on this image: it is too flat or too regular to have a grain.")
    left, right = np.sqrt(squares / counts)
    skew = left / right
    ratio = magnitudes.sum() ** 2 / (squares.sum() * size) * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    nearest = np.abs(RATIOS - ratio).argmin()
    return [SHAPES[nearest], (right - left) * math.sqrt(RATIOS[nearest]), left**2, right**2]
