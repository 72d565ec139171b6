"""Restoring and scoring whatever an experiment's folder still lacks."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import fmean
from typing import Any

import numpy as np

from annotations.imaging.arrays import read_srgb, write_png
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.methods.registry import METHODS, load_filler
from inpaint_app.engine.metrics.registry import METRICS, Metric, MetricError, Scorer
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.engine.threads import thread_count
from inpaint_app.lab.experiment.store import UNRESTORED, Case, Store
from inpaint_app.pipeline import restored
from inpaint_app.scoring import boxes_for, device_for
from muralsite import __version__


@cache
def _warm_up(method: str) -> None:
    """Loading and compiling happen once in a process, and must not count towards the first case's time."""
    picture = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    restored(picture, np.pad(np.ones((16, 16), bool), 40), method, 0)


def _signature(metric: Metric) -> str:
    return "; ".join(filter(None, (metric.implementation, metric.weights())))


class Runner:
    """A result or a score stands until the weights behind it change, so a table never mixes two versions."""

    def __init__(self, store: Store) -> None:
        self.store, self.methods = store, store.methods()
        self.weights = {name: METHODS[name].weights_sha256() for name in self.methods if name in METHODS}
        self.scorers: dict[str, Scorer] = {}
        # Why each metric that cannot be loaded has no column.
        self.absent: dict[str, str] = {}
        needed = {bool(case.truth) for case in store.cases}
        for metric in (METRICS[name] for name in store.design.metrics if METRICS[name].needs_reference in needed):
            try:
                self.scorers[metric.name] = metric.load("cpu" if metric.missing() else device_for(metric))
            except MetricError as error:
                self.absent[metric.name] = str(error)
        self.signatures = {name: _signature(scorer.metric) for name, scorer in self.scorers.items()}
        # Case by case, which lets LPIPS look at each truth only once.
        self.pairs = [(method, case) for case in store.cases for method in self._entrants(case)]
        self.pending = [(method, case) for method, case in self.pairs if self._unfinished(method, case)]

    def run(self) -> Iterator[int]:
        """Yields how many of `pairs` are done, each time that it is safe to stop."""
        for done, (method, case) in enumerate(self.pending, len(self.pairs) - len(self.pending) + 1):
            record = self._current(method, case) or self._restore(method, case)
            result = read_srgb(self.store.result_path(method, case))
            truth, damage = self.store.truth(case), self.store.damage(case)
            for name in self._unscored(record, case):
                record["scores"][name] = {
                    "by": self.signatures[name],
                    **_score(self.scorers[name], result, truth, damage),
                }
            self.store.write_record(method, case, record)
            yield done

    def _entrants(self, case: Case) -> list[str]:
        entrants = [each for each in self.methods if each in METHODS or self.store.record_path(each, case).exists()]
        return [UNRESTORED, *entrants] if case.setup in ("simulated", "real") else entrants

    def _current(self, method: str, case: Case) -> dict[str, Any] | None:
        record = self.store.record(method, case)
        return record if record and record.get("weights") == self.weights.get(method) else None

    def _unscored(self, record: dict[str, Any], case: Case) -> list[str]:
        wanted = (name for name in self.scorers if METRICS[name].needs_reference == bool(case.truth))
        return [name for name in wanted if record["scores"].get(name, {}).get("by") != self.signatures[name]]

    def _unfinished(self, method: str, case: Case) -> bool:
        record = self._current(method, case)
        return not record or bool(self._unscored(record, case))

    def _restore(self, method: str, case: Case) -> dict[str, Any]:
        if method == UNRESTORED:
            return {"scores": {}}
        _warm_up(method)
        (picture, mask), unusable = self.store.given(case), self.store.unusable(case)
        started, spent = time.perf_counter(), time.process_time()
        result = restored(picture, mask, method, case.seed, unusable)
        record = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - spent, "scores": {}}
        record |= {"device": load_filler(method).device, "threads": thread_count()}
        record |= {"weights": self.weights[method], "software": __version__}
        write_png(self.store.result_path(method, case), result)
        self.store.write_record(method, case, record)
        return record


def _score(scorer: Scorer, result: Pixels, truth: Pixels | None, damage: Mask) -> dict[str, Any]:
    """Of the whole picture, and of the damage: inside it, or with no truth on crops around it."""

    def around() -> float:
        hole = SparseMask.from_array(damage)
        return fmean(scorer(result[box.within(hole.frame)]) for box in boxes_for(scorer.metric, hole))

    scopes: dict[str, Callable[[], float]] = {
        "whole": partial(scorer, result, truth),
        "damage": around if truth is None else partial(scorer, result, truth, damage),
    }
    score: dict[str, Any] = {}
    for scope, measure in scopes.items():
        try:
            score[scope] = measure()
        except MetricError as error:
            score[scope], score["problem"] = None, str(error)
    return score
