"""Display tiles from a working copy. Level 0 is native resolution, and each next one is half of it."""

from collections.abc import Callable, Collection, Generator, Iterator
from functools import lru_cache
from pathlib import Path

import pyvips

from annotations.imaging import TILE, Cell
from annotations.imaging.colour import to_srgb
from annotations.imaging.patches import crop_cell


def top_level(width: int, height: int, side: int = TILE) -> int:
    """The first level that fits one tile, or a square of `side`. Sizes round down, as in libvips' pyramids."""
    level = 0
    while max(width, height) >> level > side and min(width, height) >> level > 1:
        level += 1
    return level


def has_tile(width: int, height: int, level: int, cell: Cell) -> bool:
    return level <= top_level(width, height) and cell[0] * TILE < width >> level and cell[1] * TILE < height >> level


@lru_cache(64)
def open_level(working_copy: Path, level: int = 0) -> pyvips.Image:
    return pyvips.Image.tiffload(str(working_copy), page=level)


@lru_cache(64)
def open_display(working_copy: Path, level: int) -> pyvips.Image:
    """In sRGB. Kept, because preparing a profile's conversion takes longer than converting a tile."""
    return to_srgb(open_level(working_copy, level))


def jpeg(tile: pyvips.Image) -> bytes:
    return _encoded(to_srgb(tile))


def _encoded(srgb: pyvips.Image) -> bytes:
    # Full chroma, since conservators judge colour along hairline cracks.
    return srgb.jpegsave_buffer(Q=90, subsample_mode="off", keep="none")


def tile_jpeg(working_copy: Path, level: int, cell: Cell) -> bytes:
    return _encoded(crop_cell(open_display(working_copy, level), cell))


def changed_tiles(
    working_copy: Path, cells: Collection[Cell], patched: Callable[[Cell], pyvips.Image]
) -> Iterator[tuple[int, Cell, bytes]]:
    """Yield (level, cell, JPEG) for each display tile that differs once `cells` are patched."""
    native = open_level(working_copy)
    top = top_level(native.width, native.height)
    changed = [{(column >> level, row >> level) for column, row in cells} for level in range(top + 1)]

    # Depth first, so that only a few tiles of each level are in memory.
    def build(level: int, cell: Cell) -> Generator[tuple[int, Cell, bytes], None, pyvips.Image]:
        tile = crop_cell(open_level(working_copy, level), cell) if level else patched(cell)
        for x, y in ((0, 0), (1, 0), (0, 1), (1, 1)) if level else ():
            if (child := (2 * cell[0] + x, 2 * cell[1] + y)) in changed[level - 1]:
                below = yield from build(level - 1, child)
                even = below.embed(0, 0, TILE, TILE, extend="copy")
                tile = tile.insert(even.shrink(2, 2), x * TILE // 2, y * TILE // 2)
        tile = tile.copy_memory()
        yield level, cell, jpeg(tile)
        return tile

    # A lone last row or column of pixels vanishes from the level above, and so has no parent.
    for level in range(top + 1):
        for cell in changed[level]:
            orphan = not has_tile(native.width, native.height, level + 1, (cell[0] // 2, cell[1] // 2))
            if orphan and has_tile(native.width, native.height, level, cell):
                yield from build(level, cell)
