import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from tests.support import gallery
from tests.support.pictures import crack, pixels_of, wall
from tests.support.work import add_mural, body, paint, restore, work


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
    curator.post("/api/exhibits/", {"restoration": newer["id"]}, "multipart")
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
    service, api = f"/iiif/image/{exhibit}-original", f"/api/public/exhibits/{exhibit}"
    others = [f"{service}/info.json", f"{service}/full/max/0/default.jpg", f"/iiif/collections/{collection.pk}"]
    others += [f"/iiif/murals/{exhibit}/manifest", f"/iiif/murals/{exhibit}/damage", f"/gallery/{collection.pk}/"]
    others += [f"{api}/provenance/", f"{api}/parts/", f"{api}/outline/tiles/0/0/0/"]
    others += [f"/gallery/murals/{exhibit}/provenance/"]
    assert {(answer.status_code, answer["Cache-Control"]) for answer in map(visitor.get, others)} == {(200, "no-cache")}
    ids = {"collection": collection.pk, "mural": mural.pk, "restoration": restoration["id"], "exhibit": exhibit}
    assert curator.delete(f"/api/{withdrawal.format(**ids)}/").status_code == 204
    assert visitor.get(tile, headers={"If-None-Match": seen["ETag"]}).status_code == 404
    assert visitor.get(f"/gallery/murals/{exhibit}/").status_code == 404 and not on_show(visitor)
    assert {visitor.get(url).status_code for url in others} == {404}
    assert all(b"Cave 285" not in visitor.get(url).content for url in ("/gallery/", "/iiif/collections"))


def test_deleting_the_only_chosen_mural_publishes_no_other(curator, collection, mural, restoration, visitor):
    other = add_mural(collection, wall(seed=1))
    paint(curator, other, crack())
    curator.post("/api/exhibits/", {"restoration": restore(curator, other)["id"]})
    curator.delete(f"/api/murals/{other.pk}/")
    assert publish(curator, collection).status_code == 400 and not on_show(visitor)


def test_publishing_one_mural_publishes_no_other_that_was_only_chosen(curator, collection, restoration, visitor):
    paint(curator, other := add_mural(collection, wall(seed=1), "secret.png"), crack())
    chosen = curator.post("/api/exhibits/", {"restoration": restore(curator, other)["id"]}).data
    assert not chosen["published"] and gallery.publish(curator, restoration)["published"]
    assert [exhibit["title"] for exhibit in on_show(visitor)] == ["wall"]
    assert visitor.get(f"/iiif/murals/{chosen['id']}/manifest").status_code == 404
    assert b"No mural matches" in visitor.get("/gallery/?q=secret").content


def test_many_are_published_by_their_version_of_record(curator, collection, mural, restoration, visitor):
    def act(verb):
        return curator.post(f"/api/collections/{collection.pk}/catalogue/{verb}/", {"all": True}).data

    newer, _unrestored = restore(curator, mural, margin=1), add_mural(collection, wall(seed=1))
    curator.patch(f"/api/catalogue/{mural.pk}/", {"record": restoration["id"]})
    assert act("publish") == {"count": 1, "notes": ["Not published, because they have not been restored: 1."]}
    curator.patch(f"/api/catalogue/{mural.pk}/", {"record": newer["id"]})
    act("publish")
    assert [exhibit["restoration"] for exhibit in on_show(visitor)] == [restoration["id"]]
    assert act("unpublish")["count"] == 1 and not on_show(visitor)


def test_a_newer_mask_outdates_a_publication_and_never_replaces_it(curator, mural, restoration, visitor):
    def outdated():
        return curator.get("/api/exhibits/").data["results"][0]["outdated"]

    assert not gallery.publish(curator, restoration)["outdated"]
    paint(curator, mural, crack(), "mould")
    assert outdated() and on_show(visitor)[0]["restoration"] == restoration["id"]
    paint(curator, mural, crack(), "mould", value=False)
    assert not outdated()


def test_the_terms_hold_for_tiles_iiif_and_exports_alike(curator, collection, visitor):
    paint(curator, mural := add_mural(collection, wall(2601, 300)), crack(2601, 300))
    version = restore(curator, mural)
    exhibit = gallery.publish(curator, version, largest=2000)["id"]
    api, service = f"/api/public/exhibits/{exhibit}", f"/iiif/image/{exhibit}-restored"

    def width(url):
        return pixels_of(body(visitor.get(url))).shape[1]

    for side in ("original", "restored", "tratteggio", "neutral", "outline"):
        assert [visitor.get(f"{api}/{side}/tiles/{level}/0/0/").status_code for level in (0, 1)] == [404, 200]
    assert visitor.get(f"{service}/info.json").json()["width"] == 1300
    assert (
        width(f"{service}/0,0,100,100/max/0/default.png") == 100 and width(f"{service}/full/max/0/default.jpg") == 1200
    )
    for beyond in ("full/1300,", "0,0,100,100/200,", "0,0,100,100/^200,", "1300,0,10,10/max"):
        assert visitor.get(f"{service}/{beyond}/0/default.jpg").status_code == 400
    assert {visitor.get(f"{api}/export/{form}/").status_code for form in ("master", "web", "fill")} == {403}
    gallery.publish(curator, version, downloads=True)
    whole = [f"{service}/full/max/0/default.jpg", f"{api}/export/master/?style=original"]
    assert {width(url) for url in (*whole, *(f"{api}/export/{form}/" for form in ("master", "web", "fill")))} == {1300}
    gallery.publish(curator, version, largest=None)
    assert width(whole[1]) == 2601


def test_what_the_first_release_published_stays_public_on_its_old_terms(curator, collection, restoration, visitor):
    call_command("migrate", "gallery", "0001", verbosity=0)
    try:
        old = MigrationLoader(connection).project_state(("gallery", "0001_initial")).apps
        opened = old.get_model("gallery", "Gallery").objects.create(collection_id=collection.pk, published=True)
        exhibit = opened.exhibits.create(mural_id=restoration["mural"], restoration_id=restoration["id"])
    finally:
        call_command("migrate", verbosity=0)
    work()
    [now] = curator.get("/api/exhibits/").data["results"]
    assert now["published"] and not any(now[name] for name in ("outdated", "downloads", "names", "largest"))
    assert visitor.get(f"/api/public/exhibits/{exhibit.pk}/provenance/").data["check"]["passed"]
    assert curator.get("/api/catalogue/?q=WALL&state=published&damage=damage").data["count"] == 1
