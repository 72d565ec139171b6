import cv2
import numpy as np
import pytest
from PIL import Image

from annotations.imaging.colour import to_array
from annotations.imaging.drawings import drawing_png, open_drawing
from annotations.imaging.errors import ImageError
from annotations.regions import Region
from tests.support.editing import random_mask
from tests.support.pictures import SHARED, needs_shared, save, wall

WIDTH, HEIGHT = 240, 160


def ink(scale=1.0, width=3):
    """How much of each pixel a curve and a stroke cover, from 0 to 1."""
    sheet = np.zeros((HEIGHT * 8, WIDTH * 8), np.uint8)
    cv2.ellipse(sheet, (800, 640), (600, 400), 20, 0, 270, 255, round(8 * width))
    cv2.line(sheet, (100, 1200), (1850, 90), 255, round(8 * width))
    return cv2.resize(sheet, None, fx=scale / 8, fy=scale / 8, interpolation=cv2.INTER_AREA) / 255


def grey(cover, paper=255, pen=0):
    return (paper + cover * (pen - paper)).clip(0, 255).astype(np.uint8)


def read(path, width=WIDTH, height=HEIGHT):
    return to_array(open_drawing(path, width, height))[..., 0] > 0


def snapshot():
    """Pencil on grainy paper, under a lamp to one side."""
    light = np.linspace(0.55, 1, WIDTH * 2)
    return (grey(ink(2), 225, 120) * light + np.random.default_rng(0).normal(0, 3, ink(2).shape)).astype(np.uint8)


def turned(path):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(grey(ink()))).save(path, exif=exif)


FORMS = {
    "soft.png": lambda path: save(path, grey(ink())),
    "rough.jpg": lambda path: Image.fromarray(grey(ink())).save(path, quality=30),
    "grey-paper.png": lambda path: save(path, grey(ink(), 150, 70)),
    "red-on-cream.jpg": lambda path: save(path, grey(ink()[..., None], np.array([245, 235, 205]), (210, 40, 40))),
    "clear.png": lambda path: save(path, np.dstack([0 * grey(ink())] * 3 + [255 - grey(ink())])),
    "deep.png": lambda path: save(path, grey(ink()).astype(np.uint16) * 257),
    "palette.gif": lambda path: save(path, grey(ink())),
    "turned.jpg": turned,
    "larger.tif": lambda path: save(path, grey(ink(3.3))),
    "smaller.png": lambda path: save(path, grey(ink(0.6))),
    "snapshot.jpg": lambda path: save(path, snapshot()),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_drawing_is_read_as_people_save_it(name, tmp_path):
    FORMS[name](tmp_path / name)
    found, cover = read(tmp_path / name), ink()
    assert found[cover > 0.9].mean() > 0.97 and not found[cv2.dilate(cover, None) == 0].any()
    assert 0.85 < found.sum() / cover.sum() < 1.35


def test_a_hairline_in_a_large_scan_stays_whole(tmp_path):
    found = read(save(tmp_path / "scan.png", grey(ink(4, 0.3))))
    assert cv2.connectedComponents(found.view(np.uint8))[0] == 2 and found.sum() < 2 * ink(1, 1).sum()


@pytest.mark.parametrize("seed", range(12))
def test_a_written_drawing_is_read_back_exactly(seed, tmp_path):
    lines = np.pad(random_mask(seed, 300), ((0, 400), (0, 1)))
    (tmp_path / "lines.png").write_bytes(drawing_png(*lines.shape[::-1], Region.from_array(lines).tiles()))
    assert np.array_equal(read(tmp_path / "lines.png", *lines.shape[::-1]), lines)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (255 - grey(ink()), "Invert it"),
        (grey(ink(), 40, 200), "Invert it"),
        (grey(0 * ink()), "no dark lines"),
        (np.dstack([grey(0 * ink())] * 3 + [255 - grey(ink())]), "no dark lines"),
        (grey(ink())[:, :200], "200 × 160 px.*240 × 160 px.*proportions"),
        (grey(ink()).T, "turned a quarter"),
        (np.maximum(wall(WIDTH, HEIGHT), 130) + np.uint8(60) * (np.arange(WIDTH) % 5 == 0)[:, None], "photograph"),
    ],
)
def test_a_wrong_drawing_names_its_fault(pixels, cause, tmp_path):
    with pytest.raises(ImageError, match=cause):
        read(save(tmp_path / "lines.png", pixels))


@needs_shared
@pytest.mark.parametrize("name", ["000740.jpg", "real-167.jpg", "real-322.jpg"])
def test_real_drawings_are_read_and_their_photographs_refused(name):
    folder = SHARED / "data/line-drawings"
    levels, found = np.asarray(Image.open(folder / "edge" / name).convert("L")), read(folder / "edge" / name, 720, 720)
    assert found[levels < 80].mean() > 0.99 and not found[levels > 200].any()
    with pytest.raises(ImageError):
        read(folder / "input" / name, 720, 720)
