"""Turns a sparse mask on a wall of any size into windows for a method, and gathers their fills.

Each tile with damage gets one window. Windows go in four rounds, like the colours of a 2 x 2
chequer, and each treats the fills of earlier rounds as known: it continues them, so there is no
seam to blend, and the windows of one round can run in any order or together. Holes deeper than
the method's reach are first restored at half the scale, and so on upward.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.interpolate import resize
from inpaint_app.engine.methods.base import Filler, Progress, Window
from inpaint_app.engine.sparse import Box, Cell, SparseMask, depth
from inpaint_app.engine.threads import thread_count

# Returns that box of the mural as (height, width, 3).
Read = Callable[[Box], Picture]

SMALLEST_WINDOW = 256
# Below this share of intact paint, a window borrows exemplars from a neighbour.
ENOUGH_PAINT = 0.3


class MaskError(ValueError):
    """The mask leaves nothing to fill, or nothing to fill it from."""


def restore(
    read: Read,
    mask: SparseMask,
    filler: Filler,
    *,
    seed: int = 0,
    unusable: SparseMask | None = None,
    lines: SparseMask | None = None,
    progress: Progress = lambda share: None,
) -> Iterator[tuple[Cell, Mask, Picture]]:
    """Yield each damaged tile's cell, mask and fill.

    `unusable` is damage that is neither filled nor looked at. `lines` are contours drawn in the damage.
    """
    if not mask.cells:
        raise MaskError("The mask is empty: nothing is marked as damage to fill.")
    hole = mask | unusable if unusable else mask
    if hole.count() == hole.frame.width * hole.frame.height:
        raise MaskError("The mask covers the whole image, which leaves no intact paint to restore from.")
    finest = Level(read, hole, filler, seed, 0, _coverage(lines, mask) if lines and lines.cells else None)
    batches = finest.plan(set(mask.cells))
    sizes = [sum(level.windows[c].width * level.windows[c].height for c in cells) for level, cells in batches]
    done, total = 0, sum(sizes)

    def advance(size: int, share: float) -> None:
        progress((done + share * size) / total)

    for (level, cells), size in zip(batches, sizes, strict=True):
        level.fill(cells, partial(advance, size))
        advance(size, 1)
        done += size
    for cell, tile in mask.tiles():
        yield cell, tile, finest.fill_of(cell)


def batch_size(filler: Filler) -> int:
    """How many windows it is given at a time. One that shares them out among workers asks for more."""
    return getattr(filler, "at_once", 16 if filler.device == "cuda" else 2 * thread_count())


def _coverage(lines: SparseMask, mask: SparseMask) -> Read:
    return lambda box: (lines.read(box) & mask.read(box)).astype(np.float32)


def _by_tiles(frame: SparseMask, tile: Callable[[Cell], Array], *channels: int) -> Read:
    """Reads boxes from tiles that are costly to make."""
    remembered = lru_cache(16)(tile)

    def read(box: Box) -> Picture:
        picture = np.empty((box.height, box.width, *channels), np.float32)
        for cell in box.cells():
            part = frame.box(cell).clipped(box)
            picture[part.within(box)] = remembered(cell)[part.within(frame.box(cell))]
        return picture

    return read


def _halved(array: Array) -> Array:
    """Means of 2 x 2 blocks; an odd last row or column stands for its own block."""
    height, width = array.shape[:2]
    even = cv2.copyMakeBorder(array, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


class Level:
    """The mural at one scale, with the fills made there so far."""

    def __init__(
        self, read: Read, hole: SparseMask, filler: Filler, seed: int, number: int, lines: Read | None
    ) -> None:
        self._read, self.hole, self.filler, self.seed, self.number = read, hole, filler, seed, number
        self.lines = lines
        self.windows: dict[Cell, Box] = {}
        self.guided: set[Cell] = set()
        # Only the hole's own pixels, at 16 bits: a whole tile for each hairline crack would not fit in memory.
        self.fills: dict[Cell, Array] = {}

    def plan(self, cells: set[Cell]) -> list[tuple["Level", list[Cell]]]:
        """Batches in the order to run them, coarsest scale first."""
        for cell in cells:
            tile = self.hole.box(cell)
            left, top, width, height = cv2.boundingRect(self.hole.tile(cell).view(np.uint8))
            around = Box(tile.left + left, tile.top + top, width, height).grown(self.filler.context)
            self.windows[cell] = box = around.clipped(self.hole.frame).at_least(SMALLEST_WINDOW, self.hole.frame)
            if depth(self.hole.read(box))[tile.clipped(box).within(box)].max() > self.filler.reach:
                self.guided.add(cell)
        above = {above for cell in self.guided for above in self._above(self.windows[cell]).cells()}
        batches = self.coarser.plan(above & set(self.coarser.hole.cells)) if above else []
        size = batch_size(self.filler)
        for parity in ((0, 0), (1, 1), (1, 0), (0, 1)):
            round_ = sorted(cell for cell in cells if (cell[0] % 2, cell[1] % 2) == parity)
            batches += [(self, round_[start : start + size]) for start in range(0, len(round_), size)]
        return batches

    def fill(self, cells: list[Cell], progress: Progress) -> None:
        windows = [self._window(cell) for cell in cells]
        for cell, window, picture in zip(cells, windows, self.filler.fill(windows, progress), strict=True):
            self.fills[cell] = (np.clip(picture[window.wanted], 0, 1) * 65535).round().astype(np.uint16)

    def fill_of(self, cell: Cell) -> Picture:
        tile = self.hole.tile(cell)
        picture = np.zeros((*tile.shape, 3), np.float32)
        picture[tile] = self.fills[cell] / np.float32(65535)
        return picture

    def known(self, box: Box) -> tuple[Picture, Mask]:
        """The picture with its hole blanked, and that hole. The only way that pixels get in."""
        hole = self.hole.read(box)
        if hole.all():
            return np.zeros((*hole.shape, 3), np.float32), hole
        picture = np.array(self._read(box), np.float32)
        picture[hole] = 0
        return picture, hole

    def so_far(self, box: Box) -> tuple[Picture, Mask]:
        """As `known`, with the fills made so far taken out of the hole."""
        picture, hole = self.known(box)
        for cell in self.fills.keys() & box.cells():
            tile = self.hole.box(cell)
            part = tile.clipped(box)
            picture[part.within(box)] += self.fill_of(cell)[part.within(tile)]
            hole[part.within(box)] = False
        return picture, hole

    @cached_property
    def coarser(self) -> "Level":
        """Half the scale, averaged from known pixels only. A pixel is known there if any of its four is."""
        frame = SparseMask((self.hole.frame.width + 1) // 2, (self.hole.frame.height + 1) // 2)

        def below(cell: Cell) -> Box:
            return Box(*(2 * side for side in frame.box(cell))).clipped(self.hole.frame)

        def tile(cell: Cell) -> Picture:
            picture, hole = self.known(below(cell))
            share: Array = np.maximum(_halved((~hole).astype(np.float32)), 0.25)
            return np.divide(_halved(picture), share[..., None])

        cells = {(column // 2, row // 2) for column, row in self.hole.cells}
        tiles = ((cell, _halved(self.hole.read(below(cell)).astype(np.float32)) == 1) for cell in cells)
        hole = SparseMask(frame.frame.width, frame.frame.height, tiles)
        finer = self.lines
        lines = _by_tiles(frame, lambda cell: _halved(finer(below(cell)))) if finer else None
        return Level(_by_tiles(frame, tile, 3), hole, self.filler, self.seed, self.number + 1, lines)

    def _above(self, box: Box) -> Box:
        return (
            Box(box.left // 2, box.top // 2, box.width // 2, box.height // 2).grown(2).clipped(self.coarser.hole.frame)
        )

    def _window(self, cell: Cell) -> Window:
        box = self.windows[cell]
        picture, hole = self.so_far(box)
        intact, wanted = ~self.hole.read(box), np.zeros_like(hole)
        own = self.hole.box(cell).clipped(box).within(box)
        wanted[own] = hole[own]
        guide = None
        if cell in self.guided:
            above = self._above(box)
            doubled = Box(*(2 * side for side in above))
            small = self.coarser.so_far(above)[0]
            guide = resize(small, doubled.height, doubled.width, cv2.INTER_CUBIC)[box.within(doubled)]
        seed = int(np.random.default_rng([self.seed, self.number, *cell]).integers(2**31))
        donor = self._donor(cell) if intact.mean() < ENOUGH_PAINT else None
        lines = self.lines(box) * hole if self.lines else np.zeros(0)
        return Window(picture, hole, wanted, intact, seed, guide, donor, lines if lines.any() else None)

    @cached_property
    def _donors(self) -> list[Cell]:
        boxes = {cell: self.hole.box(cell) for cell in self.hole.frame.cells()}
        paint = {cell: box.width * box.height - self.hole.count(cell) for cell, box in boxes.items()}
        enough = max(paint.values()) / 2
        return [cell for cell in paint if paint[cell] >= enough]

    def _donor(self, cell: Cell) -> tuple[Picture, Mask] | None:
        nearest = min(self._donors, key=lambda other: (other[0] - cell[0]) ** 2 + (other[1] - cell[1]) ** 2)
        if nearest == cell:
            return None
        picture, hole = self.known(self.hole.box(nearest))
        return picture, ~hole
