import cv2
import numpy as np
import pytest

from inpaint_app.engine.metrics import planes
from inpaint_app.engine.metrics.colour import ciede2000
from inpaint_app.engine.metrics.registry import METRICS, MetricError

# Sharma, Wu and Dalal (2005), table 1: two colours in CIELAB, and their difference.
SHARMA = """
50 2.6772 -79.7751 50 0 -82.7485 2.0425 | 50 3.1571 -77.2803 50 0 -82.7485 2.8615
50 2.8361 -74.02 50 0 -82.7485 3.4412 | 50 -1.3802 -84.2814 50 0 -82.7485 1
50 -1.1848 -84.8006 50 0 -82.7485 1 | 50 -0.9009 -85.5211 50 0 -82.7485 1
50 0 0 50 -1 2 2.3669 | 50 -1 2 50 0 0 2.3669
50 2.49 -0.001 50 -2.49 0.0009 7.1792 | 50 2.49 -0.001 50 -2.49 0.001 7.1792
50 2.49 -0.001 50 -2.49 0.0011 7.2195 | 50 2.49 -0.001 50 -2.49 0.0012 7.2195
50 -0.001 2.49 50 0.0009 -2.49 4.8045 | 50 -0.001 2.49 50 0.001 -2.49 4.8045
50 -0.001 2.49 50 0.0011 -2.49 4.7461 | 50 2.5 0 50 0 -2.5 4.3065
50 2.5 0 73 25 -18 27.1492 | 50 2.5 0 61 -5 29 22.8977
50 2.5 0 56 -27 -3 31.903 | 50 2.5 0 58 24 15 19.4535
50 2.5 0 50 3.1736 0.5854 1 | 50 2.5 0 50 3.2972 0 1
50 2.5 0 50 1.8634 0.5757 1 | 50 2.5 0 50 3.2592 0.335 1
60.2574 -34.0099 36.2677 60.4626 -34.1751 39.4387 1.2644 | 63.0109 -31.0961 -5.8663 62.8187 -29.7946 -4.0864 1.263
61.2901 3.7196 -5.3901 61.4292 2.248 -4.962 1.8731 | 35.0831 -44.1164 3.7933 35.0232 -40.0716 1.5901 1.8645
22.7233 20.0904 -46.694 23.0331 14.973 -42.5619 2.0373 | 36.4612 47.858 18.3852 36.2715 50.5065 21.2231 1.4146
90.8027 -2.0831 1.441 91.1528 -1.6435 0.0447 1.4441 | 90.9257 -0.5406 -0.9208 88.6381 -0.8985 -0.7239 1.5381
6.7747 -0.2908 -2.4247 5.8714 -0.0985 -2.2286 0.6377 | 2.0776 0.0795 -1.135 0.9033 -0.0636 -0.5514 0.9082
"""
BIAS, STEP = (METRICS[name] for name in ("colour_bias", "seam_step"))
HOLE = np.pad(np.ones((20, 30), bool), ((0, 25), (10, 15)))


def test_ciede2000_gives_the_published_differences():
    pairs = np.array(SHARMA.replace("|", "").split(), float).reshape(34, 7)
    assert ciede2000(pairs[:, :3], pairs[:, 3:6]) == pytest.approx(pairs[:, 6], abs=5e-5)
    assert ciede2000(pairs[:, 3:6], pairs[:, :3]) == pytest.approx(pairs[:, 6], abs=5e-5)


def test_a_flat_cast_is_both_the_bias_and_the_step():
    truth = np.full((*HOLE.shape, 3), (255, 0, 0), np.uint8)
    image = np.where(HOLE[..., None], np.uint8(128), truth)
    expected = ciede2000(np.array([53.585, 0, 0]), np.array([53.2408, 80.0925, 67.2032]))
    assert BIAS.load()(image, truth, HOLE) == pytest.approx(expected, abs=0.01)
    assert STEP.load()(image, None, HOLE) == pytest.approx(expected, abs=0.01)
    assert 0 < BIAS.load()(image, truth) < expected
    assert BIAS.load()(truth, truth, HOLE) == STEP.load()(truth, None, HOLE) == 0


def test_texture_out_of_place_is_no_bias_and_a_cast_away_from_the_seam_no_step(painting):
    truth = painting(*HOLE.shape)
    shuffled, spotted = truth.copy(), truth.copy()
    shuffled[HOLE] = np.random.default_rng(0).permutation(truth[HOLE])
    spotted[:15, 15:35] = (0, 255, 0)
    assert BIAS.load()(shuffled, truth, HOLE) == pytest.approx(0, abs=1e-6) and BIAS.load()(spotted, truth, HOLE) > 5
    assert STEP.load()(spotted, None, HOLE) == STEP.load()(truth, None, HOLE)


def test_the_step_depends_on_neither_strips_nor_turning(painting, monkeypatch):
    image = painting(150, 90)
    mask = cv2.blur(np.random.default_rng(0).random((150, 90)), (9, 9)) > 0.52
    whole = STEP.load()(image, None, mask)
    monkeypatch.setattr(planes, "STRIP_PIXELS", 1)
    assert STEP.load()(image, None, mask) == pytest.approx(whole)
    assert STEP.load()(np.rot90(image), None, np.rot90(mask)) == pytest.approx(whole)


def test_a_picture_that_is_all_fill_has_no_seam(painting):
    with pytest.raises(MetricError, match="no seam"):
        STEP.load()(painting(8, 8), None, np.ones((8, 8), bool))
