"""COCO instances. Its run lengths go down the columns of the whole image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotations.formats.shapes import polygon, rectangle_corners
from annotations.formats.sheets import File, Sheet, json_bytes, labels_in
from annotations.imaging import TILE
from annotations.regions import Region
from muralsite.errors import Refusal


def compress(counts: Sequence[int]) -> str:
    """Signed, five bits a character, low bits first; from the fourth count on, less the one two before."""
    letters = []
    for index, count in enumerate(counts):
        value = count - counts[index - 2] if index > 2 else count
        while not -16 <= value < 16:
            letters.append(value & 31 | 32)
            value >>= 5
        letters.append(value & 31)
    return bytes(48 + letter for letter in letters).decode()


def expand(text: str) -> list[int]:
    counts: list[int] = []
    value = shift = 0
    for letter in (byte - 48 for byte in text.encode()):
        if not 0 <= letter < 64 or shift > 40:
            raise ValueError("a mask’s run lengths are garbled")
        value, shift = value | (letter & 31) << shift, shift + 5
        if not letter & 32:
            signed = value - (1 << shift) if letter & 16 else value
            counts.append(signed + counts[-2] if len(counts) > 2 else signed)
            value = shift = 0
    return counts


def _region(sheet: Sheet, annotation: dict[str, Any]) -> Region:
    outline = annotation.get("segmentation")
    if not outline:
        left, top, width, height = map(float, annotation["bbox"])
        return polygon(sheet, rectangle_corners(left, top, left + width, top + height))
    if isinstance(outline, list):
        return sheet.nothing.union(polygon(sheet, corners) for corners in outline)
    height, width = map(int, outline["size"])
    if (width, height) != (sheet.width, sheet.height):
        raise Refusal(
            _("A mask of %(name)s is %(across)s × %(down)s px, but its image is %(width)d × %(height)d px.")
            % {**vars(sheet), "across": width, "down": height}
        )
    counts = outline["counts"]
    sheet.spend(len(counts) / 4)
    columns = Region.from_counts(sheet.height, sheet.width, expand(counts) if isinstance(counts, str) else counts)
    sheet.spend(columns.area / TILE / 4)
    return sheet.from_tiles(((row, column), tile.T) for (column, row), tile in columns.tiles())


def read(document: dict[str, Any]) -> Iterator[Sheet]:
    names = {category["id"]: category["name"] for category in document["categories"]}
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    if strays := by_image.keys() - {image["id"] for image in document["images"]}:
        raise ValueError(f"there is no image {strays.pop()!r}")
    for image in document["images"]:
        sheet = Sheet.blank(image["file_name"], image["width"], image["height"])
        yield sheet.drawn((names[each["category_id"]], _region(sheet, each)) for each in by_image[image["id"]])


def write(sheets: Sequence[Sheet]) -> Iterator[File]:
    """Run lengths, never polygons, which cannot hold an island of paint."""
    numbers = {label: number for number, label in enumerate(labels_in(sheets), 1)}
    images, annotations = [], list[dict[str, Any]]()
    for image, sheet in enumerate(sheets, 1):
        images.append({"id": image, "file_name": sheet.name, "width": sheet.width, "height": sheet.height})
        for label, region in sheet.layers.items():
            counts = compress(region.transposed().counts().tolist())
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": numbers[label],
                    "segmentation": {"size": [sheet.height, sheet.width], "counts": counts},
                    "area": region.area,
                    "bbox": region.box,
                    "iscrowd": 1,
                }
            )
    categories = [{"id": number, "name": label, "supercategory": ""} for label, number in numbers.items()]
    about = {"info": {"description": "Damage masks from Muralsite"}, "licenses": []}
    yield "coco.json", json_bytes({**about, "images": images, "categories": categories, "annotations": annotations})
