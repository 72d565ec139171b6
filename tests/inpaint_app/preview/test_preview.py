import numpy as np

from annotations.models import MaskSet
from inpaint_app.preview import rendering
from muralsite.jobs.models import Job
from tests.support.editing import block
from tests.support.pictures import pixels_of, wall
from tests.support.work import add_mural, paint, work


def ask(client, mural, box=(0, 0, 5000, 5000), **more):
    return client.post("/api/previews/", {"mask": MaskSet.main(mural).pk, "box": box, **more})


def finished(client, asked):
    work()
    return client.get(f"/api/previews/{asked.data['id']}/").data


def laid_out(client, preview, width, height):
    left, top, across, down = preview["box"]
    rgba = np.zeros((height, width, 4), np.uint8)
    rgba[top : top + down, left : left + across] = pixels_of(client.get(preview["image"]).content)
    return rgba


def test_it_fills_what_is_masked_in_view_and_nothing_else(annotator, outsider, collection):
    truth, size = wall(600, 300), (600, 300)
    loss, kept = block(100, 100, 560, 110, size), block(300, 0, 320, 300, size)
    mural = add_mural(collection, np.where(loss[..., None], 255, truth).astype(np.uint8))
    for layer, mask in {"crack": loss, "protected": kept, "repair": block(200, 150, 250, 200, size)}.items():
        paint(annotator, mural, mask, layer)
    preview = finished(annotator, ask(annotator, mural, (150, 0, 900, 900)))
    rgba, wanted = laid_out(annotator, preview, *size), loss & ~kept & block(150, 0, 600, 300, size)
    assert np.array_equal(rgba[..., 3] > 0, wanted)
    assert np.abs(rgba[..., :3].astype(int) - truth)[wanted].mean() < 15
    assert Job.objects.get(kind="preview").queue == "cpu"
    assert ask(outsider, mural).status_code == outsider.get(preview["image"]).status_code == 404


def test_a_view_with_much_damage_is_previewed_at_a_smaller_scale(annotator, collection, monkeypatch):
    monkeypatch.setattr(rendering, "QUICK_PIXELS", 120_000)
    mural = add_mural(collection, wall(600, 300))
    paint(annotator, mural, block(0, 20, 600, 21, (600, 300)) | block(0, 280, 600, 281, (600, 300)))
    preview = finished(annotator, ask(annotator, mural))
    assert (preview["level"], preview["box"]) == (1, [0, 0, 600, 300])
    assert (pixels_of(annotator.get(preview["image"]).content)[..., 3] > 0).sum() == 600
    assert finished(annotator, ask(annotator, mural, patient=True))["level"] == 0


def test_it_says_when_there_is_nothing_to_fill_or_to_fill_from(annotator, mural):
    left = ask(annotator, mural)
    empty = finished(annotator, ask(annotator, mural))
    assert (empty["job"]["state"], empty["image"]) == ("done", None)
    assert finished(annotator, left)["job"]["state"] == "cancelled"
    paint(annotator, mural, block(0, 0, 200, 150))
    assert "no intact paint" in finished(annotator, ask(annotator, mural))["job"]["error"]
    assert "outside" in ask(annotator, mural, (200, 0, 9, 9)).data["detail"]
