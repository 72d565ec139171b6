import io
import unicodedata
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageOps

from annotations.formats.files import WRITERS
from annotations.ingest import add_photograph
from annotations.models import Collection
from tests.support.editing import block, draft_of
from tests.support.pictures import pixels_of, png, wall
from tests.support.work import add_mural, body, paint, work

# A loss with an island of paint in it.
LOSS = block(20, 20, 90, 90) & ~block(40, 40, 50, 50)
CRACK = block(0, 30, 200, 31)


def send(client, path, name, data, **options):
    return client.post(path, {"file": SimpleUploadedFile(name, data), **options}, format="multipart")


def into(client, mural, data, name="mask.png", **options):
    return send(client, f"/api/murals/{mural.pk}/mask/import/", name, data, **options)


def test_a_mask_of_zeros_and_ones_adds_to_what_is_painted(annotator, mural):
    paint(annotator, mural, CRACK, "crack")
    assert into(annotator, mural, png(LOSS.astype(np.uint8)), layer="lacuna").status_code == 201
    assert np.array_equal(draft_of(annotator, mural, "lacuna"), LOSS)
    assert np.array_equal(draft_of(annotator, mural, "crack"), CRACK)


def test_replacing_keeps_what_was_painted_as_a_revision(annotator, mural):
    paint(annotator, mural, CRACK, "crack")
    into(annotator, mural, png(LOSS), replace=True)
    assert np.array_equal(draft_of(annotator, mural), LOSS)
    assert np.array_equal(pixels_of(annotator.get(f"/api/murals/{mural.pk}/mask/revisions/1/image/").content), CRACK)


def test_coverage_is_shown_before_saving_and_a_mask_can_be_inverted(annotator, mural):
    for invert, percent in ((False, 84), (True, 16)):
        [arrival] = into(annotator, mural, png(~LOSS), dry_run=True, invert=invert).data["arrivals"]
        assert arrival["percent"] == percent
    assert not draft_of(annotator, mural).any()
    into(annotator, mural, png(~LOSS), invert=True)
    assert np.array_equal(draft_of(annotator, mural), LOSS)


@pytest.mark.parametrize(
    ("mask", "why"),
    [
        (LOSS & False, "mask.png is empty"),
        (LOSS[:100], "is 200 × 100 px, but its image is 200 × 150 px."),
        (LOSS.T, "turned a quarter"),
    ],
)
def test_an_empty_mask_or_one_of_another_size_is_refused(annotator, mural, mask, why):
    assert why in into(annotator, mural, png(mask)).data["detail"]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_viewer_mask_and_export_share_one_upright_frame(annotator, collection, orientation):
    image, file = Image.fromarray(np.dstack([255 * block(8, 16, 64, 40).astype(np.uint8)] * 3)), io.BytesIO()
    image.getexif()[0x0112] = orientation
    image.save(file, "JPEG", exif=image.getexif())
    upright = np.asarray(ImageOps.exif_transpose(Image.open(file)))[..., 0] > 127
    mural = add_photograph(collection, io.BytesIO(file.getvalue()), "portrait.jpg", None)
    work()
    shown = pixels_of(annotator.get(f"/api/murals/{mural.pk}/tiles/0/0/0/").content)[..., 0] > 127
    paint(annotator, mural, shown)
    assert np.array_equal(pixels_of(body(annotator.get(f"/api/murals/{mural.pk}/mask/export/?to=png"))), upright)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_collections_masks_move_to_another_with_their_classes_and_islands(curator, collection, kind):
    other, names = Collection.start(curator.user, "Copy"), ["北壁.png", "சுவர்.png"]
    sources, targets = (
        [add_mural(each, wall(seed=seed), name) for seed, name in enumerate(names)] for each in (collection, other)
    )
    for mural, loss in zip(sources, (LOSS, LOSS[::-1]), strict=True):
        paint(curator, mural, loss, "lacuna")
        paint(curator, mural, CRACK, "repair")
    response = curator.get(f"/api/collections/{collection.pk}/masks/export/?to={kind}")
    name = "masks." + response["Content-Disposition"].rpartition(".")[2].strip('"')
    assert send(curator, f"/api/collections/{other.pk}/masks/import/", name, body(response)).status_code == 201
    for mural, loss in zip(targets, (LOSS, LOSS[::-1]), strict=True):
        assert np.array_equal(draft_of(curator, mural, "damage" if kind == "png" else "lacuna"), loss)
        assert np.array_equal(draft_of(curator, mural, "repair"), CRACK & (kind != "png"))


def test_names_in_a_zip_pair_up_under_nfd_and_strays_are_named(curator, annotator, collection):
    mural, file = add_mural(collection, name="Chœur été.png"), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(unicodedata.normalize("NFD", "masks/chœur été_mask.PNG"), png(LOSS))
        archive.writestr("__MACOSX/masks/._x.png", "clutter")
        archive.writestr("nave.png", png(LOSS))
    path = f"/api/collections/{collection.pk}/masks/import/"
    assert send(annotator, path, "masks.zip", file.getvalue()).status_code == 403
    assert send(curator, path, "masks.zip", file.getvalue()).data["refused"] == [
        "No mural here is named like nave.png."
    ]
    assert np.array_equal(draft_of(curator, mural), LOSS)


def test_photographs_with_one_file_name_keep_their_own_masks(curator, collection):
    murals = [add_mural(collection, wall(seed=seed), "IMG_0001.png") for seed in (1, 2)]
    for mural, mask in zip(murals, (LOSS, CRACK), strict=True):
        paint(curator, mural, mask)
    exported = body(curator.get(f"/api/collections/{collection.pk}/masks/export/?to=coco"))
    paint(curator, murals[1], LOSS)
    path = f"/api/collections/{collection.pk}/masks/import/"
    send(curator, path, "coco.json", exported, replace=True)
    assert np.array_equal(draft_of(curator, murals[1]), CRACK)
    assert "Several murals" in send(curator, path, "IMG_0001.png", png(LOSS)).data["detail"]
