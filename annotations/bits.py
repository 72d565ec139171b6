"""A mask tile's bits as they are stored: sorted runs of y, x and length, each a little-endian uint16.

Cost then follows what is painted, and the browser draws from the very same bytes without decoding them.
"""

import numpy as np
from numpy.typing import NDArray

from annotations.imaging import TILE
from annotations.imaging.masks import Tile

Ints = NDArray[np.int64]


def runs_in(mask: Tile) -> Ints:
    """(n, 3) of y, x and length."""
    framed = np.zeros((mask.shape[0], mask.shape[1] + 2), bool)
    framed[:, 1:-1] = mask
    flat = framed.ravel()
    starts, ends = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    return np.stack([*np.divmod(starts, framed.shape[1]), ends - starts], 1)


def dense(runs: Ints, width: int, height: int) -> Tile:
    """From runs that are sorted and do not overlap."""
    starts = runs[:, 0] * width + runs[:, 1]
    counts = np.diff(np.stack([starts, starts + runs[:, 2]], 1).ravel(), prepend=0, append=width * height)
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(height, width)


def encode(runs: Ints) -> bytes:
    return runs.astype("<u2").tobytes()


def decode(data: bytes | memoryview) -> Ints:
    return np.frombuffer(data, "<u2").reshape(-1, 3).astype(np.int64)


def pack(tile: Tile) -> bytes:
    return encode(runs_in(tile))


def unpack(data: bytes | memoryview) -> Tile:
    return dense(decode(data), TILE, TILE)


def whole(tile: Tile) -> Tile:
    """An edge tile padded to full size."""
    return np.pad(tile, ((0, TILE - tile.shape[0]), (0, TILE - tile.shape[1])))
