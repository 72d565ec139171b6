"""Plain images, white on damage. They name no class."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotations.formats.sheets import File, Sheet
from annotations.imaging.files import measure
from annotations.imaging.masks import mask_png, mask_tiles, open_mask


def read(path: Path, name: str) -> Iterator[Sheet]:
    header = measure(path, name)
    size = header.width, header.height
    sheet = Sheet(name, *size)
    yield sheet.drawn([("", sheet.from_tiles(mask_tiles(open_mask(path, *size, name))))])


def write(sheets: Sequence[Sheet]) -> Iterator[File]:
    for sheet in sheets:
        yield sheet.file_name(".png"), mask_png(sheet.width, sheet.height, sheet.marked.tiles())
