import io
import json
import zipfile

import bagit
import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from annotations.imaging.tags import COMPOSITE, TRAINED, Tags, _add_to_tiff, read_tags
from annotations.ingest import add_photograph
from inpaint_app.models import Restoration
from tests.support.gallery import bring, compose, exported, losses, publish
from tests.support.pictures import SHARED, needs_shared, pixels_of, wall
from tests.support.work import add_mural, body, paint, restore, work

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GPS = 0x8825


def restored(curator, collection, data, name):
    mural = add_photograph(collection, io.BytesIO(data), name, None)
    work()
    mask = np.zeros((mural.height, mural.width), bool)
    mask[5:12, 4:14] = True
    paint(curator, mural, mask)
    return restore(curator, mural), mask


def opened(data):
    return pyvips.Image.new_from_buffer(data, "")


def source_type(data):
    xmp = opened(data).get("xmp-data").decode()
    return xmp.partition("<Iptc4xmpExt:DigitalSourceType>")[2].partition("<")[0]


def test_a_master_keeps_depth_profile_and_authorship(curator, collection):
    pixels, file = wall().astype(np.uint16) * 256 + 3, io.BytesIO()
    tags = [(315, "s", 0, "Zoë 敦煌".encode(), True), (33432, "s", 0, "The museum (1998)", True)]
    tifffile.imwrite(file, pixels, photometric="rgb", iccprofile=PROFILE, extratags=tags)
    version, mask = restored(curator, collection, file.getvalue(), "wall.tif")
    with tifffile.TiffFile(io.BytesIO(exported(curator, version))) as master:
        page, result = master.pages.first, master.asarray()
        assert [page.tags.valueof(tag) for tag in (315, 33432)] == ["Zoë 敦煌", "The museum (1998)"]
        assert page.iccprofile == PROFILE and "Zoë 敦煌".encode() in page.tags.valueof(700)
    assert result.dtype == np.uint16 and np.array_equal(result[~mask], pixels[~mask])
    fill = opened(exported(curator, version, "fill"))
    layer = fill.numpy()
    assert fill.get("icc-profile-data") == PROFILE and np.array_equal(layer[..., 3], mask * 65535)
    assert np.array_equal(layer[..., :3], result * mask[..., None])


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("byteorder", "<>")
def test_every_kind_of_tiff_takes_tags(tmp_path, bigtiff, byteorder):
    tifffile.imwrite(path := tmp_path / "a.tif", wall(), bigtiff=bigtiff, byteorder=byteorder)
    _add_to_tiff(path, {315: "Li", 33432: "Some rights reserved"})
    assert read_tags(path) == Tags("Li", "Some rights reserved") and np.array_equal(tifffile.imread(path), wall())


def test_no_public_copy_carries_a_position(curator, visitor, collection):
    exif, file = Image.Exif(), io.BytesIO()
    exif[315], exif[GPS] = "The survey (north)", {1: "N", 2: (40.0, 2.0, 14.0)}
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:exif="e" exif:GPSLatitude="40,2.2N"/>'
    Image.fromarray(wall()).save(file, "JPEG", exif=exif, xmp=xmp)
    exhibit = publish(curator, restored(curator, collection, file.getvalue(), "wall.jpg")[0], downloads=True)["id"]
    urls = [f"/api/public/exhibits/{exhibit}/export/{form}/" for form in ("master", "web", "fill")]
    urls += [f"{urls[0]}?style=original", f"/iiif/image/{exhibit}-original/full/100,/0/default.jpg"]
    for url in urls:
        copy = Image.open(io.BytesIO(data := body(visitor.get(url))))
        assert b"GPS" not in opened(data).get("xmp-data") and GPS not in copy.getexif(), url
        assert copy.getexif()[315] == "The survey (north)", url


def test_only_a_trained_models_fill_is_tagged_as_ai(curator, visitor, mural, version):
    declared, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", Tags(source_type=TRAINED).xmp().decode())
    Image.fromarray(wall(seed=2)).save(declared, "PNG", pnginfo=info)
    learnt = restore(curator, mural, seed=1)
    Restoration.objects.filter(pk=learnt["id"]).update(weights_sha256="0" * 64)
    for each, expected in (
        (version, COMPOSITE),
        (learnt, TRAINED),
        (bring(curator, mural, wall(seed=1)), COMPOSITE),
        (bring(curator, mural, None, "Declared", declared.getvalue()), TRAINED),
        (compose(curator, version, {1: learnt}), TRAINED),
        (compose(curator, learnt, {1: version, 2: version, 3: None}), COMPOSITE),
    ):
        assert {source_type(exported(curator, each, form)) for form in ("master", "web", "fill")} == {expected}
    assert source_type(body(curator.get(f"/api/restorations/{learnt['id']}/download/"))) == TRAINED
    exhibit = publish(curator, learnt)["id"]
    for style, expected in {"original": "", "restored": TRAINED, "tratteggio": TRAINED, "neutral": COMPOSITE}.items():
        for name in ("default.jpg", "gray.png"):
            assert source_type(body(visitor.get(f"/iiif/image/{exhibit}-{style}/full/max/0/{name}"))) == expected


def test_a_bag_validates_and_holds_masks_and_provenance(curator, annotator, collection, mural, version, tmp_path):
    curator.patch(f"/api/catalogue/{mural.pk}/", {"title": "../北壁 100%\n", "record": version["id"]})
    restore(curator, mural, margin=1)
    add_mural(collection, wall(seed=1))
    response = annotator.get(f"/api/collections/{collection.pk}/bag/")
    assert response.streaming
    zipfile.ZipFile(io.BytesIO(body(response))).extractall(tmp_path)
    assert bagit.Bag(str(tmp_path / "cave-285")).validate()
    [folder] = tmp_path.glob("cave-285/data/北壁-100-*")
    assert (folder / "original.png").read_bytes() == mural.original_path.read_bytes()
    assert np.array_equal(pixels_of(folder / "masks/revision-1/damage.png"), losses().any(0))
    assert [path.parent.name for path in folder.glob("versions/*/master.png")] == [version["id"]]
    assert [json.loads(path.read_text())["check"]["passed"] for path in folder.glob("*/*/provenance.json")] == [
        True
    ] * 2


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "colour/16-bit-grey-alpha.png",
        "colour/Channel_digital_image_CMYK_color.jpg",
        "colour/cielab-dagams.tiff",
        "containers/hopper.bmp",
        "png/basn6a08.png",
    ],
)
def test_every_colour_space_is_composed_rendered_and_exported(curator, visitor, collection, name):
    version, mask = restored(curator, collection, (SHARED / "data/formats" / name).read_bytes(), name)
    wider = curator.post("/api/restorations/", {"mural": version["mural"], "method": "telea", "margin": 1}).data
    work()
    composite = compose(curator, version, {1: wider})
    exhibit = publish(curator, composite, downloads=True)["id"]
    assert visitor.get(f"/api/public/exhibits/{exhibit}/provenance/").data["check"]["passed"]
    master, source = (opened(exported(curator, each)).numpy() for each in (composite, wider))
    assert np.array_equal(master[mask], source[mask])
    assert np.array_equal(opened(exported(curator, composite, "fill", "tratteggio")).numpy()[..., -1] > 0, mask)
    assert opened(exported(curator, composite, "web", "neutral")).interpretation == "srgb"
