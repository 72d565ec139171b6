"""From ratings to every figure of a report, as plain JSON. docs/studies.md describes the keys."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from inpaint_app.review.stats import p910, screening
from inpaint_app.review.stats.agreement import among_raters
from inpaint_app.review.stats.inference import LEVEL, crossed_mean, difference, half_width, holm
from inpaint_app.review.stats.ratings import Flags, Numbers, Ratings, Votes, means, renumbered


def analyse(ratings: Ratings) -> dict[str, Any]:
    overall = ratings.votes.merged()
    flags = {
        "bt500_rejected": screening.bt500_rejected(ratings),
        "inattentive": screening.inattentive(ratings),
        "hasty": screening.hasty(ratings),
    }
    excluded = np.logical_or.reduce(list(flags.values()))
    criteria = [(name, ratings.votes.where(ratings.criterion == n).merged()) for n, name in enumerate(ratings.criteria)]
    if len(criteria) > 1:
        criteria.insert(0, (_("Mean of the criteria"), overall))
    stimuli = [item.name for item in ratings.items]
    model = p910.fit(overall, len(stimuli), len(ratings.raters))
    return plain(
        {
            "simulated": ratings.simulated,
            "notes": ratings.notes,
            "raters": len(ratings.raters),
            "votes": ratings.votes.score.size,
            "mos": _named(stimuli, means(overall.row, overall.score, len(stimuli))),
            **{
                key: sorted(ratings.raters[index] for index in np.flatnonzero(flagged))
                for key, flagged in {**flags, "excluded": excluded}.items()
            },
            "p910_quality": _named(stimuli, model.quality),
            "p910_rater_bias": _named(ratings.raters, model.bias),
            "p910_rater_inconsistency": _named(ratings.raters, model.inconsistency),
            "criteria": [{"name": name, **_panels(ratings, votes, ~excluded)} for name, votes in criteria],
        }
    )


def plain(value: Any) -> Any:
    """With Python's own numbers, and None for NaN, which JSON does not have."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _named(names: list[str], values: Numbers) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def _panels(ratings: Ratings, votes: Votes, kept: Flags) -> dict[str, Any]:
    def among(raters: Flags) -> dict[str, Any]:
        return summarise(ratings, votes.where(raters[votes.rater]))

    before = summarise(ratings, votes)
    apart = (kept & ratings.expert).any()
    return {
        "before": before,
        "after": before if kept.all() else among(kept),
        "experts": among(kept & ratings.expert) if apart else None,
        "others": among(kept & ~ratings.expert) if apart else None,
    }


def summarise(ratings: Ratings, votes: Votes) -> dict[str, Any]:
    """What one panel of raters says on one criterion."""
    conditions = [(item.anchor, item.method) for item in ratings.items]
    mural = renumbered([item.mural or item.name for item in ratings.items])
    methods, tables = [], {}
    for anchor, method in sorted(each for each in set(conditions) if each[1]):
        own = votes.where(np.array([each == (anchor, method) for each in conditions])[votes.row])
        table = Votes(mural[own.row], own.rater, own.score).merged()
        methods.append({"method": method, "anchor": anchor, "votes": own.score.size, **crossed_mean(table).interval()})
        if not anchor:
            tables[method] = table
    return {
        "raters": np.unique(votes.rater).size,
        "stimuli": _by_stimulus(ratings, votes),
        "methods": methods,
        "comparisons": _comparisons(tables),
        # Everyone agrees about anchors, which would flatter the figure.
        "agreement": among_raters(votes.where(ratings.anchored("")[votes.row])),
    }


def _by_stimulus(ratings: Ratings, votes: Votes) -> list[dict[str, Any]]:
    size = len(ratings.items)
    counts, mean = np.bincount(votes.row, minlength=size), means(votes.row, votes.score, size)
    freedom = np.where(counts > 1, counts - 1, np.nan)
    half = half_width(means(votes.row, np.square(votes.score - mean[votes.row]), size) / freedom, freedom)
    columns = (each.tolist() for each in (counts, mean, mean - half, mean + half))
    return [
        {**item._asdict(), "votes": count, "mean": centre, "low": low, "high": high}
        for item, count, centre, low, high in zip(ratings.items, *columns, strict=True)
    ]


def _comparisons(tables: dict[str, Votes]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for first, second in combinations(tables, 2):
        estimate, paired = difference(tables[first], tables[second])
        test = {"paired": paired, "df": estimate.freedom, "p": estimate.p_value()}
        rows.append({"first": first, "second": second, **estimate.interval(), **test})
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p, "different": p < LEVEL} for row, p in zip(rows, adjusted, strict=True)]
