"""Line drawings, dark on light, from a program or from paper."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyvips

from annotations.imaging import Cell
from annotations.imaging.colour import to_array, to_srgb
from annotations.imaging.errors import ImageError, blaming
from annotations.imaging.files import open_upright
from annotations.imaging.masks import Tile, mask_image

# How far a scan's proportions may be from the photograph's.
STRETCH = 0.01
# The paper's tone is followed over this many patches along the longer side. Each must hold some bare paper.
PATCHES = 24
# In levels of 255 below the paper: less is never a line, and more always is.
FAINTEST, SURE = 24, 102


def drawing_png(width: int, height: int, tiles: Iterable[tuple[Cell, Tile]]) -> bytes:
    return mask_image(width, height, tiles).invert().pngsave_buffer(bitdepth=1)


def open_drawing(path: Path, width: int, height: int) -> pyvips.Image:
    """One band, 255 on the lines, scaled to the size of the upright photograph."""
    image = open_upright(path)
    _check_shape(path.name, image, width, height)
    with blaming(path.name):
        # The darkest channel, so that a coloured pencil counts in full.
        red, green, blue = to_srgb(image).bandsplit()
        grey = red.minpair(green).minpair(blue)
        darkest, usual, lightest = _quantiles(_counts(grey), 0, 0.5, 1)
        if usual < 128 and lightest - usual >= usual - darkest:
            raise ImageError(f"The drawing {path.name} is mostly dark. Invert it: lines must be dark on light.")
        depth = _below_paper(grey)
        least = _threshold(path.name, _counts(depth))
    if image.width <= width:
        return _resized(depth, width, height) > least
    # A line that becomes thinner than a pixel is kept along its middle.
    cover = _resized(depth > least, width, height)
    return (cover > cover.rank(3, 3, 8) / 2) & (cover > 96 * width / image.width)


def _check_shape(name: str, image: pyvips.Image, width: int, height: int) -> None:
    def fits(across: int, down: int) -> bool:
        return abs(down - across * height / width) <= max(1, STRETCH * down)

    if not fits(image.width, image.height):
        turned = " One of them seems to be turned a quarter." if fits(image.height, image.width) else ""
        raise ImageError(
            f"The drawing {name} is {image.width} × {image.height} px, and its image {width} × {height} px. "
            f"They must have the same proportions.{turned}"
        )


def _resized(image: pyvips.Image, width: int, height: int) -> pyvips.Image:
    return image.resize(width / image.width, vscale=height / image.height, kernel="linear")


def _counts(grey: pyvips.Image) -> np.ndarray:
    return to_array(grey.hist_find()).ravel().astype(np.int64)


def _quantiles(counts: np.ndarray, *shares: float) -> list[int]:
    return np.searchsorted(counts.cumsum(), np.maximum(np.multiply(shares, counts.sum()), 1)).tolist()


def _below_paper(grey: pyvips.Image) -> pyvips.Image:
    """How much darker each pixel is than the paper around it, from 0 to 255, however unevenly that was lit."""
    if grey.min() == 0 and np.count_nonzero(_counts(grey)) == 2:
        return grey == 0
    scale = min(1, 8 * PATCHES / max(grey.width, grey.height))
    small = _resized(grey, max(1, round(grey.width * scale)), max(1, round(grey.height * scale)))
    # A closing takes the lines away, and leaves the edge of a shadow where it is.
    closed = small.embed(8, 8, small.width + 16, small.height + 16, extend="copy").rank(9, 9, 80).rank(9, 9, 0)
    paper = _resized(closed.crop(8, 8, small.width, small.height).copy_memory(), grey.width, grey.height)
    return (255 - grey * 255 / (paper + 0.01)).cast("uchar")


def _threshold(name: str, counts: np.ndarray) -> float:
    """Halfway to the ink, which keeps a soft line's width, and clear of the paper's grain."""
    usual, broad = _quantiles(counts, 0.5, 0.6)
    if broad > FAINTEST:
        raise ImageError(f"{name} looks like a photograph, not a drawing: too little of it is bare paper.")
    floor = FAINTEST + 2 * usual
    if not counts[floor:].any():
        raise ImageError(f"The drawing {name} has no dark lines. They must be dark on light, or on a clear ground.")
    ink = floor + _quantiles(counts[floor:], 0.9)[0]
    return max(floor - 1, min(ink / 2, SURE))
