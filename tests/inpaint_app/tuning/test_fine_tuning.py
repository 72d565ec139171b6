import hashlib

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from inpaint_app.models import Restoration
from inpaint_app.tuning.models import OwnModel
from inpaint_app.tuning.paint import Paint
from muralsite.celery import app
from muralsite.jobs.models import Job
from tests.support.pictures import crack, pixels_of, wall
from tests.support.work import add_mural, body, paint, work

pytestmark = pytest.mark.usefixtures("small_tuning")
SIZE = 320, 420


@pytest.fixture
def mural(collection, curator):
    mural = add_mural(collection, wall(*SIZE))
    paint(curator, mural, np.pad(crack(320, 40), ((0, 380), (0, 0))))
    return mural


def start(client, collection, kind="apldiff", name="Ours", steps=3):
    return client.post("/api/models/", {"collection": collection.pk, "kind": kind, "name": name, "steps": steps})


def one_job():
    job = Job.objects.filter(state="queued").order_by("created_at").first()
    app.tasks[job.kind].run(str(job.pk))
    return job.kind


def test_it_gives_way_stops_and_resumes_to_the_weights_of_an_unbroken_run(curator, collection, mural):
    url = f"/api/models/{start(curator, collection).data['id']}/"
    restoration = Restoration.request(mural, None, "telea")
    assert [one_job(), one_job()] == ["fine_tune", "restore"]
    restoration.refresh_from_db()
    stopped = curator.post(url + "stop/").data
    assert restoration.ready and (stopped["step"], stopped["job"]["state"]) == (1, "cancelled")
    assert b"Stopped at step 1 of 3" in curator.get(stopped["page"]).content
    curator.post(url + "resume/")
    work()
    whole = start(curator, collection, name="Unbroken").data["id"]
    work()
    broken, unbroken = (load_file(OwnModel.objects.get(pk=pk).weights) for pk in (stopped["id"], whole))
    assert all(torch.equal(broken[name], unbroken[name]) for name in broken)
    model = curator.get(url).data
    assert [row["step"] for row in model["curve"]] == [0, 3] and model["facts"]["kept_step"] == 3
    assert model["methods"] == ["Ours", "Ours (apldiff)", "Ours (repaint)", "Ours (copaint)"]
    assert hashlib.sha256(body(curator.get(url + "weights/"))).hexdigest() == model["sha256"]
    assert curator.post(url + "resume/").status_code == curator.post(url + "finish/").status_code == 400


def test_a_stopped_run_can_end_there_and_is_compared_with_the_shipped_model(
    curator, annotator, outsider, visitor, collection, mural
):
    url = f"/api/models/{start(curator, collection, 'auto', steps=500).data['id']}/"
    Restoration.request(mural, None, "telea")
    one_job()
    assert curator.put(url + "choice/").status_code == curator.post(url + "finish/").status_code == 400
    curator.post(url + "stop/")
    curator.post(url + "finish/")
    work()
    model = curator.get(url).data
    assert model["ready"] and (model["step"], model["methods"]) == (2, ["Ours"])
    assert [(each["label"], each["cases"]) for each in model["comparison"]["figures"]][-2:] == [
        ("SSIM", 2),
        ("PSNR", 2),
    ]
    assert all(pixels_of(body(annotator.get(f"{url}pictures/{name}/"))).any() for name in model["pictures"])
    assert b"Beside the shipped model" in annotator.get(model["page"]).content
    assert annotator.get(url + "pictures/sheet-0000009.jpg/").status_code == 404

    others = annotator, outsider, visitor
    for route in (
        url,
        f"{url}pictures/{model['pictures'][0]}/",
        model["page"],
        f"/collections/{collection.pk}/models/",
    ):
        assert [each.get(route).status_code for each in others] == [200, 404, 401 if "api" in route else 302]
    for route in (
        "get weights/",
        "post stop/",
        "post resume/",
        "post finish/",
        "put choice/",
        "delete choice/",
        "delete ",
    ):
        method, _space, tail = route.partition(" ")
        assert [getattr(each, method)(url + tail).status_code for each in others] == [403, 404, 401], route
    assert [start(each, collection).status_code for each in others] == [403, 404, 401]
    assert not outsider.get("/api/models/").data["count"]


def test_nothing_marked_in_any_class_is_read_even_if_marked_after_the_start(curator, collection):
    pixels, masks = wall(*SIZE), np.zeros((4, *SIZE[::-1]), bool)
    for mask, (y, x) in zip(masks, [(20, 30), (200, 300), (400, 100), (210, 10)], strict=True):
        mask[y, x] = True
    # Paint has no red, so any that shows comes from under a mask.
    pixels[..., 0] = 255 * masks.any(0)
    mural = add_mural(collection, pixels)
    for mask, layer in zip(masks, ("crack", "repair", "protected"), strict=False):
        paint(curator, mural, mask, layer)
    model = OwnModel.objects.get(pk=start(curator, collection).data["id"])
    held = Paint(model).avoid
    paint(curator, mural, masks[3])
    later, rng = Paint(model), np.random.default_rng(0)
    crops = later.training()
    assert later.avoid == held and not set(later.for_choosing) & set(later.for_comparing)
    assert not any(crops.plain(rng, 80)[..., 0].any() for _ in range(300))


def test_too_little_paint_is_refused_with_its_cause(curator, collection):
    assert "Add photographs" in start(curator, collection).data["detail"]
    add_mural(collection, wall(100, 100))
    assert "kind" in start(curator, collection, "gan").data
    url = f"/api/models/{start(curator, collection).data['id']}/"
    work()
    assert "too little unmasked paint" in curator.get(url).data["job"]["error"]


def test_the_line_guided_gan_is_fine_tuned_and_compared_like_the_others(curator, collection, mural):
    url = f"/api/models/{start(curator, collection, 'line-guided').data['id']}/"
    work()
    tuned = curator.get(url).data
    assert tuned["job"]["state"] == "done", tuned["job"]["error"]
    assert tuned["step"] == 3 and tuned["comparison"]["figures"]
