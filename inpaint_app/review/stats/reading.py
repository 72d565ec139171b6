"""Ratings from a CSV file, as spreadsheets save it."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TypeVar

import numpy as np
from django.utils.translation import gettext as _

from inpaint_app.review.stats.ratings import Indices, Item, Ratings, Votes, likeness
from muralsite.errors import Refusal

REQUIRED = ("stimulus", "rater", "score")
OPTIONAL = ("method", "mural", "criterion", "anchor", "expertise", "milliseconds", "simulated")
NAMES = ("stimulus", "rater", "method", "mural", "criterion")
NO_SCORE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–"}
NO = {"", "no", "false", "0"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.I)
# A typeset minus, and the point and comma of a Chinese or Japanese keyboard.
SIGNS = str.maketrans("\u2212\uff0d\uff0e\uff0c", "--.,")
# Titles may stand above the header.
HEADER_WITHIN = 20

Row = dict[str, str]
Name = TypeVar("Name")


def read_ratings(text: str) -> Ratings:
    try:
        rows, skipped = _rows(text)
    except csv.Error as error:
        raise Refusal(_("This is not a CSV file: %(reason)s.") % {"reason": error}) from error
    if not rows:
        raise Refusal(_("There are no scores below the header."))
    notes = [_("Rows left out because they have no score: %(count)d.") % {"count": skipped}] if skipped else []

    notes += [note for name in NAMES for note in _respell(rows, name)]

    def column(name: str) -> list[str]:
        return [row.get(name, "") for row in rows.values()]

    def numbers(name: str) -> list[float]:
        return [_number(row.get(name, ""), name, line) for line, row in rows.items()]

    items, row = _items(rows, notes)
    (raters, rater), (criteria, criterion) = _coded(column("rater")), _coded(column("criterion"))
    if repeats := len(rows) - np.unique((row * len(criteria) + criterion) * len(raters) + rater).size:
        notes.append(_("Repeated votes, averaged with the rater’s first: %(count)d.") % {"count": repeats})
    expert = np.bincount(rater, [each.lower() == "expert" for each in column("expertise")]) > 0
    simulated = any(each.lower() not in NO for each in set(column("simulated")))
    votes = Votes(row, rater, np.array(numbers("score")))
    return Ratings(
        items, raters, criteria, votes, criterion, np.array(numbers("milliseconds")), expert, simulated, notes
    )


def _respell(rows: dict[int, Row], column: str) -> Iterator[str]:
    """Give each name its commonest spelling, and say so."""
    usual: dict[str, str] = {}
    slips = {}
    for name, _count in Counter(row[column] for row in rows.values() if column in row).most_common():
        if usual.setdefault(likeness(name), name) != name:
            slips[name] = usual[likeness(name)]
            yield _("“%(slip)s” was read as “%(name)s”.") % {"slip": name, "name": slips[name]}
    for row in rows.values() if slips else ():
        row[column] = slips.get(row[column], row[column])


def _coded(values: list[Name]) -> tuple[list[Name], Indices]:
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return list(codes), np.array([codes[value] for value in values], np.intp)


def _tidy(cell: str) -> str:
    # A leading apostrophe is how spreadsheets, and our own export, mark text.
    return " ".join(unicodedata.normalize("NFC", cell).split()).removeprefix("'")


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line number, its delimiter and its names."""
    candidates = [
        (number, delimiter, [_tidy(cell).lower() for cell in next(csv.reader([line], delimiter=delimiter), [])])
        for number, line in enumerate(lines, 1)
        for delimiter in ",;\t|"
    ]
    if not candidates:
        raise Refusal(_("The file is empty."))
    number, delimiter, names = max(candidates, key=lambda each: len(set(REQUIRED) & set(each[2])))
    if missing := [name for name in REQUIRED if name not in names]:
        raise Refusal(
            _(
                "There is no column named %(missing)s. Each row must be one vote, under stimulus, rater and score; "
                "line %(line)d has: %(found)s"
            )
            % {"missing": ", ".join(missing), "line": number, "found": ", ".join(names)[:200]}
        )
    if twice := [name for name in REQUIRED + OPTIONAL if names.count(name) > 1]:
        raise Refusal(_("Two columns are named %(name)s.") % {"name": twice[0]})
    return number, delimiter, names


def _rows(text: str) -> tuple[dict[int, Row], int]:
    """The rows with a score, by line number, and how many had none."""
    file = io.StringIO(text, newline="")
    start, delimiter, names = _header(list(islice(file, HEADER_WITHIN)))
    file.seek(0)
    reader = csv.reader(islice(file, start, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    places = [(name, names.index(name)) for name in REQUIRED + OPTIONAL if name in names]
    needed = [name for name in NAMES if name in names]
    tidy, rows, skipped = cache(_tidy), {}, 0
    for cells in reader:
        line = start + reader.line_num
        if any(cells[len(names) :]):
            problem = _(
                "Line %(line)d has more cells than the header. Put quotes around a value with “%(mark)s” in it."
            )
            raise Refusal(problem % {"line": line, "mark": delimiter})
        cells += [""] * (len(names) - len(cells))
        row = {name: tidy(cells[place]) for name, place in places}
        if (score := row["score"].lower()) in NO_SCORE:
            skipped += any(row.values())
        # Files that were joined end to end repeat the header.
        elif score != "score":
            for name in needed:
                if not row[name]:
                    raise Refusal(_("Line %(line)d has a score but no %(name)s.") % {"line": line, "name": name})
            rows[line] = row
    return rows, skipped


def _number(cell: str, name: str, line: int) -> float:
    if cell.isdecimal() and len(cell) < 16:
        return float(cell)
    if cell.lower() in NO_SCORE:
        return math.nan
    if len(cell) > 30 or not NUMBER.fullmatch(signed := cell.translate(SIGNS)):
        problem = _("Line %(line)d has “%(cell)s” under %(name)s, which is not a number.")
        raise Refusal(problem % {"line": line, "cell": cell[:40], "name": name})
    return float(signed.replace(",", "."))


def _items(rows: dict[int, Row], notes: list[str]) -> tuple[list[Item], Indices]:
    """The stimuli, each with the mural that pairs it with its rivals, and which of them each row rates."""
    keys = [(r["stimulus"], r.get("method", ""), r.get("mural", ""), r.get("anchor", "")) for r in rows.values()]
    distinct, index = _coded(keys)
    items = [Item(name, method, mural, anchor.lower()) for name, method, mural, anchor in distinct]
    if len({item.name for item in items}) < len(items):
        # The stimulus column names what was restored, so it takes the other columns to name a picture.
        return [
            item._replace(
                name=" / ".join(filter(None, (item.mural, item.name, item.anchor or item.method))),
                mural=item.mural or item.name,
            )
            for item in items
        ], index
    if items[0].mural or len({item.method for item in items}) < 2:
        return items, index
    stems = [re.sub(f"(?i)(.*){re.escape(item.method)}", r"\1", item.name, count=1).strip(" _-/") for item in items]
    if len(set(stems)) < len(stems):
        notes.append(_("Stimuli whose names differ only by the method were paired as one mural."))
        return [item._replace(mural=stem) for item, stem in zip(items, stems, strict=True)], index
    notes.append(_("Methods are compared unpaired. Add a mural column to pair them, which finds smaller differences."))
    return items, index
