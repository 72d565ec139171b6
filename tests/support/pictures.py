"""Small murals and masks that the tests paint for themselves."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data beside the checkout")


def wall(width=200, height=150, seed=0):
    """Slanting bands of pigment with grain, as (height, width, 3) uint8."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    pigments = rng.uniform(50, 190, (5, 3))
    bands = pigments[(x + y // 3) // 37 % 5]
    return (bands + rng.normal(0, 5, (height, width, 1))).clip(0, 255).astype(np.uint8)


def crack(width=200, height=150):
    y, x = np.mgrid[:height, :width]
    return (np.abs(y - height / 2 - height / 5 * np.sin(x / 40)) < 3) & (x > 10) & (x < width - 10)


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def pixels_of(data):
    return np.asarray(Image.open(io.BytesIO(data) if isinstance(data, bytes) else data))


def runs_of(mask):
    """The API's flat y, x, length."""
    edges = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    (ys, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    return np.stack([ys, starts, ends - starts], 1).ravel().tolist()
