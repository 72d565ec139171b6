import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from annotations.imaging.errors import ImageError
from inpaint_app.engine.damage.kinds import KINDS
from inpaint_app.engine.damage.simulator import simulate
from inpaint_app.lab.dataset import Recipe, build_dataset
from muralsite.errors import Refusal

SMALL = Recipe(crop=32, size=16)


def mural(seed, height=40, width=70):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def sources(count):
    return [(f"wall {seed}.jpg", lambda seed=seed: mural(seed)) for seed in range(count)]


def read(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize(
    ("count", "share", "held_out"), [(20, 0.1, 2), (2, 0.1, 1), (1, 0.1, 0), (4, 0, 0), (8, 0.5, 4)]
)
def test_whole_murals_are_held_out(tmp_path, count, share, held_out):
    manifest = build_dataset(sources(count), tmp_path, Recipe(32, 16, share, kinds=["random"]))
    splits = {(crop["mural"], crop["split"]) for crop in manifest["crops"]}
    assert len(splits) == count
    assert sum(split == "test" for _, split in splits) == held_out


def test_the_manifest_lists_every_file_and_reproduces_each_crop(tmp_path):
    build_dataset(sources(5), tmp_path, Recipe(crop=32, size=32))
    crops = json.loads((tmp_path / "manifest.json").read_text())["crops"]
    assert {tmp_path / crop[role] for crop in crops for role in ("clean", "damaged", "mask")} == {
        *tmp_path.rglob("*.png")
    }
    assert Counter(crop["damage"] for crop in crops) == dict.fromkeys(KINDS, 2)
    assert {(crop["x"], crop["y"]) for crop in crops} == {(3, 4), (35, 4)}
    for crop in crops:
        clean = dict(sources(5))[crop["mural"]]()[crop["y"] :, crop["x"] :][:32, :32]
        expected = simulate(clean, crop["damage"], seed=crop["seed"])
        assert np.array_equal(read(tmp_path / crop["clean"]), clean)
        assert np.array_equal(read(tmp_path / crop["damaged"]), expected.image)
        assert np.array_equal(read(tmp_path / crop["mask"]), expected.mask * 255)


def test_the_order_of_the_sources_changes_nothing(tmp_path):
    assert build_dataset(sources(4), tmp_path / "a", SMALL) == build_dataset(sources(4)[::-1], tmp_path / "b", SMALL)


def test_small_unreadable_and_duplicate_murals_are_skipped_with_a_reason(tmp_path):
    def unreadable():
        raise ImageError("torn is cut short.")

    extra = [("small", lambda: mural(9, 20, 90)), ("torn", unreadable), ("copy", lambda: mural(0))]
    manifest = build_dataset(sources(2) + extra, tmp_path, SMALL)
    reasons = " ".join(entry["reason"] for entry in manifest["skipped"])
    assert len(manifest["murals"]) == 2
    assert all(cause in reasons for cause in ("90 × 20 px", "cut short", "same picture"))


def test_names_cannot_lead_outside_the_folder(tmp_path):
    build_dataset([("../../敦煌/..", lambda: mural(0))], tmp_path / "set", SMALL)
    assert {path.parent.parent for path in tmp_path.rglob("*.png")} == {tmp_path / "set/train"}


def test_a_useless_sample_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(Refusal, match=r"blank\.png: No crack"):
        build_dataset(sources(2), tmp_path, SMALL, {"crack": {"blank.png": np.zeros((20, 20, 3), np.uint8)}})
    assert not any(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(Refusal, match="not an empty folder"):
        build_dataset(sources(2), tmp_path, SMALL)
    assert (tmp_path / "manifest.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("murals", "recipe", "cause"),
    [
        (sources(1) * 2, {}, "different names"),
        (sources(2), {}, "No mural could be used.*smaller than a 512 px crop"),
        (sources(2), {"size": 600}, "size must be"),
        (sources(2), {"test_share": 1}, "test share"),
    ],
)
def test_an_impossible_data_set_is_refused(tmp_path, murals, recipe, cause):
    with pytest.raises(Refusal, match=cause):
        build_dataset(murals, tmp_path, Recipe(**recipe))
