import numpy as np
import pytest

from inpaint_app.engine.demo.murals import demo_murals


@pytest.fixture(scope="module")
def murals():
    return list(demo_murals())


def test_the_collection_has_three_different_colourful_murals(murals):
    assert len({mural.title for mural in murals}) == len({mural.clean.tobytes() for mural in murals}) == 3
    for mural in murals:
        assert (mural.clean.dtype, mural.damaged.dtype, mural.mask.dtype) == (np.uint8, np.uint8, bool)
        assert mural.clean.shape == mural.damaged.shape == (*mural.mask.shape, 3)
        assert np.ptp(mural.clean, axis=2).mean() > 30


def test_the_mask_covers_all_the_damage_and_a_modest_share_of_the_wall(murals):
    for mural in murals:
        changed = (mural.clean != mural.damaged).any(2)
        assert not changed[~mural.mask].any()
        assert changed[mural.mask].mean() > 0.99
        assert 0.04 < mural.mask.mean() < 0.08


def test_a_mural_is_painted_the_same_every_time(murals):
    assert np.array_equal(next(demo_murals()).damaged, murals[0].damaged)
