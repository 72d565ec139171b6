import numpy as np
import pytest
from scipy import stats

from inpaint_app.lab.experiment.intervals import estimate


def test_with_one_case_a_mural_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=9)
    found = estimate(values, list("abcdefghi"))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(tuple(expected))


def test_repeating_a_murals_crops_does_not_narrow_the_interval():
    # Means 1 and 3: a standard error of 1, times t(1) = 12.706.
    assert estimate([1] * 5 + [3] * 5, ["a"] * 5 + ["b"] * 5) == pytest.approx((2, 12.706, 10, 2), abs=1e-3)


def test_one_mural_has_no_interval():
    assert estimate([1, 2, 6], ["a"] * 3) == (3, None, 3, 1)


def test_the_interval_holds_the_true_mean_95_times_in_100_when_crops_of_a_mural_are_alike():
    rng, murals = np.random.default_rng(1), np.repeat(list("abcdefgh"), 6)
    found = [estimate(rng.normal(size=8).repeat(6) + rng.normal(0, 0.3, 48), murals) for _ in range(1000)]
    assert np.mean([abs(each.mean) < each.margin for each in found]) == pytest.approx(0.95, abs=0.02)
