"""ITU-T P.910 Annex E: vote = quality + the rater's bias + noise with a variance for each rater."""

from typing import NamedTuple

import numpy as np

from inpaint_app.review.stats.ratings import Numbers, Votes, means

# With fewer votes a rater's bias explains nearly all of them, which would earn an unbounded weight.
FEWEST_VOTES = 5


class Fit(NamedTuple):
    """NaN for a rater with too few votes, and for a stimulus that only such raters saw."""

    quality: Numbers
    bias: Numbers
    inconsistency: Numbers


def fit(votes: Votes, stimuli: int, raters: int) -> Fit:
    row, rater, score = votes.where(np.bincount(votes.rater)[votes.rater] >= FEWEST_VOTES)
    quality = means(row, score, stimuli)
    if not score.size:
        return Fit(quality, *np.full((2, raters), np.nan))
    # Nobody is steadier than rounding to the scale allows. Without this floor, one rater can capture a small panel.
    steps = np.diff(np.unique(score.round(6)))
    floor = steps.min() ** 2 / 12 if steps.size else 1.0
    change = np.inf
    for _round in range(1000):
        offset = score - quality[row]
        bias = means(rater, offset, raters)
        variance = means(rater, (offset - bias[rater]) ** 2, raters)
        if change < 1e-8:
            break
        weight = 1 / np.maximum(variance, floor)[rater]
        before, quality = quality, means(row, weight * (score - bias[rater]), stimuli) / means(row, weight, stimuli)
        change = np.nanmax(np.abs(quality - before))
    centre = np.nanmean(bias)
    return Fit(quality + centre, bias - centre, np.sqrt(variance))
