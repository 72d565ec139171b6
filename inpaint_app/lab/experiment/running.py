"""Restoring and scoring whatever an experiment's folder still lacks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any

from annotations.imaging.arrays import read_srgb, write_png
from inpaint_app.costs import warning, windows_in
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.registry import load_filler
from inpaint_app.engine.metrics.registry import METRICS, Metric, MetricError, Scorer
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.engine.threads import thread_count
from inpaint_app.lab.experiment.store import UNRESTORED, Case, Store
from inpaint_app.pipeline import restored, warm_up
from inpaint_app.scoring import boxes_for, device_for
from inpaint_app.weights import blaming_weights
from muralsite import __version__


def _signature(metric: Metric) -> str:
    return "; ".join(filter(None, (metric.implementation, metric.weights())))


class Runner:
    """A result or a score stands until the weights behind it change, so a table never mixes two versions."""

    def __init__(self, store: Store) -> None:
        self.store, self.methods = store, store.methods()
        self.runnable = store.runnable()
        self.weights = {name: method.weights_sha256() for name, method in self.runnable.items()}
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

    def run(self, progress: Progress = lambda share: None) -> Iterator[int]:
        """Yields how many of `pairs` are done, each time that it is safe to stop. `progress` is of all the pairs."""

        def advance(done: int, share: float) -> None:
            progress((done - 1 + share) / len(self.pairs))

        for done, (method, case) in enumerate(self.pending, len(self.pairs) - len(self.pending) + 1):
            record = self._current(method, case) or self._restore(method, case, partial(advance, done))
            result = read_srgb(self.store.result_path(method, case))
            truth, damage = self.store.truth(case), self.store.damage(case)
            for name in self._unscored(record, case):
                # A margin moves the fills' edge away from the damage's.
                region = self.store.given(case)[1] if METRICS[name].needs_mask else damage
                record["scores"][name] = {
                    "by": self.signatures[name],
                    **_score(self.scorers[name], result, truth, region),
                }
            self.store.write_record(method, case, record)
            yield done

    def warnings(self) -> list[str]:
        """What each slow method still has to do."""
        windows: dict[str, float] = defaultdict(float)
        for method, case in self.pending:
            if method in self.runnable and self.runnable[method].slow and not self._current(method, case):
                windows[method] += windows_in(SparseMask.from_array(self.store.given(case)[1]))
        return [warning(self.runnable[method], count) for method, count in windows.items()]

    def _entrants(self, case: Case) -> list[str]:
        entrants = [
            each for each in self.methods if each in self.runnable or self.store.record_path(each, case).exists()
        ]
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

    def _restore(self, method: str, case: Case, progress: Progress) -> dict[str, Any]:
        if method == UNRESTORED:
            return {"scores": {}}
        # Loading and compiling must not count towards a case's time.
        with blaming_weights(method):
            filler = load_filler(self.runnable[method])
        warm_up(self.runnable[method])
        (picture, mask), unusable = self.store.given(case), self.store.unusable(case)
        started, spent = time.perf_counter(), time.process_time()
        result = restored(picture, mask, self.runnable[method], case.seed, unusable, progress)
        record = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - spent, "scores": {}}
        record |= {"device": filler.device, "threads": thread_count()}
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
    if scorer.metric.needs_mask:
        scopes = dict.fromkeys(scopes, partial(scorer, result, None, damage))
    score: dict[str, Any] = {}
    for scope, measure in scopes.items():
        try:
            score[scope] = measure()
        except MetricError as error:
            score[scope], score["problem"] = None, str(error)
    return score
