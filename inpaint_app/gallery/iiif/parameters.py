"""The region and size of an Image API 3 request. A refusal is a 400."""

import math
import re
from typing import NamedTuple

from django.utils.translation import gettext as _

from inpaint_app.engine.sparse import Box
from muralsite.errors import Refusal

WHOLE, DECIMAL = r"([0-9]{1,9})", r"([0-9]{1,9}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"


class Limit(NamedTuple):
    side: int
    area: int

    def scale(self, width: float, height: float) -> float:
        """The most by which that size can be multiplied."""
        return min(self.side / max(width, height), math.sqrt(self.area / (width * height)))


def region(text: str, frame: Box) -> Box:
    if text == "full":
        return frame
    if text == "square":
        side = min(frame.width, frame.height)
        return Box((frame.width - side) // 2, (frame.height - side) // 2, side, side)
    if found := re.fullmatch(",".join([WHOLE] * 4), text):
        box = Box(*map(int, found.groups()))
    elif found := re.fullmatch("pct:" + ",".join([DECIMAL] * 4), text):
        box = Box(*(round(float(part) * side / 100) for part, side in zip(found.groups(), frame[2:] * 2, strict=True)))
    else:
        raise Refusal(_("The region must be full, square, x,y,w,h or pct:x,y,w,h."))
    if min(box.clipped(frame)[2:]) < 1:
        raise Refusal(_("That region is empty, or lies outside the picture."))
    return box.clipped(frame)


def size(text: str, box: Box, limit: Limit) -> tuple[int, int]:
    width, height = box[2:]
    if text == "max":
        return _fitted(box, 1, limit)
    if found := re.fullmatch(f"!{WHOLE},{WHOLE}", text):
        scale = min(int(found[1]) / width, int(found[2]) / height)
        wanted = _fitted(box, scale, limit) if 0 < scale <= 1 else (0, 0)
    elif found := re.fullmatch(f"pct:{DECIMAL}", text):
        wanted = _scaled(box, float(found[1]) / 100) if float(found[1]) <= 100 else (0, 0)
    elif found := re.fullmatch(f"{WHOLE},{WHOLE}", text):
        wanted = int(found[1]), int(found[2])
    elif found := re.fullmatch(f"{WHOLE},|,{WHOLE}", text):
        wanted = _scaled(box, int(found[1]) / width if found[1] else int(found[2]) / height)
    else:
        raise Refusal(_("The size must be max, “w,”, “,h”, “w,h”, “!w,h” or pct:n."))
    if not (0 < wanted[0] <= width and 0 < wanted[1] <= height):
        raise Refusal(_("The size must be at least a pixel, and no larger than the region."))
    if limit.scale(*wanted) < 1:
        raise Refusal(_("That is more than one request may take. Its limits are in info.json."))
    return wanted


def _scaled(box: Box, scale: float) -> tuple[int, int]:
    return (max(1, round(box.width * scale)), max(1, round(box.height * scale))) if scale else (0, 0)


def _fitted(box: Box, scale: float, limit: Limit) -> tuple[int, int]:
    if limit.scale(*(wanted := _scaled(box, scale))) >= 1:
        return wanted
    most = limit.scale(box.width, box.height) + 1e-12
    return max(1, int(box.width * most)), max(1, int(box.height * most))
