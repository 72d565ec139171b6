"""A restoration's fill as separate losses, and as an outline. Held as runs, so cost follows the damage."""

from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from annotations.bits import Ints
from annotations.imaging import TILE, Cell
from annotations.imaging.copies import overlay_png
from annotations.regions import Region, ranges
from inpaint_app.archive import Archive
from inpaint_app.engine.sparse import Box

# Reading order goes along this many bands of the wall, from the top.
BANDS = 8
# A colour that no old pigment has, on a dark rim for pale plaster.
LINE, RIM = (0, 255, 240, 255), (0, 0, 0, 140)


class Losses:
    """Filled pixels that touch, even at a corner, are one loss. Composites store the numbers, which count from 1."""

    def __init__(self, region: Region) -> None:
        self.region, self.runs = region, region.runs()
        self._levels = {0: region}

    @cached_property
    def _numbered(self) -> tuple[Ints, Ints]:
        y, x, length = self.runs.T
        stride = self.region.width + 2
        starts, ends = y * stride + x, y * stride + x + length
        first = np.searchsorted(ends, starts + stride)
        below, above = ranges(first, np.searchsorted(starts, ends + stride, "right") - first)
        touching = coo_array((np.ones(len(above), bool), (above, below)), shape=(len(y), len(y)))
        count, part = connected_components(touching, directed=False)
        low, high = np.full((count, 2), np.iinfo(np.int64).max), np.zeros((count, 2), np.int64)
        np.minimum.at(low, part, np.stack([x, y], 1))
        np.maximum.at(high, part, np.stack([x + length, y + 1], 1))
        order = np.lexsort((low[:, 1], low[:, 0], low[:, 1] * BANDS // self.region.height))
        return np.argsort(order)[part] + 1, np.hstack([low, high - low])[order]

    @property
    def boxes(self) -> list[list[int]]:
        """Left, top, width and height of each."""
        return self._numbered[1].tolist()

    def pixels(self, within: Region | None = None) -> list[int]:
        """How many each has, or how many of them lie in another region."""
        y, x, length = (self.runs if within is None else (self.region & within).runs()).T
        starts = self.runs[:, 0] * self.region.width + self.runs[:, 1]
        numbers = self._numbered[0][np.searchsorted(starts, y * self.region.width + x, "right") - 1]
        return np.bincount(numbers, length, len(self._numbered[1]) + 1)[1:].astype(int).tolist()

    def numbers(self, box: Box) -> NDArray[np.int32]:
        """Each pixel's loss, or 0."""
        rows = slice(*np.searchsorted(self.runs[:, 0], [box.top, box.bottom]))
        y, x, length = self.runs[rows].T
        left, right = np.maximum(x, box.left), np.minimum(x + length, box.right)
        columns, run = ranges(left - box.left, np.maximum(right - left, 0))
        found = np.zeros((box.height, box.width), np.int32)
        found[y[run] - box.top, columns] = self._numbered[0][rows][run]
        return found

    def outline(self, level: int, cell: Cell) -> bytes:
        """A display tile, clear but for a line just outside the fill. One filled pixel shows at every level."""
        if level not in self._levels:
            self._levels[level] = self.region.reduced(level)
        frame = Box(0, 0, self.region.width >> level, self.region.height >> level)
        box = Box(cell[0] * TILE, cell[1] * TILE, TILE, TILE).clipped(frame)
        filled = self._levels[level].cropped(box.grown(2)).array().astype(np.uint8)
        line, rim = (cv2.dilate(filled, np.ones((side, side), np.uint8)) for side in (3, 5))
        clear = (0, 0, 0, 0)
        return overlay_png(np.array([clear, RIM, LINE, clear], np.uint8)[(filled + line + rim)[2:-2, 2:-2]])


@lru_cache(16)
def losses_in(archive: Archive) -> Losses:
    mask = archive.mask()
    return Losses(Region.from_tiles(mask.frame.width, mask.frame.height, mask.tiles()))
