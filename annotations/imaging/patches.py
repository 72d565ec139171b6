"""Laying fills over a photograph, lazily and without touching any other pixel."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging import TILE, Cell
from annotations.imaging.colour import from_picture


def crop_cell(image: pyvips.Image, cell: Cell) -> pyvips.Image:
    left, top = cell[0] * TILE, cell[1] * TILE
    return image.crop(left, top, min(TILE, image.width - left), min(TILE, image.height - top))


def encode_fill(picture: NDArray[np.float32], like: pyvips.Image) -> bytes:
    """One tile of fill as a TIFF, in the depth and colour space of `like`."""
    return _tiff(from_picture(picture, like))


def combine_fills(parts: Sequence[tuple[bytes, pyvips.Image]]) -> bytes:
    """As `encode_fill`, from (mask as a PNG, tile): each tile's own values, under its mask."""
    fill = pyvips.Image.black(parts[0][1].width, parts[0][1].height)
    for mask_png, tile in parts:
        fill = pyvips.Image.new_from_buffer(mask_png, "").ifthenelse(tile, fill)
    return _tiff(fill.copy(interpretation=parts[0][1].interpretation))


def _tiff(tile: pyvips.Image) -> bytes:
    return tile.tiffsave_buffer(compression="deflate", level=1, keep="none")


def patched_cell(image: pyvips.Image, cell: Cell, mask_png: bytes, fill_tiff: bytes) -> pyvips.Image:
    mask, fill = pyvips.Image.new_from_buffer(mask_png, ""), pyvips.Image.new_from_buffer(fill_tiff, "")
    original = crop_cell(image, cell)
    # Inserting into the original keeps its profile and tags, which ifthenelse would take from the fill.
    return original.insert(mask.ifthenelse(fill, original), 0, 0)


def mosaic(image: pyvips.Image, replacements: Mapping[Cell, pyvips.Image]) -> pyvips.Image:
    """`image` with some of its tiles replaced."""
    if not replacements:
        return image
    columns, rows = (range(min(axis), max(axis) + 1) for axis in zip(*replacements, strict=True))
    cells = [(column, row) for row in rows for column in columns]
    tiles = [replacements[cell] if cell in replacements else crop_cell(image, cell) for cell in cells]
    joined = pyvips.Image.arrayjoin(tiles, across=len(columns), hspacing=TILE, vspacing=TILE)
    return image.insert(joined, columns[0] * TILE, rows[0] * TILE)
