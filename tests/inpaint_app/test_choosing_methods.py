"""Slow methods never run unasked or unannounced, and one request can give several fills."""

import io
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from inpaint_app.costs import windows_in
from inpaint_app.engine.methods.registry import METHODS, load_filler
from inpaint_app.engine.planner import Level
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.lab.experiment.store import Store
from inpaint_app.lab.models import LabRun
from inpaint_app.outside import method_name
from muralsite.errors import Refusal
from tests.support.pictures import crack, pixels_of, png, save, wall
from tests.support.work import add_mural, body, paint, restore, work


@pytest.fixture
def slow_telea(monkeypatch):
    monkeypatch.setitem(METHODS, "telea", replace(METHODS["telea"], seconds=600))


def test_the_estimate_is_the_area_that_the_planner_hands_over(annotator, outsider, visitor, collection):
    mural, mask = add_mural(collection, wall(1100, 600)), crack(1100, 600)
    mask[550, 20] = True
    paint(annotator, mural, mask & (np.arange(1100) < 300), "crack")
    paint(annotator, mural, mask & (np.arange(1100) >= 300))
    paint(annotator, mural, np.eye(600, 1100, 400, dtype=bool) & ~mask, "repair")
    level = Level(None, sparse := SparseMask.from_array(mask), load_filler("apldiff"), 0, 0, None)
    level.plan(set(sparse.cells))
    planned = sum(box.width * box.height for box in level.windows.values()) / 256**2
    url = f"/api/workload/?mural={mural.pk}"
    assert annotator.get(url).data["windows"] == {str(mural.pk): planned} and windows_in(sparse) == planned
    assert outsider.get(url).data["windows"] == {} and visitor.get(url).status_code == 401


def test_evaluate_runs_a_slow_method_only_when_named_and_says_what_it_costs(tmp_path, monkeypatch):
    save(tmp_path / "clean/wall.png", wall(64, 64))
    design = [
        "-o",
        tmp_path / "out",
        "--clean",
        tmp_path / "clean",
        "--crop",
        "64",
        "--size",
        "64",
        "--setup",
        "random",
        "--metric",
        "psnr",
    ]
    call_command("evaluate", *design, verbosity=0)
    assert Store(tmp_path / "out").methods() == ["auto", "line-guided", "apldiff-fast", "telea"]
    monkeypatch.setitem(METHODS, "repaint", replace(METHODS["telea"], name="repaint", seconds=16 * 600))
    call_command("evaluate", *design, "--method", "repaint", stdout=io.StringIO(), stderr=(said := io.StringIO()))
    assert "is slow: this takes about 10 min" in said.getvalue()


def test_the_command_says_what_a_slow_method_costs(tmp_path, slow_telea):
    files = save(tmp_path / "wall.png", wall(256, 256)), save(tmp_path / "mask.png", crack(256, 256))
    call_command("restore", *files, "-o", tmp_path / "out.png", "--method", "telea", stderr=(said := io.StringIO()))
    assert "wall.png: Telea is slow: this takes about 10 min" in said.getvalue()


def test_a_studys_default_queues_no_slow_method(curator, collection, mural, slow_telea):
    other = add_mural(collection, wall(seed=1), "other.png")
    for each in (mural, other):
        paint(curator, each, crack())
    restore(curator, mural)
    asked = {"collection": collection.pk, "title": "Both", "murals": [mural.pk, other.pk]}
    assert "Choose at least one method" in curator.post("/api/studies/", asked).data["detail"]
    assert curator.post("/api/studies/", asked | {"murals": [mural.pk]}).data["methods"] == ["telea"]
    assert not other.restorations.exists()


def test_several_fills_differ_and_are_those_of_the_command(annotator, outsider, visitor, mural, tmp_path):
    paint(annotator, mural, crack())
    url, asked = "/api/restorations/several/", {"mural": mural.pk, "method": "apldiff-fast", "seed": 4, "count": 2}
    made = annotator.post(url, asked).data
    work()
    assert [(each["seed"], each["revision"]) for each in made["restorations"]] == [(4, 1), (5, 1)]
    files = save(tmp_path / "wall.png", wall()), save(tmp_path / "mask.png", crack())
    call_command(
        "restore", *files, "-o", tmp_path / "out.png", "--method", "apldiff-fast", "--seed", "4", "--fills", "2"
    )
    fills = [
        pixels_of(body(annotator.get(f"/api/restorations/{each['id']}/download/"))) for each in made["restorations"]
    ]
    assert np.array_equal(fills, [pixels_of(tmp_path / f"out-seed{seed}.png") for seed in (4, 5)])
    assert not np.array_equal(*fills)

    assert "same fill for every seed" in annotator.post(url, asked | {"method": "telea"}).data["detail"]
    assert "count" in annotator.post(url, asked | {"count": 9}).data
    assert [each.post(url, asked).status_code for each in (outsider, visitor)] == [404, 401]
    assert mural.restorations.count() == 2
    with pytest.raises(Refusal, match="same fill"):
        call_command("restore", *files, "-o", tmp_path / "out.png", "--method", "telea", "--fills", "2")


def test_a_baselines_own_results_keep_its_name():
    assert [method_name(name) for name in ("RePaint", "CoPaint", "APLDiff")] == ["RePaint", "CoPaint", "APLDiff"]


def test_scores_do_not_wait_behind_other_restorations(annotator, mural):
    paint(annotator, mural, crack())
    restore(annotator, mural, "telea")
    assert mural.restorations.get().scoring.queue == "cpu"


def test_results_brought_under_a_name_that_is_now_ours_stay_their_own(curator, collection, mural, monkeypatch):
    def bring(name):
        form = {"mural": mural.pk, "method": name, "file": SimpleUploadedFile("a.png", png(wall()))}
        return curator.post("/api/restorations/upload/", form, format="multipart")

    other = add_mural(collection, wall(seed=1), "other.png")
    for each in (mural, other):
        paint(curator, each, crack())
    with monkeypatch.context() as earlier:
        earlier.setattr("inpaint_app.outside.METHODS", {})
        bring("repaint")
    assert bring("RePaint").data["method"] == "repaint" and bring("copaint").status_code == 400
    work()
    asked = {"collection": collection.pk, "title": "Both", "methods": ["repaint"]}
    assert "cannot make one" in curator.post("/api/studies/", asked | {"murals": [other.pk]}).data["detail"]
    run = curator.post("/api/experiments/", asked | {"methods": ["telea"], "setups": ["real"], "metrics": ["brisque"]})
    work()
    store = Store(LabRun.objects.get(pk=run.data["id"]).folder)
    assert (store.brought(), list(store.runnable())) == (["repaint"], ["telea"])
    assert sum("ignored_pixels" in (store.record("repaint", case) or {}) for case in store.cases) == 1
