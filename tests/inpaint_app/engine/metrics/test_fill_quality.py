import cv2
import numpy as np
import pytest

from inpaint_app.engine.metrics.registry import METRICS, MetricError
from inpaint_app.engine.sparse import SparseMask
from tests.support.editing import block, random_mask
from tests.support.pictures import wall


@pytest.fixture
def scorer():
    return METRICS["fill_quality"].load()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda truth: cv2.GaussianBlur(truth, (0, 0), 3),
        lambda truth: truth + np.array([30, 0, 10], np.uint8),
        lambda truth: np.roll(truth, 11, 1),
    ],
    ids=["blur", "cast", "broken contours"],
)
def test_each_fault_costs(scorer, spoil):
    truth, hole = wall(), block(61, 43, 130, 101)
    assert scorer(np.where(hole[..., None], spoil(truth), truth), None, hole) < scorer(truth, None, hole) - 0.03


@pytest.mark.parametrize("seed", range(8))
def test_the_losses_of_any_mask_hold_each_of_its_pixels_once_and_come_worst_first(scorer, seed):
    mask = random_mask(seed)
    picture, hole = wall(*mask.shape[::-1]), SparseMask.from_array(mask)
    quality, losses = scorer.measure.judge(lambda box: picture[box.within(hole.frame)], hole)
    qualities, boxed = [loss.quality for loss in losses], np.zeros_like(mask)
    for box, _pixels, _quality in losses:
        inside = mask[box.within(hole.frame)]
        assert inside[0].any() and inside[-1].any() and inside[:, 0].any() and inside[:, -1].any()
        boxed[box.within(hole.frame)] = True
    assert sum(loss.pixels for loss in losses) == mask.sum() and boxed[mask].all()
    assert qualities == sorted(qualities) and qualities[0] - 1e-9 <= quality <= qualities[-1] + 1e-9


def test_a_fill_scores_alike_within_one_tile_and_across_four(scorer):
    truth, hole = wall(320, 320), block(130, 130, 190, 190, (320, 320))
    filled, pad = np.where(hole[..., None], cv2.blur(truth, (9, 9)), truth), ((352, 0), (352, 0))
    across = scorer(np.pad(filled, (*pad, (0, 0))), None, np.pad(hole, pad))
    assert across == pytest.approx(scorer(filled, None, hole), abs=0.01)


def test_it_asks_for_a_mask_with_something_in_it(scorer):
    for mask, problem in ((None, "needs the mask"), (block(0, 0, 0, 0), "empty"), (np.ones((3, 3), bool), "must be")):
        with pytest.raises(MetricError, match=problem):
            scorer(wall(), None, mask)
