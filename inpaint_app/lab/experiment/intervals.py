"""Means with confidence intervals, where crops of one mural are not independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    mean: float
    # Half the width of the 95% interval. One mural has none.
    margin: float | None
    cases: int
    murals: int


def estimate(values: Sequence[float], murals: Sequence[str]) -> Estimate:
    """Student's t on a standard error clustered by mural; with one case a mural, that is the ordinary interval."""
    mean = float(np.mean(values))
    residuals = np.bincount(np.unique(murals, return_inverse=True)[1], np.subtract(values, mean))
    if (count := len(residuals)) < 2:
        return Estimate(mean, None, len(values), count)
    error = np.sqrt(count / (count - 1) * np.square(residuals).sum()) / len(values)
    return Estimate(mean, float(stdtrit(count - 1, 0.975) * error), len(values), count)
