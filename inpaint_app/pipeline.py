"""From a photograph and a mask to encoded fills. The worker and `manage.py restore` both run exactly this."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from annotations.imaging import Image
from annotations.imaging.colour import to_picture
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import encode_fill
from inpaint_app.engine.arrays import Mask, Picture, Pixels
from inpaint_app.engine.methods.base import Filler, Progress
from inpaint_app.engine.methods.registry import Method, load_filler
from inpaint_app.engine.planner import MaskError, Read, restore
from inpaint_app.engine.sparse import Cell, SparseMask
from inpaint_app.weights import blaming_weights
from muralsite.errors import Refusal

# Puts something between the planner and a method, as sharing its windows among workers does.
Through = Callable[[Filler], Filler]


def _restore(
    read: Read, mask: SparseMask, method: str | Method, through: Through | None = None, **options: Any
) -> Iterator[tuple[Cell, Mask, Picture]]:
    try:
        with blaming_weights(method if isinstance(method, str) else method.label):
            filler = load_filler(method)
            yield from restore(read, mask, through(filler) if through else filler, **options)
    except MaskError as error:
        raise Refusal(str(error)) from error


def fills(
    image: Image,
    name: str,
    mask: SparseMask,
    method: str | Method,
    seed: int,
    progress: Progress,
    unusable: SparseMask | None = None,
    lines: SparseMask | None = None,
    through: Through | None = None,
) -> Iterator[tuple[Cell, bytes, bytes]]:
    """Yield each damaged tile's cell, its mask as a PNG and its fill as a TIFF."""
    options: dict[str, Any] = {
        "seed": seed,
        "unusable": unusable,
        "lines": lines,
        "progress": progress,
        "through": through,
    }
    for cell, tile, picture in _restore(lambda box: to_picture(image.crop(*box), name), mask, method, **options):
        yield cell, encode_tile(tile), encode_fill(picture * tile[..., None], image)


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
    filled = _restore(
        lambda box: picture[box.within(hole.frame)].astype(np.float32) / np.float32(255),
        hole,
        method,
        seed=seed,
        unusable=None if unusable is None else SparseMask.from_array(unusable),
        progress=progress,
    )
    for cell, tile, fill in filled:
        result[hole.box(cell).within(hole.frame)][tile] = (fill[tile] * 255).round()
    return result


@lru_cache(64)
def warm_up(method: Method) -> None:
    """A method's first fill in a process also loads compiled code, which takes seconds. A slow one has none."""
    if not method.slow:
        picture = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
        restored(picture, np.pad(np.ones((16, 16), bool), 40), method, 0)
