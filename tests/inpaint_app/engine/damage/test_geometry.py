import cv2
import numpy as np
import pytest

from inpaint_app.engine.damage import geometry


def test_length_counts_a_diagonal_step_as_root_two_and_cuts_no_corner():
    corner = np.zeros((9, 9), bool)
    corner[0, :5] = corner[:4, 0] = True
    assert geometry.length(corner) == 4 + 3
    assert geometry.length(np.eye(11, dtype=bool)) == pytest.approx(10 * 2**0.5)


@pytest.mark.parametrize("radius", [12, 25, 50])
def test_a_ring_has_the_length_and_curvature_of_its_circle(radius):
    lines = geometry.skeleton(cv2.circle(np.zeros((128, 128), np.uint8), (64, 64), radius, 1, 3) > 0)
    assert geometry.length(lines) == pytest.approx(2 * np.pi * radius, rel=0.08)
    assert np.nanmean(geometry.curvature(lines)) == pytest.approx(np.degrees(1 / radius), rel=0.15)


def test_the_ends_and_fork_of_straight_lines_add_no_curvature():
    cross = np.zeros((81, 81), bool)
    cross[40] = cross[:, 40] = True
    bends = geometry.curvature(cross)
    assert np.isnan(bends[[40, 40, 3], [40, 0, 3]]).all()
    assert bends[40, 20] == 0
    assert np.nanmax(bends) < 0.1


def test_fractal_dimension_of_a_line_a_square_and_sierpinskis_triangle():
    y, x = np.indices((256, 256))
    assert geometry.fractal_dimension(y == 7) == pytest.approx(1)
    assert geometry.fractal_dimension(y >= 0) == pytest.approx(2)
    assert geometry.fractal_dimension((x & y) == 0) == pytest.approx(np.log2(3))
