import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from inpaint_app.engine.damage import plaster
from inpaint_app.engine.damage.weathering import Weather
from inpaint_app.engine.detection import SHIPPED, search, strokes
from inpaint_app.engine.detection.grades import MOST_SENSITIVE, by_kind, dice, found, graded
from inpaint_app.engine.detection.search import Detector, Evidence, reading
from inpaint_app.engine.networks.mobilenet import mobilenet
from inpaint_app.engine.networks.trunk import Trunk, standardise
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.engine.training.fills import GROUPS
from tests.inpaint_app.detection.walls import flaked
from tests.support.editing import block
from tests.support.pictures import wall


@pytest.fixture(scope="module")
def detector():
    return Detector(SHIPPED)


def test_it_tells_a_crack_from_painted_outlines_as_dark_and_thin(detector):
    rng, picture = np.random.default_rng(0), wall(256, 256)
    painted, cracked = np.zeros((2, 256, 256), np.uint8)
    for radius in (30, 55, 80):
        cv2.ellipse(painted, (100, 90), (radius, radius * 2 // 3), 20, 0, 300, 255, 2, cv2.LINE_AA)
    path = np.stack([np.arange(8, 248, 4), 205 + np.cumsum(rng.normal(0, 2.5, 60))], 1)
    cv2.polylines(cracked, [path.astype(np.int32)], False, 255, 2, cv2.LINE_AA)
    picture = (picture * (1 - 0.75 * np.maximum(painted, cracked)[..., None] / 255)).astype(np.uint8)
    kinds = dict(by_kind(grades := detector.whole(picture).grades, 5))
    assert found(grades)[painted > 127].mean() < 0.1 and found(grades)[cracked > 127].mean() > 0.6
    assert max(kinds, key=lambda kind: kinds[kind][cracked > 127].sum()) == "crack"


def test_blocks_meet_without_a_seam(detector, monkeypatch):
    picture = flaked(size=(700, 330))[0]
    whole = found(detector.whole(picture).grades)
    monkeypatch.setattr(search, "BLOCK", 512)
    assert dice(found(detector.whole(picture).grades)[:, 480:544], whole[:, 480:544]) > 0.97


def test_each_sensitivity_is_a_step_in_the_odds_and_keeps_the_kind():
    odds = np.array([[-9, -3.1, -0.1, 0.1, 3.3, 99]])
    grades = graded(odds, np.full(odds.shape, 3, np.int8))
    assert [found(grades, each).sum() for each in (1, 5, 6, MOST_SENSITIVE)] == [2, 3, 4, 5]
    assert [kind for kind, _mask in by_kind(grades, 5)] == ["mould"]


def test_on_a_large_wall_strokes_reach_the_nearest_tiles(monkeypatch):
    monkeypatch.setattr(strokes, "MOST_TILES", 2)
    size = (2048, 8)
    damage, intact = SparseMask.from_array(block(2000, 0, 2009, 4, size)), SparseMask(*size)
    nothing = Evidence(*np.zeros((3, 8, 512), np.int8))
    refiner = strokes.Refiner(reading(wall(*size))[0], lambda cell: nothing, damage, intact)
    assert dict(refiner.grades()).keys() == {(2, 0), (3, 0)}


def test_weathering_is_seeded_and_labels_every_kind_where_it_changed_the_paint():
    weather, paint = Weather(np.random.default_rng(0), [wall()], 6, 96), np.full((64, 64, 3), (0.1, 0.3, 0.8), "f4")
    made = [weather(np.random.default_rng(seed), paint) for seed in range(40)]
    assert np.array_equal(weather(np.random.default_rng(3), paint)[0], made[3][0])
    assert set(np.unique([labels for _picture, labels in made])) == {0, 1, 2, 3, 4}
    changes = np.array([np.abs(picture - np.median(picture[labels == 0], 0)).sum(2) for picture, labels in made])
    damaged = np.array([labels > 0 for _picture, labels in made])
    assert changes[damaged].mean() > 5 * changes[~damaged].mean()
    assert plaster.ground(np.random.default_rng(0), [], 64).std((0, 1)).min() > 0.005


def test_the_trunk_gives_mobilenets_own_features_on_the_picture_that_fixed_its_gates(tmp_path):
    torch.manual_seed(0)
    source, trunk, picture = mobilenet(), Trunk(), torch.rand(1, 3, 64, 64)
    for _ in range(30):
        source(torch.randn(2, 3, 32, 32))
    save_file(source.eval().state_dict(), tmp_path / "weights")
    trunk.adopt(tmp_path / "weights", picture)
    own = source.blocks[:5](source.act1(source.bn1(source.conv_stem(standardise(picture)))))
    deviation, mean = torch.std_mean(own, (0, 2, 3), keepdim=True)
    assert torch.allclose(trunk(picture)[-1], (own - mean) / deviation, atol=0.01)


def test_no_honest_fill_of_the_scores_training_reads_under_its_hole():
    truth, hole = wall(96, 96) / np.float32(255), block(30, 30, 55, 50, (96, 96))
    hidden = np.where(hole[..., None], 1 - truth, truth)
    for fill in {fill for group in GROUPS for fill in group if fill.__name__ != "_spoilt"}:
        first, second = (fill(np.random.default_rng(0), each, hole)[hole] for each in (truth, hidden))
        assert np.allclose(first, second, atol=1e-5), fill.__name__
