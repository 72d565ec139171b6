"""How far raters agree with each other, and metrics with the raters."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from inpaint_app.review.stats.inference import components, half_width
from inpaint_app.review.stats.ratings import Indices, Numbers, Votes, means

# For an interval around a correlation.
FEWEST_MURALS = 5


def krippendorff_alpha(votes: Votes) -> float:
    """For interval data."""
    counts = np.bincount(votes.row)
    row, _rater, score = votes.where(counts[votes.row] > 1)
    if not score.size or not np.ptp(score):
        return math.nan
    within = np.square(score - means(row, score)[row]) * counts[row] / (counts[row] - 1)
    return float(1 - within.mean() / score.var(ddof=1))


def among_raters(votes: Votes) -> dict[str, float]:
    """Alpha, and the intraclass correlations for absolute agreement: ICC(2,1) and ICC(2,k)."""
    single = average = math.nan
    if (parts := components(votes)) and np.ptp(votes.score):
        signal, error = max(parts.row, 0), max(parts.rater, 0) + parts.noise
        panel = votes.score.size / np.unique(votes.row).size
        single, average = signal / (signal + error), signal / (signal + error / panel)
    return {"krippendorff_alpha": krippendorff_alpha(votes), "icc_single": single, "icc_average": average}


def _pearson(x: Numbers, y: Numbers) -> float:
    if x.size < 3 or not (np.ptp(x) and np.ptp(y)):
        return math.nan
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / math.sqrt((x @ x) * (y @ y)))


def _spearman(x: Numbers, y: Numbers) -> float:
    def ranks(values: Numbers) -> Numbers:
        ordered = np.sort(values)
        return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2

    return _pearson(ranks(x), ranks(y))


def with_metric(metric: Numbers, opinion: Numbers, mural: Indices, crop: Indices) -> dict[str, Any]:
    """For stimuli whose `metric` is turned so that higher is better.

    A metric can correlate just by preferring the murals that people prefer. `same_winner` is free of that: the share
    of pairs of methods, on one crop, that it orders as the raters do.
    """
    pairs = [pair for each in np.unique(crop) for pair in combinations(np.flatnonzero(crop == each), 2)]
    signs = [np.sign((metric[a] - metric[b]) * (opinion[a] - opinion[b])) for a, b in pairs if opinion[a] != opinion[b]]
    low = high = math.nan
    spearman, murals = _spearman(metric, opinion), np.unique(mural)
    if murals.size >= FEWEST_MURALS and abs(spearman) < 1:
        # A jackknife on Fisher's z. It leaves out whole murals, since the stimuli of one are not independent.
        without = [_spearman(metric[mural != each], opinion[mural != each]) for each in murals]
        half = half_width((murals.size - 1) * np.arctanh(np.clip(without, -0.999, 0.999)).var(), murals.size - 1)
        low, high = math.tanh(math.atanh(spearman) - half), math.tanh(math.atanh(spearman) + half)
    return {
        "stimuli": metric.size,
        "pearson": _pearson(metric, opinion),
        "spearman": spearman,
        "low": low,
        "high": high,
        "pairs": len(signs),
        "same_winner": (np.mean(signs) + 1) / 2 if signs else math.nan,
    }
