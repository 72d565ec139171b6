import re

import iiif_prezi3
import numpy as np
import pytest
from matplotlib.path import Path

from annotations.regions import Region
from inpaint_app.engine.sparse import Box
from inpaint_app.gallery.iiif import parameters
from inpaint_app.gallery.iiif.presentation import _traced
from muralsite.errors import Refusal
from tests.support.gallery import exported, losses, publish
from tests.support.pictures import crack, pixels_of, wall
from tests.support.work import add_mural, body, paint, restore


def test_manifests_and_collections_parse_and_tell_evidence_from_hypothesis(curator, visitor, collection, mural):
    for layer, mask in zip(("damage", "mould", "protected"), losses(), strict=True):
        paint(curator, mural, mask, layer)
    curator.patch(f"/api/catalogue/{mural.pk}/", {"rights": "CC BY 4.0", "site": "<b>Cave</b>", "description": "Sui"})
    publish(curator, restore(curator, mural))
    top = visitor.get("/iiif/collections").json()
    gallery = visitor.get(top["items"][0]["id"]).json()
    manifest = visitor.get(gallery["items"][0]["id"]).json()
    damage = visitor.get(manifest["items"][0]["annotations"][0]["id"]).json()
    assert iiif_prezi3.Collection(**top).items and iiif_prezi3.Collection(**gallery).items
    assert iiif_prezi3.Manifest(**manifest).items and iiif_prezi3.AnnotationPage(**damage).items
    choice = manifest["items"][0]["items"][0]["items"][0]["body"]
    labels = [each["label"]["en"][0] for each in choice["items"]]
    assert choice["type"] == "Choice" and labels == ["Original", "Reconstruction", "Tratteggio", "Neutral tone"]
    assert all(pixels_of(body(visitor.get(each["id"]))).shape == (150, 200, 3) for each in choice["items"])
    assert "4.8% of the picture is filled in" in manifest["requiredStatement"]["value"]["en"][0]
    assert manifest["rights"] == "http://creativecommons.org/licenses/by/4.0/" and "<b>" not in str(manifest)
    assert sorted(each["body"]["value"] for each in damage["items"]) == ["Damage: 2.4%", "Mould: 2.4%"]


def test_damage_is_traced_along_its_pixels_edges():
    mask = np.random.default_rng(0).random((12, 15)) < 0.5
    centres, inside = np.dstack(np.mgrid[:12, :15][::-1]).reshape(-1, 2) + 0.5, np.zeros(12 * 15, bool)
    for path in _traced(Region.from_array(mask), 1):
        inside ^= Path(np.array(re.findall(r"(\d+),(\d+)", path), int)).contains_points(centres)
    assert np.array_equal(inside.reshape(12, 15), mask)


def test_regions_are_the_stored_pixels_and_a_viewers_every_tile_is_there(curator, visitor, collection):
    paint(curator, mural := add_mural(collection, wall(1025, 601)), crack(1025, 601))
    service = f"/iiif/image/{publish(curator, version := restore(curator, mural))['id']}-restored"
    master = pixels_of(exported(curator, version))
    part = pixels_of(body(visitor.get(f"{service}/500,280,40,300/max/!90/color.png")))
    assert np.array_equal(part, np.rot90(master[280:580, 500:540][:, ::-1], -1))
    for scale in visitor.get(f"{service}/info.json").json()["tiles"][0]["scaleFactors"]:
        for left, top in np.mgrid[: 1025 : 512 * scale, : 601 : 512 * scale].reshape(2, -1).T:
            truth = master[top : top + 512 * scale, left : left + 512 * scale]
            height, width = truth[::scale, ::scale].shape[:2]
            url = f"{service}/{left},{top},{truth.shape[1]},{truth.shape[0]}/{width},{height}/0/default.jpg"
            assert np.abs(pixels_of(body(visitor.get(url))) - truth[::scale, ::scale].astype(int)).mean() < 9


def test_no_size_passes_the_region_or_the_limit():
    rng, limit, given = np.random.default_rng(0), parameters.Limit(1200, 900_000), 0
    for width, height, a, b in rng.integers(1, 10 ** rng.integers(1, 6, (300, 4))).tolist():
        for text in ("max", f"{a},", f",{b}", f"{a},{b}", f"!{a},{b}", f"pct:{a / 7:.3f}"):
            try:
                size = parameters.size(text, Box(0, 0, width, height), limit)
            except Refusal:
                assert text != "max"
                continue
            given += 1
            assert 0 < size[0] <= min(width, 1200) and 0 < size[1] <= min(height, 1200) and np.prod(size) <= 900_000
    assert given > 600


@pytest.mark.parametrize("text", ["0,0,0,5", "200,0,5,5", "pct:0,0,0,5", "-1,0,5,5", "1,2,3", "pct:nan,0,5,5"])
def test_an_empty_region_is_refused(text):
    with pytest.raises(Refusal):
        parameters.region(text, Box(0, 0, 200, 150))
