"""The default method's fill of one view, at the finest scale that is still quick."""

import uuid
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from annotations import bits
from annotations.exchange import to_fill
from annotations.imaging.arrays import png_bytes, srgb_array
from annotations.imaging.pyramid import open_level
from annotations.models import MaskSet, Treatment
from annotations.regions import Region
from inpaint_app.engine.methods.base import Filler, Progress
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, load_filler
from inpaint_app.engine.planner import MaskError, restore
from inpaint_app.engine.sparse import TILE, Box, SparseMask
from inpaint_app.pipeline import warm_up
from inpaint_app.tuning.methods import find
from muralsite.errors import Refusal

# About what one CPU core restores in under a second, and in five. So few windows leave other cores little to do.
QUICK_PIXELS, PATIENT_PIXELS = 200_000, 1_500_000
MOST_PIXELS = 4_000_000


class Rendering(NamedTuple):
    box: Box
    level: int
    image: bytes


def warm_filler(collection_id: uuid.UUID) -> Filler:
    """On the weights that a restoration would use."""
    warm_up(method := find(collection_id, DEFAULT_METHOD, shipped=False))
    return load_filler(method)


def _sparse(region: Region) -> SparseMask:
    return SparseMask(region.width, region.height, region.tiles())


def _work(fill: Region, context: int) -> int:
    """Roughly the pixels in the windows that the planner will make: one around each tile's damage."""
    boxes = (Box(*Region.from_runs(TILE, TILE, bits.decode(data)).box).grown(context) for _cell, data in fill.packed())
    return sum(box.width * box.height for box in boxes)


def _frame(fill: Region, level: int, top_level: int, context: int, budget: int) -> tuple[Region, Box, int]:
    """Halve `fill`, which is at `level`, until it is within budget. The box is its damage with some surroundings."""
    while True:
        box = Box(*fill.box).grown(context).clipped(Box(0, 0, fill.width, fill.height))
        affordable = box.width * box.height <= MOST_PIXELS and _work(fill.cropped(box), context) <= budget
        if affordable or level == top_level:
            return fill, box, level
        fill, level = fill.reduced(1), level + 1


def damage_in(mask_set: MaskSet, around: Box, level: int) -> Region:
    """All that is not paint to go by, at that level, as far as the tiles that touch `around`."""
    mural = mask_set.mural
    protected = mural.collection.classes.filter(treatment=Treatment.PROTECTED).values_list("key", flat=True)
    damage = (each.reduced(level) for key, each in mask_set.layers(around).items() if key not in protected)
    return Region(mural.width, mural.height).reduced(level).union(damage)


def render(mask_set: MaskSet, view: Box, finest: int, patient: bool, progress: Progress) -> Rendering:
    mural, filler = mask_set.mural, warm_filler(mask_set.mural.collection_id)
    budget = MOST_PIXELS if filler.device == "cuda" else PATIENT_PIXELS if patient else QUICK_PIXELS
    treatments = dict(mural.collection.classes.values_list("key", "treatment"))
    nothing, finest = Region(mural.width, mural.height), min(finest, mural.top_level)
    seen = to_fill(nothing, mask_set.layers(view), treatments).cropped(view)
    if not seen:
        return Rendering(view, finest, b"")
    wanted = seen.placed(view.left, view.top, mural.width, mural.height).reduced(finest)
    fill, box, level = _frame(wanted, finest, mural.top_level, filler.context, budget)
    image = open_level(mural.working_path, level)
    # The pyramid rounds its sizes down.
    box = box.clipped(Box(0, 0, image.width, image.height))
    native = Box(*(side << level for side in box))
    damage, drawn = damage_in(mask_set, native, level), mask_set.lines(native).reduced(level)
    mask, unusable, lines = (_sparse(region.cropped(box)) for region in (fill, damage, drawn))

    def read(part: Box) -> np.ndarray:
        return srgb_array(image.crop(box.left + part.left, box.top + part.top, *part[2:])) / np.float32(255)

    rgba = np.zeros((box.height, box.width, 4), np.uint8)
    try:
        for cell, tile, picture in restore(read, mask, filler, unusable=unusable, lines=lines, progress=progress):
            rgba[mask.box(cell).within(mask.frame)] = (np.dstack([picture, tile]) * tile[..., None] * 255).round()
    except MaskError as error:
        raise Refusal(_("There is no intact paint in view to fill from. Zoom out.")) from error
    return Rendering(native, level, png_bytes(rgba))
