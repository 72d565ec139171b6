"""Which raters to set aside. Each function answers with a flag for every rater."""

import numpy as np

from inpaint_app.review.stats.ratings import POOR, REFERENCE, Flags, Numbers, Ratings, Votes, means

HASTY_MILLISECONDS = 500
# Whole-number votes often fall exactly on a limit, where rounding must not decide.
SLACK = 1e-9


def bt500_rejected(ratings: Ratings) -> Flags:
    """ITU-R BT.500's screening by kurtosis, with each criterion of a stimulus as one presentation."""
    votes, size = ratings.votes, len(ratings.raters)
    row, rater, score = Votes(votes.row * len(ratings.criteria) + ratings.criterion, *votes[1:]).merged()
    deviation = score - means(row, score)[row]
    # Divided by N, as in sureal, with whose published results this agrees.
    variance = means(row, deviation**2)[row]
    # A unanimous stimulus would put every rater on both limits.
    contested = variance > SLACK
    kurtosis = means(row, deviation**4)[row] / np.where(contested, variance, 1) ** 2
    limit = np.sqrt(np.where(np.abs(kurtosis - 3) <= 1 + SLACK, 4, 20) * variance) - SLACK
    p, q = (np.bincount(rater[contested & (side >= limit)], minlength=size) for side in (deviation, -deviation))
    seen = np.bincount(rater, minlength=size)
    rejected = (20 * (p + q) > seen) & (10 * np.abs(p - q) < 3 * (p + q))
    # If nobody agrees with the panel, there is no panel to disagree with.
    return rejected & ~rejected.all()


def inattentive(ratings: Ratings) -> Flags:
    """Those who rated the poor fills no lower than the hidden references or, having seen none, the restorations."""

    def mean_for(anchor: str) -> Numbers:
        chosen = ratings.votes.where(ratings.anchored(anchor)[ratings.votes.row])
        return means(chosen.rater, chosen.score, len(ratings.raters))

    reference = mean_for(REFERENCE)
    return mean_for(POOR) >= np.where(np.isnan(reference), mean_for(""), reference)


def hasty(ratings: Ratings) -> Flags:
    """Those who answered most trials sooner than anyone can compare two pictures."""
    quick = (ratings.milliseconds < HASTY_MILLISECONDS).astype(float)
    return means(ratings.votes.rater, quick, len(ratings.raters)) > 0.5
