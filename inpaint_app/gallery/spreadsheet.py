"""The catalogue as a CSV file, out and in."""

import csv
import io
import json
import re
import unicodedata
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.formats.sheets import folded, stem
from annotations.models import Mural
from inpaint_app.gallery.models.catalogue import FACTS, FIELDS
from muralsite.errors import Refusal
from muralsite.spreadsheets import as_text

KEYS = ("id", "file", "title")
COLUMNS = (*KEYS, *FIELDS)
# Headers as people also write them, without case, spaces or punctuation.
ALSO = {
    **dict.fromkeys(("filename", "image", "photograph"), "file"),
    **dict.fromkeys(("placeonthewall", "placeonwall"), "place"),
    **dict.fromkeys(("tag", "keywords"), "tags"),
    **dict.fromkeys(("licence", "license"), "rights"),
}
# What a spreadsheet saves plain CSV in depends on the computer's language, and the file does not say.
ENCODINGS = {
    "cp1252": gettext_lazy("Western European (Windows)"),
    "mac_roman": gettext_lazy("Western European (Mac)"),
    "cp1250": gettext_lazy("Central European"),
    "cp1251": gettext_lazy("Cyrillic"),
    "cp1253": gettext_lazy("Greek"),
    "cp1254": gettext_lazy("Turkish"),
    "cp1256": gettext_lazy("Arabic"),
    "gb18030": gettext_lazy("Simplified Chinese"),
    "cp950": gettext_lazy("Traditional Chinese"),
    "cp932": gettext_lazy("Japanese"),
    "cp949": gettext_lazy("Korean"),
}
LONGEST = {"title": 255, "description": 10_000, "tags": 2000, **dict.fromkeys(FACTS, 300)}
MOST_BYTES = 64 * 2**20
# Titles may stand above the header.
HEADER_WITHIN = 20
MOST_PROBLEMS = 10


def write_catalogue(murals: QuerySet[Mural]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for mural in murals.select_related("entry"):
        entry = mural.entry
        cells = [mural.file_name, mural.title, *(getattr(entry, name) for name in FACTS), entry.description]
        writer.writerow([mural.pk, *map(as_text, [*cells, "; ".join(entry.tags)])])
    # Excel takes a file without the byte-order mark for the system's old encoding.
    return file.getvalue().encode("utf-8-sig")


@dataclass
class Reading:
    changes: dict[uuid.UUID, dict[str, Any]] = field(default_factory=dict)
    # The headers of columns that the catalogue has no field for.
    ignored: list[str] = field(default_factory=list)


def read_catalogue(data: bytes, murals: QuerySet[Mural], encoding: str = "") -> Reading:
    """Refuses the whole file if any row is in doubt. An empty cell clears its field; a missing column leaves it."""
    reading, finder, problems = Reading(), _Finder(murals), []
    lines: dict[uuid.UUID, int] = {}
    try:
        for line, row in _rows(_decoded(data, encoding), reading.ignored):
            try:
                pk, fields = _change(row, finder)
                if reading.changes.setdefault(pk, fields) != fields:
                    raise Refusal(_("line %(line)d says something else of the same mural.") % {"line": lines[pk]})
                lines.setdefault(pk, line)
            except Refusal as problem:
                problems.append(_("Line %(line)d: %(problem)s") % {"line": line, "problem": problem})
    except csv.Error as error:
        raise Refusal(_("This is not a CSV file: %(reason)s.") % {"reason": error}) from error
    if problems:
        lead = _("Nothing was changed. Rows with a problem: %(count)d.") % {"count": len(problems)}
        raise Refusal("\n".join([lead, *problems[:MOST_PROBLEMS]]))
    if not reading.changes:
        raise Refusal(_("There are no rows below the header."))
    return reading


def _decoded(data: bytes, encoding: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refusal(_("This is a workbook. Save it as “CSV UTF-8” first."))
    try:
        return data.decode(encoding or json.detect_encoding(data), "strict").removeprefix("\ufeff").replace("\0", "")
    except UnicodeDecodeError as error:
        problem = _("Line %(line)d is not in this encoding. Choose the file’s encoding, or save it as “CSV UTF-8”.")
        raise Refusal(problem % {"line": data.count(b"\n", 0, error.start) + 1}) from error


def _column(header: str) -> str:
    name = re.sub(r"[\W_]", "", header).casefold()
    return ALSO.get(name, name)


def _rows(text: str, ignored: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    file = io.StringIO(text, newline="")
    candidates = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        for number, line in enumerate(islice(file, HEADER_WITHIN), 1)
        for delimiter in ",;\t|"
    ]
    start, delimiter, headers = max(
        candidates, key=lambda each: len(set(COLUMNS) & set(map(_column, each[2]))), default=(0, ",", [])
    )
    names = [_column(header) for header in headers]
    if not set(KEYS) & set(names) or len(set(COLUMNS) & set(names)) < 2:
        raise Refusal(
            _("The header needs a column that names the mural (id, file or title), and one of: %(fields)s.")
            % {"fields": ", ".join(FIELDS)}
        )
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise Refusal(_("Two columns are named %(name)s.") % {"name": twice[0]})
    ignored += [header.strip() for header, name in zip(headers, names, strict=True) if name and name not in COLUMNS]
    file.seek(0)
    # Strict, or one stray quotation mark would swallow every row after it.
    rows = csv.reader(islice(file, start, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            problem = _("Line %(line)d has more cells than the header. Put text that holds “%(mark)s” in quotes.")
            raise Refusal(problem % {"line": start + rows.line_num, "mark": delimiter})
        row = {name: _tidy(name, cell) for name, cell in zip(names, cells, strict=False) if name in COLUMNS}
        if any(row.values()) and [_column(cell) for cell in cells] != names:
            yield start + rows.line_num, row


def _tidy(name: str, cell: str) -> str:
    lines = [" ".join(line.split()) for line in unicodedata.normalize("NFC", cell).strip().splitlines()]
    text = ("\n" if name in ("description", "tags") else " ").join(lines)
    # The apostrophe that marks text in our own export, but not that of ’s-Hertogenbosch typed plainly.
    return text[1:] if as_text(text[1:]) == text else text


class _Finder:
    def __init__(self, murals: QuerySet[Mural]) -> None:
        self.by: dict[tuple[str, str], list[uuid.UUID]] = defaultdict(list)
        for pk, file, title in murals.values_list("pk", "file_name", "title"):
            for key in (
                ("id", str(pk)),
                ("file", folded(file)),
                ("stem", folded(stem(file))),
                ("title", folded(title)),
            ):
                self.by[key].append(pk)

    def find(self, key: str, value: str) -> uuid.UUID:
        found = self.by.get((key, folded(value)))
        if not found and key == "file":
            found = self.by.get(("stem", folded(stem(value))))
        if not found:
            raise Refusal(_("no mural here has the %(key)s “%(value)s”.") % {"key": key, "value": value[:100]})
        if len(found) > 1:
            problem = _("several murals have the %(key)s “%(value)s”. Start from an export, which has their ids.")
            raise Refusal(problem % {"key": key, "value": value})
        return found[0]


def _change(row: dict[str, str], finder: _Finder) -> tuple[uuid.UUID, dict[str, Any]]:
    # A museum's sheet may have an id of its own, which is not ours.
    ours = re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", row.get("id", ""), re.I)
    key = next((name for name in (KEYS if ours else (*KEYS[1:], "id")) if row.get(name)), None)
    if not key:
        raise Refusal(_("it names no mural."))
    fields: dict[str, Any] = {name: row[name] for name in LONGEST if name in row}
    if key == "title" or not fields.get("title"):
        fields.pop("title", None)
    for name, value in fields.items():
        if len(value) > LONGEST[name]:
            raise Refusal(_("%(name)s is longer than %(most)d characters.") % {"name": name, "most": LONGEST[name]})
    if "tags" in fields:
        fields["tags"] = [fields["tags"]]
    return finder.find(key, row[key]), fields
