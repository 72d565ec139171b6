"""APLDiff's Eq. 1-11 on values worked out by hand."""

import numpy as np
import pytest

from inpaint_app.engine.damage import equations


def row(*colours):
    return np.array([colours], np.uint8)


def test_eq1_enlarging_reads_the_sample_at_every_mural_pixel():
    # The mural's pixel centres fall at -0.25, 0.25, 0.75 and 1.25 in the sample.
    assert equations.onto(row(40, 200), (2, 4)).tolist() == [[40, 80, 160, 200]] * 2


def test_eq1_shrinking_averages_so_that_no_thin_line_is_stepped_over():
    assert equations.onto(row(0, 200, 200, 200, 200, 200, 200, 200), (1, 2)).tolist() == [[150, 200]]


def test_eq1_is_the_identity_at_equal_sizes():
    assert equations.onto(row(3, 250, 9), (1, 3)).tolist() == [[3, 250, 9]]


def test_eq2_peels_strictly_beyond_either_threshold():
    assert equations.peeled_points(row(49, 50, 120, 200, 201), 50, 200).tolist() == [[1, 0, 0, 0, 1]]


def test_eq3_replaces_peeled_pixels_with_the_samples_grey():
    mural, sample = row((1, 2, 3), (4, 5, 6)), row((200, 100, 50), (9, 9, 9))
    region = np.array([[True, False]])
    # 0.299 * 200 + 0.587 * 100 + 0.114 * 50 = 124.2
    assert equations.peel(mural, sample, region).tolist() == [[[124, 124, 124], [4, 5, 6]]]
    assert equations.peel(mural, sample, region, keep_colour=True).tolist() == [[[200, 100, 50], [4, 5, 6]]]


def test_eq4_counts_the_thresholds_themselves_as_wrinkled():
    assert equations.wrinkled_points(row(50, 51, 199, 200), 50, 200).tolist() == [[1, 0, 0, 1]]


def test_eq5_turns_wrinkles_white():
    assert equations.whiten(row((1, 2, 3), (4, 5, 6)), np.array([[False, True]])).tolist() == [[[1, 2, 3], [255] * 3]]


def test_eq6_has_a_transition_band_from_four_fifths_of_the_edge_threshold():
    core, transition = equations.CORE, equations.TRANSITION
    assert equations.crack_zones(row(0, 80, 81, 100, 101), 100).tolist() == [[core, core, transition, transition, 0]]


def test_eq7_and_8_blend_the_core_by_nine_tenths_and_the_transition_by_six():
    mural, sample = row(*[(200, 100, 0)] * 3), row(*[(50, 25, 100)] * 3)
    zones = row(equations.CORE, equations.TRANSITION, 0)
    # 0.8 * sample + 10 = (50, 30, 90)
    assert equations.crack(mural, sample, zones).tolist() == [[[65, 37, 81], [110, 58, 54], [200, 100, 0]]]


def test_eq9_and_10_blend_each_spots_own_colour_and_leave_the_wall_out_of_the_mean():
    mural, sample = row(*[(200, 200, 200)] * 3), row((0, 0, 10), (60, 80, 10), (255, 255, 255))
    # Both spots are 50 from their mean (30, 40, 10), so each weighs 50 / 255 * 2.04 = 0.4.
    moulded = equations.mould(mural, sample, np.array([[True, True, False]]), strength=2.04, floor=0)
    assert moulded.tolist() == [[[120, 120, 124], [144, 152, 124], [200, 200, 200]]]


@pytest.mark.parametrize(
    ("strength", "floor", "weights"),
    [(1, 0, [0.2, 0, 0.2]), (1, 0.1, [0.2, 0.1, 0.2]), (10, 0.5, [1, 0.5, 1])],
)
def test_eq11_weighs_by_distance_from_the_mean_between_a_floor_and_one(strength, floor, weights):
    # The outer spots are (17, 34, 34) from the mean, which is 51 = 0.2 * 255.
    spots = np.array([(0, 0, 0), (17, 34, 34), (34, 68, 68)], np.uint8)
    assert equations.mould_weights(spots, strength, floor) == pytest.approx(weights)
