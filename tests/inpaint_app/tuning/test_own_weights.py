import hashlib
import io
import json

import numpy as np
import pytest
import torch
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from safetensors.torch import load_file, save_file

from inpaint_app.engine.methods import registry
from inpaint_app.engine.methods.foreign import WeightsError, inspect
from inpaint_app.engine.networks.storage import read_facts
from inpaint_app.models import Restoration
from inpaint_app.tuning.models import OwnModel
from inpaint_app.weights import method_from
from muralsite.errors import Refusal
from tests.inpaint_app.tuning.onnx_models import lama, write
from tests.support.pictures import crack, pixels_of, png, save, wall
from tests.support.work import add_mural, body, paint, restore, work


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def upload(client, collection, path, name="Ours"):
    form = {"collection": collection.pk, "name": name, "file": SimpleUploadedFile(path.name, path.read_bytes())}
    return client.post("/api/models/upload/", form, format="multipart")


def uploaded(client, collection, path, name="Ours"):
    url = f"/api/models/{upload(client, collection, path, name).data['id']}/"
    work()
    return url


def pixels(client, restoration):
    return pixels_of(body(client.get(f"/api/restorations/{restoration['id']}/download/")))


def command(tmp_path, *arguments):
    files = save(tmp_path / "wall.png", wall()), save(tmp_path / "mask.png", crack())
    call_command("restore", *files, "-o", tmp_path / "out.png", *arguments, stdout=io.StringIO())
    return tmp_path / "out.png"


@pytest.fixture
def masked(curator, mural):
    paint(curator, mural, crack())
    return mural


@pytest.mark.parametrize(
    ("config", "tensors", "cause"),
    [
        ({"widths": [8, 10**9]}, {}, "“widths” must be"),
        ({"widths": [8] * 40}, {}, "“widths” must be"),
        ({"widths": "8"}, {}, "“widths” must be"),
        ({"embedding": 10**10}, {}, "“embedding” must be"),
        ({"attention": [0]}, {}, "“attention” must be"),
        ({"widths": [256, 512, 1024, 2048, 2048, 2048]}, {}, "parameters. The most"),
        ({"widths": [8, 8], "light": False}, {}, "no working network"),
        ({"code": "x"}, {}, "does not describe"),
        ({}, {"scale": torch.zeros(9)}, r"“scale” is \[9\], and should be \[8\]"),
        ({}, {"scale": torch.zeros(8, dtype=torch.int8)}, "floating point"),
        ({}, {"scale": torch.full((8,), torch.nan)}, "not finite"),
        ({}, {"scale": torch.full((8,), 1e300, dtype=torch.float64)}, "not finite"),
        ({}, {"scale": None}, "lacks the tensor “scale”"),
        ({}, {"extra": torch.zeros(1)}, "no place for the tensor “extra”"),
        ({}, {"stem.weight": torch.zeros(8, 40, 3, 3)}, "output is not finite"),
    ],
)
def test_unsound_weights_are_refused_with_their_cause(tiny, tmp_path, config, tensors, cause):
    facts = {"config": read_facts(tiny / "apldiff")["config"] | config}
    kept = {name: each for name, each in (load_file(tiny / "apldiff") | tensors).items() if each is not None}
    save_file(kept, tmp_path / "bad", {"facts": json.dumps(facts)})
    with pytest.raises(WeightsError, match=cause):
        inspect(tmp_path / "bad")


def test_other_files_are_refused_with_their_cause(tiny, tmp_path):
    torch.save({"a": torch.zeros(1)}, tmp_path / "pickle")
    save_file({"a": torch.zeros(1)}, tmp_path / "describe")
    (tmp_path / "cut short").write_bytes((tiny / "auto").read_bytes()[:-9])
    (tmp_path / "neither").touch()
    (tmp_path / "damaged").write_bytes(write(tmp_path / "damaged", lama()).read_bytes()[:99])
    for cause in ("pickle", "describe", "cut short", "neither", "damaged"):
        with pytest.raises(Refusal, match=f"cannot be used.*{cause}"):
            method_from(tmp_path / cause)
    for file, name, cause in (
        ("adm", "apldiff-fast", "needs a light network"),
        ("auto", "repaint", "It runs as: auto"),
    ):
        with pytest.raises(Refusal, match=cause):
            method_from(tiny / file, name)
    assert method_from(tiny / "adm").name == "apldiff"


def test_a_refused_upload_leaves_nothing_and_one_that_fails_its_trial_is_no_method(
    curator, collection, tiny, tmp_path, settings
):
    before = set(settings.DATA_DIR.glob("tuning/*"))
    torch.save({}, tmp_path / "best.pt")
    assert (
        "best.pt cannot be used. It is a zip or a pickle"
        in upload(curator, collection, tmp_path / "best.pt").data["detail"]
    )
    assert "uses the name" in upload(curator, collection, tiny / "auto", "telea").data["detail"]
    assert set(settings.DATA_DIR.glob("tuning/*")) == before
    url = uploaded(curator, collection, write(tmp_path / "small.onnx", lama(64)))
    model = curator.get(url).data
    assert "small.onnx cannot be used" in model["job"]["error"] and not model["methods"]


@pytest.mark.parametrize("kind", ["apldiff", "onnx"])
def test_an_upload_is_a_private_method_that_gives_what_the_command_gives(
    curator, annotator, outsider, visitor, collection, masked, tiny, tmp_path, kind
):
    path = write(tmp_path / "lama.onnx", lama()) if kind == "onnx" else tiny / kind
    assert [upload(each, collection, path).status_code for each in (annotator, outsider, visitor)] == [403, 404, 401]
    url = uploaded(curator, collection, path)
    made = restore(annotator, masked, "Ours")
    assert (made["method"], made["weights_sha256"]) == ("Ours", sha256(path))
    assert np.array_equal(pixels(annotator, made), pixels_of(command(tmp_path, "--weights", path)))
    assert b'value="Ours"' in annotator.get(made["page"]).content
    assert curator.put(url + "choice/").status_code == (400 if kind == "onnx" else 200)

    listed = f"/api/methods/?collection={collection.pk}"
    assert "Ours" in [each["name"] for each in annotator.get(listed).data["results"]]
    assert outsider.get(listed).status_code == 404
    theirs = add_mural(outsider.user.memberships.get().team.collection)
    paint(outsider, theirs, crack())
    assert (
        "no method “Ours”"
        in outsider.post("/api/restorations/", {"mural": theirs.pk, "method": "Ours"}).data["method"][0]
    )


def test_the_chosen_model_stands_in_and_a_request_keeps_its_weights(curator, collection, masked, tiny, tmp_path):
    def ask(**more):
        return curator.post("/api/restorations/", {"mural": masked.pk, **more}).data

    url, shipped = uploaded(curator, collection, tiny / "auto"), registry.METHODS["auto"].weights_sha256()
    earlier = ask()
    assert curator.put(url + "choice/").data["chosen"]
    asked = [earlier, ask(), ask(shipped=True)]
    assert b"Runs as Ours" in curator.get(earlier["page"]).content
    curator.delete(url)
    asked.append(ask())
    work()
    done = [curator.get(f"/api/restorations/{each['id']}/").data for each in asked]
    expected = [("auto", shipped), ("Ours", sha256(tiny / "auto")), ("auto", shipped), ("auto", shipped)]
    assert [[(each["method"], each["weights_sha256"]) for each in batch] for batch in (asked, done)] == [expected] * 2
    assert np.array_equal(pixels(curator, done[1]), pixels_of(command(tmp_path, "--weights", tiny / "auto")))
    assert not np.array_equal(pixels(curator, done[1]), pixels(curator, done[0]))
    assert "already has a method" in upload(curator, collection, tiny / "auto", "OURS").data["detail"]


def test_a_model_that_would_make_the_default_slow_cannot_be_chosen(curator, collection, tiny):
    url = uploaded(curator, collection, tiny / "auto")
    OwnModel.objects.update(facts={"cost": 50})
    assert "too slow" in curator.put(url + "choice/").data["detail"]


def test_only_a_light_network_stands_in_for_the_fast_sampler_and_altered_weights_never_run(
    curator, collection, masked, tiny
):
    first, second = (uploaded(curator, collection, tiny / name, name.upper() + "2") for name in ("apldiff", "adm"))
    curator.put(first + "choice/"), curator.put(second + "choice/")
    assert not curator.get(first).data["chosen"]
    fast, slow = (
        curator.post("/api/restorations/", {"mural": masked.pk, "method": name}).data
        for name in ("apldiff-fast", "repaint")
    )
    assert (fast["method"], slow["method"]) == ("apldiff-fast", "ADM2 (repaint)")
    curator.delete(f"/api/restorations/{fast['id']}/")
    OwnModel.objects.get(name="ADM2").weights.write_bytes((tiny / "apldiff").read_bytes())
    work()
    assert "have been altered" in Restoration.objects.get(pk=slow["id"]).job.error
    form = {"mural": masked.pk, "method": "adm2 (copaint)", "file": SimpleUploadedFile("a.png", png(wall()))}
    assert "already has a method" in curator.post("/api/restorations/upload/", form, format="multipart").data["detail"]


def test_studies_and_experiments_run_it_beside_the_shipped_methods(curator, collection, masked, tmp_path):
    uploaded(curator, collection, path := write(tmp_path / "lama.onnx", lama()), "LaMa")
    both = {"collection": collection.pk, "methods": ["telea", "LaMa"]}
    study = curator.post("/api/studies/", both | {"title": "Ours", "murals": [masked.pk]}).data
    run = curator.post("/api/experiments/", both | {"setups": ["real"], "metrics": ["brisque"]}).data
    work()
    assert masked.restorations.get(method="LaMa").weights_sha256 == sha256(path)
    assert b"Made elsewhere" not in curator.get(study["page"]).content
    report = body(curator.get(f"/api/experiments/{run['id']}/files/report.html/")).decode()
    assert sha256(path) in report and "run elsewhere" not in report
    assert "methods" in curator.post("/api/experiments/", both | {"methods": ["MI-GAN"]}).data


def test_evaluate_takes_weights_and_remembers_them(tiny, tmp_path):
    save(tmp_path / "clean/wall.png", wall(64, 64))
    design = [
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
        "--method",
    ]
    for arguments in ([*design, "--weights", f"Mine={tiny / 'apldiff'}"], []):
        call_command(
            "evaluate", "-o", tmp_path / "out", *arguments, stdout=(printed := io.StringIO()), stderr=io.StringIO()
        )
        assert "| Random masks | Mine | 1 |" in printed.getvalue() and "Telea" not in printed.getvalue()


def test_a_worker_keeps_only_a_few_models_warm(tiny, tmp_path):
    def load(number):
        (path := tmp_path / str(number)).write_bytes((tiny / "auto").read_bytes())
        return registry.load_filler(registry.methods_on("auto", path, {})[0])

    fillers = [load(number) for number in range(registry.WARM + 1)]
    assert load(registry.WARM) is fillers[-1] and load(0) is not fillers[0]


def test_deleting_a_collection_for_good_removes_its_weights(curator, collection, tiny):
    uploaded(curator, collection, tiny / "auto")
    folder = OwnModel.objects.get().folder
    collection.delete()
    assert not folder.exists()
