"""How near each fill is likely to lie to the unknown truth: one less the LPIPS that a network expects around it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy import ndimage

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.methods.windows import mirrored_out
from inpaint_app.engine.metrics.tensors import as_batch
from inpaint_app.engine.networks.critic import CELL, FillCritic
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.sparse import Box, SparseMask

# Pixels of surroundings that the network is shown.
CONTEXT = 64


class Loss(NamedTuple):
    box: Box
    pixels: int
    quality: float


class Verdict(NamedTuple):
    quality: float
    # Worst first. Fills that touch neighbouring cells are one loss.
    losses: list[Loss]


def cells_touched(hole: Mask) -> Mask:
    padded = np.pad(hole, [(0, -side % CELL) for side in hole.shape])
    return np.asarray(padded.reshape(len(padded) // CELL, CELL, -1, CELL).any((1, 3)))


def with_rim(cells: Array) -> Array:
    """One cell more on every side, since a seam or a broken contour shows beside the fill too."""
    return ndimage.maximum_filter(cells, 3)


def _in_cells(box: Box) -> Box:
    return Box(box.left // CELL, box.top // CELL, -(-box.width // CELL), -(-box.height // CELL))


class FillQuality:
    def __init__(self, weights: Path, device: str) -> None:
        self.network, self.device = load_network(weights, FillCritic).to(device), device

    def __call__(self, image: Pixels, mask: Mask) -> float:
        hole = SparseMask.from_array(mask)
        return self.judge(lambda box: image[box.within(hole.frame)], hole).quality

    def judge(
        self, read: Callable[[Box], Pixels], hole: SparseMask, progress: Callable[[float], None] = lambda share: None
    ) -> Verdict:
        """Reads only around the tiles that were filled."""
        grid = _in_cells(hole.frame)
        touched = np.zeros((grid.height, grid.width), np.uint8)
        for cell, tile in hole.tiles():
            touched[_in_cells(hole.box(cell)).within(grid)] = cells_touched(tile)
        count, labels = cv2.connectedComponents(touched)
        owners = np.where(labels, labels, with_rim(labels))
        totals, areas = np.zeros(count), np.zeros(count)
        tiles = sorted({near for cell in hole.cells for near in hole.box(cell).grown(1).clipped(hole.frame).cells()})
        for number, cell in enumerate(tiles):
            progress(number / len(tiles))
            own = _in_cells(hole.box(cell))
            left, top, width, height = cv2.boundingRect((owners[own.within(grid)] > 0).astype(np.uint8))
            if width:
                part = Box(own.left + left, own.top + top, width, height)
                whose = owners[part.within(grid)].ravel()
                totals += np.bincount(whose, self._distances(read, hole, part).ravel(), count)
                areas += np.bincount(whose, minlength=count)
        qualities = np.clip(1 - totals[1:] / areas[1:], 0, 1).tolist()
        losses = [Loss(*extent, each) for extent, each in zip(_extents(hole, labels, count), qualities, strict=True)]
        return Verdict(float(np.average(qualities, weights=areas[1:])), sorted(losses, key=lambda loss: loss.quality))

    @torch.inference_mode()
    def _distances(self, read: Callable[[Box], Pixels], hole: SparseMask, cells: Box) -> Array:
        seen = Box(*(side * CELL for side in cells)).grown(CONTEXT).clipped(hole.frame)
        planes = mirrored_out(np.dstack([read(seen), hole.read(seen) * np.uint8(255)]), self.network.body.multiple)
        found = self.network(*as_batch([planes], self.device).split(3, 1))
        return found[0].cpu().numpy()[cells.within(_in_cells(seen))]


def _extents(hole: SparseMask, labels: Array, count: int) -> list[tuple[Box, int]]:
    """Each loss's exact box, and its pixels."""
    lows, highs, pixels = np.full((2, count), 2**31), np.zeros((2, count), int), np.zeros(count, int)
    for cell, tile in hole.tiles():
        box = hole.box(cell)
        y, x = np.nonzero(tile) + np.array([[box.top], [box.left]])
        whose = labels[y // CELL, x // CELL]
        pixels += np.bincount(whose, minlength=count)
        for axis, places in enumerate((x, y)):
            np.minimum.at(lows[axis], whose, places)
            np.maximum.at(highs[axis], whose, places + 1)
    boxes = np.vstack([lows, highs - lows]).T.tolist()
    return [(Box(*box), area) for box, area in zip(boxes[1:], pixels[1:].tolist(), strict=True)]
