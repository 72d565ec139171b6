"""What every format reads into and writes from."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from annotations.imaging.files import SUFFIXES
from annotations.regions import Region
from muralsite.errors import Refusal

LONGEST_SIDE = 1_000_000
# A name and its content.
File = tuple[str, bytes]


@dataclass
class Sheet:
    """One photograph's mask. A plain image names no class, so its one label is empty."""

    # The photograph's file name, as the other tool has it.
    name: str
    width: int
    height: int
    layers: dict[str, Region] = field(default_factory=dict)

    @classmethod
    def blank(cls, name: str, width: Any, height: Any) -> "Sheet":
        with suppress(TypeError, ValueError, OverflowError):
            sides = int(width), int(height)
            if all(0 < side <= LONGEST_SIDE for side in sides):
                return cls(str(name), *sides)
        raise Refusal(
            _("%(name)s is said to be %(width)s × %(height)s px, which no photograph is.")
            % {"name": name, "width": width, "height": height}
        )

    def drawn(self, shapes: Iterable[tuple[str, Region]]) -> "Sheet":
        """Shapes with one label are united."""
        by_label = defaultdict(list)
        for label, region in shapes:
            by_label[str(label)].append(region)
        self.layers = {label: self.nothing.union(regions) for label, regions in by_label.items() if any(regions)}
        return self

    @property
    def nothing(self) -> Region:
        return Region(self.width, self.height)

    @property
    def marked(self) -> Region:
        return self.nothing.union(self.layers.values())

    @property
    def stem(self) -> str:
        return stem(self.name)


def stem(name: str) -> str:
    """Without folders, whichever system wrote them, and without an image's suffix."""
    path = PurePosixPath(name.replace("\\", "/"))
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def folded(text: str) -> str:
    """Equal for names that a person would call the same."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def labels_in(sheets: Iterable[Sheet]) -> list[str]:
    return list(dict.fromkeys(label for sheet in sheets for label in sheet.layers))


def json_bytes(document: Any) -> bytes:
    # ASCII, because pycocotools and others open the file in the system's own encoding.
    return json.dumps(document).encode()


def unsupported(kind: str, sheet: Sheet) -> Refusal:
    return Refusal(
        _("%(name)s has a shape of the kind “%(kind)s”, which cannot become a mask.")
        % {"name": sheet.name, "kind": kind}
    )
