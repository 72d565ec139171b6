"""How much of each kind of damage a wall has, and a map of it."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db.models import Max, QuerySet, Sum

from annotations.imaging import TILE
from annotations.models import Collection, DamageClass, DraftTile, MaskSet, Mural
from annotations.regions import Region
from muralsite.spreadsheets import as_text

# How far thinning looks past a tile: enough for a crack twice this wide.
HALO = 48


@lru_cache(4096)
def _steps(edges: bytes) -> tuple[int, int]:
    """The straight and the diagonal steps of the centre line in one tile, from its region with the halo.

    Cached, so that after a stroke only the tiles around it are thinned again.
    """
    from skimage.morphology import skeletonize

    window = Region(TILE + 2 * HALO, TILE + 2 * HALO, np.frombuffer(edges, np.int64))
    left, top, width, height = window.box
    line, box = window.array(), np.s_[top : top + height, left : left + width]
    line[box] = skeletonize(line[box], method="lee")
    here, east, west, south, south_east, south_west = (
        line[HALO + y : HALO + y + TILE, HALO + x : HALO + x + TILE]
        for x, y in ((0, 0), (1, 0), (-1, 0), (0, 1), (1, 1), (-1, 1))
    )
    # A corner that two straight steps already turn is not also a diagonal one.
    diagonal = sum(np.count_nonzero(here & ~south & step) for step in (south_east & ~east, south_west & ~west))
    return int(np.count_nonzero(here & east) + np.count_nonzero(here & south)), int(diagonal)


def centre_line_length(region: Region) -> float:
    """In pixels, by Kimura's estimator, which unlike a count of steps hardly depends on the crack's direction."""
    side = TILE + 2 * HALO
    windows = (region.cropped((x * TILE - HALO, y * TILE - HALO, side, side)) for (x, y), _data in region.packed())
    straight, diagonal = np.sum([(0, 0), *(_steps(window.edges.tobytes()) for window in windows)], 0).tolist()
    return math.hypot(diagonal, diagonal + straight / 2) + straight / 2


@dataclass(frozen=True)
class Extent:
    """One class on one mural, or summed over several. Centimetres are None without a scale."""

    mural: Mural | None
    damage: DamageClass
    pixels: int
    percent: float
    area_cm2: float | None
    length_px: float | None
    length_cm: float | None


def _length(mask_set: MaskSet, key: str, version: int) -> float:
    if mask_set.lengths.get(key, [None])[0] != version:
        region = mask_set.layers().get(key)
        mask_set.lengths[key] = [version, centre_line_length(region) if region else 0]
        mask_set.save(update_fields=["lengths"])
    return mask_set.lengths[key][1]


def survey(collection: Collection, murals: QuerySet[Mural]) -> list[Extent]:
    """The main masks' drafts, by mural and then by class. Classes that a mural lacks are left out."""
    masks = MaskSet.mains(murals)
    sums = DraftTile.objects.filter(mask_set__in=masks).values_list("mask_set", "layer")
    found = {(mask, key): rest for mask, key, *rest in sums.annotate(area=Sum("pixels"), last=Max("version"))}
    classes, extents = list(collection.classes.all()), []
    for mask in masks:
        mural, scale = mask.mural, mask.mural.pixels_per_cm
        for damage in classes:
            pixels, version = found.get((mask.pk, damage.key), (0, 0))
            if pixels:
                length = _length(mask, damage.key, version) if damage.linear else None
                area_cm2 = pixels / scale**2 if scale else None
                length_cm = length / scale if scale and length is not None else None
                percent = 100 * pixels / (mural.width * mural.height)
                extents.append(Extent(mural, damage, pixels, percent, area_cm2, length, length_cm))
    return extents


def totals(extents: Sequence[Extent], murals: Iterable[Mural]) -> list[Extent]:
    """By class. Centimetres count only the murals that have a scale."""

    def added(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return sum(known) if known else None

    surface, result = sum(mural.width * mural.height for mural in murals), []
    for damage in sorted({extent.damage for extent in extents}, key=lambda each: each.position):
        own = [extent for extent in extents if extent.damage == damage]
        pixels = sum(extent.pixels for extent in own)
        rest = (added(getattr(extent, name) for extent in own) for name in ("area_cm2", "length_px", "length_cm"))
        result.append(Extent(None, damage, pixels, 100 * pixels / surface, *rest))
    return result


def as_csv(extents: Iterable[Extent]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    measures = ["pixels", "percent", "area_cm2", "length_px", "length_cm"]
    writer.writerow(["mural", "mural_id", "class", "treatment", *measures])
    for extent in extents:
        mural = [as_text(extent.mural.title), extent.mural.pk] if extent.mural else ["(all murals)", ""]
        values = [None if (value := getattr(extent, name)) is None else round(value, 4) for name in measures]
        writer.writerow([*mural, as_text(extent.damage.name), extent.damage.treatment, *values])
    # Without the mark, Excel garbles names that are not Latin.
    return file.getvalue().encode("utf-8-sig")


def map_level(mural: Mural) -> int:
    """The pyramid level that a printed map is drawn at: at most 2,048 px a side."""
    return max(0, mural.top_level - 2)


def outline(region: Region) -> str:
    """An SVG path through the centres of the border pixels, to be filled even-odd and stroked."""
    import cv2

    contours = cv2.findContours(region.array().view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return "".join("M" + " ".join(map(str, contour.ravel().tolist())) + "z" for contour in contours)
