"""Methods that run elsewhere: they get an experiment's inputs, and bring back a picture for each."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from django.utils.translation import gettext as _

from annotations.imaging.arrays import read_srgb, srgb_array, write_png
from annotations.imaging.errors import blaming
from annotations.imaging.files import SUFFIXES
from annotations.imaging.folders import images_in, is_clutter
from inpaint_app.engine.arrays import Pixels
from inpaint_app.lab.experiment.store import Case, Store
from inpaint_app.outside import changed_outside, method_name, open_result
from muralsite.errors import Refusal

# Tools add to a file's name, as LaMa does "_mask".
CASE_NAME = re.compile(r"(?:random|real|(?:masks|simulated)-[a-z]+)-\d{4,}")


@dataclass(frozen=True)
class Brought:
    method: str
    taken: int
    missing: int
    changed_outside: int

    def __str__(self) -> str:
        return _(
            "%(method)s: %(taken)d results taken, %(missing)d cases without one. %(changed_outside)d differed from "
            "their input outside the mask, where nothing is taken."
        ) % vars(self)


def add_result(store: Store, method: str, case: Case, result: Pixels) -> bool:
    """True if it differed outside the mask. The same result again keeps its scores."""
    picture, mask = store.given(case)
    ignored, path = changed_outside(result, picture, mask), store.result_path(method, case)
    result = np.where(mask[..., None], result, picture)
    if not (store.record(method, case) and np.array_equal(read_srgb(path), result)):
        store.record_path(method, case).unlink(missing_ok=True)
        write_png(path, result)
        store.write_record(method, case, {"ignored_pixels": ignored, "scores": {}})
    return bool(ignored)


def bring(store: Store, typed: str, source: Path, name: str = "") -> Brought:
    """Take a folder or zip of results: all of them, or none if one is bad. `name` is for messages."""
    method, name = method_name(typed, store.brought()), name or source.name
    if method.casefold() in {each.label.casefold() for each in store.runnable().values()}:
        raise Refusal(_("“%(name)s” runs in this experiment itself. Choose another name.") % {"name": method})
    with _pictures(source, name, store.folder) as pictures:
        matched = _matched(store, pictures, name)
        for case, path in matched.items():
            _read(store, case, path)
        store.add_brought(method)
        changed = sum(add_result(store, method, case, _read(store, case, path)) for case, path in matched.items())
    return Brought(method, len(matched), sum(not store.record(method, case) for case in store.cases), changed)


def _read(store: Store, case: Case, path: Path) -> Pixels:
    width, height = [store.design.size] * 2 if case.truth else case.box[2:]
    with blaming(path.name):
        return srgb_array(open_result(path, path.name, width, height))


def _matched(store: Store, pictures: list[Path], name: str) -> dict[Case, Path]:
    cases = {case.name: case for case in store.cases}
    matched: dict[Case, Path] = {}
    for path in pictures:
        found = CASE_NAME.search(path.stem.lower())
        if found and (case := cases.get(found[0])) and matched.setdefault(case, path) != path:
            raise Refusal(
                _("%(name)s holds several pictures for %(case)s. Leave out the inputs and masks.")
                % {"name": name, "case": case.name}
            )
    if not matched:
        raise Refusal(
            _("No picture in %(name)s is named after an input. Keep their names, such as %(case)s.png.")
            % {"name": name, "case": store.cases[0].name}
        )
    return matched


@contextmanager
def _pictures(source: Path, name: str, near: Path) -> Iterator[list[Path]]:
    if source.is_dir():
        yield images_in(source, recursive=True)
        return
    if not source.exists():
        raise Refusal(_("There is no folder or zip %(path)s.") % {"path": source})
    with tempfile.TemporaryDirectory(dir=near) as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                members = [each for each in archive.infolist() if _is_picture(PurePosixPath(each.filename))]
                if sum(each.file_size for each in members) > shutil.disk_usage(near).free / 2:
                    raise Refusal(_("Unpacked, %(name)s would take more than half of the free disk.") % {"name": name})
                paths = [Path(archive.extract(each, scratch)) for each in members]
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Refusal(_("%(name)s is not a zip, is cut short, or has a password.") % {"name": name}) from error
        yield paths


def _is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES and not is_clutter(path)
