from annotations.models import Collection, Mural
from inpaint_app.models import Restoration
from muralsite.jobs.models import Job
from tests.support.gallery import compose, publish
from tests.support.pictures import crack, wall
from tests.support.work import add_mural, paint, restore, work


def binned(client):
    return [(item["sort"], item["name"]) for item in client.get("/api/bin/").data["results"]]


def put_back(client, sort, pk):
    return client.post("/api/bin/", {"sort": sort, "id": pk})


def test_deleting_is_undone_with_whatever_held_it(curator, annotator, outsider, collection, mural, version):
    for path in (f"restorations/{version['id']}", f"murals/{mural.pk}", f"collections/{collection.pk}"):
        assert curator.delete(f"/api/{path}/").status_code == 204
    assert binned(curator) == [("collection", "Cave 285"), ("mural", "wall"), ("restoration", "wall: Telea")]
    assert b"wall: Telea" in curator.get("/bin/").content
    for client in (annotator, outsider):
        assert not binned(client) and put_back(client, "mural", mural.pk).status_code == 404
        assert client.delete("/api/bin/").data["count"] == 0
    assert put_back(curator, "restoration", version["id"]).status_code == 204
    assert curator.get(f"/api/restorations/{version['id']}/tiles/0/0/0/").status_code == 200 and not binned(curator)


def test_a_mural_that_was_added_again_keeps_its_file(curator, collection, mural):
    curator.delete(f"/api/murals/{mural.pk}/")
    again = add_mural(collection)
    assert "added again" in put_back(curator, "mural", mural.pk).data["detail"]
    assert curator.delete("/api/bin/").data == {"count": 1, "notes": []}
    assert again.original_path.exists() and not mural.working_path.exists()


def test_emptying_frees_rows_and_files(curator, collection, settings):
    paint(curator, mural := add_mural(collection, wall(seed=81)), crack())
    kept, gone = restore(curator, mural), restore(curator, mural, margin=1)
    curator.post(f"/api/restorations/{gone['id']}/derivatives/", {"kind": "neutral"})
    work()
    curator.delete(f"/api/restorations/{gone['id']}/")
    assert curator.delete("/api/bin/").data["count"] == 1
    assert [kept["id"] in path.name for path in mural.working_path.parent.glob("*.zip")] == [True]
    compose(curator, kept, {1: restore(curator, mural, margin=2)})
    curator.post("/api/damaged-copies/", {"mural": mural.pk, "damage": "peeling"})
    work()
    assert Mural.objects.count() == 2
    curator.delete(f"/api/collections/{collection.pk}/")
    assert curator.delete("/api/bin/").data == {"count": 1, "notes": []}
    assert not any(model.objects.exists() for model in (Collection, Mural, Restoration, Job))
    assert not mural.working_path.parent.exists() and not mural.original_path.exists()


def test_emptying_spares_what_is_used(curator, collection, mural, version):
    def spared(path):
        curator.delete(f"/api/{path}/")
        return " ".join(curator.delete("/api/bin/").data["notes"])

    study = curator.post("/api/studies/", {"collection": collection.pk, "title": "Blind", "launch": True}).data
    work()
    exhibit = publish(curator, composite := compose(curator, version, {1: None}))
    for path in (f"restorations/{version['id']}", f"murals/{mural.pk}", f"collections/{collection.pk}"):
        notes = spared(path)
    assert notes.count("the study “Blind” uses it") == 3
    put_back(curator, "restoration", version["id"])
    assert spared(f"studies/{study['id']}") == ""
    assert "a composite uses it" in spared(f"restorations/{version['id']}")
    assert "a publication uses it" in spared(f"restorations/{composite['id']}")
    put_back(curator, "restoration", composite["id"])
    curator.delete(f"/api/exhibits/{exhibit['id']}/")
    assert spared(f"restorations/{composite['id']}") == "" and not Restoration.objects.exists()
