"""An experiment's numbers as text: CSV for analysis, Markdown for writing."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from inpaint_app.lab.experiment.tables import Records, Table
from muralsite.spreadsheets import as_text

CASE_FIELDS = ("setup", "kind", "mural", "ratio", "given_ratio", "erosion", "sample", "seed")
RECORD_FIELDS = ("seconds", "cpu_seconds", "device", "weights", "ignored_pixels")


def score_rows(records: Records, metrics: Sequence[str]) -> Iterator[list[Any]]:
    """A row for each result, unrounded."""
    scopes = [(metric, scope) for metric in metrics for scope in ("whole", "damage")]
    yield ["method", "case", *CASE_FIELDS, *RECORD_FIELDS, *("_".join(each) for each in scopes)]
    for method, found in records.items():
        for case, record in found.items():
            facts = [*(getattr(case, field) for field in CASE_FIELDS), *map(record.get, RECORD_FIELDS)]
            yield [method, case.name, *facts, *(record["scores"].get(name, {}).get(scope) for name, scope in scopes)]


def table_rows(tables: Sequence[Table]) -> Iterator[list[Any]]:
    yield ["table", "group", "method", "metric", "mean", "low", "high", "cases", "murals"]
    for table in tables:
        for row in table.rows:
            for column, cell in zip(table.columns, row.cells, strict=True):
                if cell.estimate:
                    mean, margin, *counts = cell.estimate
                    bounds = [None, None] if margin is None else [mean - margin, mean + margin]
                    yield [table.key, row.group, row.method, column["name"], mean, *bounds, *counts]


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    csv.writer(file := io.StringIO()).writerows(map(as_text, row) for row in rows)
    return file.getvalue()


def markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    return "\n\n".join([*map(_markdown_table, tables), "\n".join(f"- {_escaped(note)}" for note in notes)]) + "\n"


def _markdown_table(table: Table) -> str:
    arrows = {True: " ↑", False: " ↓", None: ""}
    lines = [[_("Cases"), _("Method"), "n", *(each["label"] + arrows[each.get("higher")] for each in table.columns)]]
    lines.append(["---", "---", *["--:"] * (1 + len(table.columns))])
    for above, row in zip([None, *table.rows], table.rows, strict=False):
        group = "" if above and above.group == row.group else _escaped(row.group)
        cells = (f"**{cell.text}**" if cell.strong else cell.text for cell in row.cells)
        lines.append([group, _escaped(row.method), str(row.count), *cells])
    return "\n".join([f"### {table.title}", "", table.note, "", *(f"| {' | '.join(line)} |" for line in lines)])


def _escaped(text: str) -> str:
    return re.sub(r"([\\|*<\[])", r"\\\1", text)
