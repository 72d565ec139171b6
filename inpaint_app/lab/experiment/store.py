"""An experiment's folder, which is its whole state: what is missing from it is what remains to be done.

experiment.json                    the design and the cases, written once all their pictures are
inputs/{images,masks}/<case>.png   all that a method is given
truth/<crop>.png                   the clean crops
damage/<case>.png                  what is scored as damage, which the mask given may not match
unusable/<case>.png                damage that is not filled, and must not serve as context
results/<method>/method.json       the method's name, and where a user's own weights are
results/<method>/<case>.{png,json} its result, and then how that was made and scored
"""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.text import slugify
from django.utils.translation import gettext as _

from annotations.imaging.arrays import read_srgb
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.methods.registry import METHODS, Method
from inpaint_app.lab.experiment.design import Design
from muralsite.durable import replacing
from muralsite.errors import Refusal

# Scored like a method, to show what restoring gains. Only where the input is a damaged picture.
UNRESTORED = "unrestored"


@dataclass(frozen=True)
class Case:
    name: str
    setup: str
    mural: str
    # Left, top, width and height in the mural.
    box: Sequence[int] = field(hash=False)
    # The share that is damaged, and the share that the method is told of.
    ratio: float
    given_ratio: float
    seed: int
    truth: str = ""
    kind: str = ""
    sample: str = ""
    erosion: int = 0


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding, newline="")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.plan_path = folder, folder / "experiment.json"

    @cached_property
    def plan(self) -> dict[str, Any]:
        return json.loads(self.plan_path.read_bytes())

    @cached_property
    def design(self) -> Design:
        return Design(**self.plan["design"])

    @cached_property
    def cases(self) -> list[Case]:
        return [Case(**each) for each in self.plan["cases"]]

    def begin(self) -> None:
        """Claim a new or empty folder, or clear what an interrupted preparation left in it."""
        mark = self.folder / ".experiment"
        if mark.exists():
            for part in ("inputs", "truth", "damage", "unusable", "results"):
                shutil.rmtree(self.folder / part, ignore_errors=True)
        elif self.folder.exists() and any(self.folder.iterdir()):
            raise Refusal(f"{self.folder} is neither empty nor an experiment. Choose a new folder.")
        write_text(mark, "")

    def write_plan(self, design: Design, cases: list[Case], **more: Any) -> None:
        plan = {"design": asdict(design), **more, "cases": [asdict(case) for case in cases]}
        write_text(self.plan_path, json.dumps(plan, indent=1))

    def path(self, part: str, name: str) -> Path:
        return self.folder / part / f"{name}.png"

    def given(self, case: Case) -> tuple[Pixels, Mask]:
        return read_srgb(self.path("inputs/images", case.name)), self._mask("inputs/masks", case)

    def damage(self, case: Case) -> Mask:
        return self._mask("damage", case)

    def unusable(self, case: Case) -> Mask | None:
        return self._mask("unusable", case) if self.path("unusable", case.name).exists() else None

    def truth(self, case: Case) -> Pixels | None:
        return read_srgb(self.path("truth", case.truth)) if case.truth else None

    def _mask(self, part: str, case: Case) -> Mask:
        return read_srgb(self.path(part, case.name))[..., 0] > 0

    def _entries(self) -> dict[str, dict[str, Any]]:
        entries = (json.loads(path.read_bytes()) for path in self.folder.glob("results/*/method.json"))
        return {entry["name"]: entry for entry in entries}

    def methods(self) -> list[str]:
        """Ours first, in the registry's order."""
        names = self._entries().keys()
        return [name for name in METHODS if name in names] + sorted(names - METHODS.keys())

    def brought(self) -> list[str]:
        """Those whose results were made elsewhere."""
        return [name for name, entry in self._entries().items() if not self._shipped(name) and "weights" not in entry]

    def runnable(self) -> dict[str, Method]:
        """Those that run here."""
        found = {}
        for name, entry in self._entries().items():
            if self._shipped(name):
                found[name] = METHODS[name]
            elif "weights" in entry:
                weights = settings.DATA_DIR / entry["weights"]
                if not weights.is_file():
                    raise Refusal(_("The weights of “%(name)s” are no longer where they were.") % {"name": name})
                found[name] = Method(name, name, "", entry["builder"], weights, entry["seconds"])
        return found

    def add_method(self, name: str, own: Method | None = None) -> None:
        """With `own`, it runs on a user's weights."""
        entry: dict[str, Any] = {"name": name}
        if own and own.weights and name not in METHODS:
            weights = own.weights.absolute()
            # So that the data folder can be moved.
            weights = weights.relative_to(settings.DATA_DIR) if weights.is_relative_to(settings.DATA_DIR) else weights
            entry |= {"builder": own.builder, "weights": str(weights), "seconds": own.seconds}
        write_text(self._results(name) / "method.json", json.dumps(entry))

    def add_brought(self, name: str) -> None:
        write_text(self._typed(name) / "method.json", json.dumps({"name": name}))

    def result_path(self, method: str, case: Case) -> Path:
        if method == UNRESTORED:
            return self.path("inputs/images", case.name)
        return self._results(method) / f"{case.name}.png"

    def record_path(self, method: str, case: Case) -> Path:
        return self._results(method) / f"{case.name}.json"

    def record(self, method: str, case: Case) -> dict[str, Any] | None:
        path = self.record_path(method, case)
        return json.loads(path.read_bytes()) if path.exists() else None

    def write_record(self, method: str, case: Case, record: dict[str, Any]) -> None:
        write_text(self.record_path(method, case), json.dumps(record, allow_nan=False))

    def _shipped(self, method: str) -> bool:
        """Not if results were brought under that name before a release gave it to one of ours."""
        return method in METHODS and not self._typed(method).exists()

    def _typed(self, method: str) -> Path:
        # A typed name may hold anything, or nothing that survives in a file name.
        return self.folder / "results" / f"{slugify(method)[:40]}-{hashlib.sha256(method.encode()).hexdigest()[:8]}"

    def _results(self, method: str) -> Path:
        return (
            self.folder / "results" / method if method == UNRESTORED or self._shipped(method) else self._typed(method)
        )
