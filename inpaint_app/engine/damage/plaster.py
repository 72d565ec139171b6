"""What lies under paint: the colour and grain of bare plaster."""

from collections.abc import Sequence

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Picture, Pixels
from inpaint_app.engine.damage.shapes import fractal_noise

# Each colour with its share: white ground, lime, buff, clay, cement, brick dust, dark earth.
COLOURS = {
    (0.91, 0.89, 0.84): 0.22,
    (0.78, 0.75, 0.68): 0.22,
    (0.77, 0.67, 0.53): 0.18,
    (0.60, 0.49, 0.37): 0.15,
    (0.56, 0.55, 0.53): 0.12,
    (0.72, 0.58, 0.50): 0.05,
    (0.30, 0.25, 0.20): 0.06,
}


def colour(rng: np.random.Generator) -> Array:
    base = np.array(list(COLOURS))[rng.choice(len(COLOURS), p=list(COLOURS.values()))]
    return np.asarray(base * rng.uniform(0.7, 1.1) * rng.normal(1, 0.035, 3), np.float32)


def slope(height: Array, angle: float) -> Array:
    """How much each pixel of a relief faces a light from that angle."""
    return np.asarray((np.cos(angle) * cv2.Sobel(height, -1, 1, 0) + np.sin(angle) * cv2.Sobel(height, -1, 0, 1)) / 8)


def made_grain(rng: np.random.Generator, side: int) -> Picture:
    """Factors around 1: relief in a slanting light, stains, grit, and sometimes straw."""
    size = (side, side)
    relief = slope(fractal_noise(rng, size, rng.uniform(3, 24), rng.uniform(0.55, 0.95)), rng.uniform(0, 2 * np.pi))
    light = relief / relief.std() * rng.uniform(0.005, 0.07)
    light += fractal_noise(rng, size, rng.uniform(15, 120), rng.uniform(0.5, 0.85)) * rng.uniform(0.01, 0.08)
    marks = np.zeros(size, np.float32)
    for _ in range(int(rng.integers(400) * rng.random())):
        cv2.circle(marks, rng.integers(side, size=2).tolist(), int(rng.integers(3)), rng.normal(-0.08, 0.15), -1)
    for _ in range(int(rng.integers(150)) if rng.random() < 0.25 else 0):
        start = rng.integers(side, size=2)
        cv2.line(marks, start.tolist(), (start + rng.integers(-9, 10, 2)).tolist(), rng.normal(0.03, 0.12))
    tint = fractal_noise(rng, size, 50, 0.6)[..., None] * np.array([1, 0, -1.4]) * rng.uniform(0, 0.025)
    return np.asarray(1 + (light + cv2.GaussianBlur(marks, (0, 0), 0.6))[..., None] + tint, np.float32)


def photographed(rng: np.random.Generator, wall: Pixels, side: int) -> Picture:
    """A square of a photograph of a plain wall, from near or far."""
    span = round(min(wall.shape[:2]) * rng.uniform(0.35, 1))
    top, left = rng.integers(np.array(wall.shape[:2]) - span + 1)
    piece = cv2.resize(wall[top : top + span, left : left + span], (side, side), interpolation=cv2.INTER_AREA)
    return piece.astype(np.float32) / np.float32(255)


def ground(rng: np.random.Generator, walls: Sequence[Pixels], side: int) -> Picture:
    """Bare plaster: made up, or a photographed wall's grain, in its own colour if plaster could have that."""
    if not walls or rng.random() < 0.5:
        return np.asarray(made_grain(rng, side) * colour(rng))
    piece = photographed(rng, walls[int(rng.integers(len(walls)))], side)
    red, green, blue = mean = piece.mean((0, 1)) + 0.01
    if red > 0.97 * green and blue > 0.5 * red and rng.random() < 0.6:
        return piece
    grain = piece.mean(2, keepdims=True) / mean.mean() - 1
    return np.asarray((1 + grain * min(1, rng.uniform(0.04, 0.16) / (grain.std() + 1e-6))) * colour(rng), np.float32)
