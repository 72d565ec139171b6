import csv
import math

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.signal import convolve2d
from skimage.feature import graycomatrix, graycoprops
from skimage.metrics import structural_similarity

from inpaint_app.engine.metrics import brisque, planes
from inpaint_app.engine.metrics.planes import grey
from inpaint_app.engine.metrics.registry import METRICS, MetricError

PERFECT = {"ssim": 1, "uqi": 1, "mse": 0, "gmsd": 0, "glcm_correlation_diff": 0}
COMPARING = [*PERFECT, "psnr"]


def score(name, *arrays):
    return METRICS[name].load()(*arrays)


def rgb(levels):
    return np.repeat(np.asarray(levels, np.uint8)[..., None], 3, 2)


def flat(level, side=16):
    return rgb(np.full((side, side), level))


def patch(image):
    mask = np.zeros(image.shape[:2], bool)
    mask[101:200, 60:171] = True
    return mask


def errors_from_official(shared, name):
    folder = shared / "data/iqa"
    rows = {row.pop("Method"): row for row in csv.DictReader((folder / "results_official.csv").read_text().split())}
    return [
        abs(score(name, *(np.array(Image.open(folder / d / file)) for d in ("dist_dir", "ref_dir"))) - float(value))
        for file, value in rows[name].items()
    ]


@pytest.mark.parametrize(("name", "tolerance"), [("ssim", 1e-4), ("gmsd", 1e-5), ("psnr", 0.01)])
def test_full_reference_scores_match_the_official_ones(shared, name, tolerance):
    assert max(errors_from_official(shared, name)) < tolerance


def test_brisque_matches_the_official_scores_on_four_images_of_five(shared):
    # On the fifth, large flat areas leave the score to the sign of rounding errors.
    assert sorted(errors_from_official(shared, "brisque"))[3] < 1


def test_grey_uses_matlabs_weights():
    # With OpenCV's weights the last colour is 28.5, and with MATLAB's 28.505.
    colours = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255], [0, 0, 250]]], np.uint8)
    assert grey(colours).tolist() == [[76, 150, 29, 255, 29]]


def test_mse_and_psnr_by_hand():
    image, mask = flat(0, 4), np.zeros((4, 4), bool)
    image[0, 0] = 51  # A fifth of the range, in one pixel of 16.
    mask[0] = True
    assert score("mse", image, flat(0, 4)) == pytest.approx(0.04 / 16)
    assert score("psnr", image, flat(0, 4)) == pytest.approx(10 * math.log10(400))
    assert score("psnr", image, flat(0, 4), mask) == pytest.approx(20)


def test_ssim_of_two_flat_images_by_hand():
    expected = (2 * 100 * 50 + 2.55**2) / (100**2 + 50**2 + 2.55**2)
    assert score("ssim", flat(100), flat(50)) == pytest.approx(expected, abs=1e-4)


def test_uqi_by_hand():
    stripes = np.tile([10, 30], (8, 4))
    # Doubling keeps the correlation at 1, and gives 2 · 2 / (1 + 4) for both brightness and contrast.
    assert score("uqi", rgb(stripes), rgb(2 * stripes)) == pytest.approx(0.8 * 0.8)
    assert score("uqi", rgb(stripes), rgb(40 - stripes)) == pytest.approx(-1)
    assert score("uqi", flat(255), flat(85)) == pytest.approx(0.6)
    assert score("uqi", flat(0), flat(0)) == 1


def test_gmsd_by_hand():
    # Halved, the image is 3 × 3. Against the black beyond it, a side has a gradient of 30, a corner one of
    # (20, 20), and the centre none.
    similarity = [170 / (900 + 170)] * 4 + [170 / (800 + 170)] * 4 + [1]
    assert score("gmsd", flat(30, 6), flat(0, 6)) == pytest.approx(np.std(similarity, ddof=1))


def test_glcm_correlation_difference_by_hand():
    rows, columns = np.indices((9, 9))
    one_row = rows == 0
    # Along a row, stripes alternate (−1), while a ramp of 0 to 8 has steps of 1 and a pooled variance of 5.5.
    expected = (1 - 1 / (2 * 5.5)) - -1
    assert score("glcm_correlation_diff", rgb(columns % 2), rgb(columns), one_row) == pytest.approx(expected)


def test_asymmetric_fit_by_hand():
    # A Laplace distribution (shape 1) has E[|x|] = b and E[x²] = 2b². Here b is 1 for the quarter of the samples on
    # the left and 3 for the rest, so the mean is 2.
    sums = np.array([[1, 1 * 1, 1 * 2], [3, 3 * 3, 3 * 18]], float)
    assert brisque.fit_asymmetric(sums, 4) == pytest.approx([1, 2, 2, 18])


def test_halving_is_an_antialiased_bicubic(pair):
    plane = grey(pair[1])[:300, :450]
    expected = np.array(Image.fromarray(plane.astype(np.float32)).resize((225, 150), Image.Resampling.BICUBIC))
    np.testing.assert_allclose(brisque.halve(plane)[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-3)


def test_brisques_variances_agree_with_the_papers_formulas(pair):
    plane, bell = grey(pair[1]).astype(float), np.exp(-(np.arange(-3, 4) ** 2) / (2 * (7 / 6) ** 2))
    mean, power = (convolve2d(x, np.outer(bell, bell) / bell.sum() ** 2, "same") for x in (plane, plane**2))
    x = (plane - mean) / (np.sqrt(power - mean**2) + 1)
    products = [x * np.roll(x, shift, (0, 1)) for shift in ((0, 1), (1, 0), (1, 1), (-1, 1))]
    features = brisque.scene_statistics(grey(pair[1]))
    assert features[1] == pytest.approx(np.mean(x**2))
    assert features[4::4] == pytest.approx([np.mean(p[p < 0] ** 2) for p in products], rel=1e-4)
    assert features[5::4] == pytest.approx([np.mean(p[p > 0] ** 2) for p in products], rel=1e-4)


def test_ssim_agrees_with_scikit_image(pair):
    whole, scores = structural_similarity(
        *map(grey, pair), gaussian_weights=True, use_sample_covariance=False, full=True
    )
    assert score("ssim", *pair) == pytest.approx(whole, abs=1e-5)
    assert score("ssim", *pair, patch(pair[0])) == pytest.approx(scores[patch(pair[0])].mean(), abs=1e-5)


def test_uqi_agrees_with_the_papers_formula(pair):
    image, reference = (picture[:60, :70] for picture in pair)
    x, y = (sliding_window_view(grey(picture), (8, 8)).reshape(-1, 64).astype(float) for picture in (image, reference))
    mx, my = x.mean(1), y.mean(1)
    quality = 4 * ((x * y).mean(1) - mx * my) * mx * my / ((x.var(1) + y.var(1)) * (mx**2 + my**2))
    assert score("uqi", image, reference) == pytest.approx(quality.mean(), abs=1e-6)


def test_gmsd_agrees_with_the_papers_formula_on_odd_sides(pair):
    prewitt = np.array([[1, 0, -1]] * 3) / 3
    halves = [convolve2d(grey(picture), np.full((2, 2), 0.25))[1::2, 1::2] for picture in pair]
    a, b = (np.hypot(convolve2d(x, prewitt, "same"), convolve2d(x, prewitt.T, "same")) for x in halves)
    similarity = (2 * a * b + 170) / (a * a + b * b + 170)
    assert score("gmsd", *pair) == pytest.approx(similarity.std(ddof=1), abs=1e-6)
    assert score("gmsd", *pair, patch(pair[0])) == pytest.approx(similarity[50:100, 30:86].std(ddof=1), abs=1e-6)


def test_glcm_agrees_with_scikit_image(pair):
    def difference(box):
        matrices = (graycomatrix(grey(x)[box], [1], np.arange(4) * np.pi / 4, symmetric=True) for x in pair)
        return abs(np.subtract(*(graycoprops(matrix, "correlation").mean() for matrix in matrices)))

    assert score("glcm_correlation_diff", *pair) == pytest.approx(difference(np.s_[:, :]))
    assert score("glcm_correlation_diff", *pair, patch(pair[0])) == pytest.approx(difference(np.s_[101:200, 60:171]))


@pytest.mark.parametrize("name", PERFECT)
def test_identical_images_score_perfectly(pair, name):
    assert score(name, pair[1], pair[1]) == PERFECT[name]


@pytest.mark.parametrize("name", COMPARING)
def test_heavy_blur_scores_worse_than_light_in_the_declared_direction(pair, name):
    heavy = cv2.GaussianBlur(pair[1], (0, 0), 4)
    assert (score(name, *pair) > score(name, heavy, pair[1])) == METRICS[name].higher_is_better


@pytest.mark.parametrize("name", COMPARING)
def test_a_full_mask_equals_no_mask(pair, name):
    assert score(name, *pair, np.ones(pair[0].shape[:2], bool)) == pytest.approx(score(name, *pair))


@pytest.mark.parametrize("name", COMPARING)
def test_pixels_far_from_the_mask_do_not_count(pair, name):
    spoilt = pair[0].copy()
    spoilt[:, 200:] = 0
    assert score(name, spoilt, pair[1], patch(spoilt)) == score(name, *pair, patch(spoilt))


@pytest.mark.parametrize("name", [*COMPARING, "brisque"])
def test_strips_leave_no_trace(pair, name, monkeypatch):
    scores = []
    for pixels in (1, 10**9):
        monkeypatch.setattr(planes, "STRIP_PIXELS", pixels)
        scores.append(score(name, *pair))
    assert scores[0] == pytest.approx(scores[1], rel=1e-6)


@pytest.mark.parametrize("name", [*COMPARING, "brisque"])
def test_views_score_as_their_copies_do(pair, name):
    views = [array[::-1, 40::2] for array in (*pair, patch(pair[0]))]
    assert score(name, *views) == score(name, *map(np.ascontiguousarray, views))


@pytest.mark.parametrize("name", [*COMPARING, "brisque"])
def test_the_smallest_image_is_scored_and_a_smaller_one_refused(painting, name):
    side = METRICS[name].smallest
    image, reference = painting(side, side, 1), painting(side, side, 2)
    assert math.isfinite(score(name, image, reference))
    with pytest.raises(MetricError, match=f"at least {side} × {side}"):
        score(name, image[1:], reference[1:])


@pytest.mark.parametrize(
    ("name", "cause"), [("psnr", "identical"), ("brisque", "flat"), ("glcm_correlation_diff", "flat")]
)
def test_an_undefined_score_names_its_cause(name, cause):
    with pytest.raises(MetricError, match=cause):
        score(name, flat(90, 64), flat(90, 64))


@pytest.mark.parametrize(
    ("name", "cause"), [("ssim", "edge"), ("uqi", "edge"), ("glcm_correlation_diff", "neighbours")]
)
def test_a_mask_with_nothing_to_measure_names_its_cause(pair, name, cause):
    corner = np.zeros(pair[0].shape[:2], bool)
    corner[0, 0] = True
    with pytest.raises(MetricError, match=cause):
        score(name, *pair, corner)
