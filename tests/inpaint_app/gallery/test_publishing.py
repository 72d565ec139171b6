import pytest

from tests.support.pictures import crack, wall
from tests.support.work import add_mural, body, paint, restore


@pytest.fixture
def restoration(curator, mural):
    paint(curator, mural, crack())
    return restore(curator, mural)


def publish(curator, collection):
    return curator.put(f"/api/collections/{collection.pk}/publication/")


def on_show(visitor):
    return visitor.get("/api/public/exhibits/").data["results"]


def test_an_unrestored_collection_is_not_published(curator, collection, mural, visitor):
    assert "Restore a mural first" in publish(curator, collection).data["detail"]
    assert visitor.get(f"/gallery/{collection.pk}/").status_code == 404


def test_later_work_stays_private_until_the_curator_chooses_it(curator, collection, mural, restoration, visitor):
    publish(curator, collection)
    newer, other = restore(curator, mural, margin=1), add_mural(collection, wall(seed=1))
    paint(curator, other, crack())
    restore(curator, other)
    assert [exhibit["restoration"] for exhibit in on_show(visitor)] == [restoration["id"]]
    curator.post("/api/exhibits/", {"restoration": newer["id"]})
    assert [exhibit["restoration"] for exhibit in on_show(visitor)] == [newer["id"]]


@pytest.mark.parametrize(
    "withdrawal",
    [
        "collections/{collection}/publication",
        "collections/{collection}",
        "murals/{mural}",
        "restorations/{restoration}",
        "exhibits/{exhibit}",
    ],
)
def test_withdrawal_takes_effect_at_once(curator, collection, mural, restoration, visitor, withdrawal):
    publish(curator, collection)
    exhibit = on_show(visitor)[0]["id"]
    tile = f"/api/public/exhibits/{exhibit}/restored/tiles/0/0/0/"
    seen = visitor.get(tile)
    assert body(seen) == body(curator.get(f"/api/restorations/{restoration['id']}/tiles/0/0/0/"))
    assert seen["Cache-Control"] == "no-cache"
    assert visitor.get(tile, headers={"If-None-Match": seen["ETag"]}).status_code == 304
    ids = {"collection": collection.pk, "mural": mural.pk, "restoration": restoration["id"], "exhibit": exhibit}
    assert curator.delete(f"/api/{withdrawal.format(**ids)}/").status_code == 204
    assert visitor.get(tile, headers={"If-None-Match": seen["ETag"]}).status_code == 404
    assert visitor.get(f"/gallery/murals/{exhibit}/").status_code == 404 and not on_show(visitor)


def test_deleting_the_only_chosen_mural_publishes_no_other(curator, collection, mural, restoration, visitor):
    other = add_mural(collection, wall(seed=1))
    paint(curator, other, crack())
    curator.post("/api/exhibits/", {"restoration": restore(curator, other)["id"]})
    curator.delete(f"/api/murals/{other.pk}/")
    assert publish(curator, collection).status_code == 400 and not on_show(visitor)
