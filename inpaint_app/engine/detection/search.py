"""The detector over a wall of any size, at several scales: a hairline needs the finest, and a lacuna the coarsest."""

from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.detection.grades import graded
from inpaint_app.engine.devices import best_device
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.windows import mirrored_out
from inpaint_app.engine.metrics.tensors import as_batch
from inpaint_app.engine.networks.detector import DamageUNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.sparse import TILE, Box, Cell
from inpaint_app.engine.threads import in_parallel, thread_count

# Returns that box of the wall as (height, width, 3) uint8 sRGB.
Read = Callable[[Box], Pixels]

BLOCK, CONTEXT = 2 * TILE, 48
# The wall is halved up to this often, while its shorter side keeps this many pixels.
MOST_HALVINGS, LEAST_SIDE = 3, 160
# Log odds are kept in steps of one over this.
FINENESS = 8
# Added to them, since damage unlike the training's is found with less confidence. Tuned on the held-out murals.
LEAN = 1.0


class Evidence(NamedTuple):
    """For one tile, as int8: log odds at native size, those of the smaller sizes together, and the likeliest kind."""

    fine: Array
    coarse: Array
    kinds: Array

    @property
    def odds(self) -> Array:
        return np.asarray(_pooled([self.fine, self.coarse]) / FINENESS + LEAN)

    @property
    def grades(self) -> Array:
        return graded(self.odds, self.kinds)


def _pooled(planes: list[Array]) -> Array:
    """Each plane weighs half of what is left. Odds are averaged, not their logs, so that one scale can find a speck."""
    odds = [np.exp(plane / np.float32(FINENESS)) for plane in planes]
    return np.asarray(FINENESS * np.log(reduce(lambda coarser, finer: (coarser + finer) / 2, reversed(odds))))


def _blocks(frame: Box) -> list[Box]:
    corners = ((left, top) for top in range(0, frame.height, BLOCK) for left in range(0, frame.width, BLOCK))
    return [Box(left, top, BLOCK, BLOCK).clipped(frame) for left, top in corners]


def _halved(picture: Array) -> Array:
    even = mirrored_out(picture, 2)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _enlarged(plane: Array, box: Box, level: int) -> Array:
    """That box of the wall, from a plane that is halved `level` times."""
    step = 2.0**-level
    back = np.array([[step, 0, (box.left + 0.5) * step - 0.5], [0, step, (box.top + 0.5) * step - 0.5]])
    # OpenCV warps nothing wider than 32,767 px, so it is given only the part that it needs.
    left, top = np.maximum(back[:, 2], 0).astype(int)
    back[:, 2] -= left, top
    part = plane[top : top + (box.height >> level) + 3, left : left + (box.width >> level) + 3].astype(np.float32)
    return cv2.warpAffine(part, back, box[2:], None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)


class Detector:
    def __init__(self, weights: Path) -> None:
        self.device = best_device()
        self.network = load_network(weights, DamageUNet).to(self.device)

    def search(
        self, read: Read, frame: Box, progress: Progress = lambda share: None
    ) -> Iterator[tuple[Cell, Evidence]]:
        """Every tile of the wall. Only its smaller sizes are ever whole in memory."""
        planes = list(self._smaller(read, frame, lambda share: progress(share / 4)))
        for box, (fine, kinds) in self._over(read, frame, lambda share: progress((1 + 3 * share) / 4)):
            coarse = _pooled([_enlarged(plane, box, level) for level, plane in enumerate(planes, 1)] or [fine])
            whole = np.stack([fine, coarse.round().astype(np.int8), kinds])
            for column, row in box.cells():
                tile = Box(column * TILE, row * TILE, TILE, TILE).clipped(frame)
                yield (column, row), Evidence(*whole[:, *tile.within(box)])

    def _smaller(self, read: Read, frame: Box, progress: Progress) -> Iterator[Array]:
        for level in range(MOST_HALVINGS):
            if min(frame[2:]) < 2 * LEAST_SIDE:
                return
            picture = np.empty((-(-frame.height // 2), -(-frame.width // 2), 3), np.uint8)
            for box in _blocks(frame):
                progress(1 - 4.0**-level)
                half = _halved(read(box))
                picture[box.top // 2 :, box.left // 2 :][: len(half), : half.shape[1]] = half
            read, frame = reading(picture)
            plane = np.empty(picture.shape[:2], np.int8)
            for box, (odds, _kinds) in self._over(read, frame, lambda share: None):
                progress(1 - 4.0**-level * (1 - 0.75 * box.top / frame.height))
                plane[box.within(frame)] = odds
            yield plane

    def _over(self, read: Read, frame: Box, progress: Progress) -> Iterator[tuple[Box, tuple[Array, Array]]]:
        @torch.inference_mode()
        def look(box: Box) -> tuple[Array, Array]:
            # On a CPU, a core for each block beats all cores on each in turn, and rounds alike on any number of them.
            torch.set_num_threads(1)
            seen = box.grown(CONTEXT).clipped(frame)
            odds, logits = self.network(as_batch([mirrored_out(read(seen), self.network.body.multiple)], self.device))
            # Each loss gets one kind, by a vote of the damage around, so that no flake is half mould.
            votes = (logits.softmax(1) * odds[..., 1::4, 1::4].sigmoid())[0].permute(1, 2, 0).cpu().numpy()
            kinds = cv2.GaussianBlur(votes, (0, 0), 3).argmax(2).astype(np.int8).repeat(4, 0).repeat(4, 1)
            steps = (odds[0, 0] * FINENESS).round().clamp(-127, 127).to(torch.int8).cpu().numpy()
            return steps[box.within(seen)], kinds[box.within(seen)]

        blocks, together = _blocks(frame), 1 if self.device == "cuda" else 2 * thread_count()
        for first in range(0, len(blocks), together):
            progress(first / len(blocks))
            batch = blocks[first : first + together]
            yield from zip(batch, in_parallel(look, batch), strict=True)

    def whole(self, picture: Pixels) -> Evidence:
        """Of a picture that is in memory."""
        read, frame = reading(picture)
        planes = np.empty((3, *picture.shape[:2]), np.int8)
        for (column, row), evidence in self.search(read, frame):
            planes[:, row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE] = evidence
        return Evidence(*planes)


def reading(picture: Pixels) -> tuple[Read, Box]:
    frame = Box(0, 0, picture.shape[1], picture.shape[0])
    return lambda box: picture[box.within(frame)], frame
