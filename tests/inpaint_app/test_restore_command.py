import os
import subprocess
import sys

import numpy as np
import pytest
import pyvips
from django.core.management import CommandError, call_command

from annotations.imaging.colour import to_array
from annotations.imaging.files import open_upright
from muralsite.errors import Refusal
from tests.support.pictures import SHARED, crack, needs_shared, pixels_of, save, wall
from tests.support.site import MANAGE


def restore(*arguments):
    call_command("restore", *arguments, "--method", "telea")


@pytest.fixture
def pair(tmp_path):
    damaged = np.where(crack()[..., None], np.uint8(255), wall())
    return save(tmp_path / "images/wall.png", damaged), save(tmp_path / "masks/wall.png", crack())


def test_it_runs_with_no_database_and_changes_only_the_mask(pair, tmp_path):
    env = os.environ | {"MURALSITE_DATA_DIR": str(tmp_path / "data")}
    subprocess.run([sys.executable, MANAGE, "restore", *pair, "-o", tmp_path / "out.png"], env=env, check=True)
    error = np.abs(pixels_of(tmp_path / "out.png").astype(int) - wall())
    assert not error[~crack()].any() and error[crack()].mean() < 10
    assert not list((tmp_path / "data").iterdir())


def test_a_margin_fills_that_far_and_no_further(pair, tmp_path):
    speck = np.zeros((150, 200), bool)
    speck[20, 30] = True
    restore(pair[0], save(tmp_path / "speck.png", speck), "-o", tmp_path / "out.png", "--margin", "4")
    ys, xs = np.nonzero((pixels_of(tmp_path / "out.png") != pixels_of(pair[0])).any(2))
    assert 3 < np.hypot(ys - 20, xs - 30).max() <= 4


def test_a_sixteen_bit_master_keeps_its_depth_and_profile(tmp_path):
    deep = wall(700, 150).astype(np.uint16) * 256 + np.random.default_rng(0).integers(
        256, size=(150, 700, 3), dtype="u2"
    )
    image = pyvips.Image.new_from_array(deep, interpretation="rgb16")
    image.tiffsave(str(tmp_path / "wall.tif"), profile="p3")
    restore(tmp_path / "wall.tif", save(tmp_path / "mask.png", crack(700)), "-o", tmp_path / "out")
    before, after = open_upright(tmp_path / "wall.tif"), open_upright(tmp_path / "out/wall.tif")
    assert after.get("icc-profile-data") == before.get("icc-profile-data")
    assert np.array_equal(to_array(after)[~crack(700)], deep[~crack(700)])
    assert np.abs(to_array(after).astype(int) - deep)[crack(700)].mean() < 15 * 256


def test_a_folder_goes_on_past_a_bad_pair_and_names_it(pair, tmp_path, capsys):
    save(tmp_path / "images/alone.png", wall())
    with pytest.raises(CommandError, match="1 of 2 images were not restored"):
        restore(tmp_path / "images", tmp_path / "masks", "-o", tmp_path / "out")
    assert "alone.png has no mask" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["wall.png"]


@pytest.mark.parametrize(
    ("mask", "out", "cause"),
    [
        (np.zeros((150, 200), bool), "out.png", "is empty"),
        (np.ones((150, 200), bool), "out.png", "covers the whole image"),
        (crack(150, 200), "out.png", "150 × 200 px, but its image is 200 × 150 px. One of them seems to be turned"),
        (np.tile(np.arange(200, dtype=np.uint8), (150, 1)), "out.png", "looks like a photograph"),
        (crack(), "out.jpg", r"Name the result \.png or \.tif"),
        (crack(), "images/wall.png", "is one of the inputs"),
        (crack(), "images", "holds the inputs"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(pair, tmp_path, mask, out, cause):
    save(pair[1], mask)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises((Refusal, CommandError), match=cause):
        restore(*pair, "-o", tmp_path / out)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@needs_shared
def test_every_ordinary_file_keeps_its_depth_profile_and_other_pixels(tmp_path):
    paths = [path for path in (SHARED / "data/formats").glob("*/*") if path.parent.name != "icc"]
    for path in paths:
        before = open_upright(path)
        mask = np.zeros((before.height, before.width), bool)
        mask[1:3, 2:6] = True
        if not mask.any():
            continue
        restore(path, save(tmp_path / "mask.png", mask), "-o", tmp_path / path.name.replace(".", "-"))
        after = open_upright(next((tmp_path / path.name.replace(".", "-")).iterdir()))
        assert (after.format, after.interpretation) == (before.format, before.interpretation), path.name
        assert np.array_equal(to_array(after)[~mask], to_array(before)[~mask]), path.name
        if before.get_typeof("icc-profile-data"):
            assert after.get("icc-profile-data") == before.get("icc-profile-data"), path.name


def test_a_folder_of_drawings_guides_the_images_that_have_one(pair, tmp_path, capsys):
    for folder, path in zip(("images", "masks"), pair, strict=True):
        save(tmp_path / folder / "other.png", pixels_of(path))
    sheet = np.full((300, 400), 230, np.uint8)
    sheet[:, 197:203] = 30
    folders = [tmp_path / "images", tmp_path / "masks", "-o", tmp_path / "out", "--lines", tmp_path / "lines"]
    save(tmp_path / "lines/elsewhere.jpg", sheet)
    with pytest.raises(CommandError, match="No drawing in"):
        call_command("restore", *folders)
    drawing = save(tmp_path / "lines/wall-lines.png", sheet)
    call_command("restore", *folders, "--method", "line-guided")
    assert "other.png has no drawing" in capsys.readouterr().err
    guided, plain = (pixels_of(tmp_path / f"out/{name}.png") for name in ("wall", "other"))
    assert np.array_equal(guided[~crack()], plain[~crack()]) and (guided != plain)[:, 99:101].any()
    with pytest.raises(CommandError, match="Telea cannot follow drawn lines; auto and line-guided can"):
        restore(*folders)
    with pytest.raises(Refusal, match="one of the inputs"):
        call_command("restore", *pair, "-o", drawing, "--lines", drawing)
