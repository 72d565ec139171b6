"""Recognising a mask file by its content, and writing one in a format chosen by name."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree.ElementTree import ParseError

import numpy as np
from defusedxml import ElementTree
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from PIL.Image import DecompressionBombError

from annotations.formats import coco, cvat, label_studio, labelme, plain
from annotations.formats.archives import unpacking
from annotations.formats.sheets import MOST_RUNS, File, Sheet, TooDetailed, as_name
from annotations.imaging.files import SUFFIXES
from annotations.imaging.folders import is_clutter
from muralsite.errors import Refusal

WRITERS: dict[str, Callable[[Sequence[Sheet]], Iterator[File]]] = {
    "png": plain.write,
    "coco": coco.write,
    "cvat": cvat.write,
    "label-studio": label_studio.write,
    "labelme": labelme.write,
}
CHOICES = [
    ("png", gettext_lazy("PNG, white where it is filled")),
    ("coco", "COCO"),
    ("cvat", "CVAT for images 1.1"),
    ("label-studio", "Label Studio"),
    ("labelme", "LabelMe"),
]
DOCUMENTS = {".json", ".xml"}
# docs/security.md lists these.
MOST_UNPACKED, MOST_DOCUMENT, MOST_PARTS, MOST_RUNS_IN_ALL = 4 * 2**30, 128 * 2**20, 10_000_000, 5 * MOST_RUNS
# What a reader raises on a document of the wrong shape. The last three are Pillow's, for a PNG inside it.
MALFORMED = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError),
    *(OSError, SyntaxError, DecompressionBombError),
)


class Unrecognised(Refusal):
    def __init__(self, name: str) -> None:
        super().__init__(
            _("%(name)s is not a mask image, nor a COCO, CVAT, Label Studio or LabelMe file.") % {"name": name}
        )


@dataclass
class Reading:
    sheets: list[Sheet] = field(default_factory=list)
    # Why, for each file of a zip or folder that was left out.
    refused: list[str] = field(default_factory=list)
    runs: int = 0

    def spend(self, runs: int) -> None:
        self.runs += runs
        if self.runs > MOST_RUNS_IN_ALL:
            problem = _("These masks hold over %(most)s runs of pixels in all. Take fewer photographs at a time.")
            raise Refusal(problem % {"most": f"{MOST_RUNS_IN_ALL:,}"})


def _document(data: bytes, name: str) -> Iterable[Sheet]:
    if name.lower().endswith(".xml"):
        root = ElementTree.fromstring(data)
        if root.tag == "annotations":
            return cvat.read(root)
        raise Unrecognised(name)
    match document := json.loads(data):
        case {"shapes": _}:
            return labelme.read(document)
        case {"images": _, "annotations": _}:
            return coco.read(document)
        case {"data": _}:
            return label_studio.read([document])
        case [{"data": _} | {"annotation_id": _}, *_]:
            return label_studio.read(document)
    raise Unrecognised(name)


def _check_bytes(name: str, size: int) -> None:
    if size > MOST_DOCUMENT and _suffix(name) in DOCUMENTS:
        problem = _("%(name)s is over %(most)d MB. Export fewer photographs at a time.")
        raise Refusal(problem % {"name": name, "most": MOST_DOCUMENT // 2**20})


def _sheets_in(path: Path, name: str) -> Iterator[Sheet]:
    if (suffix := _suffix(name)) in SUFFIXES:
        yield from plain.read(path, name)
        return
    if suffix not in DOCUMENTS:
        raise Unrecognised(name)
    _check_bytes(name, path.stat().st_size)
    data = path.read_bytes()
    # Counted before it is parsed, since each takes many times more memory than text.
    if sum(map(data.count, (b"[", b"{", b":", b"<", b"="))) > MOST_PARTS:
        problem = _("%(name)s has over %(most)s parts. Export fewer photographs at a time.")
        raise Refusal(problem % {"name": name, "most": f"{MOST_PARTS:,}"})
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield from _document(data, name)
    except (json.JSONDecodeError, ParseError) as error:
        facts = {"name": name, "kind": suffix[1:].upper(), "why": error if data.strip() else _("the file is empty")}
        raise Refusal(_("%(name)s is not valid %(kind)s: %(why)s.") % facts) from error
    except KeyError as error:
        facts = {"name": name, "key": as_name(error)}
        raise Refusal(_("%(name)s is incomplete: it has no %(key)s.") % facts) from error
    except MALFORMED as error:
        raise Refusal(_("%(name)s cannot be read: %(why)s.") % {"name": name, "why": as_name(error)}) from error


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _read_one(path: Path, name: str, reading: Reading) -> None:
    sheets = []
    for sheet in _sheets_in(path, name):
        sheets.append(sheet)
        reading.spend(sheet.runs)
    reading.sheets += sheets


def _read_many(files: Mapping[str, tuple[int, Callable[[], Path]]], name: str, reading: Reading) -> None:
    """From each file's size, and a function that gives its path."""
    # Beside annotation files, the images are the photographs themselves.
    for wanted in (DOCUMENTS, SUFFIXES):
        chosen = sorted(each for each in files if _suffix(each) in wanted and not is_clutter(PurePosixPath(each)))
        if sum(files[each][0] for each in chosen) > MOST_UNPACKED:
            problem = _("The masks in %(name)s come to over %(most)d GB. Split it, or leave the photographs out.")
            raise Refusal("\n".join([*reading.refused[:9], problem % {"name": name, "most": MOST_UNPACKED // 2**30}]))
        for inner in chosen:
            size, path = files[inner]
            try:
                _check_bytes(as_name(inner), size)
                _read_one(path(), inner, reading)
            except Refusal as refusal:
                reading.refused.append(str(refusal))
                # What was refused took time too. This also ends a reading that has already spent too much.
                reading.spend(MOST_RUNS if isinstance(refusal, TooDetailed) else 0)
        if reading.sheets:
            break


def read(path: Path, name: str = "") -> Reading:
    """A mask file in any format, or a zip or folder of them. `name` is what its owner calls it."""
    name, reading = name or path.name, Reading()
    if path.is_dir():
        found = {each.relative_to(path).as_posix(): each for each in path.rglob("*") if each.is_file()}
        # They take no room to unpack.
        _read_many({inner: (0, each.absolute) for inner, each in found.items()}, name, reading)
    elif _suffix(name) == ".zip":
        with unpacking(path, name) as members:
            _read_many(members, name, reading)
    else:
        _read_one(path, name, reading)
    if not any(sheet.layers for sheet in reading.sheets):
        raise Refusal("\n".join(reading.refused[:10]) or _("%(name)s is empty: it marks nothing.") % {"name": name})
    return reading


def write_zip(files: Iterable[File], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
