"""PatchMatch (Barnes et al. 2009): for each target patch, a similar one among the allowed sources.

Pictures here have four float32 channels, so that a patch's row is a whole number of vector registers.
Patches are named by their top left corner.
"""

import numpy as np
from numba import njit

from inpaint_app.engine.arrays import Array

PATCH = 8
CHANNELS = 4

# Without the GIL, so that windows run side by side on ordinary threads.
compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def _distance(target: Array, ty: int, tx: int, source: Array, sy: int, sx: int) -> float:
    # Unsigned indices spare numba its check for negative ones, which would keep the loop from vectorising.
    total = np.float32(0)
    for row in range(PATCH):
        a, b = np.uint64(ty + row), np.uint64(sy + row)
        for index in range(PATCH * CHANNELS):
            difference = target[a, np.uint64(tx * CHANNELS + index)] - source[b, np.uint64(sx * CHANNELS + index)]
            total += difference * difference
    return float(total)


@compiled
def search(
    target: Array,
    source: Array,
    allowed: Array,
    choices: Array,
    ys: Array,
    xs: Array,
    active: Array,
    matches: Array,
    sweeps: int,
    seed: int,
) -> None:
    """Improve `matches` (rows, columns, 2) in place, for the `active` patches of the grid `ys` by `xs`.

    `target` and `source` are flattened to (height, width * 4). `choices` lists the corners that are `allowed`.
    """
    state = np.uint64(seed)
    rows, columns = active.shape
    height, width = allowed.shape
    for sweep in range(sweeps):
        step = 1 if sweep % 2 == 0 else -1
        for i in range(rows):
            for j in range(columns):
                row, column = (i, j) if step == 1 else (rows - 1 - i, columns - 1 - j)
                if not active[row, column]:
                    continue
                ty, tx = ys[row], xs[column]
                best, radius = np.inf, 64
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
                        y, x = ty + int(u * 65) - 32, tx + int(v * 65) - 32
                    elif trial > 8:
                        y, x = y + int(u * (2 * radius + 1)) - radius, x + int(v * (2 * radius + 1)) - radius
                        radius //= 2
                    if not (0 <= y < height and 0 <= x < width and allowed[y, x]):
                        continue
                    if trial and y == matches[row, column, 0] and x == matches[row, column, 1]:
                        continue
                    cost = _distance(target, ty, tx, source, y, x)
                    if cost < best:
                        best = cost
                        matches[row, column, 0], matches[row, column, 1] = y, x


@compiled
def vote(source: Array, ys: Array, xs: Array, active: Array, matches: Array, taper: Array, out: Array) -> None:
    """Add each matched patch of `source` (height, width, n) to `out` (.., n + 1), whose last channel sums weights."""
    channels = source.shape[2]
    for row in range(len(ys)):
        for column in range(len(xs)):
            if active[row, column]:
                ty, tx, sy, sx = ys[row], xs[column], matches[row, column, 0], matches[row, column, 1]
                for y in range(PATCH):
                    for x in range(PATCH):
                        weight = taper[y] * taper[x]
                        for channel in range(channels):
                            out[ty + y, tx + x, channel] += weight * source[sy + y, sx + x, channel]
                        out[ty + y, tx + x, channels] += weight
