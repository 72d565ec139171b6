"""Procedural outlines of damage. Each takes a generator, (height, width) and the share to cover."""

from collections.abc import Callable

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask

Size = tuple[int, int]
Shape = Callable[[np.random.Generator, Size, float], Mask]


def fractal_noise(rng: np.random.Generator, size: Size, wavelength: float, roughness: float = 0.5) -> Array:
    """Octaves of smooth noise from `wavelength` pixels down, with zero mean and unit variance."""
    height, width = size
    total, amplitude = np.zeros(size, np.float32), 1.0
    while wavelength >= 1.5:
        grid = rng.standard_normal((int(height / wavelength) + 3, int(width / wavelength) + 3), np.float32)
        total += amplitude * cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
        wavelength, amplitude = wavelength / 2, amplitude * roughness
    return np.asarray((total - total.mean()) / (total.std() + 1e-9))


def highest(field: Array, coverage: float) -> Mask:
    return np.asarray(field > np.quantile(field, 1 - coverage))


def lacunae(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """A few broad losses with ragged rims."""
    return highest(fractal_noise(rng, size, rng.uniform(30, 110), rng.uniform(0.3, 0.55)), coverage)


def flakes(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Small losses that cluster where the ground has failed."""
    grain = fractal_noise(rng, size, rng.uniform(5, 20), rng.uniform(0.4, 0.7))
    return highest(grain + 0.7 * fractal_noise(rng, size, 90), coverage)


def cracks(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Wandering, branching lines that swell and narrow."""
    canvas = np.zeros(size, np.uint8)
    widest = rng.uniform(2, 9)
    tips: list[tuple[Array, float, float]] = []
    while cv2.countNonZero(canvas) < coverage * canvas.size:
        if not tips:
            tips.append((rng.random(2) * size[::-1], rng.uniform(0, 2 * np.pi), rng.uniform(1, widest)))
        start, heading, width = tips.pop()
        steps = int(rng.integers(4, 40))
        headings = heading + np.cumsum(rng.normal(0, 0.12, steps)) + rng.normal(0, 0.35, steps)
        points = start + np.cumsum(4 * np.stack([np.cos(headings), np.sin(headings)], 1), 0)
        widths = np.maximum(1, width * np.exp(np.cumsum(rng.normal(0, 0.1, steps)))).round()
        for a, b, thickness in zip([start, *points], points, widths, strict=False):
            cv2.line(canvas, (int(a[0]), int(a[1])), (int(b[0]), int(b[1])), 1, int(thickness))
        for fork in np.flatnonzero(rng.random(steps) < 0.04):
            tips.append((points[fork], headings[fork] + rng.choice([-1, 1]) * rng.uniform(0.5, 1.5), width * 0.7))
    return canvas > 0


def strokes(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Round-brush scribbles, as a hand masks."""
    canvas = np.zeros(size, np.uint8)
    while cv2.countNonZero(canvas) < coverage * canvas.size:
        points = rng.random(2) * size[::-1] + np.cumsum(rng.normal(0, 18, (int(rng.integers(2, 7)), 2)), 0)
        cv2.polylines(canvas, [points.astype(np.int32)], False, 1, int(rng.integers(3, 26)))
    return canvas > 0
