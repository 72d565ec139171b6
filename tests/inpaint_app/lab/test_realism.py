import numpy as np
import pytest

from inpaint_app.lab.realism import Group, compare
from inpaint_app.lab.realism_report import render, summary
from muralsite.errors import Refusal


def case(colour, rows=slice(30, 31)):
    picture, mask = np.zeros((64, 64, 3), np.uint8), np.zeros((64, 64), bool)
    picture[rows], mask[rows] = colour, True
    return "wall", picture, mask


def test_colours_are_measured_under_the_mask_only():
    real, shifted = Group("real"), Group("crack")
    real.add(*case((100, 100, 100)))
    shifted.add(*case((130, 100, 40)))
    first, second = summary([real, shifted])
    assert (first["colour"], first["skeleton_length"], first["fractal_dimension"]) == ("100, 100, 100", "63", "1.00")
    assert second["colour_distance"] == f"{(30 + 0 + 60) / 3:.1f}"


def test_simulated_cases_have_the_real_ones_coverage():
    real, *simulated = compare([case(200, slice(16))], ["peeling", "crack"], repeats=2)
    assert real.values("coverage").tolist() == [0.25]
    for group in simulated:
        assert group.values("coverage") == pytest.approx([0.25, 0.25], abs=0.002)


def test_damage_too_small_to_bend_is_reported_without_a_curvature():
    groups = compare([case(200, (slice(9, 11), slice(9, 11)))], ["peeling"], repeats=1)
    assert summary(groups)[0]["curvature"] == "–"
    assert "<td>nan" not in render({"Specks": groups})


@pytest.mark.parametrize("rows", [slice(0), slice(64)])
def test_an_empty_or_full_mask_is_refused(rows):
    with pytest.raises(Refusal, match="Damage should be white"):
        compare([case(200, rows)], ["crack"])
