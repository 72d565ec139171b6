"""Masks held as the few tiles that contain anything, so that cost follows the damage and not the wall."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask

TILE = 512
# (column, row)
Cell = tuple[int, int]


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def grown(self, by: int) -> "Box":
        return Box(self.left - by, self.top - by, self.width + 2 * by, self.height + 2 * by)

    def clipped(self, to: "Box") -> "Box":
        left, top = max(self.left, to.left), max(self.top, to.top)
        return Box(left, top, min(self.right, to.right) - left, min(self.bottom, to.bottom) - top)

    def at_least(self, side: int, inside: "Box") -> "Box":
        """Widened about its centre to `side`, and slid back where that leaves `inside`."""
        width, height = min(max(self.width, side), inside.width), min(max(self.height, side), inside.height)
        left = min(max(self.left - (width - self.width) // 2, inside.left), inside.right - width)
        top = min(max(self.top - (height - self.height) // 2, inside.top), inside.bottom - height)
        return Box(left, top, width, height)

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """This box as an index into an array that covers `outer`."""
        return np.s_[self.top - outer.top : self.bottom - outer.top, self.left - outer.left : self.right - outer.left]

    def cells(self) -> Iterator[Cell]:
        for row in range(self.top // TILE, (self.bottom - 1) // TILE + 1):
            for column in range(self.left // TILE, (self.right - 1) // TILE + 1):
                yield column, row


def depth(hole: Mask) -> Array:
    """Each pixel's distance from the nearest pixel outside `hole`."""
    return cv2.distanceTransform(hole.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


class SparseMask:
    def __init__(self, width: int, height: int, tiles: Iterable[tuple[Cell, Mask]] = ()) -> None:
        """Tiles given for the same cell are united. Those at the right and bottom edges may be cut or whole."""
        self.frame = Box(0, 0, width, height)
        self._bits: dict[Cell, Array] = {}
        for cell, tile in tiles:
            box = self.box(cell)
            bits = np.packbits(tile[: box.height, : box.width], axis=1)
            if bits.any():
                self._bits[cell] = bits | self._bits.get(cell, np.uint8(0))

    @classmethod
    def from_array(cls, mask: Mask) -> "SparseMask":
        height, width = mask.shape
        cells = Box(0, 0, width, height).cells()
        return cls(width, height, (((c, r), mask[r * TILE :, c * TILE :]) for c, r in cells))

    @property
    def cells(self) -> list[Cell]:
        return sorted(self._bits)

    def box(self, cell: Cell) -> Box:
        return Box(cell[0] * TILE, cell[1] * TILE, TILE, TILE).clipped(self.frame)

    def count(self, cell: Cell | None = None) -> int:
        chosen = self._bits.values() if cell is None else [self._bits.get(cell, np.zeros(0, np.uint8))]
        return sum(int(np.bitwise_count(bits).sum()) for bits in chosen)

    def tile(self, cell: Cell) -> Mask:
        box = self.box(cell)
        if cell not in self._bits:
            return np.zeros((box.height, box.width), bool)
        return np.unpackbits(self._bits[cell], axis=1, count=box.width).view(bool)

    def tiles(self) -> Iterator[tuple[Cell, Mask]]:
        return ((cell, self.tile(cell)) for cell in self.cells)

    def read(self, box: Box) -> Mask:
        out = np.zeros((box.height, box.width), bool)
        for cell in self._bits.keys() & box.cells():
            part = self.box(cell).clipped(box)
            out[part.within(box)] = self.tile(cell)[part.within(self.box(cell))]
        return out

    def __or__(self, other: "SparseMask") -> "SparseMask":
        return self._like(tile for mask in (self, other) for tile in mask.tiles())

    def __and__(self, other: "SparseMask") -> "SparseMask":
        return self._like((cell, tile & other.tile(cell)) for cell, tile in self.tiles())

    def __sub__(self, other: "SparseMask") -> "SparseMask":
        return self._like((cell, tile & ~other.tile(cell)) for cell, tile in self.tiles())

    def dilated(self, margin: int) -> "SparseMask":
        """Every pixel whose centre lies within `margin` of a masked one."""
        if not margin:
            return self

        def grow(cell: Cell) -> tuple[Cell, Mask]:
            around = self.box(cell).grown(margin).clipped(self.frame)
            return cell, (depth(~self.read(around)) <= margin)[self.box(cell).within(around)]

        near = {near for cell in self._bits for near in self.box(cell).grown(margin).clipped(self.frame).cells()}
        return self._like(map(grow, near))

    def _like(self, tiles: Iterable[tuple[Cell, Mask]]) -> "SparseMask":
        return SparseMask(self.frame.width, self.frame.height, tiles)
