import threading
import tracemalloc
import uuid

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.models import DraftTile, Edit, MaskSet, Mural
from tests.support.editing import block, draft_of, stored_mask
from tests.support.pictures import pixels_of, wall
from tests.support.work import add_mural, body, paint

LEFT, RIGHT = block(10, 10, 60, 60), block(40, 40, 120, 90)


def test_any_order_of_painting_and_erasing_matches_an_array(annotator, collection):
    mural, rng = add_mural(collection, wall(1100, 600)), np.random.default_rng(0)
    expected = {layer: np.zeros((600, 1100), bool) for layer in ("crack", "mould")}
    for _ in range(25):
        (left, right), (top, bottom) = np.sort(rng.integers(0, 1101, 2)), np.sort(rng.integers(0, 601, 2))
        stroke = block(left, top, right, bottom, (1100, 600))
        layer, value = rng.choice(list(expected)), bool(rng.random() < 0.6)
        assert paint(annotator, mural, stroke, layer, value).status_code == 200
        expected[layer][stroke] = value
    for layer, mask in expected.items():
        assert np.array_equal(draft_of(annotator, mural, layer), mask)
        assert sum(DraftTile.objects.filter(layer=layer).values_list("pixels", flat=True)) == mask.sum()


def test_an_edit_sent_twice_applies_once(annotator, mural):
    once = uuid.uuid4()
    paint(annotator, mural, LEFT, edit_id=once)
    paint(annotator, mural, LEFT, value=False)
    assert paint(annotator, mural, LEFT, edit_id=once).data == {"version": 1}
    assert not draft_of(annotator, mural).any()


def test_two_people_painting_one_tile_at_once_lose_nothing(annotator, curator, mural):
    def work(client, rows):
        for row in rows:
            paint(client, mural, block(0, row, 200, row + 1))
        connection.close()

    people = [threading.Thread(target=work, args=[c, range(n, 20, 2)]) for n, c in enumerate((annotator, curator))]
    for person in people:
        person.start()
    for person in people:
        person.join()
    assert np.array_equal(draft_of(curator, mural), block(0, 0, 200, 20))


def test_only_changed_tiles_are_sent_to_a_browser_that_is_catching_up(annotator, collection):
    mural = add_mural(collection, wall(1100, 100))
    paint(annotator, mural, block(0, 0, 1100, 5, (1100, 100)))
    paint(annotator, mural, block(600, 50, 601, 51, (1100, 100)))
    tiles = annotator.get(f"/api/murals/{mural.pk}/mask/?since=1").data["tiles"]
    assert [(tile["column"], tile["row"]) for tile in tiles] == [(1, 0)]


@pytest.mark.parametrize(
    ("layer", "runs", "why"),
    [("damage", [0, 199, 2], "200 × 150"), ("damage", [1, 2], "threes"), ("rust", [0, 0, 1], "no damage class")],
)
def test_a_bad_edit_is_refused_whole(annotator, mural, layer, runs, why):
    changes = [{"layer": "crack", "value": True, "runs": [5, 5, 5]}, {"layer": layer, "value": True, "runs": runs}]
    response = annotator.post(f"/api/murals/{mural.pk}/mask/edits/", {"id": uuid.uuid4(), "changes": changes})
    assert response.status_code == 400 and why in response.data["detail"]
    assert not draft_of(annotator, mural).any()


def test_history_shows_what_changed_and_goes_back_without_losing_anything(annotator, mural):
    revisions = f"/api/murals/{mural.pk}/mask/revisions/"
    paint(annotator, mural, LEFT, "crack")
    annotator.post(revisions)
    paint(annotator, mural, LEFT & RIGHT, "crack", False)
    paint(annotator, mural, RIGHT & ~LEFT, "mould")

    since = annotator.get(revisions + "1/difference/?against=0").data
    for layer, mask in {"added": RIGHT & ~LEFT, "removed": LEFT & RIGHT, "kept": LEFT & ~RIGHT}.items():
        assert np.array_equal(stored_mask(since, 200, 150, layer), mask)

    assert annotator.post(revisions + "1/revert/").data["number"] == 3
    assert np.array_equal(draft_of(annotator, mural), LEFT)
    assert np.array_equal(pixels_of(annotator.get(revisions + "2/image/").content), LEFT ^ RIGHT)
    assert annotator.get(revisions + "2/difference/").data == since


def stroke(client, mural, runs):
    edit = {"id": uuid.uuid4(), "changes": [{"layer": "crack", "value": True, "runs": runs}]}
    assert client.post(f"/api/murals/{mural.pk}/mask/edits/", edit).status_code == 200


def test_a_mask_of_18000_by_14000_is_painted_and_exported_in_little_memory(annotator, mural):
    Mural.objects.update(width=18_000, height=14_000)
    tracemalloc.start()
    stroke(annotator, mural, [0, 0, 1, 13_999, 17_000, 1000])
    exports = [body(annotator.get(f"/api/murals/{mural.pk}/mask/export/?to={to}")) for to in ("coco", "cvat")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert b'"area": 1001' in exports[0] and b'rle="0, 1, 251998999, 1000"' in exports[1]
    assert peak < 18_000 * 14_000 / 8


def test_stroke_5000_does_the_work_of_stroke_1(annotator, mural):
    def queries(y):
        with CaptureQueriesContext(connection) as made:
            stroke(annotator, mural, [y, 0, 9])
        return len(made)

    first, mask_set = queries(0), MaskSet.main(mural)
    Edit.objects.bulk_create(Edit(mask_set=mask_set, client_id=uuid.uuid4(), version=n) for n in range(2, 5000))
    MaskSet.objects.update(version=4999)
    assert queries(1) == first
    assert len(annotator.get(f"/api/murals/{mural.pk}/mask/?since=4999&packed").content) < 200
