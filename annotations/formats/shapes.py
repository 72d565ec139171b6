"""Other tools' vector shapes as pixels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from annotations import bits
from annotations.formats.sheets import LONGEST_SIDE, Sheet
from annotations.regions import Region, ranges

Points = NDArray[np.float64]
Corners = tuple[int, int, int, int]
STRIP_PIXELS = 2**22
# Pillow draws about this many pixels in the time that one run takes.
PIXELS_A_RUN = 1000


def points_of(numbers: ArrayLike) -> Points:
    points = np.asarray(numbers, float).reshape(-1, 2)
    if not len(points) or not (np.abs(points) <= 2 * LONGEST_SIDE).all():
        raise ValueError("a shape has no usable points")
    return points


def polygon(sheet: Sheet, corners: ArrayLike) -> Region:
    """The pixels whose centres lie inside, by the even-odd rule, as in the editor."""
    a = points_of(corners)
    sheet.spend(len(a))
    b = np.roll(a, -1, 0)
    first, last = np.ceil(np.sort([a[:, 1], b[:, 1]], 0) - 0.5).clip(0, sheet.height).astype(np.int64)
    sheet.spend((last - first).sum())
    y, side = ranges(first, last - first)
    (x0, y0), (x1, y1) = a[side].T, b[side].T
    x = np.ceil(x0 + (y + 0.5 - y0) * (x1 - x0) / (y1 - y0) - 0.5).astype(np.int64)
    order = np.lexsort((x, y))
    starts, ends = x[order].reshape(-1, 2).T
    return Region.from_runs(sheet.width, sheet.height, np.stack([y[order][::2], starts, ends - starts], 1))


def rectangle_corners(left: float, top: float, right: float, bottom: float) -> Points:
    return points_of([left, top, right, top, right, bottom, left, bottom])


def ellipse_corners(x: float, y: float, across: float, down: float, *, count: int = 720) -> Points:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([x + across * np.cos(angles), y + down * np.sin(angles)], 1)


def turned(points: Points, degrees: float, about: ArrayLike) -> Points:
    """Clockwise, as seen on the screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    centre = np.asarray(about, float)
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def sketched(sheet: Sheet, points: Points, reach: int, draw: Callable[[ImageDraw.ImageDraw, Any], None]) -> Region:
    """Whatever `draw` makes with Pillow, at most `reach` from the points, a strip at a time."""
    size, points = [sheet.width, sheet.height], points_of(points)
    low, high = (
        np.floor(corner).clip(0, size).astype(int) for corner in (points.min(0) - reach, points.max(0) + reach)
    )
    if (high <= low).any():
        return sheet.nothing
    sheet.spend(len(points))
    # Pillow walks the whole outline for each strip, on the canvas or off it.
    outline = np.abs(points - np.roll(points, 1, 0)).sum() + len(points) * PIXELS_A_RUN

    def strip(box: Corners) -> Image.Image:
        sheet.spend(outline / PIXELS_A_RUN)
        canvas = Image.new("1", (box[2], box[3] - box[1]))
        # Made whole numbers first, as Pillow would, so that every strip rounds alike.
        draw(ImageDraw.Draw(canvas), (np.trunc(points - low) - [0, box[1]]).ravel().tolist())
        return canvas

    return from_strips(sheet, low[0], low[1], (high - low).tolist(), strip)


def from_strips(
    sheet: Sheet, left: int, top: int, size: Sequence[int], strip: Callable[[Corners], Image.Image]
) -> Region:
    """What is not black in a picture at (left, top), of which `strip` gives some rows at a time."""
    (width, height), runs = size, []
    sheet.spend(width * height / PIXELS_A_RUN)
    for y in range(0, height, rows := max(1, STRIP_PIXELS // width)):
        found = bits.runs_in(np.asarray(strip((0, y, width, min(y + rows, height))).convert("L")) > 0)
        sheet.spend(len(found))
        runs.append(found + np.array([top + y, left, 0]))
    return Region.from_runs(sheet.width, sheet.height, np.concatenate(runs))


def line(sheet: Sheet, points: Points, width: int) -> Region:
    return sketched(sheet, points, width, lambda pen, xy: pen.line(xy, fill=1, width=width))
