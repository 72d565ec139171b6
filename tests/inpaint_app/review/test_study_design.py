import numpy as np

from annotations.models import MaskSet
from inpaint_app.models import Restoration
from inpaint_app.review.models import Stimulus
from tests.support.pictures import crack, pixels_of, wall
from tests.support.work import add_mural, paint, work


def crops_of(curator, study):
    return curator.get(f"/api/study-crops/?study={study['id']}").data["results"]


def test_one_request_opens_a_study_of_the_finished_restorations(workshop, curator, collection, restored):
    workshop.mural("telea"), workshop.mural()
    made = curator.post("/api/studies/", {"collection": collection.pk, "title": "Quick", "launch": True}).data
    assert workshop.enrol(made).data["detail"] == "This study has not opened yet."
    work()
    study = workshop.get(made).data
    assert (study["state"], study["methods"], study["points"]) == ("open", ["LaMa", "telea"], 10)
    assert set(study["murals"]) == {str(mural.pk) for mural in restored}
    assert Restoration.objects.count() == 5
    assert workshop.enrol(study).data["total"] == workshop.get(study, "outlook/").data["trials"] == 2 + 4 + 2
    assert curator.get(study["page"]).status_code == 200
    assert workshop.get(study, "qr/").content.count(b"<svg") == 1


def test_missing_restorations_are_queued_once_and_hold_up_the_launch(workshop, curator):
    mural = workshop.mural("LaMa")
    mural.restorations.update(margin=3)
    study = workshop.ask(murals=[mural.pk], methods=["LaMa", "telea"]).data
    url = f"/api/studies/{study['id']}/"
    curator.patch(url, {"preset": "criteria"})
    assert mural.restorations.get(method="telea").margin == 3
    assert "Telea has not finished restoring wall1" in curator.post(url + "launch/").data["detail"]
    assert b"Telea has not finished" in curator.get(study["page"]).content
    work()
    assert curator.post(url + "launch/").data["state"] == "preparing"
    work()
    study = workshop.get(study).data
    assert (study["state"], study["points"]) == ("open", 5)
    assert [each["name"] for each in study["criteria"]] == ["Structure", "Colour", "Texture", "Realism"]


def test_methods_are_never_compared_on_different_masks(workshop, curator):
    mural = workshop.mural("LaMa")
    paint(curator, mural, np.roll(workshop.hole, 20, 0))
    refusal = workshop.ask(murals=[mural.pk], methods=["telea", "LaMa"]).data["detail"]
    assert refusal.startswith("wall1: It has no result of “LaMa” for its present mask")
    assert Restoration.objects.count() == 1 and curator.get("/api/studies/").data["count"] == 0


def test_a_bad_design_is_refused_by_name(workshop, outsider):
    assert "at least one restored mural" in workshop.ask(launch=True).data["detail"]
    twice = [{"name": name, "question": "?"} for name in ("Line", "line")]
    for field, value in (("points", 11), ("criteria", []), ("criteria", twice), ("criteria", [{"name": "Line"}])):
        assert list(workshop.ask(**{field: value}).data) == [field]
    assert "not in this collection" in workshop.ask(murals=[outsider.user.pk], methods=["telea"]).data["detail"]


def test_a_crop_moves_only_to_where_something_was_filled(workshop, curator, restored):
    study = workshop.draft()
    url = f"/api/study-crops/{crops_of(curator, study)[0]['id']}/"
    assert "Nothing is filled there" in curator.patch(url, {"left": 170}).data["detail"]
    assert curator.patch(url, {"left": 7, "top": 999}).data["top"] == 150 - 128
    curator.patch(f"/api/studies/{study['id']}/", {"points": 7, "launch": True})
    work()
    shown = [pixels_of(each.study.picture_path(each.pk)) for each in Stimulus.objects.filter(mural="wall1")]
    original = pixels_of(restored[0].original_path)[22:, 7:135]
    assert len(shown) == 2 and not np.array_equal(*shown)
    assert all(np.array_equal(picture[:, :128], original) for picture in shown)
    telea = Stimulus.objects.get(mural="wall1", method="Telea")
    master = telea.restoration.archive.composite().numpy()
    assert np.array_equal(pixels_of(telea.study.picture_path(telea.pk))[:, 128:], master[22:, 7:135])


def test_launching_freezes_everything_and_a_copy_is_free_again(workshop, curator, restored):
    study = workshop.launched()
    url, crop = f"/api/studies/{study['id']}/", crops_of(curator, study)[0]
    rater = workshop.enrol(study).data
    before = workshop.picture(rater, 0).content, workshop.get(study, "results/").data
    assert "froze" in curator.patch(url, {"title": "Lost", "simulated": True}).data["detail"]
    assert "froze" in curator.patch(f"/api/study-crops/{crop['id']}/", {"left": 1}).data["detail"]
    twin = curator.post(url + "copy/").data
    assert (twin["state"], twin["title"]) == ("draft", "Pilot (copy)") and twin["link"] != study["link"]
    assert crops_of(curator, twin)[0]["left"] == crop["left"]
    for mural in restored:
        curator.patch(f"/api/murals/{mural.pk}/", {"title": "Renamed"})
        mural.restorations.first().discard()
    assert (workshop.picture(rater, 0).content, workshop.get(study, "results/").data) == before
    assert "was deleted" in curator.post(f"/api/studies/{twin['id']}/launch/").data["detail"]


def test_anchors_are_what_they_claim(workshop):
    mural = workshop.mural("telea")
    study = workshop.launched(anchors=["unrestored", "poor", "reference"])
    rater = workshop.enrol(study).data
    pairs = {
        stimulus.anchor: np.hsplit(pixels_of(workshop.picture(rater, position).content).astype(int), 2)
        for position, stimulus in enumerate(workshop.shown(rater))
    }
    crop = Stimulus.objects.first().crop
    hole = workshop.hole[crop.top : crop.top + 128, crop.left : crop.left + 128]
    assert np.array_equal(*pairs["unrestored"])
    assert np.abs(pairs["poor"][1] - pairs[""][1])[hole].mean() > 25
    (left, top), (damaged, intact) = crop.intact, pairs["reference"]
    assert np.array_equal(intact, pixels_of(mural.original_path)[top : top + 128, left : left + 128])
    assert (damaged[hole] == 255).all() and np.array_equal(damaged[~hole], intact[~hole])


def test_several_crops_of_a_mural_are_told_apart_and_practice_takes_a_spare_one(workshop, curator):
    wide = add_mural(workshop.collection, wall(900, 150), "frieze.png")
    paint(curator, wide, crack(900, 150))
    study = workshop.draft(murals=[wide.pk], methods=["telea"], crops_per_mural=2, practice=1)
    curator.post(f"/api/studies/{study['id']}/launch/")
    work()
    practice, *trials = workshop.shown(workshop.enrol(study).data)
    assert sorted(each.name for each in trials) == ["frieze #1 / Telea", "frieze #2 / Telea"]
    assert practice.practice and len({each.crop.box for each in (practice, *trials)}) == 3


def test_a_weak_design_is_warned_of(workshop):
    mural = workshop.mural("telea")
    paint(workshop.curator, mural, np.roll(workshop.hole, 20, 0))
    MaskSet.main(mural).freeze(None)
    study = workshop.draft(crop_side=512, anchors=["reference"], instructions="Is TELEA good?")
    warnings = " ".join(workshop.get(study, "outlook/").data["warnings"])
    for weakness in (
        "one method",
        "One mural",
        "attention check",
        "no hidden reference",
        "practice",
        "“Telea”",
        "newer mask",
    ):
        assert weakness in warnings


def test_only_curators_see_a_study(workshop, curator, annotator, outsider, visitor, collection):
    workshop.mural("telea")
    study = workshop.launched()
    parts = ("", "results/", "votes/", "raters/", "sureal/", "report/", "figure/", "qr/", "outlook/")
    urls = [f"/api/studies/{study['id']}/{part}" for part in parts] + [study["page"], study["page"] + "preview/"]
    urls.append(f"/api/study-crops/{crops_of(curator, study)[0]['id']}/picture/?method=telea")
    for url in urls:
        assert [each.get(url).status_code for each in (curator, annotator, outsider)] == [200, 404, 404], url
        assert visitor.get(url).status_code in (302, 401)
    assert annotator.post("/api/studies/", {"collection": collection.pk, "title": "Mine"}).status_code == 403
