"""What a volunteer sees: the damaged crop and one version of it, side by side in one picture."""

from collections.abc import Iterator

import cv2
import numpy as np
from django.utils.translation import gettext as _

from annotations.imaging.arrays import srgb_array
from annotations.imaging.pyramid import open_level
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.sparse import Box, SparseMask, depth
from inpaint_app.review.models import Anchor, Crop
from muralsite.errors import Refusal

POOR_BLOCK, POOR_MARGIN = 12, 4
# The share of a hidden reference that may be real damage: a few specks.
MOST_DAMAGE, MOST_PLACES = 0.001, 1500


def pair(crop: Crop, method: str = "", anchor: str = "") -> Pixels:
    """(height, 2 * width, 3)"""
    rivals, original = crop.restorations(), open_level(crop.mural.working_path)
    damaged = srgb_array(original.crop(*crop.box))
    if anchor == Anchor.UNRESTORED:
        return np.hstack([damaged, damaged])
    if not anchor:
        if method not in rivals:
            raise Refusal(_("This study has no method “%(method)s”.") % {"method": method})
        return np.hstack([damaged, srgb_array(rivals[method].archive.composite(crop.box))])
    hole = min(rivals.values(), key=lambda each: each.margin).masks()[0].read(crop.box)
    if anchor == Anchor.POOR:
        return np.hstack([damaged, _poorly_filled(damaged, hole)])
    if not crop.intact:
        raise Refusal(_("This mural has no undamaged part as large as a crop."))
    # The crop's real damage is laid on intact paint, so that this trial looks like any other.
    intact = srgb_array(original.crop(*crop.intact, crop.width, crop.height))
    return np.hstack([np.where(hole[..., None], damaged, intact), intact])


def _poorly_filled(damaged: Pixels, hole: Mask) -> Pixels:
    """Blocks of the crop's colours and their opposites, wide enough to show along a hairline crack on a phone."""
    height, width = hole.shape
    rng = np.random.default_rng(0)
    blocks = rng.choice(damaged.reshape(-1, 3), (height // POOR_BLOCK + 1, width // POOR_BLOCK + 1))
    blocks = np.where(rng.random((*blocks.shape[:2], 1)) < 0.3, 255 - blocks, blocks)
    mosaic = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)
    return np.where((depth(~hole) <= POOR_MARGIN)[..., None], mosaic, damaged)


def intact_near(box: Box, damage: SparseMask) -> list[int] | None:
    """[left, top] of the nearest box of this size with no damage. Near, to stay on the painting and off its frame."""

    def steps(size: int, whole: int) -> Iterator[int]:
        yield from range(0, whole - size, max(size // 8, 1))
        yield whole - size

    places = [[x, y] for x in steps(box.width, damage.frame.width) for y in steps(box.height, damage.frame.height)]
    places.sort(key=lambda place: (place[0] - box.left) ** 2 + (place[1] - box.top) ** 2)
    for left, top in places[:MOST_PLACES]:
        if np.count_nonzero(damage.read(Box(left, top, box.width, box.height))) <= MOST_DAMAGE * box.width * box.height:
            return [left, top]
    return None
