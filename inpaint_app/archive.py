"""A restoration's one file: a zip of only the tiles that it changes.

mask/<column>_<row>.png          the pixels that were filled
fill/<column>_<row>.tif          their values, at the original's depth and in its colour space
view/<level>/<column>_<row>.jpg  display tiles of the composite
"""

import zipfile
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from annotations.imaging import Cell, Image
from annotations.imaging.colour import to_srgb
from annotations.imaging.copies import decoded
from annotations.imaging.masks import decode_tile
from annotations.imaging.patches import mosaic, patched_cell
from annotations.imaging.pyramid import changed_tiles, open_display, open_level, tile_jpeg
from inpaint_app.engine.sparse import Box, SparseMask
from muralsite.durable import replacing


def _name(folder: str, cell: Cell, suffix: str) -> str:
    return f"{folder}/{cell[0]}_{cell[1]}.{suffix}"


def write_archive(path: Path, working_copy: Path, fills: Iterable[tuple[Cell, bytes, bytes]]) -> None:
    # The first fill may take days, and a partial file that old would be cleared as a leftover.
    first = list(islice(fills := iter(fills), 1))
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as file:
        for cell, mask, fill in chain(first, fills):
            file.writestr(_name("mask", cell, "png"), mask)
            file.writestr(_name("fill", cell, "tif"), fill)
        archive = Archive(file, working_copy)
        for level, cell, jpeg in changed_tiles(working_copy, archive.cells, archive.patched):
            file.writestr(_name(f"view/{level}", cell, "jpg"), jpeg)


@lru_cache(64)
def open_archive(path: Path, working_copy: Path) -> "Archive":
    return Archive(zipfile.ZipFile(path), working_copy)


class Archive:
    def __init__(self, file: zipfile.ZipFile, working_copy: Path) -> None:
        self.file, self.working_copy = file, working_copy
        places = (Path(name).stem.split("_") for name in file.namelist() if name.startswith("mask/"))
        self.cells = {(int(column), int(row)) for column, row in places}

    def patched(self, cell: Cell) -> Image:
        mask, fill = self.file.read(_name("mask", cell, "png")), self.file.read(_name("fill", cell, "tif"))
        return patched_cell(open_level(self.working_copy), cell, mask, fill)

    def composite(self, box: Box | None = None) -> Image:
        """The restored mural, or part of it."""
        cells = self.cells & set(box.cells()) if box else self.cells
        image = mosaic(open_level(self.working_copy), {cell: self.patched(cell) for cell in cells})
        return image.crop(*box) if box else image

    def mask(self) -> SparseMask:
        image = open_level(self.working_copy)
        tiles = ((cell, decode_tile(self.file.read(_name("mask", cell, "png")))) for cell in self.cells)
        return SparseMask(image.width, image.height, tiles)

    def tile(self, level: int, cell: Cell) -> bytes:
        return self._changed_tile(level, cell) or tile_jpeg(self.working_copy, level, cell)

    def view(self, level: int, box: Box) -> Image:
        """Part of one level of the composite, in sRGB."""
        if not level:
            return to_srgb(self.composite(box))
        changed = {cell: decoded(tile) for cell in box.cells() if (tile := self._changed_tile(level, cell))}
        return mosaic(open_display(self.working_copy, level), changed).crop(*box)

    def _changed_tile(self, level: int, cell: Cell) -> bytes | None:
        try:
            return self.file.read(_name(f"view/{level}", cell, "jpg"))
        except KeyError:
            return None
