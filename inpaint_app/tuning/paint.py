"""A collection's intact paint, as fine-tuning reads it."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _

from annotations import bits
from annotations.imaging.arrays import png_bytes
from annotations.imaging.colour import to_picture
from annotations.imaging.pyramid import open_level
from annotations.models import DraftTile, Mural
from inpaint_app.engine.arrays import Picture
from inpaint_app.engine.sparse import Box, SparseMask
from inpaint_app.engine.training.intact import SMALLEST, IntactCrops, Wall, hold_out
from inpaint_app.tuning.kinds import painted
from inpaint_app.tuning.models import OwnModel
from muralsite.durable import replacing
from muralsite.errors import Refusal


def _read(mural: Mural, box: Box) -> Picture:
    return to_picture(open_level(mural.working_path).crop(*box), mural.title)


def _masked(mural: Mural) -> SparseMask:
    """Whatever anybody has marked, in any class and in any of its masks."""
    tiles = DraftTile.objects.painted().filter(mask_set__mural=mural).values_list("column", "row", "bits")
    return SparseMask(mural.width, mural.height, (((column, row), bits.unpack(data)) for column, row, data in tiles))


def _too_little() -> Refusal:
    problem = _("There is too little unmasked paint. It takes at least two clear squares of %(side)d px.")
    return Refusal(problem % {"side": SMALLEST + 8})


class Paint:
    """The held-out squares are chosen once. The rest follows the murals and masks as they are at each slice."""

    def __init__(self, model: OwnModel) -> None:
        murals = list(painted(model.collection).order_by("created_at", "pk"))
        self.walls = [Wall(partial(_read, mural), partial(_masked, mural)) for mural in murals]
        ids, plan = [str(mural.pk) for mural in murals], model.folder / "held-out.json"
        if not plan.exists():
            if not (held := hold_out(self.walls)):
                raise _too_little()
            for place, (number, box) in enumerate(held):
                pixels = (255 * self.walls[number].read(box)).round().astype(np.uint8)
                _write(model.folder / f"held-out-{place}.png", png_bytes(pixels))
            _write(plan, json.dumps([[ids[number], box] for number, box in held]).encode())
        kept = json.loads(plan.read_bytes())
        self.avoid = [(ids.index(mural), Box(*box)) for mural, box in kept if mural in ids]
        # Half choose the checkpoint, and so would flatter it in the comparison.
        files = [model.folder / f"held-out-{place}.png" for place in range(len(kept))]
        self.for_choosing, self.for_comparing = files[::2], files[1::2] or files

    def training(self) -> IntactCrops:
        if not (crops := IntactCrops(self.walls, self.avoid)).places:
            raise _too_little()
        return crops


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(data)
