"""The conservator's ways of keeping a fill recognisable up close."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from annotations.imaging import Cell, Image
from annotations.imaging.colour import to_picture
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import encode_fill
from annotations.imaging.pyramid import open_level
from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.sparse import Box, SparseMask
from inpaint_app.gallery.losses import Losses, losses_in
from inpaint_app.gallery.models import Kind
from inpaint_app.models import Restoration

# Strokes across the longer side, so that they blend when the whole wall is in view. And a stroke's length in widths.
STROKES, LENGTH = 480, 9
# Pure colours laid side by side, as differences from the tone that they add up to: red, yellow and blue.
PIGMENTS = np.array([[0.10, -0.05, -0.05], [0.03, 0.06, -0.07], [-0.13, -0.01, 0.12]], np.float32)
GESSO = np.array([0.95, 0.92, 0.85], np.float32)
# How far around a loss its tone is taken from, and the plaster's hue that this is mixed with.
RIM, PLASTER = 8, np.array([1.06, 1.0, 0.88])
LUMA = np.array([0.299, 0.587, 0.114])


def rendered_fills(
    version: Restoration, kind: str, progress: Callable[[float], None]
) -> Iterator[tuple[Cell, bytes, bytes]]:
    """As `pipeline.fills`, under the version's own mask."""
    archive, original = version.archive, open_level(version.mural.working_path)
    mask, losses = archive.mask(), losses_in(archive)
    tones = _tones(original, losses, mask, version.masks()[1], progress) if kind == Kind.NEUTRAL else None
    width = max(3, round(max(mask.frame[2:]) / STROKES))
    for done, (cell, tile) in enumerate(mask.tiles()):
        progress(done / len(mask.cells))
        box = mask.box(cell)
        if tones is None:
            # Often a small part of the tile, as along a crack.
            left, top, *size = cv2.boundingRect(tile.view(np.uint8))
            filled = Box(box.left + left, box.top + top, *size)
            around = filled.grown(3 * width).clipped(mask.frame)
            strokes = _tratteggio(to_picture(archive.composite(around)), around, width)
            picture = np.zeros((*tile.shape, 3), np.float32)
            picture[filled.within(box)] = strokes[filled.within(around)]
        else:
            picture = tones[losses.numbers(box)]
        yield cell, encode_tile(tile), encode_fill(picture * tile[..., None], original)


def _chance(*numbers: Array) -> Array:
    """In [0, 1), and the same for the same place on the wall, so that strokes run on from tile to tile."""
    mixed: Array = np.zeros(1, np.uint64)
    for each in numbers:
        mixed = (mixed + each.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(40)).astype(np.float32) / 2**24


def _tratteggio(restored: Picture, box: Box, width: int) -> Picture:
    """Upright, tapered strokes on a pale ground, which from afar give the fill's colours and forms."""
    x, y = np.arange(box.left, box.right)[None], np.arange(box.top, box.bottom)[:, None]
    column = x // width
    number, along = np.divmod(y / (LENGTH * width) + _chance(column), 1)
    middle = (column[0] * width + width // 2 - box.left).clip(0, box.width - 1)
    tone = cv2.blur(np.ascontiguousarray(restored), (width | 1, 2 * width + 1))[:, middle]
    across = np.sin(np.pi * (x % width + 0.25) / width) ** 2
    cover = (across * np.sin(np.pi * along) ** 0.35)[..., None].astype(np.float32)
    pigment = PIGMENTS[(3 * _chance(column, number)).astype(int)] * (0.3 + 0.3 * tone)
    return (tone + cover * pigment + (0.48 - cover) * (0.28 * (GESSO - tone) + 0.13)).clip(0, 1)


def _tones(
    original: Image, losses: Losses, mask: SparseMask, damage: SparseMask, progress: Callable[[float], None]
) -> Picture:
    """By loss number: the intact paint around it, greyed towards plaster. It shows nothing of any method's fill."""
    sums = np.zeros((len(losses.boxes) + 1, 4))
    for cell in mask.cells:
        progress(0)
        around = mask.box(cell).grown(RIM).clipped(mask.frame)
        numbers = losses.numbers(around)
        near = cv2.dilate(numbers.astype(np.float32), np.ones((2 * RIM + 1,) * 2, np.uint8)).astype(int)
        rim = (near > 0) & (numbers == 0) & ~damage.read(around)
        colours = to_picture(original.crop(*around))[rim]
        for band, weights in enumerate([*colours.T, None]):
            sums[:, band] += np.bincount(near[rim], weights, len(sums))
    # A loss with no intact paint beside it takes the tone of them all.
    sums[sums[:, 3] == 0] = sums.sum(0) + np.array([0.5, 0.5, 0.5, 1])
    mean = sums[:, :3] / sums[:, 3:]
    return (0.5 * mean + 0.5 * (mean @ LUMA)[:, None] * PLASTER).clip(0, 1).astype(np.float32)
