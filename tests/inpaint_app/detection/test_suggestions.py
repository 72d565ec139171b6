import uuid

import numpy as np
import pytest

from annotations.models import Assignment
from inpaint_app.detection.models import Proposal
from inpaint_app.engine.detection.grades import dice
from muralsite.jobs.models import Job
from tests.inpaint_app.detection.walls import SIZE, flaked, spotted
from tests.support.editing import block, draft_of, stored_mask
from tests.support.pictures import runs_of
from tests.support.work import add_mural, restore, work


def route(mural, tail=""):
    return f"/api/murals/{mural.pk}/suggestions/{tail}"


def proposed(client, mural, sensitivity=5):
    work()
    assert client.get(route(mural)).data["job"]["state"] == "done"
    return stored_mask(client.get(route(mural, f"tiles/?sensitivity={sensitivity}")).json(), mural.width, mural.height)


def mark(client, mural, layer, mask, value=True):
    return client.post(
        route(mural, "marks/edits/"), {"changes": [{"layer": layer, "value": value, "runs": runs_of(mask)}]}
    )


def edit(client, mural, mask, value=True, layer="peeling", query="", **origin):
    change = {"layer": layer, "value": value, "runs": runs_of(mask), **origin}
    answer = client.post(f"/api/murals/{mural.pk}/mask/edits/{query}", {"id": uuid.uuid4(), "changes": [change]})
    assert answer.status_code == 200


def recorded(client, mural, number=None):
    revisions = f"/api/murals/{mural.pk}/mask/revisions/"
    answer = client.get(f"{revisions}{number or client.post(revisions).data['number']}/suggested/").json()
    pixels = stored_mask(answer, mural.width, mural.height)
    assert answer["pixels"] == pixels.sum()
    return pixels


def test_a_search_finds_the_damage_across_tiles_and_masks_nothing(annotator, collection):
    picture, damage = flaked()
    mural = add_mural(collection, picture)
    first = annotator.post(route(mural))
    assert first.status_code == 202 and annotator.post(route(mural)).data["job"]["id"] == first.data["job"]["id"]
    least, usual, most = (proposed(annotator, mural, sensitivity) for sensitivity in (1, 5, 9))
    assert dice(usual, damage) > 0.8 and least.sum() < usual.sum() < most.sum()
    assert not (least & ~usual).any() and not (usual & ~most).any()
    assert not draft_of(annotator, mural).any()
    assert annotator.post(route(mural)).data["job"]["state"] == "done"


def test_strokes_teach_it_strange_damage_and_taking_them_back_undoes_that(annotator, collection):
    picture, damage = spotted()
    mural = add_mural(collection, picture)
    annotator.post(route(mural))
    before = proposed(annotator, mural)
    inside, outside = block(52, 58, 68, 62, SIZE), block(100, 100, 160, 104, SIZE)
    mark(annotator, mural, "@damage", inside)
    mark(annotator, mural, "@intact", outside)
    assert Job.objects.filter(kind="refine_damage").count() == 1
    after = proposed(annotator, mural)
    assert before[damage].mean() < 0.5 and dice(after, damage) > 0.8
    assert after[inside].all() and not after[outside].any()
    mark(annotator, mural, "@damage", inside, value=False)
    mark(annotator, mural, "@intact", outside, value=False)
    assert np.array_equal(proposed(annotator, mural), before)


def test_a_stroke_made_during_the_search_is_used_after_it_and_a_cancelled_search_starts_again(annotator, mural):
    job = annotator.post(route(mural)).data["job"]["id"]
    assert annotator.post(f"/api/jobs/{job}/cancel/").status_code == 200
    assert annotator.post(route(mural)).data["job"]["state"] == "queued"
    stroke = block(20, 20, 40, 24)
    mark(annotator, mural, "@damage", stroke)
    assert proposed(annotator, mural, 1)[stroke].all()


def test_rejections_are_kept_for_everyone_and_need_no_job(annotator, curator, mural):
    annotator.post(route(mural))
    assert mark(annotator, mural, "@rejected", block(0, 0, 30, 30)).data == {"version": 1}
    mark(curator, mural, "@rejected", block(0, 0, 30, 10), value=False)
    marks = curator.get(route(mural, "marks/")).json()
    assert np.array_equal(stored_mask(marks, 200, 150, "@rejected"), block(0, 10, 30, 30))
    assert not curator.get(route(mural, "marks/?since=2")).json()["tiles"]
    assert Proposal.objects.get().job.kind == "find_damage"


def test_a_revision_records_the_pixels_that_were_accepted_and_only_those(annotator, mural):
    by_hand, accepted, corner = block(0, 0, 30, 30), block(20, 20, 80, 80), block(60, 60, 80, 80)
    edit(annotator, mural, by_hand)
    assert not recorded(annotator, mural).any()
    edit(annotator, mural, accepted, origin="suggestion")
    assert np.array_equal(recorded(annotator, mural), accepted & ~by_hand)
    edit(annotator, mural, corner, value=False)
    assert np.array_equal(recorded(annotator, mural), accepted & ~by_hand & ~corner)
    edit(annotator, mural, corner, origin="earlier")
    assert np.array_equal(recorded(annotator, mural), accepted & ~by_hand)
    edit(annotator, mural, accepted, value=False)
    annotator.post(f"/api/murals/{mural.pk}/mask/revisions/2/revert/")
    assert np.array_equal(recorded(annotator, mural), accepted & ~by_hand)
    edit(annotator, mural, accepted, value=False)
    edit(annotator, mural, corner)
    assert not recorded(annotator, mural).any()
    assert np.array_equal(recorded(annotator, mural, 2), accepted & ~by_hand)
    annotator.post(f"/api/murals/{mural.pk}/mask/revisions/2/revert/")
    assert np.array_equal(recorded(annotator, mural), accepted & ~by_hand)
    edit(annotator, mural, by_hand, value=False)
    edit(annotator, mural, by_hand, origin="suggestion")
    annotator.post(f"/api/murals/{mural.pk}/mask/revisions/1/revert/")
    assert not recorded(annotator, mural).any()
    assert "Suggested" in annotator.get(f"/murals/{mural.pk}/mask/").text


def test_an_independent_mask_is_offered_no_suggestions_and_leaves_the_record_alone(annotator, mural):
    own = Assignment.give_all([mural], [annotator.user], independent=True)[0].mask_set
    assert "Suggest damage</label>" not in annotator.get(own.page).text
    edit(annotator, mural, block(0, 0, 9, 9), origin="suggestion")
    edit(annotator, mural, block(0, 0, 9, 9), query=f"?set={own.pk}")
    assert recorded(annotator, mural).sum() == 81


def test_only_members_reach_suggestions_and_bad_requests_are_refused(annotator, outsider, visitor, mural):
    assert annotator.get(route(mural)).status_code == 404
    annotator.post(f"/api/murals/{mural.pk}/mask/revisions/")
    for method, url, fine in (
        ("post", route(mural), 202),
        ("get", route(mural), 200),
        ("get", route(mural, "tiles/"), 200),
        ("get", route(mural, "marks/"), 200),
        ("post", route(mural, "marks/edits/"), 400),
        ("get", f"/api/murals/{mural.pk}/mask/revisions/1/suggested/", 200),
    ):
        assert [getattr(each, method)(url).status_code for each in (annotator, outsider, visitor)] == [fine, 404, 401]
    assert annotator.get(route(mural, "tiles/?sensitivity=10")).status_code == 400
    assert mark(annotator, mural, "peeling", block(0, 0, 9, 9)).status_code == 400
    assert "does not lie inside" in mark(annotator, mural, "@damage", np.ones((1, 201), bool)).data["detail"]


@pytest.mark.parametrize("size", [(1, 1), (513, 3)])
def test_the_smallest_murals_can_be_searched_and_refined(annotator, collection, size):
    mural = add_mural(collection, np.full((*size[::-1], 3), 90, np.uint8))
    annotator.post(route(mural))
    mark(annotator, mural, "@intact", np.ones(size[::-1], bool))
    assert not proposed(annotator, mural, 9).any()


def test_emptying_the_bin_takes_a_murals_proposal_and_its_records_along(curator, mural, settings):
    curator.post(route(mural))
    edit(curator, mural, block(20, 20, 40, 40), origin="suggestion")
    restore(curator, mural)
    evidence = settings.DATA_DIR / Proposal.objects.get().evidence
    assert evidence.is_file()
    curator.delete(f"/api/murals/{mural.pk}/")
    assert curator.delete("/api/bin/").data["count"] == 1
    assert not evidence.exists() and not Proposal.objects.exists()


def test_a_search_offers_its_cancel_only_to_those_who_may(annotator, curator, mural):
    job = curator.post(route(mural)).data["job"]["id"]
    assert [client.post(route(mural)).data["may_cancel"] for client in (annotator, curator)] == [False, True]
    assert [client.post(f"/api/jobs/{job}/cancel/").status_code for client in (annotator, curator)] == [403, 200]
    assert annotator.post(route(mural)).data["may_cancel"]
