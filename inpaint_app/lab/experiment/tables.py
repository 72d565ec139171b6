"""The papers' tables, from an experiment's records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from inpaint_app.engine.damage.kinds import KINDS
from inpaint_app.engine.metrics.registry import METRICS, Metric
from inpaint_app.lab.experiment.design import SETUPS
from inpaint_app.lab.experiment.intervals import Estimate, estimate
from inpaint_app.lab.experiment.store import UNRESTORED, Case
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.models import method_label

# Method, then case.
Records = Mapping[str, Mapping[Case, dict[str, Any]]]
Groups = dict[str, list[Case]]


@dataclass
class Cell:
    text: str
    estimate: Estimate | None = None
    strong: bool = False


@dataclass(frozen=True)
class Row:
    group: str
    method: str
    count: int
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    note: str
    # Each has a name, a label and, for a metric, a direction.
    columns: list[dict[str, Any]]
    rows: list[Row]


def label(method: str) -> str:
    return _("Unrestored") if method == UNRESTORED else method_label(method)


def by_setup(case: Case) -> str:
    return str(SETUPS[case.setup])


def by_kind(case: Case) -> str:
    return f"{by_setup(case)}: {KIND_LABELS[case.kind]}" if case.setup in ("masks", "simulated") else by_setup(case)


def as_in_the_paper(case: Case) -> str:
    return by_kind(case) if case.setup == "masks" else by_setup(case)


def by_ratio(case: Case) -> str:
    """Tenths, closed above as in the inpainting literature."""
    tenth = max(0, int(case.ratio * 10 - 1e-9))
    return f"{by_setup(case)}: {10 * tenth}–{10 * tenth + 10}%"


def grouped(cases: Sequence[Case], name: Callable[[Case], str]) -> Groups:
    def place(case: Case) -> tuple[int, float]:
        return list(SETUPS).index(case.setup), case.ratio if name is by_ratio else ("", *KINDS).index(case.kind)

    groups = defaultdict(list)
    for case in sorted(cases, key=place):
        groups[name(case)].append(case)
    return groups


class Tabulator:
    def __init__(self, cases: Sequence[Case], records: Records, metrics: Sequence[str], absent: Mapping[str, str]):
        self.cases, self.records, self.metrics, self.absent = cases, records, metrics, absent

    def tables(self) -> list[Table]:
        known = [case for case in self.cases if case.truth]
        real = [case for case in self.cases if not case.truth]
        simulated = [case for case in known if case.setup == "simulated"]
        paper = grouped(known, as_in_the_paper)
        inside = _("The same results, counting only damaged pixels, so that intact paint does not flatter them.")
        paired = _("Case by case, on whole images. Bold where the interval excludes 0, uncorrected for multiple tests.")
        blur = _("These metrics cannot tell whether a fill is faithful, and BRISQUE can reward blur. None is in bold.")
        around = _("The mean over native-resolution crops around the fills.")
        whole = _("Whole images.")
        tables = [
            self._table("whole", _("Against the truth"), whole, paper),
            self._table("real", _("Real damage"), f"{whole} {blur}", grouped(real, by_setup)),
            self._table("paired", _("Differences between methods"), paired, grouped(known, by_setup), paired=True),
            self._table("inside", _("Inside the damage"), inside, paper, "damage"),
            self._table("ratio", _("By mask ratio"), whole, grouped(known, by_ratio)),
            self._table("kinds", _("Simulated damage, by kind"), whole, grouped(simulated, by_kind)),
            self._table("real_around", _("Real damage, around the fills"), around, grouped(real, by_setup), "damage"),
            self._table("real_ratio", _("Real damage, by mask ratio"), whole, grouped(real, by_ratio)),
            self._table("real_murals", _("Real damage, by mural"), whole, grouped(real, lambda case: case.mural)),
        ]
        return [table for table in tables if table.rows and table.columns]

    def _table(
        self, key: str, title: str, note: str, groups: Groups, scope: str = "whole", paired: bool = False
    ) -> Table:
        known = any(cases[0].truth for cases in groups.values())
        metrics = [METRICS[name] for name in self.metrics if METRICS[name].needs_reference == known]
        rows = self._differences if paired else self._means
        columns = [{"name": each.name, "label": each.label, "higher": each.higher_is_better} for each in metrics]
        return Table(
            key, title, note, columns, [row for group in groups.items() for row in rows(*group, metrics, scope)]
        )

    def _means(self, group: str, cases: list[Case], metrics: list[Metric], scope: str) -> list[Row]:
        rows = []
        for method, records in self.records.items():
            if count := sum(case in records for case in cases):
                cells = [self._cell(each, self._values(method, cases, each, scope), len(cases)) for each in metrics]
                rows.append(Row(group, label(method), count, cells))
        for column, metric in enumerate(metrics):
            # A mean over fewer cases is no rival: they may have been the easy ones.
            found = ((cell := row.cells[column], cell.estimate) for row in rows)
            rivals = [(value.mean, cell) for cell, value in found if value and value.cases == len(cases)]
            if metric.needs_reference and len(rivals) > 1:
                best = (max if metric.higher_is_better else min)(mean for mean, _cell in rivals)
                for mean, cell in rivals:
                    cell.strong = mean == best
        return rows

    def _differences(self, group: str, cases: list[Case], metrics: list[Metric], scope: str) -> Iterator[Row]:
        present = [each for each in self.records if each != UNRESTORED and self.records[each].keys() & cases]
        for other in present[1:]:
            cells = []
            for metric in metrics:
                first, second = (self._values(method, cases, metric, scope) for method in (present[0], other))
                gaps = {case: first[case] - second[case] for case in first if case in second}
                cells.append(cell := self._cell(metric, gaps, len(cases), "+"))
                if cell.estimate and cell.estimate.margin is not None:
                    cell.strong = abs(cell.estimate.mean) > cell.estimate.margin
            count = sum(case in self.records[present[0]] and case in self.records[other] for case in cases)
            yield Row(group, f"{label(present[0])} − {label(other)}", count, cells)

    def _values(self, method: str, cases: list[Case], metric: Metric, scope: str) -> dict[Case, float]:
        records = self.records[method]
        found = {case: records[case]["scores"].get(metric.name, {}).get(scope) for case in cases if case in records}
        return {case: value for case, value in found.items() if value is not None}

    def _cell(self, metric: Metric, values: dict[Case, float], expected: int, sign: str = "") -> Cell:
        if metric.name in self.absent:
            return Cell(_("not installed"))
        return summarised(values, metric.decimals, expected, sign)


def summarised(values: Mapping[Case, float], decimals: int, expected: int, sign: str = "") -> Cell:
    if not values:
        return Cell("–")
    found = estimate(list(values.values()), [case.mural for case in values])
    margin = "" if found.margin is None else f" ± {found.margin:.{decimals}f}"
    return Cell(f"{found.mean:{sign}.{decimals}f}{margin}{' †' if found.cases < expected else ''}", found)
