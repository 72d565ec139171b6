"""From a photograph and a mask to encoded fills. The worker and `manage.py restore` both run exactly this."""

from collections.abc import Iterator

import numpy as np

from annotations.imaging import Image
from annotations.imaging.colour import to_picture
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import encode_fill
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.registry import Method, load_filler
from inpaint_app.engine.planner import MaskError, restore
from inpaint_app.engine.sparse import Cell, SparseMask
from muralsite.errors import Refusal


def fills(
    image: Image,
    name: str,
    mask: SparseMask,
    method: str | Method,
    seed: int,
    progress: Progress,
    unusable: SparseMask | None = None,
) -> Iterator[tuple[Cell, bytes, bytes]]:
    """Yield each damaged tile's cell, its mask as a PNG and its fill as a TIFF."""
    filled = restore(
        lambda box: to_picture(image.crop(*box), name),
        mask,
        load_filler(method),
        seed=seed,
        unusable=unusable,
        progress=progress,
    )
    try:
        for cell, tile, picture in filled:
            yield cell, encode_tile(tile), encode_fill(picture * tile[..., None], image)
    except MaskError as error:
        raise Refusal(str(error)) from error


def restored(
    picture: Pixels,
    mask: Mask,
    method: str | Method,
    seed: int,
    unusable: Mask | None = None,
    progress: Progress = lambda share: None,
) -> Pixels:
    """The same for 8-bit pixels in memory."""
    hole, result = SparseMask.from_array(mask), picture.copy()
    filled = restore(
        lambda box: picture[box.within(hole.frame)].astype(np.float32) / np.float32(255),
        hole,
        load_filler(method),
        seed=seed,
        unusable=None if unusable is None else SparseMask.from_array(unusable),
        progress=progress,
    )
    for cell, tile, fill in filled:
        result[hole.box(cell).within(hole.frame)][tile] = (fill[tile] * 255).round()
    return result
