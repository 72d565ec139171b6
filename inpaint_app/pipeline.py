"""From a photograph and a mask to encoded fills. The worker and `manage.py restore` both run exactly this."""

from collections.abc import Iterator

from annotations.imaging import Image
from annotations.imaging.colour import to_picture
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import encode_fill
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.registry import load_filler
from inpaint_app.engine.planner import MaskError, restore
from inpaint_app.engine.sparse import Cell, SparseMask
from muralsite.errors import Refusal


def fills(
    image: Image,
    name: str,
    mask: SparseMask,
    method: str,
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
