"""Showing another photograph of a wall in the mural's frame. Tiles are warped on demand, so realigning is instant."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging import TILE, Cell
from annotations.imaging.colour import to_srgb
from annotations.imaging.errors import ImageError
from annotations.imaging.pyramid import jpeg, open_level, top_level


def homography(points: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """From the mural to the other photograph, through four of (x, y on the mural, x, y on the other)."""
    here, there = (np.column_stack([half, np.ones(4)]) for half in np.hsplit(np.array(points, float), 2))
    turns = [[np.linalg.det(side[list(three)]) for three in combinations(range(4), 3)] for side in (here, there)]
    for side, areas in zip((here, there), turns, strict=True):
        if np.abs(areas).min() <= 0.01 * np.ptp(side, axis=0).max() ** 2:
            raise ImageError("Three of the points lie almost on one line. Pick one near each corner.")
    # All may be reversed together: archive slides are often scanned mirrored.
    if len(set(np.sign(np.prod(turns, axis=0)))) > 1:
        raise ImageError("The points are not in the same order on both photographs.")
    source, target = (side[:3].T * np.linalg.solve(side[:3].T, side[3]) for side in (here, there))
    return target @ np.linalg.inv(source)


def aligned_tile(
    working_copy: Path, matrix: NDArray[np.float64], size: tuple[int, int], level: int, cell: Cell
) -> tuple[bytes, str]:
    """One of the display tiles of a mural of `size`, and its media type. Clear where the photograph does not reach."""
    native = open_level(working_copy)
    axes = [
        np.arange(at * TILE, min((at + 1) * TILE, side >> level)) + 0.5 for at, side in zip(cell, size, strict=True)
    ]
    x, y = (grid * 2**level for grid in np.meshgrid(*axes))
    u, v, w = (a * x + b * y + c for a, b, c in matrix)
    places = np.dstack([u, v]) / np.maximum(w, 1e-9)[..., None]
    inside = (w > 0) & ((places >= 0) & (places < [native.width, native.height])).all(2)
    # Read from the level whose pixels are about the tile's, or a far view would decode the whole photograph.
    stretch = 2**level * np.sqrt(abs(np.linalg.det(matrix)) / w[inside].mean() ** 3) if inside.any() else 1
    source_level = min(int(np.log2(max(stretch, 1))), top_level(native.width, native.height))
    source = open_level(working_copy, source_level)
    index = (places / 2**source_level - 0.5).clip(0, [source.width - 1, source.height - 1])
    index[~inside] = index[inside][0] if inside.any() else 0
    tile = source.mapim(pyvips.Image.new_from_array(index.astype(np.float32)), extend="copy")
    if inside.all():
        return jpeg(tile), "image/jpeg"
    opacity = pyvips.Image.new_from_array(inside.astype(np.uint8) * 255)
    return to_srgb(tile).bandjoin(opacity).pngsave_buffer(compression=1, keep="none"), "image/png"
