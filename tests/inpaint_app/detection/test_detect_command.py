import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from inpaint_app.engine.detection.grades import dice
from muralsite.errors import Refusal
from tests.inpaint_app.detection.walls import flaked
from tests.support.pictures import pixels_of, save


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def detect(words):
    call_command("detect", *words.split())


def test_a_file_gets_an_upright_mask_that_grows_with_the_sensitivity(tmp_path, capsys):
    picture, damage = flaked(size=(240, 160))
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(picture)).save("wall.jpg", quality=95, exif=exif)
    detect("wall.jpg -o mask.png")
    detect("wall.jpg -o more --sensitivity 9")
    usual, more = pixels_of(tmp_path / "mask.png") > 0, pixels_of(tmp_path / "more/wall.png") > 0
    assert dice(usual, damage) > 0.8 and more[usual].all() and more.sum() > usual.sum()
    assert f"mask.png: {usual.mean():.1%} proposed" in capsys.readouterr().out


def test_a_folder_goes_on_past_a_bad_file_and_takes_grey_and_deep_ones(tmp_path, capsys):
    picture = flaked(size=(64, 48))[0]
    save(tmp_path / "in/grey.tif", picture[..., 1].astype(np.uint16) * 257)
    save(tmp_path / "in/plain.png", picture)
    (tmp_path / "in/broken.jpg").write_bytes(b"no picture")
    with pytest.raises(CommandError, match="1 of 3"):
        detect("in -o out")
    assert "broken.jpg is not a readable image" in capsys.readouterr().err
    assert {path.name: pixels_of(path).shape for path in (tmp_path / "out").iterdir()} == {
        "grey.png": (48, 64),
        "plain.png": (48, 64),
    }


def test_a_mask_that_exists_is_kept_unless_asked(tmp_path):
    for name in ("drawn", "new"):
        save(tmp_path / f"in/{name}.png", flaked(size=(32, 32))[0])
    drawn = save(tmp_path / "masks/drawn.png", np.eye(32, dtype=np.uint8) * 255)
    before = drawn.read_bytes()
    with pytest.raises(CommandError, match="1 of 2"):
        detect("in -o masks")
    assert drawn.read_bytes() == before and (tmp_path / "masks/new.png").exists()
    detect("in -o masks --overwrite")
    assert drawn.read_bytes() != before


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("in/wall.png -o in/wall.png", "nothing is overwritten"),
        ("in/wall.png -o in", "nothing is overwritten"),
        ("in -o in", "nothing is overwritten"),
        ("in -o in/wall.png", "must be one too"),
        ("in/wall.png -o mask.jpg", "Name the mask .png"),
        ("gone.png -o in/wall.png", "There is no file"),
        ("in/wall.png -o in/wall.png/mask.png", "could not be written"),
        ("in/wall.png -o mask.png --weights in/wall.png", "does not hold a damage detector"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(tmp_path, words, problem):
    before = save(tmp_path / "in/wall.png", flaked(size=(32, 32))[0]).read_bytes()
    with pytest.raises((CommandError, Refusal), match=problem):
        detect(words)
    assert (tmp_path / "in/wall.png").read_bytes() == before
