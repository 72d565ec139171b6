"""Crops of the unmasked paint on walls of any size, read as they are drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.planner import Read
from inpaint_app.engine.sparse import TILE, Box, SparseMask
from inpaint_app.engine.training.crops import SCALES, Crops, turn

# Room is measured in blocks of this side, each spoilt by a single masked pixel.
BLOCK = 8
# The side of the smallest square worth learning from, and of the largest that is held out.
SMALLEST, LARGEST_HELD_OUT = 88, 256
# The side of the crops that the tasks judge by.
JUDGED = 160
HELD_OUT_SHARE, MOST_HELD_OUT = 0.15, 24
# Shared among the walls, so that memory does not grow with their size.
MOST_PLACES = 500_000


@dataclass(frozen=True)
class Wall:
    read: Read
    # Called only while its room is measured, so that the masks of a collection are never all in memory.
    masked: Callable[[], SparseMask]

    def room(self, avoid: Sequence[Box] = ()) -> Array:
        """For each block, the side of the largest square around it that holds only usable paint."""
        masked = self.masked()
        free = np.ones((masked.frame.height // BLOCK, masked.frame.width // BLOCK), np.uint8)
        for (column, row), tile in masked.tiles():
            part = free[row * TILE // BLOCK :, column * TILE // BLOCK :][: TILE // BLOCK, : TILE // BLOCK]
            rows, columns = part.shape
            part[tile[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK).any((1, 3))] = 0
        for box in avoid:
            free[box.top // BLOCK : -(-box.bottom // BLOCK), box.left // BLOCK : -(-box.right // BLOCK)] = 0
        reach = cv2.distanceTransform(np.pad(free, 1), cv2.DIST_C, 3)[1:-1, 1:-1]
        return np.maximum(2 * reach.astype(np.int32) - 1, 0) * BLOCK


class Places:
    """A sample of the usable squares on some walls, each a row of its wall's number, its centre and its side."""

    def __init__(self, walls: Sequence[Wall], avoid: Sequence[tuple[int, Box]] = ()) -> None:
        rng, rows, weights = np.random.default_rng(0), [np.zeros((0, 4), np.int32)], [np.zeros(0)]
        # Roughly the usable pixels.
        self.area = 0
        for number, wall in enumerate(walls):
            room = wall.room([box for place, box in avoid if place == number])
            if not len(found := np.flatnonzero(room >= SMALLEST)):
                continue
            self.area += int(np.count_nonzero(room)) * BLOCK**2
            most = max(MOST_PLACES // len(walls), 100)
            ys, xs = np.unravel_index(rng.choice(found, min(len(found), most), replace=False), room.shape)
            centres = (BLOCK * each + BLOCK // 2 for each in (xs, ys))
            rows.append(np.stack([np.full_like(xs, number), *centres, room[ys, xs]], 1).astype(np.int32))
            # By side rather than area, as `Crops` does.
            weights.append(np.full(len(xs), np.sqrt(len(found)) / len(xs)))
        order = np.argsort(-np.concatenate(rows)[:, 3], kind="stable")
        self.rows, self.cumulative = np.concatenate(rows)[order], np.concatenate(weights)[order].cumsum()
        self._sides = np.sort(self.rows[:, 3])

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def draw(self, rng: np.random.Generator, least: int, wanted: int) -> tuple[int, Box]:
        """A square, as near the `wanted` side as its place allows.

        That place has room for the `least`, unless such places are so few that they would be learned by heart.
        """
        roomy = len(self.rows) - np.searchsorted(self._sides, np.int32(least))
        share = max(self.cumulative[roomy - 1] if roomy else 0, 0.1 * self.cumulative[-1])
        number, x, y, room = map(int, self.rows[np.searchsorted(self.cumulative, rng.uniform(0, share))])
        side = min(wanted, room)
        # Anywhere that still covers the centre, which reaches right up to the damage.
        slack = min((room - side) // 2, side // 2)
        left, top = (int(centre - side // 2 + rng.integers(-slack, slack + 1)) for centre in (x, y))
        return number, Box(left, top, side, side)


def hold_out(walls: Sequence[Wall]) -> list[tuple[int, Box]]:
    """Squares that do not overlap and leave room to train, each with its wall's number. None, if that cannot be."""
    if not (places := Places(walls)):
        return []
    rng, budget = np.random.default_rng(0), HELD_OUT_SHARE * places.area
    # First a few that are large enough, then many, and only then larger ones.
    side = int(max(np.clip(np.sqrt(budget / 4), SMALLEST, JUDGED), min(np.sqrt(budget / 16), LARGEST_HELD_OUT)))
    count = np.clip(round(budget / side**2), 2, MOST_HELD_OUT)
    held: list[tuple[int, Box]] = []
    numbers, xs, ys, _room = places.rows.T
    left = np.ones(len(xs), bool)
    for _ in range(20 * MOST_HELD_OUT):
        number, box = places.draw(rng, side, side)
        near = box.grown(SMALLEST // 2 + BLOCK)
        spared = left & ~(
            (numbers == number) & (near.left < xs) & (xs < near.right) & (near.top < ys) & (ys < near.bottom)
        )
        overlaps = any(number == wall and min(box.clipped(other)[2:]) > 0 for wall, other in held)
        if len(held) < count and not overlaps and spared.mean() > 0.25:
            held, left = [*held, (number, box)], spared
    return held


class IntactCrops(Crops):
    def __init__(self, walls: Sequence[Wall], avoid: Sequence[tuple[int, Box]]) -> None:
        self.walls, self.places = walls, Places(walls, avoid)

    def plain(self, rng: np.random.Generator, size: int, zoom: float = 1.0) -> Picture:
        wanted = round(size / (zoom * rng.choice(list(SCALES), p=list(SCALES.values()))))
        number, box = self.places.draw(rng, min(round(size / zoom), wanted), wanted)
        interpolation = cv2.INTER_AREA if box.width > size else cv2.INTER_CUBIC
        crop = cv2.resize(np.ascontiguousarray(self.walls[number].read(box)), (size, size), interpolation=interpolation)
        return np.asarray(crop.clip(0, 1), np.float32)

    def augmented(self, rng: np.random.Generator, size: int, zoom: float = 1.0) -> Picture:
        """Only turned: the collection's own palette is part of what there is to learn."""
        return np.ascontiguousarray(turn(rng, self.plain(rng, size, zoom)))
