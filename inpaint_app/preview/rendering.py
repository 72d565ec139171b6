"""The default method's fill of one view, at the finest scale that is still quick."""

from functools import cache
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from annotations.exchange import to_fill, treated
from annotations.imaging.arrays import png_bytes, srgb_array
from annotations.imaging.pyramid import open_level
from annotations.models import MaskSet, Treatment
from annotations.regions import Region
from inpaint_app.engine.methods.base import Filler
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, load_filler
from inpaint_app.engine.planner import MaskError, Progress, restore
from inpaint_app.engine.sparse import Box, SparseMask
from inpaint_app.engine.threads import thread_count
from muralsite.errors import Refusal

# About what one CPU thread restores in a second. A GPU does more than any view asks for.
PIXELS_A_THREAD = 300_000
MOST_PIXELS = 4_000_000


class Rendering(NamedTuple):
    box: Box
    level: int
    image: bytes


@cache
def warm_filler() -> Filler:
    """The first fill in a process also loads compiled code, which takes seconds."""
    filler, hole = load_filler(DEFAULT_METHOD), np.pad(np.ones((8, 8), bool), 44)
    picture = np.random.default_rng(0).random((*hole.shape, 3), np.float32)
    list(restore(lambda box: picture[box.within(Box(0, 0, *hole.shape))], SparseMask.from_array(hole), filler))
    return filler


def _sparse(region: Region) -> SparseMask:
    return SparseMask(region.width, region.height, region.tiles())


def _work(fill: Region, context: int) -> int:
    """Roughly the pixels in the windows that the planner will make: one around each tile's damage."""
    boxes = (Box(*Region.from_array(tile).box).grown(context) for _cell, tile in fill.tiles())
    return sum(box.width * box.height for box in boxes)


def render(mask_set: MaskSet, view: Box, finest: int, progress: Progress) -> Rendering:
    mural, filler = mask_set.mural, warm_filler()
    budget = MOST_PIXELS if filler.device == "cuda" else min(MOST_PIXELS, PIXELS_A_THREAD * thread_count())
    treatments = dict(mural.collection.classes.values_list("key", "treatment"))
    nothing = Region(mural.width, mural.height)
    layers = mask_set.layers(view.grown(2 * filler.context << mural.top_level))
    wanted = to_fill(nothing, layers, treatments).cropped(view).placed(view.left, view.top, mural.width, mural.height)
    if not wanted:
        return Rendering(view, finest, b"")
    for level in range(min(finest, mural.top_level), mural.top_level + 1):
        image, fill = open_level(mural.working_path, level), wanted.reduced(level)
        # Cut to the damage and its surroundings, so that a small loss lies in one window.
        box = Box(*fill.box).grown(2 * filler.context).clipped(Box(0, 0, image.width, image.height))
        if box.width * box.height <= 4 * MOST_PIXELS and _work(fill.cropped(box), filler.context) <= budget:
            break
    damage = nothing.union(treated(nothing, layers, treatments, how) for how in (Treatment.FILLED, Treatment.RECORDED))
    mask, unusable = (_sparse(region.cropped(box)) for region in (fill, damage.reduced(level)))

    def read(part: Box) -> np.ndarray:
        return srgb_array(image.crop(box.left + part.left, box.top + part.top, *part[2:])) / np.float32(255)

    rgba = np.zeros((box.height, box.width, 4), np.uint8)
    try:
        for cell, tile, picture in restore(read, mask, filler, unusable=unusable, progress=progress):
            rgba[mask.box(cell).within(mask.frame)] = (np.dstack([picture, tile]) * tile[..., None] * 255).round()
    except MaskError as error:
        raise Refusal(_("There is no intact paint in view to fill from. Zoom out.")) from error
    return Rendering(Box(*(side << level for side in box)), level, png_bytes(rgba))
