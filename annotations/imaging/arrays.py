"""Whole images as NumPy arrays, for work that needs all of one at once."""

from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging.colour import to_array, to_srgb
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright, write_lossless
from annotations.imaging.masks import open_mask


def srgb_array(image: pyvips.Image) -> NDArray[np.uint8]:
    """(height, width, 3)"""
    return to_array(to_srgb(image))


def read_srgb(path: Path) -> NDArray[np.uint8]:
    """(height, width, 3), upright."""
    with blaming(path.name):
        return srgb_array(open_upright(path))


def read_mask_array(path: Path, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """True on damage. `shape` is the (height, width) that it must have."""
    return to_array(open_mask(path, shape[1], shape[0]))[..., 0] > 0


def from_array(pixels: NDArray[Any]) -> pyvips.Image:
    """From 8-bit sRGB or grey, or from a boolean mask."""
    levels = pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels
    return pyvips.Image.new_from_array(levels, interpretation="srgb" if levels.ndim == 3 else "b-w")


def write_png(path: Path, pixels: NDArray[Any]) -> None:
    write_lossless(from_array(pixels), path)


def png_bytes(pixels: NDArray[Any], compression: int = 1) -> bytes:
    return from_array(pixels).pngsave_buffer(compression=compression, keep="none")
