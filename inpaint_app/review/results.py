"""A study's stored votes, and their analysis."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.review.models import Expertise, Rater, Stimulus, Study, Vote
from inpaint_app.review.stats.agreement import with_metric
from inpaint_app.review.stats.analysis import analyse, plain
from inpaint_app.review.stats.ratings import Item, Ratings, Votes, renumbered


class Answer(NamedTuple):
    rater: Rater
    # An index into the stimuli.
    row: int
    # Counted from 1, after the practice.
    trial: int
    scores: list[int]
    milliseconds: int


class Results:
    """Reads the votes once, so that everything in one page or export agrees. Practice is left out."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.stimuli: list[Stimulus] = list(study.stimuli.filter(practice=False))
        rows = {str(stimulus.pk): row for row, stimulus in enumerate(self.stimuli)}
        # As text, parsed in one go: this runs every few seconds, in the process that is taking the votes.
        scores = Cast("scores", TextField())
        votes = list(
            Vote.objects.filter(rater__study=study).values_list("rater__key", "position", scores, "milliseconds")
        )
        self.enrolled = list(study.raters.all())
        raters = {rater.key: rater for rater in self.enrolled}
        parsed = json.loads(f"[{','.join(vote[2] for vote in votes)}]")
        self.answers = [
            Answer(rater, rows[rater.trials[position]], position + 1 - rater.practice, given, milliseconds)
            for (key, position, _text, milliseconds), given in zip(votes, parsed, strict=True)
            if (rater := raters.get(key)) and position >= rater.practice
        ]
        self.by_rater: dict[str, list[Answer]] = {rater.key: [] for rater in self.enrolled}
        for answer in self.answers:
            self.by_rater[answer.rater.key].append(answer)
        self.raters = [rater for rater in self.enrolled if self.by_rater[rater.key]]

    def ratings(self) -> Ratings:
        criteria = [each["name"] for each in self.study.criteria]
        index = {rater.key: number for number, rater in enumerate(self.raters)}
        table = [(each.row, index[each.rater.key], each.milliseconds) for each in self.answers]
        row, rater, milliseconds = np.array(table, np.intp).reshape(-1, 3).repeat(len(criteria), 0).T
        return Ratings(
            items=[Item(each.name, each.method, each.mural, each.anchor) for each in self.stimuli],
            raters=[each.name for each in self.raters],
            criteria=criteria,
            votes=Votes(row, rater, np.array([each.scores for each in self.answers], float).ravel()),
            criterion=np.tile(np.arange(len(criteria)), len(self.answers)),
            milliseconds=milliseconds.astype(float),
            expert=np.array([each.expertise == Expertise.EXPERT for each in self.raters], bool),
            simulated=self.study.simulated,
        )

    @cached_property
    def analysis(self) -> dict[str, Any]:
        found = analyse(self.ratings())
        return found | {"metrics": plain(list(self._metrics(found["criteria"][0]["after"]["stimuli"])))}

    def _metrics(self, opinions: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for name, metric in METRICS.items():
            rated = zip(self.stimuli, opinions, strict=True)
            scored = [(each, row["mean"]) for each, row in rated if row["votes"] and name in each.metrics]
            if scored:
                points = np.array([(each.metrics[name], mean) for each, mean in scored])
                mural = renumbered([each.mural for each, _mean in scored])
                crop = renumbered([each.crop_id.hex for each, _mean in scored])
                yield {
                    "metric": name,
                    "label": metric.label,
                    "implementation": metric.implementation,
                    "higher_is_better": metric.higher_is_better,
                    **with_metric(points[:, 0] * (1 if metric.higher_is_better else -1), points[:, 1], mural, crop),
                    "points": points.tolist(),
                }

    @cached_property
    def participants(self) -> list[dict[str, Any]]:
        found = self.analysis
        rows = []
        for rater in self.enrolled:
            times = [each.milliseconds for each in self.by_rater[rater.key]]
            rows.append(
                {
                    "rater": rater,
                    "rated": len(times),
                    "trials": len(rater.trials) - rater.practice,
                    "seconds": float(np.median(times)) / 1000 if times else None,
                    "bias": found["p910_rater_bias"].get(rater.name),
                    "inconsistency": found["p910_rater_inconsistency"].get(rater.name),
                    **{flag: rater.name in found[flag] for flag in ("bt500_rejected", "inattentive", "hasty")},
                }
            )
        return rows
