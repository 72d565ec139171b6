import json
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.management.commands.score import Command


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A picture that is a fifth of the range too bright inside its mask, on an offline machine with no weights."""

    def offline(*file):
        raise ConnectionError

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MURALSITE_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    truth, mask = np.random.default_rng(0).integers(0, 200, (40, 60, 3), np.uint8), np.zeros((40, 60), bool)
    mask[10:30, 15:45] = True
    image = np.where(mask[..., None], truth + 51, truth)
    for name, pixels in {"truth": truth, "mask": mask, "image": image, "small": truth[:8]}.items():
        Image.fromarray(pixels).save(f"{name}.png")


def run(arguments):
    out = StringIO()
    call_command(Command(), *arguments.split(), stdout=out)
    return out.getvalue()


def report(arguments):
    return json.loads(run(f"{arguments} --json"), parse_constant=pytest.fail)


def test_json_has_every_metric_for_the_whole_image_and_inside_the_mask():
    scores = report("image.png --reference truth.png --mask mask.png")
    assert set(scores) == {*METRICS, "inside_mask", "notes", "about"}
    assert scores["mse"] == pytest.approx(0.01)
    assert scores["inside_mask"]["mse"] == pytest.approx(0.04)
    assert "brisque" not in scores["inside_mask"]
    assert scores["inside_mask"]["colour_bias"] > 10 > scores["colour_bias"] and scores["seam_step"] > 10
    assert scores["about"]["psnr"]["higher_is_better"] is True
    assert scores["about"]["brisque"]["weights"].startswith("brisque-live")


def test_without_a_reference_only_no_reference_metrics_appear_and_missing_ones_are_null():
    scores = report("image.png")
    assert "ssim" not in scores
    assert isinstance(scores["brisque"], float)
    assert scores["arniqa"] is None
    assert "not installed" in scores["notes"]["arniqa"]


def test_a_mask_alone_adds_fill_quality_which_a_colour_cast_lowers():
    cast, true = (report(f"{name}.png --mask mask.png") for name in ("image", "truth"))
    assert 0 < cast["fill_quality"] < true["fill_quality"] <= 1 and isinstance(cast["brisque"], float)
    assert cast["about"]["fill_quality"]["higher_is_better"] and "fill_quality" not in report("image.png")


def test_identical_images_give_valid_json():
    scores = report("truth.png --reference truth.png")
    assert (scores["ssim"], scores["mse"], scores["psnr"]) == (1, 0, None)
    assert "identical" in scores["notes"]["psnr"]


def test_one_undefined_score_does_not_stop_the_others():
    scores = report("small.png --reference small.png")
    assert (scores["ssim"], scores["uqi"]) == (None, 1)
    assert "at least 11 × 11" in scores["notes"]["ssim"]


def test_the_table_shows_chosen_metrics_with_their_direction():
    lines = run("image.png --reference truth.png --mask mask.png --metric psnr --metric dbcnn").splitlines()
    assert [" ".join(line.split()) for line in lines[:3]] == [
        "Metric Better Whole image Inside mask",
        "PSNR higher 20 13.979",
        "DBCNN higher not installed",
    ]
    assert "hf download" in lines[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.png", "absent.png"),
        ("image.png --reference small.png", "sizes differ.*60 × 40.*60 × 8"),
        ("image.png --reference truth.png --mask small.png", "small.png"),
        ("image.png --metric ssim", "--reference is needed for SSIM"),
        ("image.png --metric fill_quality", "--mask is needed for Fill quality"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run(arguments)
