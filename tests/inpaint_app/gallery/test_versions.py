import zipfile

import numpy as np
import pytest
from scipy import ndimage

from annotations.regions import Region
from inpaint_app.engine.sparse import Box
from inpaint_app.gallery.losses import Losses
from inpaint_app.models import Restoration
from inpaint_app.review.models import Study
from tests.support.gallery import bring, compose, exported, losses, publish
from tests.support.pictures import pixels_of, png, wall
from tests.support.work import add_mural, body, paint, restore, work


def provenance(client, version):
    return client.get(f"/api/restorations/{version['id']}/provenance/").json()


def derive(client, version, kind):
    assert client.post(f"/api/restorations/{version['id']}/derivatives/", {"kind": kind}).status_code == 202
    work()


@pytest.mark.parametrize("seed", range(6))
def test_losses_are_the_pixels_that_touch(seed):
    mask = np.random.default_rng(seed).random((40, 57)) < 0.1 + 0.08 * seed
    found, (labels, count) = Losses(Region.from_array(mask)), ndimage.label(mask, np.ones((3, 3)))
    numbers = found.numbers(Box(0, 0, 57, 40))
    assert len(set(zip(numbers[mask], labels[mask], strict=True))) == count == numbers.max()
    assert found.pixels() == np.bincount(numbers[mask])[1:].tolist() and not numbers[~mask].any()
    assert found.boxes == [
        [x.start, y.start, x.stop - x.start, y.stop - y.start] for y, x in ndimage.find_objects(numbers)
    ]
    assert np.array_equal(found.numbers(Box(9, 5, 20, 11)), numbers[5:16, 9:29])


def test_the_outline_rings_a_single_pixel_at_every_level():
    found = Losses(Region.from_runs(3000, 2000, [[1000, 511, 1]]))
    for level, cell, x, y in ((0, (0, 1), 510, 488), (0, (1, 1), 0, 488), (3, (0, 0), 62, 125)):
        opacity = pixels_of(found.outline(level, cell))[..., 3]
        assert opacity[y, x] == 255 and np.count_nonzero(opacity) <= 24


def test_a_composite_takes_each_loss_whole_from_its_source(curator, mural, version):
    first, second, third = losses()
    by_hand = bring(curator, mural, np.full((150, 200, 3), 7, np.uint8))
    composite = compose(curator, version, {2: by_hand, 3: None})
    base, expected = pixels_of(exported(curator, version)), wall()
    expected[first], expected[second] = base[first], 7
    assert np.array_equal(pixels_of(exported(curator, composite)), expected)
    record = provenance(curator, composite)
    made = [(loss["source"], loss["filled"]) for loss in record["losses"]]
    assert made == [(version["id"], 720), (by_hand["id"], 720), (None, 0)] and record["filled_pixels"] == 1440
    assert [source["method"] for source in record["sources"]] == ["telea", "By hand"] and record["scores"]
    assert b"Left unfilled" in curator.get(f"/restorations/{composite['id']}/").content

    expected[third] = base[third]
    assert np.array_equal(pixels_of(exported(curator, compose(curator, composite, {3: version}))), expected)
    for picks, cause in (
        ({4: None}, "from 1 to 3"),
        ({1: version}, "already have"),
        ({1: composite}, "not from a composite"),
        (dict.fromkeys((1, 2, 3)), "would be the original"),
        ({1: {"id": str(mural.pk)}}, "this same mural"),
    ):
        assert cause in compose(curator, version, picks)["detail"]


def test_a_source_made_with_another_mask_gives_only_what_both_fill(curator, mural, version):
    paint(curator, mural, losses()[0], value=False)
    wider = restore(curator, mural, margin=3)
    assert "fills nothing of loss 1" in compose(curator, version, {1: wider})["detail"]
    changed = (pixels_of(exported(curator, compose(curator, version, {2: wider}))) != wall()).any(2)
    assert not changed[~losses().any(0)].any()


def test_ratings_stand_beside_their_version_and_no_composite_inherits_them(curator, visitor, collection, version):
    curator.post("/api/studies/", {"collection": collection.pk, "title": "Blind", "launch": True})
    work()
    study = Study.objects.get()
    stimulus = study.stimuli.get(restoration=version["id"], practice=False)
    for score in (4, 7):
        rater = study.raters.create(trials=[str(stimulus.pk)], practice=0)
        rater.votes.create(stimulus=stimulus, position=0, scores=[score], milliseconds=900)
    assert [(each["mean"], each["raters"]) for each in provenance(curator, version)["ratings"]] == [(5.5, 2)]
    assert b"Volunteers 5.5/10" in curator.get(version["page"]).content
    assert curator.get(f"/api/collections/{collection.pk}/dashboard/").data["rated"] == 1
    assert provenance(curator, compose(curator, version, {1: None}))["ratings"] == []
    public = f"/api/public/exhibits/{publish(curator, version)['id']}/provenance/"
    assert visitor.get(public).json()["ratings"] == []
    Study.objects.update(open=False)
    assert [(each["mean"], each["study"]) for each in visitor.get(public).json()["ratings"]] == [(5.5, None)]


def test_provenance_names_people_to_the_public_only_if_the_curator_does(curator, annotator, visitor, mural):
    paint(annotator, mural, losses()[0])
    curator.post(f"/api/murals/{mural.pk}/mask/status/", {"status": "approved"})
    version = restore(curator, mural, seed=5)
    paint(curator, mural, losses()[1])
    record = provenance(annotator, version)
    assert (record["mask"]["drawn_by"], record["mask"]["approved_by"]) == (["annotator"], "curator")
    assert (record["photograph"]["sha256"], record["seed"], record["mask"]["revision"]) == (mural.sha256, 5, 1)
    for names in (False, True):
        exhibit = publish(curator, version, names=names)["id"]
        for url in (f"/api/public/exhibits/{exhibit}/provenance/", f"/gallery/murals/{exhibit}/provenance/"):
            assert [word in body(visitor.get(url)) for word in (b"annotator", b"curator")] == [names] * 2


def test_the_check_reads_the_stored_file(curator, mural, version, settings):
    derive(curator, version, "check")
    check = provenance(curator, version)["check"]
    assert check["passed"] and check["pixels_outside"] == 200 * 150 - 3 * 720
    stored = settings.DATA_DIR / Restoration.objects.get().file
    with zipfile.ZipFile(stored) as file:
        members = {name: file.read(name) for name in file.namelist()}
    spilt = losses().any(0)
    spilt[0, :5] = True
    with zipfile.ZipFile(stored, "w") as file:
        for name, data in (members | {"mask/0_0.png": png(spilt)}).items():
            file.writestr(name, data)
    derive(curator, version, "check")
    assert provenance(curator, version)["check"]["changed_outside"] == 5
    assert b"5 pixels outside the mask have changed" in curator.get(f"/restorations/{version['id']}/").content


def test_renderings_keep_to_the_mask_and_stay_recognisable(annotator, collection):
    paint_colour, mask = np.array([150, 90, 60], np.uint8), np.zeros((200, 700), bool)
    mask[40:160, 420:600] = True
    photograph = np.where(mask[..., None], np.uint8(250), paint_colour)
    paint(annotator, mural := add_mural(collection, photograph), mask)
    version = bring(annotator, mural, np.broadcast_to(paint_colour, photograph.shape).copy())
    assert annotator.get(f"/api/restorations/{version['id']}/neutral/tiles/0/0/0/").status_code == 404
    fills = {}
    for style in ("tratteggio", "neutral"):
        derive(annotator, version, style)
        picture = pixels_of(exported(annotator, version, style=style))
        assert np.array_equal(picture[~mask], photograph[~mask])
        fills[style] = picture[40:160, 420:600].astype(float)
    across, down = (np.abs(np.diff(fills["tratteggio"], axis=axis)).mean() for axis in (1, 0))
    assert across > 5 * down and np.abs(fills["tratteggio"].mean((0, 1)) - paint_colour).max() < 10
    assert np.ptp(fills["neutral"], axis=(0, 1)).max() == 0 and 0 < np.ptp(fills["neutral"][0, 0]) < 65
