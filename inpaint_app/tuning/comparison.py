"""A fine-tuned model beside the shipped one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from PIL import Image

from inpaint_app.engine.arrays import Pixels


@dataclass(frozen=True)
class Figure:
    label: str
    higher_is_better: bool
    # A value for each held-out case, in the same order.
    shipped: Sequence[float]
    tuned: Sequence[float]
    decimals: int = 3

    def summary(self) -> dict[str, Any]:
        sign = 1 if self.higher_is_better else -1
        shipped, tuned = fmean(self.shipped), fmean(self.tuned)
        wins = sum(sign * (new - old) > 0 for old, new in zip(self.shipped, self.tuned, strict=True))
        means = {"shipped": shipped, "tuned": tuned, "improved": sign * (tuned - shipped) > 0}
        return vars(self) | means | {"wins": int(wins), "cases": len(self.tuned)}


@dataclass(frozen=True)
class Comparison:
    figures: Sequence[Figure]
    # Captions, and for a few cases a picture under each: (height, width, 3) uint8.
    columns: Sequence[str]
    pictures: Sequence[Sequence[Pixels]]
    # How the figures were measured.
    note: str = ""

    def keep(self, folder: Path) -> dict[str, Any]:
        """Write the pictures, and return what the page and the API show."""
        names = [[f"case-{row}-{at}.jpg" for at in range(len(self.columns))] for row in range(len(self.pictures))]
        for files, pictures in zip(names, self.pictures, strict=True):
            for name, picture in zip(files, pictures, strict=True):
                Image.fromarray(picture).save(folder / name, quality=95, subsampling=0)
        figures = [figure.summary() for figure in self.figures]
        return {"figures": figures, "columns": list(map(str, self.columns)), "pictures": names, "note": str(self.note)}
