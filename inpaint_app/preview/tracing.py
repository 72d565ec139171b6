"""The lines that are found in the intact paint of one view, which an annotator's own lines continue."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from annotations.imaging.arrays import png_bytes, srgb_array
from annotations.imaging.pyramid import open_level
from annotations.models import MaskSet
from annotations.regions import Region
from inpaint_app.engine.arrays import Array
from inpaint_app.engine.lines.guidance import extractor, known_lines
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.sparse import TILE, Box
from inpaint_app.preview.rendering import MOST_PIXELS, Rendering, damage_in

# A patch with its surroundings is the one square that DexiNed takes.
HALO = 32
PATCH = TILE - 2 * HALO
COLOUR = (80, 255, 200, 255)


# 32 kB each, so that a stroke or a small move redoes only the patches that it touches.
@lru_cache(512)
def _lines(working_copy: Path, level: int, box: Box, hole_edges: bytes, by: str) -> Array:
    hole = Region(box.width, box.height, np.frombuffer(hole_edges, np.int64)).array()
    if hole.all():
        return np.packbits(~hole, axis=1)
    picture: Array = srgb_array(open_level(working_copy, level).crop(*box)) / np.float32(255)
    return np.packbits(known_lines(picture, hole), axis=1)


def trace(mask_set: MaskSet, view: Box, finest: int, progress: Progress) -> Rendering:
    mural = mask_set.mural
    level = min(finest, mural.top_level)
    while level < mural.top_level and (view.width >> level) * (view.height >> level) > MOST_PIXELS:
        level += 1
    frame = Box(0, 0, mural.width >> level, mural.height >> level)
    seen = Box(*(side >> level for side in view)).grown(1).clipped(frame)
    damage = damage_in(mask_set, Box(*(side << level for side in seen.grown(TILE).clipped(frame))), level)
    patches = [
        Box(left, top, PATCH, PATCH).clipped(frame)
        for top in range(seen.top // PATCH * PATCH, seen.bottom, PATCH)
        for left in range(seen.left // PATCH * PATCH, seen.right, PATCH)
    ]
    rgba = np.zeros((seen.height, seen.width, 4), np.uint8)
    for done, patch in enumerate(patches):
        progress(done / len(patches))
        around, part = patch.grown(HALO).clipped(frame), patch.clipped(seen)
        packed = _lines(mural.working_path, level, around, damage.cropped(around).edges.tobytes(), extractor())
        rgba[part.within(seen)][np.unpackbits(packed, axis=1).view(bool)[part.within(around)]] = COLOUR
    return Rendering(Box(*(side << level for side in seen)), level, png_bytes(rgba))
