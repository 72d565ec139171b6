"""Plain mask images, in the many forms that tools save them. Light, or opaque, is damage."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging import TILE, Cell
from annotations.imaging.colour import WHITE, colour_bands, to_array, to_srgb
from annotations.imaging.decoders import jpeg_brightness
from annotations.imaging.errors import ImageError, blaming
from annotations.imaging.files import MOST_AT_ONCE, measure, open_upright
from annotations.imaging.patches import mosaic

Tile = NDArray[np.bool_]
# The most classes that one image is taken to number or colour.
LABELS = 64


def check_size(name: str, size: tuple[int, int], wanted: tuple[int, int]) -> None:
    if size != wanted:
        swapped = " One of them seems to be turned a quarter." if size[::-1] == wanted else ""
        raise ImageError(
            f"The mask {name} is {size[0]} × {size[1]} px, but its image is {wanted[0]} × {wanted[1]} px.{swapped}"
        )


def open_mask(path: Path, width: int, height: int, name: str = "") -> pyvips.Image:
    """One band, 255 on damage, checked against the size of the upright photograph."""
    name = name or path.name
    header = measure(path, name)
    check_size(name, (header.width, header.height), (width, height))
    with blaming(name):
        strength = _strength(image := open_upright(path, name))
        counts = _histogram(strength)
        if not counts[1:].any():
            raise ImageError(f"The mask {name} is empty: it is black all over, and white marks damage.")
        mask = strength > _threshold(strength, counts, name)
        coloured_jpeg = image.get_typeof("jpeg-chroma-subsample") and image.bands == 3
        return _sharpened(mask, path) if coloured_jpeg and width * height <= MOST_AT_ONCE else mask


def _sharpened(mask: pyvips.Image, jpeg: Path) -> pyvips.Image:
    """JPEG blurs colour but not brightness, which so gives the truer edge, unless it misses a dark colour."""
    try:
        brightness = jpeg_brightness(jpeg)
    except ValueError:
        return mask
    # The commonest brightness outside the mask, and inside it.
    counts = _histogram(mask.ifthenelse(brightness + 256, brightness).cast("ushort"))
    sharp = brightness > (int(counts[:256].argmax()) + int(counts[256:].argmax())) / 2
    return mask if (mask & ~_grown(sharp, 2)).max() else sharp


def _grown(mask: pyvips.Image, pixels: int) -> pyvips.Image:
    return mask.morph([[255] * (2 * pixels + 1)] * (2 * pixels + 1), "dilate")


def _histogram(strength: pyvips.Image) -> NDArray[np.uint32]:
    return to_array(strength.hist_find()).ravel()


def _threshold(strength: pyvips.Image, counts: NDArray[np.uint32], name: str) -> float:
    """Levels between the darkest and the lightest are classes, which all count, or else soft edges and noise."""
    levels = np.flatnonzero(counts)
    low, span = int(levels[0]), int(levels[-1] - levels[0])
    if len(levels) == 1:
        return 0
    if len(levels) == 2 or (low == 0 and span <= LABELS):
        return low
    painted = _painted(strength, counts, low + span / 8)
    between = np.setdiff1d(np.arange(low + span // 8 + 1, low + span - span // 4), painted)
    if len(levels) > 8 and counts[between].sum() > 0.4 * counts.sum():
        raise ImageError(f"{name} looks like a photograph, not a mask: much of it is neither black nor white.")
    # Lossy compression, even of a file since saved as PNG, scatters levels just below the lightest.
    if len(levels) <= LABELS and levels[-1] - levels[-2] > span / 32:
        faint, strong = (strength > low) & (strength <= low + span / 2), strength > low + span / 2
        # A soft edge touches what it is the edge of.
        if (faint & ~_grown(strong, 1)).avg() > faint.avg() / 10:
            return low
    # An edge lies halfway up to the dimmest colour that was painted.
    return (low + int(min(painted, default=levels[-1]))) / 2


def _painted(strength: pyvips.Image, counts: NDArray[np.uint32], above: float) -> NDArray[np.intp]:
    """The levels that cover flat areas."""
    flat = (strength == _shifted(strength, 2, 0)) & (strength == _shifted(strength, 0, 2))
    flat &= (strength == _shifted(strength, 1, 1)) & (strength == _shifted(strength, 2, 2))
    areas = _histogram(flat.ifthenelse(strength, 0))
    levels = np.flatnonzero((areas >= 64) & (areas > counts[: len(areas)] / 4))
    return levels[levels > above]


def _shifted(image: pyvips.Image, x: int, y: int) -> pyvips.Image:
    return image.embed(x, y, image.width, image.height)


def _strength(image: pyvips.Image) -> pyvips.Image:
    bands = colour_bands(image)
    if image.bands > bands and image.format in WHITE and image[bands].min() < image[bands].max():
        return image[bands]
    if bands == 1:
        return image[0]
    rgb = image[:3] if image.interpretation in ("srgb", "rgb16") else to_srgb(image)
    return rgb[0].maxpair(rgb[1]).maxpair(rgb[2])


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
