import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from inpaint_app.lab.experiment.store import Store
from inpaint_app.models import Restoration
from muralsite.jobs.models import Job
from tests.support.pictures import png, wall
from tests.support.work import add_mural, body, paint, work

SMALL = {"crop": 48, "size": 48}
EXPERIMENT = {"methods": ["telea"], "metrics": ["ssim", "brisque"], "crops": 2, **SMALL}


@pytest.fixture
def masked(collection, curator):
    """Two crops, of which the left one is damaged; beside it are a clean mural and a damaged copy of that."""
    mural, mask = add_mural(collection, wall(96, 48), "damaged.png"), np.zeros((48, 96), bool)
    mask[10:30, 10:20] = True
    paint(curator, mural, mask)
    clean = add_mural(collection, wall(96, 48, 1), "clean.png")
    curator.post("/api/damaged-copies/", {"mural": clean.pk, "damage": "random"})
    return mural


def start(client, kind, collection, **options):
    response = client.post(f"/api/{kind}/", {"collection": collection.pk, **options})
    assert response.status_code == 201, response.data
    return f"/api/{kind}/{response.data['id']}/"


def finished(client, url):
    work()
    run = client.get(url).data
    assert run["job"]["state"] == "done", run["job"]["error"]
    return run


def methods_in(run):
    return {table["key"]: {row["method"] for row in table["rows"]} for table in run["summary"]["tables"]}


def test_an_experiment_takes_clean_paint_as_truth_and_masks_as_real_damage(curator, collection, masked):
    Restoration.bring(masked, None, "Conservator", io.BytesIO(png(wall(96, 48, 2))), "by-hand.png")
    url = start(curator, "experiments", collection, **EXPERIMENT | {"crops": 9})
    run = finished(curator, url)
    cases = json.loads(body(curator.get(f"{url}files/experiment.json/")))["cases"]
    places = {(case["setup"], case["mural"], case["box"][0]) for case in cases if case["setup"] in ("random", "real")}
    assert places == {
        ("random", "clean", 0),
        ("random", "clean", 48),
        ("random", "damaged", 48),
        ("real", "damaged", 0),
    }
    assert methods_in(run)["real"] == {"Unrestored", "Telea", "Conservator"}
    assert "Against the truth" in curator.get(run["page"]).text


def test_a_restoration_does_not_wait_for_the_end_of_an_experiment(curator, collection, masked, monkeypatch):
    monkeypatch.setattr("inpaint_app.lab.tasks.SLICE_SECONDS", 0)
    url = start(curator, "experiments", collection, **EXPERIMENT, setups=["random"])
    Restoration.request(masked, None, "telea")
    assert finished(curator, url)["summary"]["tables"][0]["rows"][0]["count"] == 2
    # `work` takes the oldest job first, as a worker does.
    jobs = Job.objects.filter(kind__in=["restore", "run_experiment"], state="done").order_by("created_at")
    assert [job.kind for job in jobs] == ["run_experiment", "restore", "run_experiment"]


def test_exported_inputs_come_back_as_a_named_method(curator, collection, masked):
    url = start(curator, "experiments", collection, **EXPERIMENT)

    def bring(data):
        return curator.post(
            f"{url}results/", {"method": "LaMa", "file": SimpleUploadedFile("r.zip", data)}, "multipart"
        )

    assert "has not finished" in bring(b"zip").data["detail"]
    finished(curator, url)
    inputs, results = zipfile.ZipFile(io.BytesIO(body(curator.get(f"{url}files/inputs.zip/")))), io.BytesIO()
    assert {name.split("/")[0] for name in inputs.namelist()} == {"images", "masks"}
    with zipfile.ZipFile(results, "w") as archive:
        for name in (name for name in inputs.namelist() if name.startswith("images/")):
            archive.writestr(name, inputs.read(name))
    assert bring(results.getvalue()).data == {"method": "LaMa", "taken": 7, "missing": 0, "changed_outside": 0}
    methods = methods_in(finished(curator, url))
    assert "LaMa" in methods["whole"] & methods["real"] and methods["paired"] == {"Telea − LaMa"}


def test_the_command_reads_a_collection(collection, masked, tmp_path, monkeypatch):
    # It would move this process's temporary folder.
    monkeypatch.setattr("muralsite.preparation.prepare_site", lambda: None)
    call_command("evaluate", "-o", tmp_path / "out", "--collection", collection.name, "--method", verbosity=0)
    assert [(case.setup, case.mural) for case in Store(tmp_path / "out").cases] == [("real", "damaged")]


def test_a_data_set_leaves_out_marked_damage_and_splits_by_mural(curator, collection, masked):
    url = start(curator, "datasets", collection, **SMALL)
    finished(curator, url)
    archive = zipfile.ZipFile(io.BytesIO(body(curator.get(f"{url}files/dataset.zip/"))))
    crops = json.loads(archive.read("manifest.json"))["crops"]
    assert {(crop["mural"], crop["x"]) for crop in crops} == {("clean", 0), ("clean", 48), ("damaged", 48)}
    assert sorted(split for _mural, split in {(crop["mural"], crop["split"]) for crop in crops}) == ["test", "train"]
    assert {crop[role] for crop in crops for role in ("clean", "damaged", "mask")} < set(archive.namelist())


def test_a_realism_report_measures_real_damage_only(curator, collection, masked):
    url = start(curator, "realism-reports", collection, kinds=["crack"], repeats=1)
    assert finished(curator, url)["summary"] == {"cases": 1}
    assert f"{200 / (96 * 48):.1%}" in curator.get(f"{url}files/report.html/").text


def test_work_with_nothing_to_work_on_says_why(curator, collection):
    assert "Add photographs" in curator.post("/api/datasets/", {"collection": collection.pk}).data["detail"]
    add_mural(collection)
    causes = {"experiments": "smaller than a crop", "datasets": "smaller than a 512", "realism-reports": "Mask a mural"}
    for kind, cause in causes.items():
        url = start(curator, kind, collection, methods=["telea"])
        work()
        assert cause in curator.get(url).data["job"]["error"]
    assert (
        "to the crop’s 512" in curator.post("/api/datasets/", {"collection": collection.pk, "size": 600}).data["detail"]
    )


def test_members_read_curators_run_and_outsiders_see_nothing(curator, annotator, outsider, collection, mural):
    url = start(curator, "experiments", collection, **EXPERIMENT, setups=["random"])
    page = finished(curator, url)["page"]
    for client, reading, changing in ((annotator, 200, 403), (outsider, 404, 404)):
        for address in (url, f"{url}files/report.html/", page, f"/collections/{collection.pk}/lab/"):
            assert client.get(address).status_code == reading
        assert client.post("/api/experiments/", {"collection": collection.pk, **EXPERIMENT}).status_code == changing
        assert client.post(f"{url}results/", {}, "multipart").status_code == changing
        assert client.delete(url).status_code == changing
    assert curator.delete(url).status_code == 204
    assert curator.get(page).status_code == 404
