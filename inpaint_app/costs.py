"""Roughly what a restoration will cost, so that nobody starts hours of work unawares."""

import uuid
from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotations import bits
from annotations.models import DamageClass, DraftTile, Mural, Treatment
from inpaint_app.engine.methods.registry import Method
from inpaint_app.engine.planner import SMALLEST_WINDOW
from inpaint_app.engine.sparse import TILE, Box, Cell, SparseMask

# What the slow methods take in around the damage.
CONTEXT = 80


def _windows(boxes: Iterable[tuple[Cell, Box]], frame: Box) -> float:
    """The area that the planner will hand to a method, in the unit of `Method.seconds`, from the damage in each tile.

    It leaves out the coarser scales of a deep loss, which add up to a third.
    """
    placed = (Box(column * TILE + box.left, row * TILE + box.top, *box[2:]) for (column, row), box in boxes)
    windows = (box.grown(CONTEXT).clipped(frame).at_least(SMALLEST_WINDOW, frame) for box in placed)
    return sum(box.width * box.height for box in windows) / SMALLEST_WINDOW**2


def windows_in(mask: SparseMask) -> float:
    return _windows(((cell, Box(*cv2.boundingRect(tile.view(np.uint8)))) for cell, tile in mask.tiles()), mask.frame)


def windows_of(murals: QuerySet[Mural]) -> dict[uuid.UUID, float]:
    """For their masks as they stand. From the stored runs, since unpacking a wall's tiles would take seconds."""
    filled = DamageClass.objects.filter(
        collection=OuterRef("mask_set__mural__collection"), key=OuterRef("layer"), treatment=Treatment.FILLED
    )
    tiles = DraftTile.objects.filter(Exists(filled), mask_set__mural__in=murals, mask_set__name="", pixels__gt=0)
    corners: dict[uuid.UUID, dict[Cell, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for mural, column, row, data in tiles.values_list("mask_set__mural", "column", "row", "bits").iterator():
        ys, xs, lengths = bits.decode(data).T
        corners[mural][column, row] += [(xs.min(), ys.min()), ((xs + lengths).max() - 1, ys.max())]
    return {
        pk: _windows(
            ((cell, Box(*cv2.boundingRect(np.array(points, np.int32)))) for cell, points in corners[pk].items()),
            Box(0, 0, width, height),
        )
        for pk, width, height in murals.values_list("pk", "width", "height")
    }


def roughly(seconds: float) -> str:
    """As `static/tuning/costs.js` says it."""
    if seconds < 90:
        return _("%(count)d s") % {"count": max(round(seconds), 1)}
    if seconds < 90 * 60:
        return _("%(count)d min") % {"count": round(seconds / 60)}
    return _("%(count)d h") % {"count": round(seconds / 3600)}


def warning(method: Method, windows: float) -> str:
    text = _("%(method)s is slow: this takes about %(time)s on one CPU core, and less on several or on a GPU.")
    return text % {"method": _(method.label), "time": roughly(method.seconds * windows)}
