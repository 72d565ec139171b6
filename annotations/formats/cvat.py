"""CVAT for images 1.1. Its run lengths go along the rows of each mask's bounding box."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from django.utils.translation import gettext as _

from annotations.formats import shapes
from annotations.formats.sheets import File, Sheet, labels_in, unsupported
from annotations.regions import Region
from muralsite.errors import Refusal

# A polyline has no width of its own. People draw them along cracks.
LINE_WIDTH = 3


def _region(sheet: Sheet, shape: Element) -> Region:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    if shape.tag == "mask":
        left, top, width, height = map(int, shapes.points_of(numbers("left", "top", "width", "height")).flat)
        box = Sheet.blank(sheet.name, width, height)
        sheet.spend(shape.attrib["rle"].count(",") / 2 + height)
        inside = Region.from_counts(box.width, box.height, [int(count) for count in shape.attrib["rle"].split(",")])
        return inside.placed(left, top, sheet.width, sheet.height)
    if shape.tag in ("polygon", "polyline"):
        sheet.spend(sum(map(shape.attrib["points"].count, ",;")) / 2)
        points = shapes.points_of([float(each) for each in shape.attrib["points"].replace(";", ",").split(",")])
        return shapes.polygon(sheet, points) if shape.tag == "polygon" else shapes.line(sheet, points, LINE_WIDTH)
    if shape.tag == "box":
        corners = shapes.rectangle_corners(*numbers("xtl", "ytl", "xbr", "ybr"))
    elif shape.tag == "ellipse":
        corners = shapes.ellipse_corners(*numbers("cx", "cy", "rx", "ry"))
    else:
        raise unsupported(shape.tag, sheet)
    return shapes.polygon(sheet, shapes.turned(corners, float(shape.get("rotation", 0)), corners.mean(0)))


def read(root: Element) -> Iterator[Sheet]:
    if root.find("track") is not None:
        raise Refusal(_("This is CVAT’s format for video. Export it as “CVAT for images 1.1”."))
    for image in root.iterfind("image"):
        sheet = Sheet.blank(image.attrib["name"], image.attrib["width"], image.attrib["height"])
        yield sheet.drawn((shape.attrib["label"], _region(sheet, shape)) for shape in image if shape.tag != "tag")


def _child(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def write(sheets: Sequence[Sheet]) -> Iterator[File]:
    root = Element("annotations")
    _child(root, "version").text = "1.1"
    task = _child(_child(root, "meta"), "task")
    _child(task, "size").text, _child(task, "mode").text = str(len(sheets)), "annotation"
    labels = _child(task, "labels")
    for name in labels_in(sheets):
        label = _child(labels, "label")
        _child(label, "name").text, _child(label, "type").text = name, "any"
        _child(label, "attributes")
    for number, sheet in enumerate(sheets):
        image = _child(root, "image", id=number, name=sheet.name, width=sheet.width, height=sheet.height)
        for name, region in sheet.layers.items():
            box = dict(zip(("left", "top", "width", "height"), region.box, strict=True))
            rle = ", ".join(map(str, region.cropped(region.box).counts().tolist()))
            _child(image, "mask", label=name, source="file", occluded=0, rle=rle, **box, z_order=0)
    indent(root)
    yield "annotations.xml", tostring(root, "utf-8", xml_declaration=True)
