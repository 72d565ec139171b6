"""What every method promises, whatever the mask."""

import numpy as np
import pytest
import torch
from scipy.ndimage import distance_transform_edt

from inpaint_app.engine.damage import shapes
from inpaint_app.engine.methods.auto import Auto
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.planner import MaskError
from inpaint_app.engine.regions import crops_around
from inpaint_app.engine.sparse import Box, SparseMask
from tests.support.pictures import crack, wall
from tests.support.restoring import restored

each_method = pytest.mark.parametrize("method", ["auto", "line-guided", "telea"])


@each_method
@pytest.mark.parametrize("seed", range(6))
def test_a_fill_does_not_depend_on_what_lay_under_the_mask(method, seed):
    rng = np.random.default_rng(seed)
    width, height = int(rng.integers(20, 620)), int(rng.integers(20, 260))
    shape = (shapes.lacunae, shapes.cracks, shapes.flakes)[seed % 3]
    pixels, mask = wall(width, height, seed), shape(rng, (height, width), rng.uniform(0.05, 0.6))
    scribbled = np.where(mask[..., None], rng.integers(256, size=pixels.shape), pixels)
    first = restored(pixels, mask, method)
    assert np.array_equal(first, restored(scribbled, mask, method))
    assert np.isfinite(first).all()


@each_method
@pytest.mark.parametrize("size", [(2, 1), (1, 9), (7, 7), (513, 3)])
def test_the_smallest_pictures_are_filled(method, size):
    mask = np.zeros(size[::-1], bool)
    mask[-1, -1] = True
    assert restored(np.full((*mask.shape, 3), 120) * ~mask[..., None], mask, method) == pytest.approx(120, abs=12)


@each_method
def test_a_loss_wider_than_a_window_is_filled_from_its_rim_without_seams(method):
    ramp = np.linspace(60, 190, 1250)[None, :, None] + np.zeros((700, 1, 3))
    mask = np.zeros((700, 1250), bool)
    mask[40:, 420:1120] = True
    out = restored(ramp * ~mask[..., None], mask, method)
    assert np.abs(out - ramp)[mask].mean() < 20
    for steps in (np.abs(np.diff(out, axis=1))[100:, [511, 1023]], np.abs(np.diff(out, axis=0))[511, 450:1100]):
        assert steps.mean() < 2


@each_method
def test_work_follows_the_damage_and_not_the_wall(method):
    mask, reads, shares = np.zeros((2000, 3000), bool), [], []
    mask[1000:1004, 1020:1030] = True
    restored(np.full((2000, 3000, 3), 99, np.uint8), mask, method, reads, progress=shares.append)
    assert sum(box.width * box.height for box in reads) <= 2 * 256**2
    assert shares == sorted(shares) and shares[-1] == 1


@each_method
def test_recorded_damage_is_neither_filled_nor_looked_at(method):
    mask, repair = crack(), np.roll(crack(), 6, 0) & ~crack()
    options = {"unusable": SparseMask.from_array(repair)}
    red = np.where(repair[..., None], (255, 0, 0), wall())
    out = restored(red, mask, method, **options)
    assert np.array_equal(out[mask], restored(wall(), mask, method, **options)[mask])
    assert out[repair] == pytest.approx(red[repair], abs=1e-3)


def test_auto_continues_contours_and_grain_better_than_the_baseline():
    truth, mask = wall(), np.zeros((150, 200), bool)
    mask[65:85, 20:180] = True
    auto, telea = (restored(truth, mask, method) for method in ("auto", "telea"))
    assert np.abs(auto - truth)[mask].mean() < 0.85 * np.abs(telea - truth)[mask].mean()
    grain = [np.median(np.abs(np.diff(each[70:80, 20:180], axis=0))) for each in (auto, truth.astype(float))]
    assert 0.5 < grain[0] / grain[1] < 1.5


def test_a_grey_photograph_stays_grey():
    mask = np.zeros((150, 200), bool)
    mask[40:110, 50:150] = True
    assert np.ptp(restored(np.repeat(wall()[..., :1], 3, 2), mask, "auto"), axis=2).max() < 0.1


def test_a_seed_repeats_whatever_the_thread_count_and_another_differs(monkeypatch):
    truth, mask = wall(1100, 120), crack(1100, 120)
    monkeypatch.setenv("MURALSITE_THREADS", "3")
    first = restored(truth, mask, "auto", seed=1)
    monkeypatch.setenv("MURALSITE_THREADS", "1")
    assert np.array_equal(first, restored(truth, mask, "auto", seed=1))
    assert not np.array_equal(first, restored(truth, mask, "auto", seed=2))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu():
    truth, mask = wall(1100, 256), crack(1100, 256)
    cpu, cuda = (restored(truth, mask, Auto(METHODS["auto"].weights, device)) for device in ("cpu", "cuda"))
    assert np.abs(cpu - cuda)[mask].mean() < 3


@pytest.mark.parametrize(("value", "cause"), [(False, "is empty"), (True, "covers the whole image")])
def test_a_mask_of_nothing_or_everything_is_refused(value, cause):
    with pytest.raises(MaskError, match=cause):
        restored(wall(), np.full((150, 200), value), "telea")


@pytest.mark.parametrize("seed", range(5))
def test_sparse_masks_behave_as_dense_ones(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, int(rng.integers(500, 700)), int(rng.integers(500, 1100)))) < 2e-4
    left, right, margin = SparseMask.from_array(a), SparseMask.from_array(b), int(rng.integers(1, 30))
    grown = distance_transform_edt(~a) <= margin
    assert np.array_equal(left.dilated(margin).read(left.frame), grown)
    assert np.array_equal((left | right).read(left.frame), a | b)
    assert (left.dilated(margin) - right).count() == (grown & ~b).sum()


def test_crops_lie_on_the_damage_and_apart():
    mask = np.zeros((900, 1300), bool)
    mask[500:600, 480:560] = mask[2, 1297] = True
    loss, speck = crops_around(SparseMask.from_array(mask), 256, 5)
    assert mask[loss.within(Box(0, 0, 1300, 900))].sum() == 8000
    assert speck == Box(1044, 0, 256, 256)
