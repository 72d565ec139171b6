"""Restorations made elsewhere: only their pixels under the mask are taken."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from annotations.imaging import Cell, Image
from annotations.imaging.colour import in_colours_of, to_picture
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import crop_cell, encode_fill
from annotations.ingest import keep_original
from inpaint_app.engine.arrays import Array, Mask
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.sparse import SparseMask
from muralsite.errors import Refusal

LONGEST_NAME = 100
# In levels of 255. Saving at another depth moves a pixel by up to one.
TOLERANCE = 1.01


def method_name(typed: str, known: Iterable[str] = ()) -> str:
    """Spelt as it was the first time, so that "lama" and "LaMa" share a row in every table."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refusal(_("Name the method, in at most %(most)d characters.") % {"most": LONGEST_NAME})
    # A name that is in use stays usable, even if a later release has given it to one of ours.
    if earlier := next((each for each in known if each.casefold() == name.casefold()), None):
        return earlier
    # By label, since tables show those: "RePaint" is free for the results of RePaint's own model.
    if name in METHODS or name.casefold() in {"unrestored", *(each.label.casefold() for each in METHODS.values())}:
        raise Refusal(_("Muralsite uses the name “%(name)s” itself. Choose another.") % {"name": name})
    return name


def open_result(path: Path, name: str, width: int, height: int) -> Image:
    image = open_upright(path, name)
    if (image.width, image.height) != (width, height):
        raise Refusal(
            _("%(name)s is %(found)s px, but what it restores is %(wanted)s px. Save it at the same size.")
            % {"name": name, "found": f"{image.width} × {image.height}", "wanted": f"{width} × {height}"}
        )
    return image


def keep_result(file: IO[bytes], name: str, width: int, height: int) -> dict[str, str]:
    """Store the file byte for byte, and return the fields that describe it."""
    _name, _image, sha256, upload = keep_original(file, name)
    open_result(settings.DATA_DIR / upload, name, width, height)
    return {"upload": upload, "upload_name": name[-255:], "upload_sha256": sha256}


def changed_outside(result: Array, given: Array, mask: Mask) -> int:
    """How many intact pixels differ. Both pictures are on a scale of 255."""
    return int(((np.abs(result.astype(np.float32) - given) > TOLERANCE).any(2) & ~mask).sum())


class OutsideFills:
    """Yields what `pipeline.fills` does, and meanwhile counts in `ignored` the changes that it leaves out."""

    def __init__(
        self, result: Image, name: str, original: Image, mask: SparseMask, progress: Callable[[float], None]
    ) -> None:
        self.result, self.name, self.original, self.mask, self.progress = result, name, original, mask, progress
        self.ignored = 0

    def __iter__(self) -> Iterator[tuple[Cell, bytes, bytes]]:
        cells = list(self.mask.frame.cells())
        with blaming(self.name):
            result = in_colours_of(self.original, self.result)
        for done, cell in enumerate(cells):
            self.progress(done / len(cells))
            theirs, ours = to_picture(crop_cell(result, cell), self.name), to_picture(crop_cell(self.original, cell))
            tile = self.mask.tile(cell)
            self.ignored += changed_outside(255 * theirs, 255 * ours, tile)
            if tile.any():
                yield cell, encode_tile(tile), encode_fill(theirs * tile[..., None], self.original)
