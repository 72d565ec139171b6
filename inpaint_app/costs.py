"""Roughly what a restoration will cost, so that nobody starts hours of work unawares."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from annotations import bits
from annotations.regions import Region
from inpaint_app.engine.planner import SMALLEST_WINDOW
from inpaint_app.engine.sparse import TILE, Box

# What the slow methods take in around the damage.
CONTEXT = 80


def boxes_in(damage: Region) -> list[Box]:
    """Around the damage in each tile."""
    found = ((cell, Region.from_runs(TILE, TILE, bits.decode(data)).box) for cell, data in damage.packed())
    return [Box(column * TILE + box[0], row * TILE + box[1], *box[2:]) for (column, row), box in found]


def windows(damage: Region) -> float:
    """The area that the planner will hand to a method, in the unit of `Method.seconds`: windows of 256 px.

    It leaves out the coarser scales of a deep loss, which add up to a third.
    """
    frame = Box(0, 0, damage.width, damage.height)
    return area(box.grown(CONTEXT).clipped(frame).at_least(SMALLEST_WINDOW, frame) for box in boxes_in(damage))


def area(boxes: Iterable[Box]) -> float:
    return sum(box.width * box.height for box in boxes) / SMALLEST_WINDOW**2


def roughly(seconds: float) -> str:
    """As `static/tuning/costs.js` says it."""
    if seconds < 90:
        return _("%(count)d s") % {"count": max(round(seconds), 1)}
    if seconds < 90 * 60:
        return _("%(count)d min") % {"count": round(seconds / 60)}
    return _("%(count)d h") % {"count": round(seconds / 3600)}
