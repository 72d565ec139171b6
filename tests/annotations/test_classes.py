import csv
import io

import cv2
import numpy as np
import pytest

from annotations.condition import centre_line_length
from annotations.regions import Region
from tests.support.editing import block, draft_of
from tests.support.pictures import pixels_of, wall
from tests.support.work import add_mural, body, paint, restore

LOSS = block(40, 40, 80, 80)


def change(client, collection, key, **fields):
    return client.patch(f"/api/classes/{collection.classes.get(key=key).pk}/", fields)


def restored(client, mural, **settings):
    return pixels_of(body(client.get(f"/api/restorations/{restore(client, mural, **settings)['id']}/download/")))


def test_curators_add_classes_under_any_name_but_not_twice(curator, annotator, outsider, collection, mural):
    new = {"collection": collection.pk, "name": "酥碱", "colour": "#112233"}
    assert [client.post("/api/classes/", new).status_code for client in (annotator, outsider)] == [403, 404]
    made = curator.post("/api/classes/", new).data
    assert made["treatment"] == "filled" and paint(annotator, mural, LOSS, made["key"]).status_code == 200
    assert "already a class" in curator.post("/api/classes/", new | {"name": "CRACK"}).data["detail"]
    assert change(curator, collection, "crack", colour="red;x").status_code == 400
    assert change(annotator, collection, "crack", name="Mine").status_code == 403


def test_a_class_in_use_is_retired_and_the_draft_survives(curator, annotator, collection, mural):
    paint(annotator, mural, LOSS, "mould")
    assert curator.delete(f"/api/classes/{collection.classes.get(key='mould').pk}/").status_code == 405
    for key in ("mould", "wrinkle"):
        assert change(curator, collection, key, retired=True).data["retired"]
    # A stroke that was still waiting in a browser.
    assert paint(annotator, mural, block(0, 0, 5, 5), "mould").status_code == 200
    assert np.array_equal(draft_of(annotator, mural, "mould"), LOSS | block(0, 0, 5, 5))
    page = annotator.get(f"/murals/{mural.pk}/mask/").text
    assert 'value="mould"' in page and 'value="wrinkle"' not in page


def test_only_filled_classes_change_and_recorded_damage_is_no_source_of_paint(curator, collection):
    photograph, repair, kept = np.full((150, 200, 3), 90, np.uint8), block(80, 30, 120, 90), block(30, 50, 50, 60)
    photograph[LOSS], photograph[repair] = 255, (0, 255, 0)
    mural = add_mural(collection, photograph)
    for layer, mask in {"lacuna": LOSS, "repair": repair, "protected": kept}.items():
        paint(curator, mural, mask, layer)
    result = restored(curator, mural)
    assert np.array_equal((result != photograph).any(2), LOSS & ~kept)
    assert np.ptp(result[LOSS].astype(int), axis=1).max() < 3
    assert np.array_equal(restored(curator, mural, margin=6)[kept], photograph[kept])

    change(curator, collection, "repair", treatment="filled")
    change(curator, collection, "lacuna", treatment="recorded")
    assert np.array_equal((restored(curator, mural) != photograph).any(2), repair)


@pytest.mark.parametrize("degrees", [0, 10, 22, 30, 45, 67, 90, 125])
@pytest.mark.parametrize("thickness", [1, 7])
def test_a_cracks_length_hardly_depends_on_its_direction_or_width(degrees, thickness):
    reach = 400 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    ends = [(500 + side * reach).round().astype(int).tolist() for side in (1, -1)]
    crack = cv2.line(np.zeros((1000, 1000), np.uint8), *ends, 1, thickness) > 0
    assert centre_line_length(Region.from_array(crack)) == pytest.approx(800, rel=0.03)


def test_a_known_length_turns_pixels_into_centimetres(annotator, curator, collection, mural):
    other = add_mural(collection, wall(seed=1), "=壁画.png")
    for each in (mural, other):
        paint(annotator, each, LOSS, "lacuna")
    paint(annotator, mural, block(20, 100, 121, 101), "crack")
    assert annotator.put(f"/api/murals/{mural.pk}/scale/", {"pixels": 50, "centimetres": 0}).status_code == 400
    assert annotator.put(f"/api/murals/{mural.pk}/scale/", {"pixels": 50, "centimetres": 5}).data["pixels_per_cm"] == 10
    crack, lacuna = annotator.get(f"/api/murals/{mural.pk}/condition/").data
    assert (crack["length_cm"], lacuna["area_cm2"], lacuna["length_cm"]) == (10, 16, None)

    paint(annotator, mural, block(71, 100, 121, 101), "crack", False)
    text = curator.get(f"/api/collections/{collection.pk}/condition/csv/").content.decode("utf-8-sig")
    rows = {(row["mural"], row["class"]): row for row in csv.DictReader(io.StringIO(text))}
    assert rows["wall", "Crack"]["length_cm"] == "5.0"
    assert [rows["'=壁画", "Lacuna"][name] for name in ("pixels", "area_cm2")] == ["1600", ""]
    assert [rows["(all murals)", "Lacuna"][name] for name in ("pixels", "area_cm2")] == ["3200", "16.0"]
    report = curator.get(f"/collections/{collection.pk}/condition/").text
    assert "16.00 cm²" in report and "1 mural with no scale" in report
