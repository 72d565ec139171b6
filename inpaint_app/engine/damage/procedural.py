"""Samples of damage that stand in for a photograph."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.damage import shapes
from inpaint_app.engine.damage.equations import CORE, onto
from inpaint_app.engine.damage.shapes import Size, fractal_noise

# Larger murals get an enlarged sample: time stays bounded, and damage keeps its proportion to the wall.
MAX_PIXELS = 2_000_000
LIME, CLAY = np.array([196, 188, 172]), np.array([190, 162, 122])
MOULDS = np.array([(38, 42, 30), (58, 70, 40), (70, 52, 34), (34, 32, 34)])


class Sample(NamedTuple):
    """Damage in the mural's frame. `zones` is 0 on sound wall; only cracks tell TRANSITION from CORE."""

    pixels: Pixels
    zones: Array


def draw(rng: np.random.Generator, kind: str, size: Size, coverage: float) -> Sample:
    shrink = min(1, (MAX_PIXELS / (size[0] * size[1])) ** 0.5)
    small = (max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink)))
    pixels, zones = _PAINTERS[kind](rng, small, coverage)
    if small == size:
        return Sample(pixels, zones)
    # Each zone's outline is enlarged by itself, or a rim of TRANSITION would grow round every CORE.
    region, core = (onto(layer.astype(np.uint8) * 255, size) > 127 for layer in (zones > 0, zones == CORE))
    return Sample(onto(pixels, size), region.astype(np.uint8) + core)


def _peeling(rng: np.random.Generator, size: Size, coverage: float) -> Sample:
    """Rough plaster, lit from the upper left so that the paint's edge shades it."""
    mask = shapes.losses(rng, size, coverage)
    hollow = mask.astype(np.float32)
    # The middle of a broad loss has lost its fine top coat too.
    relief = fractal_noise(rng, size, 14, 0.75)
    deep = np.clip((cv2.blur(hollow, (21, 21)) + 0.07 * relief - 0.93) * 14, 0, 1)
    height = relief * (0.06 + 0.07 * deep) - 0.2 * deep - 0.75 * cv2.GaussianBlur(hollow, (0, 0), 1.1)
    slope = cv2.filter2D(height, -1, np.array([[-1, -0.5, 0], [-0.5, 0, 0.5], [0, 0.5, 1]]))
    light = 1 + 0.02 * relief + np.clip(0.55 * slope, -0.6, 0.14)
    plaster = (LIME + (CLAY - LIME) * rng.random()) * rng.uniform(0.75, 1.1)
    channels = [light * (level - loss * deep) for level, loss in zip(plaster, (20, 26, 32), strict=True)]
    return Sample(_picture(channels), mask.astype(np.uint8))


def _crack(rng: np.random.Generator, size: Size, coverage: float) -> Sample:
    net = shapes.craquelure(rng, size, coverage * max(0, rng.uniform(-0.25, 0.3)))
    mask = net | shapes.fissures(rng, size, (coverage - net.mean()) / (1 - net.mean()))
    mask = _exactly(rng, mask, coverage)
    depth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1)
    light = np.clip(1.35 - depth + 0.12 * rng.standard_normal(size, np.float32), 0.1, 1)
    return Sample(_picture([light * level for level in (140, 116, 94)]), mask.astype(np.uint8) + (mask & (depth > 0.7)))


def _mould(rng: np.random.Generator, size: Size, coverage: float) -> Sample:
    density = shapes.colonies(rng, size)
    mask = shapes.highest(density, coverage)
    fringe = np.exp(-3 * np.maximum(density - np.quantile(density, 1 - coverage), 0))
    heart = MOULDS[rng.integers(len(MOULDS))] * rng.uniform(0.5, 1)
    channels = [dark + (pale - dark) * fringe for dark, pale in zip(heart, (112, 108, 80), strict=True)]
    return Sample(_picture(channels), mask.astype(np.uint8))


def _white(shape: shapes.Shape) -> Callable[[np.random.Generator, Size, float], Sample]:
    def painter(rng: np.random.Generator, size: Size, coverage: float) -> Sample:
        mask = _exactly(rng, shape(rng, size, coverage), coverage)
        return Sample(np.full((*size, 3), 255, np.uint8), mask.astype(np.uint8))

    return painter


def _exactly(rng: np.random.Generator, mask: Mask, coverage: float) -> Mask:
    """Shapes made of lines overshoot by part of their last line."""
    return shapes.trim(rng, mask, round(coverage * mask.size))


def _picture(channels: list[Array]) -> Pixels:
    return np.dstack([channel.clip(0, 255).astype(np.uint8) for channel in channels])


_PAINTERS = {
    "peeling": _peeling,
    "wrinkle": _white(shapes.folds),
    "crack": _crack,
    "mould": _mould,
    "random": _white(shapes.strokes),
}
