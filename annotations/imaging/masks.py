"""Plain mask images, in the many forms that tools save them. Light, or opaque, is damage."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging import TILE, Cell
from annotations.imaging.colour import colour_bands, to_array
from annotations.imaging.errors import ImageError, blaming
from annotations.imaging.files import open_upright
from annotations.imaging.patches import mosaic

Tile = NDArray[np.bool_]


def check_size(name: str, size: tuple[int, int], wanted: tuple[int, int]) -> None:
    if size != wanted:
        swapped = " One of them seems to be turned a quarter." if size[::-1] == wanted else ""
        raise ImageError(
            f"The mask {name} is {size[0]} × {size[1]} px, but its image is {wanted[0]} × {wanted[1]} px.{swapped}"
        )


def open_mask(path: Path, width: int, height: int, name: str = "") -> pyvips.Image:
    """One band, 255 on damage, checked against the size of the upright photograph."""
    name = name or path.name
    image = open_upright(path, name)
    check_size(name, (image.width, image.height), (width, height))
    with blaming(name):
        strength = _strength(image)
        counts = to_array(strength.hist_find()).ravel()
    levels = np.flatnonzero(counts)
    if levels[-1] == 0:
        raise ImageError(f"The mask {name} is empty: it is black all over, and white marks damage.")
    if len(levels) == 1:
        return strength > 0
    # A few flat levels are class labels, which all count. Many are soft edges or JPEG noise.
    if len(levels) <= 8 and path.suffix.lower() not in (".jpg", ".jpeg"):
        return strength > int(levels[0])
    low, span = int(levels[0]), int(levels[-1] - levels[0])
    if counts[low + span // 8 + 1 : low + span - span // 4].sum() > 0.4 * counts.sum():
        raise ImageError(f"{name} looks like a photograph, not a mask: much of it is neither black nor white.")
    return strength > low + span / 2


def _strength(image: pyvips.Image) -> pyvips.Image:
    bands = colour_bands(image)
    if image.bands > bands and image[bands].min() < image[bands].max():
        return image[bands]
    if bands == 1:
        return image[0]
    red, green, blue = (image if image.interpretation in ("srgb", "rgb16") else image.colourspace("srgb")).bandsplit()[
        :3
    ]
    return red.maxpair(green).maxpair(blue)


def mask_tiles(mask: pyvips.Image) -> Iterator[tuple[Cell, Tile]]:
    """The tiles that hold any damage, read a row at a time."""
    for top in range(0, mask.height, TILE):
        strip = to_array(mask.crop(0, top, mask.width, min(TILE, mask.height - top)))[..., 0] > 0
        for left in range(0, mask.width, TILE):
            if (tile := strip[:, left : left + TILE]).any():
                yield (left // TILE, top // TILE), tile


def mask_image(width: int, height: int, tiles: Iterable[tuple[Cell, Tile]]) -> pyvips.Image:
    """White on damage."""
    images = {cell: pyvips.Image.new_from_buffer(encode_tile(tile), "") for cell, tile in tiles}
    return mosaic(pyvips.Image.black(width, height), images)


def mask_png(width: int, height: int, tiles: Iterable[tuple[Cell, Tile]]) -> bytes:
    return mask_image(width, height, tiles).pngsave_buffer(bitdepth=1)


def encode_tile(tile: Tile) -> bytes:
    return pyvips.Image.new_from_array(tile.astype(np.uint8) * 255).pngsave_buffer(bitdepth=1, keep="none")


def decode_tile(png: bytes) -> Tile:
    return to_array(pyvips.Image.new_from_buffer(png, ""))[..., 0] > 0
