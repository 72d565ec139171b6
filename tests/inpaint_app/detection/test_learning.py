from scipy import ndimage

from annotations.models import MaskSet
from inpaint_app.detection.detectors import approved_walls, can_learn
from inpaint_app.engine.detection.grades import dice
from inpaint_app.models import GroundTruth
from tests.inpaint_app.detection.walls import flaked
from tests.support.editing import block, stored_mask
from tests.support.work import add_mural, paint, work


def approved(curator, collection, seed):
    picture, bare = flaked(seed, (200, 150))
    # This team masks generously.
    damage = ndimage.binary_dilation(bare, iterations=5)
    mural = add_mural(collection, picture, f"wall-{seed}.png")
    paint(curator, mural, damage)
    paint(curator, mural, block(0, 0, 20, 20), "protected")
    MaskSet.main(mural).set_status("approved", curator.user)
    return mural, damage


def test_it_learns_from_approved_masks_and_the_chosen_model_then_suggests(curator, annotator, collection, settings):
    asked = {"collection": collection.pk, "kind": "detector", "name": "Ours", "steps": 12}
    mural, damage = approved(curator, collection, 0)
    assert "two murals" in curator.post("/api/models/", asked).data["detail"]
    approved(curator, collection, 1)
    assert annotator.post("/api/models/", asked).status_code == 403
    suggestions = f"/api/murals/{mural.pk}/suggestions/"
    annotator.post(suggestions)
    made = f"/api/models/{curator.post('/api/models/', asked).data['id']}/"
    work()
    model = curator.get(made).data
    [figure] = model["comparison"]["figures"]
    assert figure["label"] == "Dice" and figure["cases"] == 1 and figure["tuned"] > figure["shipped"] + 0.02
    assert "Approved mask" in curator.get(model["page"]).text
    assert "after, on one mural held out" in annotator.get(f"/collections/{collection.pk}/").text
    assert "Learn from approved masks" in curator.get(f"/collections/{collection.pk}/").text

    assert annotator.post(suggestions).data["job"]["state"] == "done"
    curator.put(made + "choice/")
    assert annotator.post(suggestions).data["job"]["state"] == "queued"
    work()
    proposal = annotator.get(suggestions).data
    assert (proposal["detector"], proposal["weights_sha256"]) == ("Ours", model["sha256"])
    assert dice(stored_mask(annotator.get(suggestions + "tiles/").json(), 200, 150), damage) > 0.5
    assert len(list((settings.DATA_DIR / f"murals/{mural.pk}").glob("evidence-*"))) == 1


def test_drafts_teach_nothing_and_a_damaged_copy_stays_with_its_source(curator, collection, mural):
    paint(curator, mural, block(0, 0, 9, 9))
    MaskSet.main(mural).freeze(None)
    (source, _), (copy, _) = approved(curator, collection, 1), approved(curator, collection, 2)
    assert [len(wall) for wall in approved_walls(collection.pk)] == [1, 1] and can_learn(collection.pk)
    GroundTruth.objects.create(mural=copy, source=source, revision=MaskSet.main(copy).freeze(None), recipe={})
    assert [len(wall) for wall in approved_walls(collection.pk)] == [2] and not can_learn(collection.pk)
