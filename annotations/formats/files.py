"""Recognising a mask file by its content, and writing one in a format chosen by name."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from PIL.Image import DecompressionBombError

from annotations.formats import coco, cvat, label_studio, labelme, plain
from annotations.formats.sheets import File, Sheet
from annotations.imaging.files import SUFFIXES
from annotations.imaging.folders import is_clutter
from annotations.ingest import member_name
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
MOST_UNPACKED = 4 * 2**30
# What a reader raises on a document of the wrong shape.
MALFORMED = (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError)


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


def _read_one(path: Path, name: str) -> list[Sheet]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in SUFFIXES:
        return list(plain.read(path, name))
    if suffix not in DOCUMENTS:
        raise Unrecognised(name)
    data = path.read_bytes()
    try:
        return list(_document(data, name))
    except (json.JSONDecodeError, ParseError) as error:
        facts = {"name": name, "kind": suffix[1:].upper(), "why": error if data.strip() else _("the file is empty")}
        raise Refusal(_("%(name)s is not valid %(kind)s: %(why)s.") % facts) from error
    except KeyError as error:
        raise Refusal(_("%(name)s is incomplete: it has no %(key)s.") % {"name": name, "key": error}) from error
    except (*MALFORMED, OSError, DecompressionBombError) as error:
        raise Refusal(_("%(name)s cannot be read: %(why)s.") % {"name": name, "why": error}) from error


def _read_many(files: dict[str, Path]) -> Reading:
    kinds = {name: PurePosixPath(name).suffix.lower() for name in files if not is_clutter(PurePosixPath(name))}
    reading = Reading()
    # Beside annotation files, the images are the photographs themselves.
    for wanted in (DOCUMENTS, SUFFIXES):
        for name in sorted(name for name, suffix in kinds.items() if suffix in wanted):
            try:
                reading.sheets += _read_one(files[name], name)
            except Refusal as refusal:
                reading.refused.append(str(refusal))
        if reading.sheets:
            break
    return reading


def _read_zip(path: Path, name: str) -> Reading:
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
                raise Refusal(_("Unpacked, %(name)s is over 4 GB. Leave the photographs out of it.") % {"name": name})
            files = {}
            for number, member in enumerate(each for each in archive.infolist() if not each.is_dir()):
                inner = member_name(member)
                files[inner] = Path(scratch, f"{number}{PurePosixPath(inner).suffix[:8]}")
                with archive.open(member) as source, files[inner].open("wb") as target:
                    shutil.copyfileobj(source, target)
            return _read_many(files)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise Refusal(_("%(name)s cannot be unpacked: it is damaged or has a password.") % {"name": name}) from error


def read(path: Path, name: str = "") -> Reading:
    """A mask file in any format, or a zip or folder of them. `name` is what its owner calls it."""
    name = name or path.name
    if path.is_dir():
        reading = _read_many({each.relative_to(path).as_posix(): each for each in path.rglob("*") if each.is_file()})
    else:
        reading = _read_zip(path, name) if name.lower().endswith(".zip") else Reading(_read_one(path, name))
    if not any(sheet.layers for sheet in reading.sheets):
        raise Refusal("\n".join(reading.refused[:10]) or _("%(name)s is empty: it marks nothing.") % {"name": name})
    return reading


def write_zip(files: Iterable[File], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
