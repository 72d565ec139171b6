import io

import numpy as np
import pytest
import pyvips
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.ingest import add_photograph
from annotations.models import MaskSet
from inpaint_app.models import Restoration
from inpaint_app.review.models import Stimulus
from tests.support.pictures import crack, pixels_of, png, wall
from tests.support.work import add_mural, body, paint, restore, work


def bring(client, mural, data, method="LaMa", name="result.png"):
    fields = {"mural": mural.pk, "method": method, "file": SimpleUploadedFile(name, data)}
    response = client.post("/api/restorations/upload/", fields, format="multipart")
    work()
    return client.get(f"/api/restorations/{response.data['id']}/") if response.status_code == 201 else response


def downloaded(client, made):
    return body(client.get(f"/api/restorations/{made['id']}/download/"))


def test_only_the_pixels_under_the_mask_are_taken_and_the_user_is_told(annotator, collection):
    original, mask = wall(700, 150), crack(700, 150)
    mural = add_mural(collection, original)
    paint(annotator, mural, mask)
    theirs = np.where(mask[..., None], wall(700, 150, seed=1), original)
    theirs[:3, 600:610] = 0
    made = bring(annotator, mural, png(theirs)).data
    assert (made["method"], made["ignored_pixels"], made["filled_pixels"]) == ("LaMa", 30, mask.sum())
    assert np.array_equal(pixels_of(downloaded(annotator, made)), np.where(mask[..., None], theirs, original))
    assert [score["metric"] for score in made["scores"]] == ["brisque", "fill_quality", "seam_step"]
    assert "30 pixels outside the mask" in annotator.get(made["page"]).text


def test_it_shares_the_mask_of_our_restorations_and_the_spelling_of_its_name(curator, mural):
    paint(curator, mural, crack())
    ours, first = restore(curator, mural), bring(curator, mural, png(wall())).data
    second = bring(curator, mural, png(wall()), " lama ").data
    assert (second["method"], second["revision"], first["ignored_pixels"]) == ("LaMa", ours["revision"], 0)


def test_it_takes_part_in_a_study(curator, collection, mural):
    paint(curator, mural, crack())
    restore(curator, mural)
    bring(curator, mural, png(wall()))
    study = curator.post("/api/studies/", {"collection": collection.pk, "title": "Ours against LaMa"}).data
    work()
    assert curator.post(f"/api/studies/{study['id']}/launch/").status_code == 200
    work()
    assert {"LaMa", "telea"} <= set(Stimulus.objects.values_list("restoration__method", flat=True))


def test_a_restoration_says_whether_its_mask_is_approved(curator, mural):
    paint(curator, mural, crack())
    made = bring(curator, mural, png(wall())).data
    MaskSet.main(mural).set_status("approved", curator.user)
    assert (made["mask_approved"], curator.get(f"/api/restorations/{made['id']}/").data["mask_approved"]) == (
        False,
        True,
    )


def test_an_editors_other_profile_and_depth_are_converted_back(curator, collection):
    tagged = pyvips.Image.new_from_array(wall(), interpretation="srgb").icc_transform("p3", input_profile="srgb")
    mural = add_photograph(collection, io.BytesIO(tagged.pngsave_buffer()), "wide.png", None)
    work()
    paint(curator, mural, crack())
    saved = tagged.icc_transform("srgb", embedded=True, depth=16).tiffsave_buffer()
    made = bring(curator, mural, saved, name="retouched.TIF").data
    assert np.abs(wall().astype(int) - tagged.numpy()).max() > 5
    assert np.abs(pixels_of(downloaded(curator, made)).astype(int) - tagged.numpy()).max() <= 1
    assert made["ignored_pixels"] == 0


@pytest.mark.parametrize(
    ("data", "method", "masked", "cause"),
    [
        (png(wall(100, 75)), "LaMa", True, "is 100 × 75 px, but what it restores is 200 × 150"),
        (b"words", "LaMa", True, "not a readable image"),
        (png(wall()), "AUTO", True, "uses the name"),
        (png(wall()), "LaMa", False, "Nothing is masked"),
    ],
    ids=["size", "format", "name", "mask"],
)
def test_a_refused_result_names_its_cause(curator, mural, data, method, masked, cause):
    if masked:
        paint(curator, mural, crack())
    assert cause in bring(curator, mural, data, method).data["detail"]
    assert not Restoration.objects.exists()


def test_an_outsider_cannot_add_one(curator, outsider, mural):
    paint(curator, mural, crack())
    assert bring(outsider, mural, png(wall())).status_code == 404
