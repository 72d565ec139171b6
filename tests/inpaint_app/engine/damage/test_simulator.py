import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from inpaint_app.engine.damage import procedural
from inpaint_app.engine.damage.kinds import DEFAULT_COVERAGE, KINDS, PHOTOGRAPHED_KINDS, Options, SimulationError
from inpaint_app.engine.damage.simulator import simulate

CHECKOUT = Path(__file__).parents[4]
SAMPLES = CHECKOUT.parent / "shared/data/damage-samples"
LINE = cv2.line(np.zeros((128, 128), np.uint8), (20, 0), (70, 127), 1, 3) > 0
DISC = cv2.circle(np.zeros((128, 128), np.uint8), (50, 70), 24, 1, -1) > 0


def mural(height=128, width=128):
    return np.random.default_rng(0).integers(0, 250, (height, width, 3), np.uint8)


def photograph(shape, colour=(40, 40, 40), slope=0):
    """Damage on a grainy wall, lit more brightly by `slope` levels at the right than in the middle."""
    wall = np.where(shape[..., None], colour, (170, 160, 130)) + np.linspace(-slope, slope, 128)[:, None]
    return (wall + np.random.default_rng(1).normal(0, 2, wall.shape)).clip(0, 255).astype(np.uint8)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("kind", "photographed"), [*((kind, False) for kind in KINDS), *((kind, True) for kind in PHOTOGRAPHED_KINDS)]
)
def test_damage_meets_its_coverage_and_changes_nothing_outside_its_mask(kind, photographed, seed):
    rng = np.random.default_rng(seed)
    clean, coverage = mural(*rng.integers(24, 200, 2)), rng.uniform(0.01, 0.5)
    clean.flags.writeable = False
    damaged = simulate(clean, kind, seed=seed, coverage=coverage, sample=photograph(LINE) if photographed else None)
    changed = (damaged.image != clean).any(2)
    assert (damaged.image.dtype, damaged.mask.dtype) == (np.uint8, bool)
    assert not changed[~damaged.mask].any()
    assert changed[damaged.mask].mean() > 0.99
    assert damaged.mask.mean() == pytest.approx(coverage, abs=0.003)


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_alone_decides_the_damage(kind):
    first, again, other = (simulate(mural(), kind, seed=seed) for seed in (5, 5, 6))
    assert np.array_equal(first.image, again.image)
    assert overlap(first.mask, other.mask) < 0.5
    assert first.mask.mean() == pytest.approx(DEFAULT_COVERAGE[kind], abs=0.002)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [(8, 8), (8, 300), (64, 64)])
def test_tiny_and_narrow_murals_take_the_greatest_coverage(kind, size):
    assert simulate(mural(*size), kind, coverage=0.9).mask.mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_mural_gets_an_enlarged_sample_with_an_exact_mask(kind, monkeypatch):
    monkeypatch.setattr(procedural, "MAX_PIXELS", 150 * 200)
    clean = mural(370, 510)
    damaged = simulate(clean, kind, coverage=0.1)
    assert np.array_equal(damaged.image[~damaged.mask], clean[~damaged.mask])
    assert damaged.mask.mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(("kind", "shape"), [("peeling", DISC), ("wrinkle", LINE), ("crack", LINE), ("mould", DISC)])
def test_a_photographs_damage_is_found_and_stretched_without_gaps(kind, shape):
    clean = mural(384, 512)
    damaged = simulate(clean, kind, sample=photograph(shape))
    assert overlap(damaged.mask, shape.repeat(3, 0).repeat(4, 1)) > 0.7
    assert cv2.connectedComponents(damaged.mask.astype(np.uint8))[0] == 2
    assert np.array_equal(damaged.image[~damaged.mask], clean[~damaged.mask])


def test_a_faint_crack_is_found_under_uneven_light():
    sample = photograph(LINE, (145, 135, 105), slope=40)
    assert overlap(simulate(mural(), "crack", sample=sample).mask, LINE) > 0.9


def test_a_loss_as_bright_as_its_wall_is_found_by_its_hue():
    sample = photograph(DISC, (150, 160, 185), slope=20)
    assert overlap(simulate(mural(), "peeling", sample=sample).mask, DISC) > 0.9


def test_wrinkles_are_found_where_they_catch_the_light_too():
    assert overlap(simulate(mural(), "wrinkle", sample=photograph(LINE, (240, 240, 240))).mask, LINE) > 0.9


def test_peeling_from_a_photograph_is_grey_unless_its_colour_is_kept():
    sample = photograph(DISC, (120, 60, 20))
    grey = simulate(mural(), "peeling", sample=sample)
    coloured = simulate(mural(), "peeling", sample=sample, options=Options(keep_colour=True))
    assert not np.ptp(grey.image[grey.mask], axis=1).any()
    assert np.array_equal(coloured.image[coloured.mask], sample[coloured.mask])


def test_given_thresholds_apply_to_the_photographs_own_grey():
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (16, 256, 3))
    damaged = simulate(mural(16, 256), "peeling", sample=ramp, options=Options(low=3, high=253))
    assert np.flatnonzero(damaged.mask.all(0)).tolist() == [0, 1, 2, 254, 255]
    assert damaged.mask.sum() == 5 * 16


def test_eight_seeds_give_a_photographs_eight_orientations():
    masks = {simulate(mural(), "crack", sample=photograph(LINE), seed=seed).mask.tobytes() for seed in range(8)}
    assert len(masks) == 8


@pytest.mark.parametrize("kind", PHOTOGRAPHED_KINDS)
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_photograph_is_refused(kind, level):
    with pytest.raises(SimulationError, match=f"No {kind} was found"):
        simulate(mural(), kind, sample=np.full((40, 40, 3), level, np.uint8))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"kind": "soot"}, "no damage called 'soot'"),
        ({"seed": -1}, "seed"),
        ({"coverage": 0}, "Coverage"),
        ({"coverage": 10}, "Coverage"),
        ({"coverage": float("nan")}, "Coverage"),
        ({"coverage": 1e-9}, "less than one pixel"),
        ({"mural": mural(4, 90)}, "90 × 4 px"),
        ({"mural": mural() / 255}, "8-bit RGB"),
        ({"options": Options(low=50)}, "none was given"),
        ({"kind": "random", "sample": photograph(LINE)}, "not taken from a photograph"),
        ({"sample": photograph(LINE), "options": Options(high=200)}, "only a low threshold"),
        ({"sample": photograph(LINE & DISC), "options": Options(low=45), "coverage": 0.9}, "too little damage"),
    ],
)
def test_a_bad_request_names_its_cause(request_, cause):
    with pytest.raises(SimulationError, match=cause):
        simulate(**{"mural": mural(), "kind": "crack"} | request_)


@pytest.mark.parametrize("values", [{"low": -1}, {"low": 90, "high": 80}, {"mould_floor": 2}, {"mould_strength": 0}])
def test_impossible_options_are_refused(values):
    with pytest.raises(SimulationError, match=r"threshold|[Mm]ould"):
        Options(**values)


def test_the_list_of_kinds_needs_no_numpy():
    code = "import sys, inpaint_app.engine.damage.kinds; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT).returncode == 0


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs photographs of real cracks")
def test_real_cracks_come_out_as_thin_dark_lines():
    paths = sorted(SAMPLES.glob("*-crack/*.jpg"))
    assert paths
    for path in paths:
        sample = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        mask = simulate(sample, "crack", sample=sample).mask
        assert 0.002 < mask.mean() < 0.08, path.name
        assert sample[mask].mean() < sample[~mask].mean(), path.name
