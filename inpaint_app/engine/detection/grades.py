"""A proposal at every sensitivity in one byte a pixel: sixteen times its kind, plus how sure the detector is."""

from collections.abc import Iterator

import numpy as np

from inpaint_app.engine.arrays import Array, Mask
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS

# The usual sensitivity takes whatever is more likely damage than not. Each step adds STEP to the log odds.
MOST_SENSITIVE, USUAL, STEP = 9, 5, 0.8


def graded(odds: Array, kinds: Array) -> Array:
    """From log odds, and places in PHOTOGRAPHED_KINDS."""
    sureness = np.ceil(odds / STEP + MOST_SENSITIVE - USUAL).clip(0, MOST_SENSITIVE).astype(np.uint8)
    return np.asarray((sureness + (kinds << 4)) * (sureness > 0), np.uint8)


def found(grades: Array, sensitivity: int = USUAL) -> Mask:
    return np.asarray(grades & 15 > MOST_SENSITIVE - sensitivity)


def dice(first: Mask, second: Mask) -> float:
    """Two empty masks agree."""
    both = int(first.sum() + second.sum())
    return 2 * int((first & second).sum()) / both if both else 1.0


def by_kind(grades: Array, sensitivity: int) -> Iterator[tuple[str, Mask]]:
    damage, kinds = found(grades, sensitivity), grades >> 4
    for place, kind in enumerate(PHOTOGRAPHED_KINDS):
        if (part := damage & (kinds == place)).any():
            yield kind, part
