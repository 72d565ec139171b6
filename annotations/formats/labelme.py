"""LabelMe: one JSON file for each photograph. Shapes are drawn as its own converter draws them, outline included."""

import base64
import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from annotations.formats import shapes
from annotations.formats.sheets import File, Sheet, json_bytes, unsupported
from annotations.imaging.arrays import png_bytes
from annotations.regions import Region

LINE_WIDTH, POINT_RADIUS = 10, 5
# Pillow stalls on a vast ellipse, so a larger circle is drawn as a polygon.
LARGEST_RADIUS = 2**14
# LabelMe decodes each mask whole, so a larger one is written in squares of this side.
PIECE = 4096
LARGEST_MASK = 10 * PIECE**2


def _region(sheet: Sheet, shape: dict[str, Any]) -> Region:
    kind, points = shape.get("shape_type") or "polygon", shapes.points_of(shape["points"])
    if kind == "mask":
        with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as image:
            if image.width * image.height > LARGEST_MASK:
                raise ValueError(f"one of its masks is over {LARGEST_MASK:,} pixels")
            left, top = points.min(0).astype(int).tolist()
            return shapes.from_strips(sheet, left, top, image.size, image.crop)
    if kind in ("line", "linestrip"):
        return shapes.line(sheet, points, LINE_WIDTH)
    if kind in ("circle", "point"):
        radius = np.linalg.norm(points[1] - points[0]) if kind == "circle" else POINT_RADIUS
        if radius > LARGEST_RADIUS:
            rim = shapes.ellipse_corners(points[0, 0], points[0, 1], float(radius), float(radius), count=4096)
            return shapes.sketched(sheet, rim, 2, lambda pen, xy: pen.polygon(xy, 1, 1))
        corners = np.array([points[0] - radius, points[0] + radius])
        return shapes.sketched(sheet, corners, 2, lambda pen, xy: pen.ellipse(xy, 1, 1))
    if kind == "rectangle":
        corners = np.array([points.min(0), points.max(0)])
        return shapes.sketched(sheet, corners, 2, lambda pen, xy: pen.rectangle(xy, 1, 1))
    if kind in ("polygon", "oriented_rectangle"):
        return shapes.sketched(sheet, points, 2, lambda pen, xy: pen.polygon(xy, 1, 1))
    raise unsupported(kind, sheet)


def read(document: dict[str, Any]) -> Iterator[Sheet]:
    sheet = Sheet.blank(document["imagePath"], document["imageWidth"], document["imageHeight"])
    yield sheet.drawn((shape["label"], _region(sheet, shape)) for shape in document["shapes"])


def _shapes(label: str, region: Region) -> Iterator[dict[str, Any]]:
    for y in range(0, region.height, PIECE):
        for x in range(0, region.width, PIECE):
            if piece := region.cropped((x, y, PIECE, PIECE)):
                left, top, width, height = piece.box
                corners = [[x + left, y + top], [x + left + width - 1, y + top + height - 1]]
                mask = base64.b64encode(png_bytes(piece.cropped(piece.box).array().view(np.uint8), 6)).decode()
                plain: dict[str, Any] = {"group_id": None, "description": "", "flags": {}}
                yield {"label": label, "points": corners, "shape_type": "mask", "mask": mask, **plain}


def write(sheets: Sequence[Sheet]) -> Iterator[File]:
    for sheet in sheets:
        found = [shape for label, region in sheet.layers.items() for shape in _shapes(label, region)]
        image = {"imagePath": sheet.name, "imageData": None, "imageHeight": sheet.height, "imageWidth": sheet.width}
        yield sheet.file_name(".json"), json_bytes({"version": "5.5.0", "flags": {}, "shapes": found, **image})
