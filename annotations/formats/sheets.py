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

from annotations import bits
from annotations.imaging import Cell
from annotations.imaging.files import MOST_PIXELS, SUFFIXES
from annotations.imaging.masks import Tile
from annotations.imaging.tags import NOT_XML
from annotations.regions import Region
from muralsite.errors import Refusal

LONGEST_SIDE = 1_000_000
# For one photograph. A few bytes of a file can describe billions.
MOST_RUNS = 10_000_000
# What handling a sheet, a shape or a tile costs, in runs, however little it holds.
OVERHEAD = 50
# A name and its content.
File = tuple[str, bytes]


class TooDetailed(Refusal):
    pass


def as_name(value: object) -> str:
    """What a file, a terminal and every format can hold. A long one keeps its end, where a path has its file."""
    return NOT_XML.sub("", str(value))[-255:]


@dataclass
class Sheet:
    """One photograph's mask. A plain image names no class, so its one label is empty."""

    # The photograph's file name, as the other tool has it.
    name: str
    width: int
    height: int
    layers: dict[str, Region] = field(default_factory=dict)
    # What reading it has cost.
    runs: int = OVERHEAD

    def __post_init__(self) -> None:
        self.name = as_name(self.name)

    def spend(self, runs: float) -> None:
        """Readers call this before they make that many runs, or do as much work."""
        self.runs += int(runs)
        if self.runs > MOST_RUNS:
            raise TooDetailed(
                _("The mask of %(name)s is too detailed: it takes over %(most)s runs of pixels. Split it by class.")
                % {"name": self.name, "most": f"{MOST_RUNS:,}"}
            )

    def from_tiles(self, tiles: Iterable[tuple[Cell, Tile]]) -> Region:
        packed = []
        for cell, tile in tiles:
            runs = bits.runs_in(tile)
            self.spend(max(OVERHEAD, len(runs)))
            packed.append((cell, bits.encode(runs)))
        return Region.from_packed(self.width, self.height, packed)

    @classmethod
    def blank(cls, name: str, width: Any, height: Any) -> "Sheet":
        with suppress(TypeError, ValueError, OverflowError):
            sides = int(width), int(height)
            if all(0 < side <= LONGEST_SIDE for side in sides) and sides[0] * sides[1] <= MOST_PIXELS:
                return cls(str(name), *sides)
        raise Refusal(
            _("%(name)s is said to be %(width)s × %(height)s px, which no photograph is.")
            % {"name": as_name(name), "width": as_name(width), "height": as_name(height)}
        )

    def drawn(self, shapes: Iterable[tuple[str, Region]]) -> "Sheet":
        """Shapes with one label are united."""
        by_label = defaultdict(list)
        for label, region in shapes:
            self.spend(OVERHEAD)
            by_label[as_name("" if label is None else label)].append(region)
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

    def file_name(self, suffix: str) -> str:
        """Within a file system's 255 bytes, with room for a temporary name's additions, and not hidden."""
        return (self.stem.lstrip(".").encode()[:220].decode(errors="ignore") or "mask") + suffix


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
        % {"name": sheet.name, "kind": as_name(kind)}
    )
