"""PatchMatch (Barnes et al. 2009): for each target patch, a similar one among the allowed sources.

Pictures here have four float32 channels, so that a patch's row is a whole number of vector registers.
Patches are named by their top left corner.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numba import njit

from inpaint_app.engine.arrays import Array, Mask

CHANNELS = 4
# The length of a row in the target and in the source.
Strides = tuple[int, int]

# Without the GIL, so that windows run side by side on ordinary threads.
compiled: Callable[..., Any] = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def patch_means(picture: Array, side: int) -> Array:
    """The mean of the patch at each corner, counting what lies beyond the edge as zero."""
    return cv2.blur(picture.astype(np.float32, copy=False), (side, side), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)


class Field:
    """A grid of the patches that touch `wanted`, each with its best match so far among the corners `allowed`."""

    def __init__(self, wanted: Mask, allowed: Mask, side: int, stride: int, seed: int) -> None:
        self.side, self.allowed, self.rng = side, allowed, np.random.default_rng(seed)
        self.ys, self.xs = (np.append(np.arange(0, length - side, stride), length - side) for length in wanted.shape)
        self.active = np.ascontiguousarray(self.at_patches(patch_means(wanted, side)) > 0.5 / side**2)
        self.choices = cv2.findNonZero(allowed.view(np.uint8)).reshape(-1, 2)[:, ::-1].copy()
        self.matches = self.choices[self.rng.integers(len(self.choices), size=self.active.shape)]
        self.shape = wanted.shape

    def at_patches(self, array: Array) -> Array:
        return array[np.ix_(self.ys, self.xs)]

    def search(self, target: Array, weights: Array, source: Array, sweeps: int, crowding: float = 0.0) -> Array:
        """Improve the matches, and return each one's weighted mean squared difference for one pixel.

        Each patch that already copies from a spot raises its cost by the share `crowding`, so that a
        broad loss is not tiled with one favourite fleck.
        """
        flat = (each.ravel() for each in (target, np.repeat(weights, CHANNELS, 1), source))
        grid = self.side, self.ys, self.xs, self.active, self.matches
        return _search(
            *flat,
            (target[0].size, source[0].size),
            self.allowed,
            self.choices,
            *grid,
            sweeps,
            crowding,
            self.rng.integers(2**62),
        )

    def vote(self, source: Array, say: Array | None = None) -> Array:
        """Lay the matched patches of `source` over the target, tapered. An extra last channel sums their weights."""
        taper = np.sin(np.linspace(0, np.pi, self.side + 2)[1:-1], dtype=np.float32) ** 2
        out = np.zeros((*self.shape, source.shape[2] + 1), np.float32)
        say = self.active if say is None else say * self.active
        _vote(source, self.ys, self.xs, say.astype(np.float32), self.matches, taper, out)
        return out


@compiled
def _distance(
    target: Array, weights: Array, here: int, source: Array, there: int, side: int, strides: Strides
) -> float:
    """Between the patches that start at two places in flat pictures, over eight of their rows however large."""
    total = np.float32(0)
    for row in range(8):
        # Unsigned indices spare numba its check for negative ones, which would keep the loop from vectorising.
        line = side // 16 + row * (side // 8)
        a, b = np.uint64(here + line * strides[0]), np.uint64(there + line * strides[1])
        for index in range(np.uint64(side * CHANNELS)):
            difference = target[a + index] - source[b + index]
            total += weights[a + index] * difference * difference
    return float(total)


@compiled
def _search(
    target: Array,
    weights: Array,
    source: Array,
    strides: Strides,
    allowed: Array,
    choices: Array,
    side: int,
    ys: Array,
    xs: Array,
    active: Array,
    matches: Array,
    sweeps: int,
    crowding: float,
    seed: int,
) -> Array:
    state = np.uint64(seed)
    rows, columns = active.shape
    height, width = allowed.shape
    costs = np.zeros((rows, columns), np.float32)
    uses = np.zeros((height // 4 + 1, width // 4 + 1), np.int32)
    for row, column in zip(*np.nonzero(active)):  # noqa: B905
        uses[matches[row, column, 0] // 4, matches[row, column, 1] // 4] += 1
    for sweep in range(sweeps):
        for i in range(rows):
            for j in range(columns):
                row, column = (i, j) if sweep % 2 == 0 else (rows - 1 - i, columns - 1 - j)
                if not active[row, column]:
                    continue
                ty, tx = ys[row], xs[column]
                best, radius = np.inf, 64
                uses[matches[row, column, 0] // 4, matches[row, column, 1] // 4] -= 1
                for trial in range(16):
                    y, x = matches[row, column, 0], matches[row, column, 1]
                    # Knuth's linear congruential generator: numba's own would cost more than the comparison.
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    u, v = (state >> np.uint64(40)) / 2**24, (state >> np.uint64(16) & np.uint64(2**24 - 1)) / 2**24
                    if 1 <= trial <= 4:
                        # What a neighbour copies from, continued.
                        r, c = row + (trial == 1) - (trial == 2), column + (trial == 3) - (trial == 4)
                        if not (0 <= r < rows and 0 <= c < columns and active[r, c]):
                            continue
                        y, x = matches[r, c, 0] + ty - ys[r], matches[r, c, 1] + tx - xs[c]
                    elif 5 <= trial <= 6:
                        choice = int(u * len(choices))
                        y, x = choices[choice, 0], choices[choice, 1]
                    elif 7 <= trial <= 8:
                        # Paint near a loss is the likeliest to be of its kind.
                        y, x = ty + int((u - 0.5) * 8 * side), tx + int((v - 0.5) * 8 * side)
                    elif trial > 8:
                        y, x = y + int(u * (2 * radius + 1)) - radius, x + int(v * (2 * radius + 1)) - radius
                        radius //= 2
                    if not (0 <= y < height and 0 <= x < width and allowed[y, x]):
                        continue
                    if trial and y == matches[row, column, 0] and x == matches[row, column, 1]:
                        continue
                    here, there = ty * strides[0] + tx * CHANNELS, y * strides[1] + x * CHANNELS
                    cost = _distance(target, weights, here, source, there, side, strides)
                    cost *= 1 + crowding * uses[y // 4, x // 4]
                    if cost < best:
                        best = cost
                        matches[row, column, 0], matches[row, column, 1] = y, x
                uses[matches[row, column, 0] // 4, matches[row, column, 1] // 4] += 1
                costs[row, column] = best / (8 * side)
    return costs


@compiled
def _vote(source: Array, ys: Array, xs: Array, say: Array, matches: Array, taper: Array, out: Array) -> None:
    for row in range(len(ys)):
        for column in range(len(xs)):
            if say[row, column] > 0:
                ty, tx, sy, sx = ys[row], xs[column], matches[row, column, 0], matches[row, column, 1]
                for y in range(len(taper)):
                    a, b = np.uint64(ty + y), np.uint64(sy + y)
                    for x in range(len(taper)):
                        weight, i, j = say[row, column] * taper[y] * taper[x], np.uint64(tx + x), np.uint64(sx + x)
                        for channel in range(CHANNELS):
                            out[a, i, channel] += weight * source[b, j, channel]
                        out[a, i, CHANNELS] += weight
