import json
import re
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from muralsite.errors import Refusal

CLEAN = np.random.default_rng(0).integers(0, 250, (64, 96, 3), np.uint8)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = np.zeros((64, 96), np.uint8)
    line[:, 40:43] = 255
    for name, pixels in (("murals/wall.png", CLEAN), ("masks/wall.png", line), ("samples/crack.png", 200 - line // 2)):
        Path(name).parent.mkdir()
        Image.fromarray(pixels).save(name)


def run(line):
    call_command(*line.split())


def read(path):
    return np.asarray(Image.open(path))


def test_simulate_writes_the_damaged_mural_and_its_mask():
    run("simulate murals/wall.png --damage mould --coverage 0.25 --seed 3 -o new/out")
    damaged, mask = read("new/out/damaged.png"), read("new/out/mask.png")
    assert np.array_equal((damaged != CLEAN).any(2) * 255, mask)
    assert (mask > 0).mean() == pytest.approx(0.25, abs=0.001)


def test_simulate_takes_a_sample_and_a_threshold():
    run("simulate murals/wall.png --damage crack --sample samples/crack.png --low 100 -o out")
    assert np.array_equal(read("out/mask.png"), read("masks/wall.png"))


@pytest.mark.parametrize("inputs", ["murals/damaged.png", "murals/wall.png --sample murals/damaged.png"])
def test_simulate_never_overwrites_an_input(inputs):
    Image.fromarray(CLEAN).save("murals/damaged.png")
    with pytest.raises(Refusal, match="one of the inputs"):
        run(f"simulate {inputs} --damage crack -o murals")
    assert np.array_equal(read("murals/damaged.png"), CLEAN)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulate absent.png --damage crack -o out", "absent.png"),
        ("simulate murals/wall.png --damage crack --coverage 30 -o out", "Coverage is a share"),
        ("realism murals samples -o out/report.html", "wall.png has no mask"),
        ("realism murals masks -o out", "should end in .html"),
        ("build_dataset absent -o out", "no folder"),
        ("build_dataset murals --sample samples -o out", "KIND=PATH"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(line, cause):
    with pytest.raises((Refusal, CommandError), match=cause):
        run(line)
    assert not Path("out").exists()


def test_realism_writes_a_report_that_needs_no_other_file():
    run("realism murals masks --damage peeling wrinkle --sample crack=samples --repeats 1 -o report.html")
    html = Path("report.html").read_text(encoding="utf-8")
    assert re.findall('scope="row">(.*?)<', html) == ["real", "peeling", "wrinkles", "real", "cracks"]
    assert re.findall('(?:src|href)="(.{14})', html) == ["data:image/png"] * 4


def test_build_dataset_scales_crops_and_uses_samples():
    run("build_dataset murals --crop 32 --size 16 --damage crack random --sample crack=samples -o set")
    crops = json.loads(Path("set/manifest.json").read_text())["crops"]
    assert [crop["sample"] for crop in crops] == ["samples/crack.png", None] * 3
    halved = CLEAN[:32, :32].reshape(16, 2, 16, 2, 3).mean((1, 3))
    assert np.abs(read(Path("set", crops[0]["clean"])) - halved).max() <= 0.5
