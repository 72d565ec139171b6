import uuid

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.models import MaskSet
from muralsite.accounts.models import Role
from tests.conftest import member
from tests.support.editing import block, draft_of, stored_mask
from tests.support.pictures import runs_of, wall
from tests.support.work import add_mural, paint, restore

A, B = block(0, 0, 40, 10), block(20, 0, 60, 10)


def set_status(client, mural, status, **more):
    return client.post(f"/api/murals/{mural.pk}/mask/status/", {"status": status, **more})


def assign(client, murals, *people, **more):
    users = [person.user.username for person in people]
    return client.post("/api/assignments/", {"murals": [mural.pk for mural in murals], "users": users, **more})


def paint_on(client, mask_set, mask, layer):
    edit = {"id": uuid.uuid4(), "changes": [{"layer": layer, "value": True, "runs": runs_of(mask)}]}
    return client.post(f"/api/murals/{mask_set['mural']}/mask/edits/?set={mask_set['id']}", edit)


def test_only_curators_assign_and_only_to_members(curator, annotator, outsider, mural):
    assert assign(annotator, [mural], annotator).status_code == 403
    assert assign(outsider, [mural], outsider).status_code == 404
    assert "outsider is not a member" in assign(curator, [mural], annotator, outsider).data["detail"]
    assert curator.get("/api/assignments/").data["count"] == 0


def test_next_walks_the_queue_with_returned_work_first(curator, annotator, collection):
    first, second, third = murals = [add_mural(collection, wall(seed=n), f"{n}.png") for n in range(3)]
    assign(curator, murals, annotator)

    def next_for(client, query=""):
        return client.get(f"/collections/{collection.pk}/next/{query}").url

    assert str(first.pk) in next_for(annotator)
    assert str(third.pk) in next_for(annotator, f"?after={MaskSet.main(second).pk}")
    for mural in (first, third):
        set_status(annotator, mural, "submitted")
    assert str(second.pk) in next_for(annotator) and str(first.pk) in next_for(curator)
    set_status(curator, third, "changes_requested", note="The halo too.")
    queue = annotator.get("/api/assignments/queue/").data["results"]
    assert [each["mask"]["mural"] for each in queue] == [third.pk, second.pk]
    assert "The halo too." in annotator.get(next_for(annotator)).text


def test_a_restoration_says_whether_its_mask_was_approved(curator, annotator, collection, mural):
    def says_approved():
        page = curator.get(f"/murals/{mural.pk}/").text
        return page.count("Mask approved"), page.count("Mask not approved")

    paint(annotator, mural, A)
    restore(annotator, mural)
    assert says_approved() == (0, 1)
    assert [set_status(annotator, mural, each).status_code for each in ("approved", "changes_requested")] == [403, 403]
    set_status(curator, mural, "approved")
    assert says_approved() == (1, 0)
    assert set_status(annotator, mural, "submitted").status_code == 403

    # Painting over what is already painted changes nothing, so the approval stands.
    paint(annotator, mural, A)
    assert MaskSet.main(mural).status == "approved"
    paint(annotator, mural, B)
    restore(annotator, mural)
    assert MaskSet.main(mural).status == "draft" and says_approved() == (1, 1)

    set_status(curator, mural, "approved")
    set_status(curator, mural, "changes_requested")
    assert says_approved() == (1, 1)


def test_comments_are_pinned_resolved_and_private(curator, annotator, outsider, mural):
    comment = {"mask": MaskSet.main(mural).pk, "x": 199, "y": 20, "text": "Is this <b>mould</b>?"}
    assert outsider.post("/api/comments/", comment).status_code == 404
    assert "outside" in curator.post("/api/comments/", comment | {"x": 200}).data["detail"]
    path = f"/api/comments/{curator.post('/api/comments/', comment).data['id']}/"
    assert "Is this &lt;b&gt;mould" in annotator.get(f"/murals/{mural.pk}/mask/").text
    assert annotator.patch(path, {"text": "Fine."}).status_code == 400
    assert annotator.patch(path, {"resolved": True}).data["resolved"]
    assert outsider.get(path).status_code == 404


@pytest.fixture
def colleague(collection):
    return member(collection, "colleague", Role.ANNOTATOR)


@pytest.fixture
def independent(curator, annotator, colleague, mural):
    return [each["mask"] for each in assign(curator, [mural], annotator, colleague, independent=True).data]


def test_an_independent_mask_is_its_owners_alone(curator, annotator, colleague, mural, independent):
    own = independent[0]
    assert annotator.get(f"/murals/{mural.pk}/mask/").url == own["page"]
    assert [paint_on(each, own, A, "crack").status_code for each in (annotator, colleague, curator)] == [200, 404, 403]
    assert np.array_equal(draft_of(curator, mural, query=f"?set={own['id']}"), A)
    assert not draft_of(colleague, mural).any()
    assert colleague.get(own["page"]).status_code == 404
    assert len(colleague.get(f"/api/murals/{mural.pk}/mask/sets/").data) == 2
    assert "at least two" in curator.get(f"/api/murals/{mural.pk}/mask/agreement/").data["detail"]


def test_the_curator_gets_agreement_disagreement_and_a_consensus(curator, annotator, colleague, mural, independent):
    path, crack = f"/api/murals/{mural.pk}/mask/", block(0, 50, 60, 60)
    for client, mask_set, mask, layer in zip(
        (annotator, colleague), independent, (A, B), ("peeling", "lacuna"), strict=True
    ):
        paint_on(client, mask_set, mask, layer)
        paint_on(client, mask_set, crack, "crack")
    assert annotator.get(path + "agreement/").status_code == annotator.post(path + "consensus/").status_code == 403
    scores = {row["layer"]: (row["iou"], row["dice"]) for row in curator.get(path + "agreement/").data}
    assert scores == {None: (800 / 1200, 0.8), "crack": (1, 1), "peeling": (0, 0), "lacuna": (0, 0)}
    assert np.array_equal(stored_mask(curator.get(path + "disagreement/").data, 200, 150, "disputed"), A ^ B)

    curator.post(path + "consensus/")
    # They agree that it is damage, though not on its class.
    assert np.array_equal(draft_of(curator, mural, "damage"), A & B)
    assert np.array_equal(draft_of(curator, mural), A & B | crack)
    curator.post(path + "consensus/", {"votes": 1})
    assert np.array_equal(draft_of(curator, mural, "peeling"), A) and not draft_of(curator, mural, "damage").any()


def test_a_consensus_keeps_what_the_main_mask_protects(curator, annotator, colleague, mural, independent):
    paint(curator, mural, B, "protected")
    for client, mask_set in zip((annotator, colleague), independent, strict=True):
        paint_on(client, mask_set, A, "lacuna")
    curator.post(f"/api/murals/{mural.pk}/mask/consensus/")
    assert np.array_equal(draft_of(curator, mural, "protected"), B)


def test_outsiders_see_none_of_it(curator, outsider, collection, mural):
    paint(curator, mural, A)
    of_mural = [
        "mask/",
        "mask/sets/",
        "mask/export/?to=coco",
        "condition/",
        "condition/csv/",
        "condition/map/",
        "overview/",
    ]
    paths = [f"/api/murals/{mural.pk}/{each}" for each in of_mural]
    paths += [f"/api/collections/{collection.pk}/{each}" for each in ("condition/", "masks/export/?to=cvat")]
    paths += [f"/collections/{collection.pk}/{each}/" for each in ("classes", "work", "condition")]
    paths += [f"/murals/{mural.pk}/{each}/" for each in ("mask", "condition")]
    for path in paths:
        assert (curator.get(path).status_code, outsider.get(path).status_code) == (200, 404), path


@pytest.mark.parametrize("page", ["", "work/", "condition/"])
def test_pages_make_no_more_queries_for_more_murals(curator, annotator, collection, page):
    counts = []
    for seed in range(3):
        mural = add_mural(collection, wall(seed=seed))
        paint(curator, mural, A)
        assign(curator, [mural], annotator, curator)
        set_status(annotator, mural, "submitted")
        with CaptureQueriesContext(connection) as queries:
            assert "Submitted" in curator.get(f"/collections/{collection.pk}/{page}").text
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_an_independent_mask_goes_back_to_a_revision(annotator, mural, independent):
    revisions, query = f"/api/murals/{mural.pk}/mask/revisions/", f"?set={independent[0]['id']}"
    paint_on(annotator, independent[0], A, "crack")
    number = annotator.post(revisions + query).data["number"]
    paint_on(annotator, independent[0], B, "crack")
    annotator.post(f"{revisions}{number}/revert/{query}")
    assert np.array_equal(draft_of(annotator, mural, query=query), A)


@pytest.mark.parametrize("apart", [False, True])
def test_assigning_many_murals_takes_as_many_queries_as_one(curator, annotator, collection, apart):
    murals, counts, answers = [add_mural(collection, wall(seed=seed)) for seed in range(3)], [], []
    for chosen in (murals[2:], murals):
        with CaptureQueriesContext(connection) as queries:
            answers.append(assign(curator, chosen, annotator, curator, independent=apart).data)
        counts.append(len(queries))
    assert counts[0] == counts[1] and answers[1][4:] == answers[0]
    assert [(each["mask"]["mural"], each["user"], each["mask"]["owner"]) for each in answers[1]] == [
        (mural.pk, name, name if apart else None) for mural in murals for name in ("annotator", "curator")
    ]


def test_a_collections_report_loads_its_maps_as_they_are_reached(curator, collection, mural):
    paint(curator, mural, A)
    assert curator.get(f"/collections/{collection.pk}/condition/").text.count('loading="lazy"') == 2
