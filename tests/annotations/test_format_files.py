import json
import zipfile

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from annotations.formats import files, label_studio
from annotations.formats.sheets import Sheet
from annotations.regions import Region
from muralsite.errors import Refusal
from tests.support.editing import block, random_mask
from tests.support.pictures import pixels_of, save

# The worked example of each format's own description.
EXAMPLE = np.array([[0, 0, 0, 0, 0], [0, 1, 1, 1, 0], [0, 1, 0, 0, 0], [0, 1, 1, 0, 0]], bool)
BRUSH = [0, 0, 0, 80, 57, 27, 254, 23, 0, 183, 255, 56, 4, 127, 247, 192, 39, 255, 156, 0]


def coco(segmentation, width=5, height=4, **more):
    return {
        "images": [{"id": 7, "file_name": "a.jpg", "width": width, "height": height}],
        "categories": [{"id": 3, "name": "crack"}],
        "annotations": [{"image_id": 7, "category_id": 3, "segmentation": segmentation, **more}],
    }


def cvat(shape):
    return f'<annotations><image name="a.jpg" width="5" height="4">{shape}</image></annotations>'


def studio(*results, image="/data/upload/2/0a1b2c3d-a.jpg"):
    size = {"original_width": 5, "original_height": 4}
    found = [{"id": "r", "type": kind, "value": value, **size} for kind, value in results]
    return [{"data": {"image": image}, "annotations": [{"result": found}]}]


def labelme(kind, points):
    shapes = [{"label": "crack", "shape_type": kind, "points": points}]
    return {"shapes": shapes, "imagePath": "..\\photos\\a.jpg", "imageWidth": 5, "imageHeight": 4}


def written(folder, document):
    path = folder / ("in.xml" if isinstance(document, str) else "in.json")
    path.write_text(document if isinstance(document, str) else json.dumps(document))
    return path


def sheet_of(mask, **layers):
    regions = {name: Region.from_array(each) for name, each in {"crack": mask, **layers}.items()}
    return Sheet("北壁 é.v2.jpg", mask.shape[1], mask.shape[0], regions)


@pytest.mark.parametrize("kind", files.WRITERS)
@pytest.mark.parametrize("seed", range(20))
def test_random_masks_survive_every_format(tmp_path, kind, seed):
    mask = random_mask(seed)
    layers = {"crack": mask, "பூஞ்சை <&>": mask[::-1]}
    [(name, data)] = files.WRITERS[kind]([sheet_of(mask, **layers)])
    (tmp_path / name).write_bytes(data)
    [back] = files.read(tmp_path / name).sheets
    expected = {"": mask | mask[::-1]} if kind == "png" else layers
    assert back.stem == "北壁 é.v2" and back.layers.keys() == expected.keys()
    assert all(np.array_equal(back.layers[label].array(), expected[label]) for label in expected)


@pytest.mark.parametrize("seed", range(20))
def test_pycocotools_reads_our_coco_and_we_read_its(tmp_path, seed):
    mask = random_mask(seed)
    [(name, data)] = files.WRITERS["coco"]([sheet_of(mask)])
    (tmp_path / name).write_bytes(data)
    dataset = COCO(tmp_path / name)
    [annotation] = dataset.loadAnns(dataset.getAnnIds())
    assert np.array_equal(dataset.annToMask(annotation), mask)
    theirs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    assert annotation["segmentation"]["counts"] == theirs["counts"].decode()
    assert (annotation["area"], annotation["bbox"]) == (coco_mask.area(theirs), coco_mask.toBbox(theirs).tolist())


def test_we_write_the_worked_examples():
    assert (
        b'rle="0, 4, 2, 2, 1" left="1" top="1" width="3" height="3"'
        in next(files.WRITERS["cvat"]([sheet_of(EXAMPLE)]))[1]
    )
    assert b'"points": [[1, 1], [3, 3]]' in next(files.WRITERS["labelme"]([sheet_of(EXAMPLE)]))[1]
    assert label_studio.encode(Region.from_array(EXAMPLE))[:7] == BRUSH[:7]


BOX = block(1, 1, 4, 3, (5, 4))
PERCENT_BOX = {"x": 20, "y": 25, "width": 60, "height": 50}


@pytest.mark.parametrize(
    ("document", "mask"),
    [
        (coco({"size": [4, 5], "counts": [5, 3, 1, 1, 1, 1, 1, 1, 6]}), EXAMPLE),
        (coco({"size": [4, 5], "counts": "531N00005"}), EXAMPLE),
        (coco({"size": ["4", "5"], "counts": "531N00005"}, "5", 4.0), EXAMPLE),
        (coco([[1, 1, 4, 1, 4, 3, 1, 3]]), BOX),
        (coco([], bbox=[1, 1, 3, 2]), BOX),
        (cvat('<mask label="crack" rle="0, 4, 2, 2, 1" left="1" top="1" width="3" height="3"/><tag/>'), EXAMPLE),
        (cvat('<polygon label="crack" points="1.0,1.0;4,1;4,3;1,3"/>'), BOX),
        (cvat('<box label="crack" xtl="1.5" ytl="0.5" xbr="3.5" ybr="3.5" rotation="90"/>'), BOX),
        (cvat('<ellipse label="crack" cx="2.5" cy="2" rx="1.5" ry="1"/>'), BOX),
        (studio(("brushlabels", {"rle": BRUSH, "brushlabels": ["crack"]}), ("choices", {})), EXAMPLE),
        (studio(("brush", {"rle": BRUSH}), ("labels", {"labels": ["crack"]}), image="s3://b/a.jpg?k=1"), EXAMPLE),
        (studio(("rectanglelabels", {**PERCENT_BOX, "rectanglelabels": ["crack"]})), BOX),
        (coco([], bbox=["1", "1", "3", "2"]), BOX),
        (studio(("rectangle", {k: str(v) for k, v in PERCENT_BOX.items()} | {"rectangle": ["crack"]})), BOX),
        (labelme("rectangle", [[3, 2], [1, 1]]), BOX),
        (labelme("polygon", [[1, 1], [3, 1], [3, 2], [1, 2]]), BOX),
        (labelme("linestrip", [[-9, 2], [30, 2]]), np.ones((4, 5), bool)),
    ],
)
def test_other_tools_shapes_are_read(tmp_path, document, mask):
    [sheet] = files.read(written(tmp_path, document)).sheets
    assert sheet.stem == "a" and np.array_equal(sheet.layers["crack"].array(), mask)


def test_a_soft_coloured_label_studio_brush_is_read_by_its_alpha():
    # One literal block of three RGBA pixels, as its browser code writes them.
    words = "".join(f"{value:08b}" for value in [255, 0, 0, 0, 255, 0, 0, 60, 0, 0, 0, 200])
    stream = f"{12:032b}00111" + "0010001101111111" + "0011011" + words
    rle = np.packbits([int(bit) for bit in stream]).tolist()
    assert label_studio.decode(rle, Sheet("a", 3, 1)).array().tolist() == [[False, False, True]]


@pytest.mark.parametrize(
    ("document", "why"),
    [
        (coco({"size": [5, 4], "counts": [20]}), "4 × 5 px, but its image is 5 × 4"),
        (coco({"size": [4, 5], "counts": [5, 3]}), "do not add up"),
        (coco([[1, 1, 2]]), "in.json cannot be read"),
        (coco([[1, 1, 4, 1, 4, 3]], width=0), "no photograph"),
        ({"images": [], "annotations": []}, "no 'categories'"),
        ({"name": "package"}, "not a mask image, nor"),
        (cvat(""), "in.xml is empty"),
        (cvat('<cuboid label="x"/>'), "“cuboid”"),
        ("<annotations><track/></annotations>", "for video"),
        ("<annotations><image", "in.xml is not valid XML"),
        ("", "the file is empty"),
        (coco([], width=None), "None × 4 px"),
        (studio(("brushlabels", {"rle": BRUSH[:12]})), "cut short"),
        ([{"image": "a.jpg", "annotation_id": 1}], "JSON-MIN"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, document, why):
    with pytest.raises(Refusal, match=why):
        files.read(written(tmp_path, document))


def convert(source, out, to, *options):
    call_command("convert_mask", source, "-o", out, "--to", to, *options)
    return out


def test_convert_mask_recognises_each_format_along_a_chain(tmp_path):
    mask = block(20, 20, 90, 90) & ~block(40, 40, 50, 50)
    path = save(tmp_path / "wall.png", mask.astype(np.uint8))
    for kind, name in {"coco": "a.json", "cvat": "b.xml", "label-studio": "c.json", "labelme": "d.zip"}.items():
        path = convert(path, tmp_path / name, kind)
    result = Image.open(convert(path, tmp_path / "out.png", "png")).convert("L")
    assert np.array_equal(result, 255 * mask)
    assert np.array_equal(pixels_of(convert(path, tmp_path / "not.png", "png", "--invert")), ~mask)


def test_convert_mask_leaves_protected_paint_black_unless_asked_for_it(tmp_path):
    loss, kept = block(20, 20, 90, 90), block(0, 0, 50, 50)
    [(name, data)] = files.WRITERS["cvat"]([sheet_of(loss, Protected=kept)])
    (source := tmp_path / name).write_bytes(data)
    assert np.array_equal(pixels_of(convert(source, tmp_path / "a.png", "png")), loss & ~kept)
    assert np.array_equal(pixels_of(convert(source, tmp_path / "b.png", "png", "--label", "protected")), kept)
    with pytest.raises(CommandError, match="The labels are: crack, Protected"):
        convert(source, tmp_path / "c.png", "png", "--label", "mould")


def test_convert_mask_writes_several_masks_to_a_folder_and_never_over_its_input(tmp_path):
    source = save(tmp_path / "in" / "a.png", block(0, 0, 9, 9))
    save(tmp_path / "in" / "b.png", block(5, 5, 9, 9))
    both = convert(tmp_path / "in", tmp_path / "both.json", "coco")
    assert pixels_of(convert(both, tmp_path / "out", "png") / "b.png").sum() == 16
    assert zipfile.ZipFile(convert(both, tmp_path / "out.zip", "labelme")).namelist() == ["a.json", "b.json"]
    for arguments, why in [
        ((both, tmp_path / "one.png", "png"), "makes 2 files"),
        ((source, tmp_path / "a.jpg", "png"), "Name the result .png"),
        ((source, source, "png"), "overwrite"),
    ]:
        with pytest.raises(CommandError, match=why):
            convert(*arguments)
