import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.models import Mural
from tests.support.pictures import crack, pixels_of, png, wall
from tests.support.work import body, restore, work


def add_sample(client, collection, pixels=None):
    pixels = np.where(crack(), 40, 200).astype(np.uint8) if pixels is None else pixels
    fields = {"collection": collection.pk, "kind": "crack", "file": SimpleUploadedFile("fissure.png", png(pixels))}
    return client.post("/api/damage-samples/", fields, format="multipart")


def copy_of(client, mural, **recipe):
    response = client.post("/api/damaged-copies/", {"mural": mural.pk, "damage": "peeling", **recipe})
    assert response.status_code == 201, response.data
    work()
    return Mural.objects.get(pk=response.data["mural"]["id"])


def test_a_copy_is_what_the_preview_showed_and_its_mask_is_exact(curator, mural):
    recipe = {"damage": "mould", "seed": 4, "percent": 20}
    shown = curator.get("/api/damaged-copies/preview/", {"mural": mural.pk, "show": "mask", **recipe})
    copy = copy_of(curator, mural, **recipe)
    damage = copy.ground_truth.damage()
    mask = damage.read(damage.frame)
    assert np.array_equal(pixels_of(shown.content)[..., 0] > 127, mask)
    assert float(shown["Damaged-Share"]) == pytest.approx(0.2, abs=0.001)
    assert np.array_equal((pixels_of(copy.original_path) != wall()).any(2), mask)
    assert (copy.title, copy.synthetic, copy.ground_truth.source) == ("wall (simulated mould, seed 4)", True, mural)


def test_a_copys_restorations_are_scored_against_its_truth_even_after_that_is_deleted(curator, mural):
    copy = copy_of(curator, mural)
    mural.discard()
    made = restore(curator, copy, margin=2)
    scores = {score["metric"]: score for score in made["scores"]}
    result = pixels_of(body(curator.get(f"/api/restorations/{made['id']}/download/")))
    damage = copy.ground_truth.damage()
    for field, picture in (("before", pixels_of(copy.original_path)), ("after", result)):
        errors = np.square(picture / 255 - wall() / 255)
        assert scores["mse"][field] == pytest.approx(errors.mean())
        assert scores["mse"][f"{field}_inside"] == pytest.approx(errors[damage.read(damage.frame)].mean())
    assert {"ssim", "psnr", "uqi", "gmsd", "glcm_correlation_diff", "brisque"} < scores.keys()
    assert "Against the truth" in curator.get(f"/murals/{copy.pk}/").text


def test_a_score_that_is_undefined_on_flat_white_damage_keeps_its_other_numbers(curator, mural):
    scores = restore(curator, copy_of(curator, mural, damage="random"))["scores"]
    [glcm] = (score for score in scores if score["metric"] == "glcm_correlation_diff")
    assert glcm["before_inside"] is None and "flat" in glcm["problem"]
    assert min(glcm["before"], glcm["after"], glcm["after_inside"]) > 0


def test_a_samples_damage_is_transferred(curator, collection, mural):
    sample = add_sample(curator, collection).data
    assert sample["coverage"] == pytest.approx(crack().mean())
    damage = copy_of(curator, mural, damage="crack", sample=sample["id"], low=100).ground_truth.damage()
    assert np.array_equal(damage.read(damage.frame), crack())


def test_a_sample_without_damage_is_refused(curator, collection):
    assert "No crack was found" in add_sample(curator, collection, np.full((40, 40), 200, np.uint8)).data["detail"]
    assert curator.get("/api/damage-samples/").data["count"] == 0


def test_a_copy_that_makes_no_sense_is_refused_with_its_cause(curator, collection, mural):
    copy, sample = copy_of(curator, mural), add_sample(curator, collection).data["id"]
    for recipe, cause in (
        ({}, "already here"),
        ({"mural": copy.pk}, "already simulated"),
        ({"sample": sample}, "shows cracks"),
        ({"low": 90}, "Thresholds apply to a sample"),
        ({"mould_floor": 3}, "from 0 to 1"),
    ):
        response = curator.post("/api/damaged-copies/", {"mural": mural.pk, "damage": "peeling", **recipe})
        assert cause in response.data["detail"]
    assert Mural.objects.count() == 2


def test_members_look_curators_change_and_outsiders_see_nothing(curator, annotator, outsider, collection, mural):
    sample, recipe = add_sample(curator, collection).data["id"], {"mural": mural.pk, "damage": "crack"}
    copy_of(curator, mural)
    for client, reading, changing in ((annotator, 200, 403), (outsider, 404, 404)):
        for url in (
            f"/api/damage-samples/{sample}/picture/",
            "/api/damaged-copies/preview/",
            f"/murals/{mural.pk}/damage/",
        ):
            assert client.get(url, recipe).status_code == reading
        assert client.post("/api/damaged-copies/", recipe).status_code == changing
        assert client.delete(f"/api/damage-samples/{sample}/").status_code == changing
        assert add_sample(client, collection).status_code == changing
    assert [client.get("/api/damaged-copies/").data["count"] for client in (annotator, outsider)] == [1, 0]
