"""Mask tiles as bits: 512 rows of 64 bytes, high bit first, deflated. The browser reads the same bytes."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from django.utils.translation import gettext as _

from annotations.imaging import TILE, Cell
from annotations.imaging.masks import Tile
from muralsite.errors import Refusal


def pack(tile: Tile) -> bytes:
    return zlib.compress(np.packbits(tile).tobytes())


def unpack(data: bytes) -> Tile:
    return np.unpackbits(np.frombuffer(zlib.decompress(data), np.uint8)).reshape(TILE, TILE).view(bool)


def whole(tile: Tile) -> Tile:
    """An edge tile padded to full size."""
    return np.pad(tile, ((0, TILE - tile.shape[0]), (0, TILE - tile.shape[1])))


def rasterise(runs: Sequence[int], width: int, height: int) -> Iterator[tuple[Cell, Tile]]:
    """`runs` is flat: y, x, length, y, x, length and so on. They may overlap and come in any order."""
    if len(runs) % 3:
        raise Refusal(_("Runs come in threes: y, x and length."))
    if not runs:
        return
    y, x, length = np.array(runs, np.int64).reshape(-1, 3).T
    if (outside := (y < 0) | (y >= height) | (x < 0) | (length < 1) | (x + length > width)).any():
        first = int(outside.argmax())
        raise Refusal(
            _("The run %(run)s does not lie inside this %(width)d × %(height)d px photograph.")
            % {"run": list(runs[3 * first : 3 * first + 3]), "width": width, "height": height}
        )
    for row in np.unique(y // TILE).tolist():
        band = y // TILE == row
        lines, starts, ends = y[band] % TILE, x[band], (x + length)[band]
        for column in range(starts.min() // TILE, (ends.max() - 1) // TILE + 1):
            left, right = (np.clip(edge - column * TILE, 0, TILE) for edge in (starts, ends))
            if (inside := left < right).any():
                steps = np.zeros((TILE, TILE + 1), np.int32)
                np.add.at(steps, (lines[inside], left[inside]), 1)
                np.add.at(steps, (lines[inside], right[inside]), -1)
                yield (column, row), steps.cumsum(1, np.int32)[:, :TILE] > 0
