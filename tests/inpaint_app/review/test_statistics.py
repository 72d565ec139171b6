import math

import numpy as np
import pytest
from scipy import stats

from inpaint_app.review.stats import agreement, inference, p910
from inpaint_app.review.stats.analysis import analyse
from inpaint_app.review.stats.ratings import Votes
from inpaint_app.review.stats.reading import read_ratings
from inpaint_app.review.stats.simulation import World, calibrate


def votes_of(table):
    table = np.array(table, float)
    row, rater = np.nonzero(~np.isnan(table))
    return Votes(row, rater, table[row, rater])


def analysed(table):
    lines = [f"s{row},r{rater},{score}" for row, rater, score in zip(*votes_of(table), strict=True)]
    return analyse(read_ratings("\n".join(["stimulus,rater,score", *lines])))


def test_simulated_studies_are_judged_rightly():
    # The benchmark runs 1,000. These bounds allow for the sampling error of fewer.
    rates = calibrate(World(), 400)
    assert all(0.92 <= rates[f"{what} covered"] <= 0.98 for what in ("stimulus", "method", "difference"))
    assert rates["identical methods called different"] <= 0.08
    assert rates["one point found"] >= 0.9


def test_a_full_table_gives_the_textbook_anova():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(8, 1)) + rng.normal(size=11) + rng.normal(size=(8, 11))
    residual = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    murals, raters, noise = 11 * table.mean(1).var(ddof=1), 8 * table.mean(0).var(ddof=1), (residual**2).sum() / 70
    total = murals + raters - noise
    freedom = total**2 / (murals**2 / 7 + raters**2 / 10 + noise**2 / 70)
    assert inference.crossed_mean(votes_of(table)) == pytest.approx((table.mean(), total / 88, freedom))


def test_a_stimulus_has_students_interval():
    scores = [3, 5, 4, 4, 2]
    [row] = analysed([scores])["criteria"][0]["before"]["stimuli"]
    assert (row["low"], row["high"]) == pytest.approx(stats.t.interval(0.95, 4, 3.6, stats.sem(scores)))


def test_holm_steps_down_and_skips_tests_that_were_not_made():
    adjusted = inference.holm([0.04, math.nan, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, math.nan, 0.04, 0.09, 0.6], nan_ok=True)


def test_agreement_matches_published_examples():
    # Shrout and Fleiss (1979), and Krippendorff's "Computing Krippendorff's alpha-reliability" (2011).
    judged = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = agreement.among_raters(votes_of(judged))
    assert (found["icc_single"], found["icc_average"]) == pytest.approx((0.29, 0.62), abs=0.005)
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    coded = np.array([[math.nan if mark == "." else int(mark) for mark in coder] for coder in coders]).T
    assert agreement.krippendorff_alpha(votes_of(coded)) == pytest.approx(0.849, abs=0.0005)


def test_screening_skips_unanimous_stimuli_and_counts_only_those_a_rater_saw():
    panel = [4, 4, 5, 5, 5, 5, 5, 6, 6]
    contested = [[*np.roll(panel, shift), extreme] for shift, extreme in enumerate((7.5, 2.5))]
    assert analysed([[5] * 10] * 10 + contested)["bt500_rejected"] == ["r9"]
    assert analysed(contested + [[*panel, math.nan]] * 60)["bt500_rejected"] == ["r9"]
    assert analysed(contested + [[*panel, 5]] * 60)["bt500_rejected"] == []


def test_p910_recovers_bias_and_noise_and_gives_no_weight_to_a_rater_of_two_votes():
    rng = np.random.default_rng(0)
    quality, bias, noise = rng.uniform(1, 10, 400), np.linspace(-1, 1, 20), np.linspace(0.4, 1.5, 20)
    table = np.full((400, 21), math.nan)
    table[:, :20], table[:2, 20] = quality[:, None] + bias + rng.normal(0, noise, (400, 20)), 100
    fit = p910.fit(votes_of(table), 400, 21)
    assert np.abs(fit.quality - quality).max() < 0.7 and np.isnan(fit.bias[20])
    assert fit.bias[:20] == pytest.approx(bias, abs=0.2) and fit.inconsistency[:20] == pytest.approx(noise, abs=0.15)


def test_a_metric_that_only_prefers_the_same_murals_is_found_out():
    mural, better = np.repeat(np.arange(8), 2), np.tile([0, 1], 8)
    metric, opinion = np.array([0, 2, 1, 3, 4, 7, 5, 6])[mural] - 0.1 * better, mural + 0.1 * better
    found = agreement.with_metric(metric, opinion, mural, mural)
    assert found["spearman"] == pytest.approx(stats.spearmanr(metric, opinion)[0])
    assert found["pearson"] == pytest.approx(stats.pearsonr(metric, opinion)[0])
    assert 0 < found["low"] < found["spearman"] < found["high"] < 1 and found["same_winner"] == 0


@pytest.mark.filterwarnings("error")
def test_any_small_ragged_study_is_analysed_without_fault():
    rng = np.random.default_rng(0)
    for _case in range(200):
        sizes = rng.integers(1, 5, 5)
        rows = [",".join(f"{rng.integers(size)}" for size in sizes) for _vote in range(rng.integers(1, 30))]
        results = analyse(read_ratings("\n".join(["stimulus,rater,score,method,criterion", *rows])))
        for criterion in results["criteria"]:
            for row in criterion["after"]["methods"] + criterion["after"]["comparisons"]:
                assert row["low"] is None or row["low"] <= row["mean"] <= row["high"]
