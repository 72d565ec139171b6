"""Intervals and tests that treat both raters and murals as samples.

A table of scores, or of differences between two methods, is modelled as mean + mural + rater + noise. On a full table
this is the two-way random-effects ANOVA; Henderson's third method extends it to a table with gaps.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inpaint_app.review.stats.ratings import Votes, means, renumbered

LEVEL = 0.05


def half_width(variance: Any, freedom: Any) -> Any:
    """Of a 95% interval. scipy is imported late, to keep the web process quick to start."""
    from scipy.special import stdtrit

    return stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(variance)


class Estimate(NamedTuple):
    """NaN stands for what the votes are too few to tell."""

    mean: float
    variance: float = math.nan
    freedom: float = math.nan

    def interval(self) -> dict[str, float]:
        half = half_width(self.variance, self.freedom)
        return {"mean": self.mean, "low": self.mean - half, "high": self.mean + half}

    def p_value(self) -> float:
        from scipy.special import stdtr

        if self.variance == 0:
            return float(abs(self.mean) < 1e-9)
        return 2 * stdtr(self.freedom, -abs(self.mean) / math.sqrt(self.variance))


class Components(NamedTuple):
    """Variances, and the degrees of freedom of the last. The first two are unbiased, and so may be negative."""

    row: float
    rater: float
    noise: float
    freedom: int


def components(votes: Votes) -> Components | None:
    row, rater, score = renumbered(votes.row), renumbered(votes.rater), votes.score
    if not score.size or (freedom := int(score.size - row.max() - rater.max() - 1)) < 1:
        return None
    residual = score
    for _round in range(500):
        residual = residual - means(row, residual)[row]
        step = means(rater, residual)
        residual = residual - step[rater]
        if np.abs(step).max() < 1e-7:
            break
    noise = float(np.square(residual).sum() / freedom)
    # Within one rater, scores vary by row and by noise, and the other way about.
    by_row, by_rater = (
        np.square(score - means(group, score)[group]).sum() / (score.size - group.max() - 1) - noise
        for group in (rater, row)
    )
    return Components(by_row, by_rater, noise, freedom)


def _satterthwaite(*terms: tuple[float, float]) -> float:
    """The degrees of freedom of a sum of (variance, its degrees of freedom)."""
    spread = sum(variance**2 / freedom for variance, freedom in terms)
    return sum(variance for variance, _freedom in terms) ** 2 / spread if spread else 1.0


def crossed_mean(table: Votes) -> Estimate:
    """The mean of a table of murals by raters, in which every mural counts the same."""
    if not table.score.size:
        return Estimate(math.nan)
    mural, rater = renumbered(table.row), renumbered(table.rater)
    murals = mural.max() + 1
    weight = 1 / (murals * np.bincount(mural)[mural])
    mean = float(weight @ table.score)
    if not (parts := components(table)):
        return Estimate(mean)
    noise = parts.noise * np.square(weight).sum()
    # Flooring each component at zero would widen the intervals to 97.5% where it really is zero. These lower floors
    # keep 95%, and still stop a few tied votes from looking certain.
    by_mural = max(parts.row / murals + noise, noise / 4)
    by_rater = max(parts.rater * np.square(np.bincount(rater, weight)).sum() + noise, noise / 4)
    shared = min(noise, max(by_mural, by_rater))
    freedom = _satterthwaite((by_mural, murals - 1), (by_rater, rater.max()), (-shared, parts.freedom))
    return Estimate(mean, by_mural + by_rater - shared, max(freedom, min(murals - 1, rater.max())))


def difference(first: Votes, second: Votes) -> tuple[Estimate, bool]:
    """First minus second, and whether it is paired: taken within each rater and mural that has both."""
    _cells, left, right = np.intersect1d(first.cells(), second.cells(), assume_unique=True, return_indices=True)
    if left.size:
        return crossed_mean(Votes(first.row[left], first.rater[left], first.score[left] - second.score[right])), True
    # Welch's way ignores whatever the two share, so it errs towards finding no difference.
    a, b = crossed_mean(first), crossed_mean(second)
    return Estimate(a.mean - b.mean, a.variance + b.variance, _satterthwaite(a[1:], b[1:])), False


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment. A test that could not be made stays NaN and is not counted."""
    adjusted, highest = list(p_values), 0.0
    ranked = sorted((p, index) for index, p in enumerate(p_values) if not math.isnan(p))
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = max(highest, min(1.0, (len(ranked) - rank) * p))
    return adjusted
