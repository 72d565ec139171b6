"""Small damaged walls, each with its mask."""

import numpy as np

from inpaint_app.engine.damage import plaster, shapes
from tests.support.pictures import wall

SIZE = (560, 180)


def flaked(seed=0, size=SIZE):
    """Ragged losses down to pale plaster."""
    rng = np.random.default_rng(seed)
    damage = shapes.highest(shapes.fractal_noise(rng, size[::-1], 40), 0.1)
    ground = (plaster.made_grain(rng, max(size))[: size[1], : size[0]] * (222, 212, 192)).clip(0, 255)
    return np.where(damage[..., None], ground.astype(np.uint8), wall(*size, seed)), damage


def spotted(seed=0, size=SIZE):
    """Neat blue discs, which look painted to anyone who has not been told."""
    y, x = np.mgrid[: size[1], : size[0]]
    damage = np.hypot(x % 120 - 60, y % 120 - 60) < 18
    grain = np.random.default_rng(seed).normal(0, 5, (*damage.shape, 1))
    return np.where(damage[..., None], (grain + np.array([30, 60, 220])).astype(np.uint8), wall(*size, seed)), damage
