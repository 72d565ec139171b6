"""Mask files, spoiled at random from a seed, and what must hold of reading them."""

import io
import json
import random
import re
import zipfile
from functools import cache

import numpy as np

from annotations.formats import files
from annotations.formats.sheets import Sheet
from annotations.regions import Region
from muralsite.errors import Refusal

NUMBERS = [0, -1, 1, 0.5, 255, 256, 60_000, 999_999, 2**31 - 1, -(2**31), 2**63 - 1, 10**30, 1e308, 1e-320]
WORDS = ["", "nan", "inf", "..", "../up", "a\0b", "\x01", "\ud800", "é" * 300, "o" * 300, "1,2;3", "mask", "circle"]
VALUES = [*NUMBERS, *WORDS, float("nan"), float("inf"), None, True, [], {}, [[]], [None], {"": 1}, [1, 2], [[1, 2]]]
CORNERS = [[2, 2], [20, 3], [9, 15]]


@cache
def samples():
    """Each format, with every kind of shape that we read."""
    mask = np.random.default_rng(0).random((6, 8)).repeat(3, 0).repeat(3, 1) < 0.3
    sheet = Sheet("a.jpg", 24, 18, {"crack": Region.from_array(mask)})
    own = {kind: next(write([sheet]))[1] for kind, write in files.WRITERS.items()}
    coco, studio, labelme = (json.loads(own[kind]) for kind in ("coco", "label-studio", "labelme"))
    outlines = [[[2, 2, 20, 3, 9, 15]], [], {"size": [18, 24], "counts": [5, 27, 400]}]
    coco["annotations"] += [coco["annotations"][0] | {"segmentation": each} for each in outlines]
    results = studio[0]["annotations"][0]["result"]
    value = {"x": 9, "y": 9, "width": 50, "height": 40, "radiusX": 9, "radiusY": 8, "rotation": 5, "points": CORNERS}
    results += [results[0] | {"type": kind, "value": value} for kind in ("polygon", "rectangle", "ellipse")]
    kinds = ("polygon", "rectangle", "circle", "point", "linestrip")
    labelme["shapes"] += [{"label": "mould", "shape_type": kind, "points": CORNERS} for kind in kinds]
    shapes = (
        '<polygon label="a" points="2,2;20,3;9,15"/><polyline label="a" points="2,2;20,3"/>'
        '<box label="a" xtl="1" ytl="2" xbr="9" ybr="8" rotation="5"/><ellipse label="a" cx="9" cy="9" rx="4" ry="3"/>'
    )
    found = [("in.json", json.dumps(each).encode()) for each in (coco, studio, labelme)]
    return [*found, ("in.xml", own["cvat"].replace(b"</image>", f"{shapes}</image>".encode())), ("in.png", own["png"])]


def _places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 8)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


def _bytes_changed(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([b"", rng.randbytes(1), b"\xff" * 4]) + data[at + rng.choice([1, 1, 4, 99]) :]


def spoiled(seed):
    """A file's name and content."""
    rng = random.Random(seed)
    name, data = rng.choices(samples(), [4, 4, 4, 4, 1])[0]
    if name.endswith(".json"):
        document = json.loads(data)
        places = list(_places(document))
        for node, key in rng.sample(places, rng.choice([1, 1, 2, 4])):
            node[key] = rng.choice(NUMBERS if isinstance(node[key], int | float) and rng.random() < 0.7 else VALUES)
        data = json.dumps(document).encode()
    elif name.endswith(".xml"):
        for _change in range(rng.choice([1, 1, 2, 4])):
            start, end = rng.choice(list(re.finditer(rb"""(?<=["',;])[-\w.]+(?=["',;])""", data))).span()
            data = data[:start] + str(rng.choice(NUMBERS + WORDS)).encode(errors="replace") + data[end:]
    if rng.random() < 0.1 or name.endswith(".png"):
        data = _bytes_changed(data, rng)
    if rng.random() < 0.15:
        method = rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo(name), data, method)
        name, data = "in.zip", _bytes_changed(file.getvalue(), rng)
    return name, data


def is_read(seed, folder):
    """False if it is refused. Whatever is read must be sound, and must survive being written and read again."""
    name, data = spoiled(seed)
    (folder / name).write_bytes(data)
    try:
        sheets = files.read(folder / name).sheets
    except Refusal as refusal:
        assert 0 < len(str(refusal).encode()) < 4000
        return False
    for sheet in sheets:
        for region in sheet.layers.values():
            assert (np.diff(region.edges, prepend=-1, append=sheet.width * sheet.height + 1) > 0).all()
        if sheet.layers and sheet.width * sheet.height < 10_000:
            [(name, data)] = random.Random(seed).choice(list(files.WRITERS.values()))([sheet])
            (path := folder / name).write_bytes(data)
            [back] = files.read(path).sheets
            path.unlink()
            assert np.array_equal(back.marked.edges, sheet.marked.edges)
    return True
