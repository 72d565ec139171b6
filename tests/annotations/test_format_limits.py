"""Spoiled and outsized mask files. `benchmarks.mask_fuzzing` tries many more."""

import base64
import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotations.formats import archives, files, shapes, sheets
from annotations.formats.sheets import Sheet
from muralsite.errors import Refusal
from tests.annotations.test_format_files import BRUSH, EXAMPLE, coco, convert, cvat, labelme, studio, written
from tests.support.mutations import is_read
from tests.support.pictures import png, save

WALL = {"width": 60_000, "height": 60_000}
LABELME_WALL = {"imageWidth": 60_000, "imageHeight": 60_000}


def zipped(folder, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "in.zip", "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return folder / "in.zip"


def test_spoiled_files_are_read_soundly_or_refused(tmp_path):
    assert 50 < sum(is_read(seed, tmp_path) for seed in range(300)) < 250


def test_a_circle_far_larger_than_the_photograph_keeps_its_edge(tmp_path):
    document = labelme("circle", [[100_020.5, 9], [20.5, 9]]) | {"imageWidth": 40, "imageHeight": 18}
    (path := tmp_path / "in.json").write_text(json.dumps(document))
    [sheet] = files.read(path).sheets
    assert 19 * 18 <= sheet.marked.area <= 21 * 18


def broken_png():
    document = labelme("mask", [[0, 0], [4, 3]])
    data = png(EXAMPLE)
    at = data.index(b"IDAT")
    document["shapes"][0]["mask"] = base64.b64encode(data[: at - 1] + b"\1" + data[at:]).decode()
    return document


@pytest.mark.parametrize(
    ("document", "why"),
    [
        (coco([[0, 0, 9, 60_000] * 500], **WALL), "too detailed"),
        (labelme("polygon", [[0, -1e6], [9, 1e6]] * 4000), "too detailed"),
        (labelme("circle", [[0, 0], [2e9, 0]]) | LABELME_WALL, "no usable points"),
        (coco([[0, 0, 9, 9, 0, 9]], 10**6, 10**6), "no photograph is"),
        (coco({"size": [4, 5], "counts": "o" * 10**6}), "garbled"),
        (coco({"size": [4, 5], "counts": [2**63 - 1, 2**63 - 1, 22]}), "do not add up"),
        (cvat('<box label="a" xtl="1" ytl="1" xbr="3" ybr="3" rotation="inf"/>'), "cannot be read"),
        (cvat('<mask label="a" rle="0, 1" left="1e30" top="0" width="1" height="1"/>'), "no usable points"),
        ('<?xml version="1.0" encoding="ochre"?><annotations/>', "unknown encoding"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "EntitiesForbidden"),
        (labelme("\ud800", [[1, 1]]), "of the kind “”"),
        (broken_png(), "cannot be read"),
    ],
    ids=range(12),
)
def test_a_small_file_that_describes_too_much_or_nonsense_is_refused_in_little_memory(tmp_path, document, why):
    path = written(tmp_path, document)
    tracemalloc.start()
    with pytest.raises(Refusal, match=why):
        files.read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


@pytest.mark.parametrize("kind", files.WRITERS)
def test_every_format_counts_its_runs(tmp_path, monkeypatch, kind):
    stripes = np.tile([True, False], (100, 50))
    path = convert(save(tmp_path / "wall.png", stripes), tmp_path / "out.zip", kind)
    monkeypatch.setattr(sheets, "MOST_RUNS", 4000)
    with pytest.raises(Refusal, match="over 4,000 runs"):
        files.read(path)


@pytest.mark.parametrize(
    ("module", "limit", "why"),
    [
        (files, "MOST_DOCUMENT", r"a\.xml is over"),
        (files, "MOST_PARTS", "over 2 parts"),
        (files, "MOST_UNPACKED", "come to over"),
        (files, "MOST_RUNS_IN_ALL", "runs of pixels in all"),
        (archives, "MOST_FILES", "over 2 files"),
    ],
)
def test_each_limit_of_a_zip_is_named(tmp_path, monkeypatch, module, limit, why):
    path = zipped(tmp_path, {f"{name}.xml": cvat('<polygon label="a" points="1,1;4,1;4,3"/>') for name in "abc"})
    assert len(files.read(path).sheets) == 3
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(Refusal, match=why):
        files.read(path)


def test_in_a_zip_photographs_are_not_unpacked_and_one_damaged_file_leaves_the_rest(tmp_path, monkeypatch):
    good = cvat('<polygon label="a" points="1,1;4,1;4,3"/>')
    path = zipped(tmp_path, {"a.xml": good, "b.xml": f"{good}<!--here-->", "a.jpg": bytes(9999)}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"here", b"gone"))
    monkeypatch.setattr(files, "MOST_UNPACKED", 999)
    reading = files.read(path)
    assert len(reading.sheets) == 1 and reading.refused[0].startswith("b.xml cannot be unpacked")
    with pytest.raises(Refusal, match="Zip it again"):
        files.read(zipped(tmp_path, {"a.xml": good}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("name", ["", "..", "../../up", "a\0\x01b", "\ud800", "é" * 300], ids=range(6))
def test_any_name_becomes_one_file_inside_the_folder_and_valid_xml(tmp_path, name):
    document = studio(("brushlabels", {"rle": BRUSH, "brushlabels": [name]}))
    document[0]["data"] = {"image": name} if name else {}
    source = written(tmp_path, document)
    [result] = convert(source, tmp_path / "out", "labelme").iterdir()
    [sheet] = files.read(convert(result, tmp_path / "out.xml", "cvat")).sheets
    assert not result.name.startswith(".") and np.array_equal(sheet.marked.array(), EXAMPLE)


@pytest.mark.parametrize("shape", ["polygon", "ellipse", "line"])
def test_a_shape_drawn_in_strips_is_the_shape_drawn_whole(monkeypatch, shape):
    monkeypatch.setattr(shapes, "STRIP_PIXELS", 900)

    def draw(pen, xy):
        getattr(pen, shape)(xy, 1, **({"width": 10} if shape == "line" else {"outline": 1}))

    for seed in range(20):
        points = np.random.default_rng(seed).uniform(0, 110, (5, 2))
        points = np.sort(points[:2], 0) if shape == "ellipse" else points
        draw(ImageDraw.Draw(whole := Image.new("1", (100, 90))), points.ravel().tolist())
        assert np.array_equal(shapes.sketched(Sheet("a", 100, 90), points, 120, draw).array(), whole)
