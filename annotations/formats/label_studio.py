"""Label Studio's JSON tasks. A brush region is a run-length bit stream of RGBA, whose alpha is the mask."""

import re
from array import array
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from django.utils.translation import gettext as _

from annotations.formats import shapes
from annotations.formats.sheets import File, Sheet, json_bytes, unsupported
from annotations.regions import Region
from muralsite.errors import Refusal

# In bits. Each block says which of them its length has.
LENGTH_WIDTHS = (3, 4, 8, 16)
# Results that describe a region or the whole image, and cover nothing.
REMARKS = {"choices", "textarea", "rating", "number", "taxonomy", "datetime", "relation"}


def encode(region: Region) -> list[int]:
    values = 4 * region.width * region.height
    if values >= 2**32:
        raise Refusal(_("Label Studio’s format cannot hold a photograph of more than 1,073 megapixels."))
    stream = [f"{values:032b}{8 - 1:05b}", *(f"{width - 1:04b}" for width in LENGTH_WIDTHS)]
    for index, count in enumerate((4 * region.counts()).tolist()):
        for start in range(0, count, 2**16):
            extra = min(2**16, count - start) - 1
            choice = (extra >= 8) + (extra >= 16) + (extra >= 256)
            stream.append(f"1{choice:02b}{extra:0{LENGTH_WIDTHS[choice]}b}{index % 2 * 255:08b}")
    return np.packbits(np.frombuffer("".join(stream).encode(), np.uint8) == ord("1")).tolist()


def decode(rle: list[int], sheet: Sheet) -> Region:
    data, position, width, height = bytes(map(int, rle)), 0, sheet.width, sheet.height

    def take(count: int) -> int:
        nonlocal position
        first, position = position // 8, position + count
        if position > 8 * len(data):
            raise ValueError("a brush region is cut short")
        return int.from_bytes(data[first : (position + 7) // 8]) >> (-position % 8) & (1 << count) - 1

    total, word = take(32), take(5) + 1
    widths = [take(4) + 1 for _choice in range(4)]
    if total != 4 * width * height:
        raise ValueError(f"a brush region is not of its image’s {width} × {height} px")
    values, ends = array("q"), array("q", [0])
    while ends[-1] < total:
        repeated, length = take(1), take(widths[take(2)]) + 1
        sheet.spend(1 if repeated else 1 + length // 2)
        for step in [length] if repeated else [1] * length:
            values.append(take(word))
            ends.append(min(total, ends[-1] + step))
    # Every fourth value is an alpha. Soft edges count where they are at least half as strong as the stroke.
    pixels = np.diff(np.array(ends) // 4)
    alphas, pixels = np.array(values)[pixels > 0], pixels[pixels > 0]
    strong = 2 * alphas > alphas.max()
    return Region.from_counts(width, height, np.stack([pixels * ~strong, pixels * strong], 1).ravel())


def _region(sheet: Sheet, kind: str, value: dict[str, Any]) -> Region:
    if "rle" in value:
        return decode(value["rle"], sheet)
    # Vector shapes are in percent of the image.
    scale = np.array([sheet.width, sheet.height]) / 100
    if kind.startswith("polygon"):
        return shapes.polygon(sheet, shapes.points_of(value["points"]) * scale)

    def numbers(*names: str) -> list[float]:
        return [float(value[name]) for name in names]

    if kind.startswith("rectangle"):
        x, y, width, height = numbers("x", "y", "width", "height")
        corners = shapes.rectangle_corners(x, y, x + width, y + height)
    elif kind.startswith("ellipse"):
        corners = shapes.ellipse_corners(*numbers("x", "y", "radiusX", "radiusY"))
    else:
        raise unsupported(kind, sheet)
    pivot = scale * numbers("x", "y")
    return shapes.polygon(sheet, shapes.turned(corners * scale, float(value.get("rotation") or 0), pivot))


def _name(task: dict[str, Any]) -> str:
    address = str(task["data"].get("image") or next(iter(task["data"].values()), ""))
    # Local storage names the file in its query; a signed address has only its signature there.
    path = unquote(address.partition("?d=")[2] or address.partition("?")[0])
    name = path.rpartition("/")[2]
    return re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in path else name


def read(tasks: list[dict[str, Any]]) -> Iterator[Sheet]:
    for task in tasks:
        if "data" not in task:
            raise Refusal(_("This looks like Label Studio’s JSON-MIN. Export it as JSON."))
        finished = [each for each in task.get("annotations") or [] if not each.get("was_cancelled")]
        # Of several people's annotations, the newest.
        latest = (finished or task.get("predictions") or [{"result": []}])[-1]
        if results := [each for each in latest["result"] if each["type"] not in REMARKS]:
            sheet = Sheet.blank(_name(task), results[0]["original_width"], results[0]["original_height"])
            # With a separate Labels control, a region comes twice: once bare and once labelled.
            labels = {each.get("id"): each["value"]["labels"] for each in results if each["type"] == "labels"}
            yield sheet.drawn(
                (label, _region(sheet, each["type"], each["value"]))
                for each in results
                if each["type"] != "labels"
                for label in each["value"].get(each["type"]) or labels.get(each.get("id")) or [""]
            )


def write(sheets: Sequence[Sheet]) -> Iterator[File]:
    """For a project whose Image is named "image" and whose BrushLabels is named "tag", as in its template."""
    tasks = []
    for sheet in sheets:
        results = [
            {
                "id": f"region{number}",
                "type": "brushlabels",
                "from_name": "tag",
                "to_name": "image",
                "original_width": sheet.width,
                "original_height": sheet.height,
                "image_rotation": 0,
                "value": {"format": "rle", "rle": encode(region), "brushlabels": [label]},
            }
            for number, (label, region) in enumerate(sheet.layers.items(), 1)
        ]
        image = f"/data/local-files/?d={quote(sheet.name)}"
        tasks.append({"data": {"image": image}, "annotations": [{"result": results}]})
    yield "label-studio.json", json_bytes(tasks)
