import numpy as np

from inpaint_app.detection.models import JudgedLosses
from tests.support.editing import block
from tests.support.work import add_mural, paint, restore, work


def test_losses_come_worst_first_and_can_be_judged_later(annotator, outsider, visitor, collection):
    size = (600, 150)
    picture = np.full((*size[::-1], 3), 120, np.uint8)
    picture[:, 400:] += (np.arange(200) // 5 % 2 * 90).astype(np.uint8)[:, None]
    mural = add_mural(collection, picture)
    # A smear is right on plain paint, and wrong across stripes. The second loss spans two tiles.
    paint(annotator, mural, block(41, 50, 99, 101, size) | block(483, 50, 541, 101, size))
    made = restore(annotator, mural)
    url = f"/api/restorations/{made['id']}/losses/"
    worst, best = losses = annotator.get(url).data["losses"]
    assert [(loss["box"], loss["pixels"]) for loss in losses] == [([483, 50, 58, 51], 2958), ([41, 50, 58, 51], 2958)]
    [score] = (score for score in made["scores"] if score["metric"] == "fill_quality")
    assert worst["fill_quality"] < score["after"] < best["fill_quality"] and score["before"] is None

    JudgedLosses.objects.all().delete()
    assert annotator.get(url).data == {"losses": []}
    assert annotator.post(url).data["id"] == annotator.post(url).data["id"]
    work()
    assert annotator.get(url).data["losses"] == losses
    assert [each.get(url).status_code for each in (outsider, visitor)] == [404, 401]
    assert [each.post(url).status_code for each in (outsider, visitor)] == [404, 401]
