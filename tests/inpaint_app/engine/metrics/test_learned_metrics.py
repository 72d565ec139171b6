"""The networks run on seeded weights. The expected scores are what their authors' code gives on the same weights."""

import datetime
import os

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from scipy.interpolate import BSpline

from inpaint_app.engine.metrics import arniqa, dbcnn, lar_iqa, tensors
from inpaint_app.engine.metrics.registry import METRICS, MetricError
from inpaint_app.engine.networks.vgg import CONVOLUTIONS

DBCNN_FILE = METRICS["dbcnn"].files[0].name


class Regressor(torch.nn.Module):
    def __init__(self, size=4096):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.tensor(np.random.default_rng(0).random((1, size), np.float32)) * 8 - 4)
        self.biases = torch.nn.Parameter(torch.tensor(3.0))

    def forward(self, x):
        return x @ self.weights.t() + self.biases

    def save(self, path):
        torch.jit.trace(self, self.weights.detach()).save(path)


def outline(kind):
    with torch.device("meta"):
        return kind()


@pytest.fixture
def narrow_lpips(models):
    """LPIPS on a VGG of random weights, with the real widths only where the linear layers need them."""
    generator, state, inputs = torch.Generator().manual_seed(0), {}, 3
    for index in CONVOLUTIONS:
        width = {2: 64, 7: 128, 14: 256, 21: 512, 28: 512}.get(index, 8)
        state[f"features.{index}.weight"] = torch.randn(width, inputs, 3, 3, generator=generator) / (4 * inputs) ** 0.5
        state[f"features.{index}.bias"], inputs = torch.zeros(width), width
    save_file(state, models / "vgg16.tv_in1k.safetensors")
    return METRICS["lpips"].load()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_arniqa_scores_as_its_authors_code_does(models, make_weights, painting):
    state = make_weights(outline(arniqa.Encoder)) | {"projector.0.bias": torch.zeros(2048)}
    torch.save(state, models / "ARNIQA.pth")
    Regressor().save(models / "regressor_kadid10k.pth")
    assert METRICS["arniqa"].load()(painting(301, 471)) == pytest.approx(0.460306, abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_wrong_regressor_is_refused(tmp_path):
    Regressor(size=10).save(tmp_path / "short.pth")
    with pytest.raises(MetricError, match="not ARNIQA's regressor"):
        arniqa.read_regressor(tmp_path / "short.pth")
    (tmp_path / "page.pth").write_text("<html>")
    with pytest.raises(MetricError, match="damaged"):
        arniqa.read_regressor(tmp_path / "page.pth")


def test_dbcnn_scores_as_its_authors_code_does_in_tiles_or_whole(models, make_weights, painting):
    torch.save({"params": make_weights(outline(dbcnn.Bilinear))}, models / DBCNN_FILE)
    scorer = METRICS["dbcnn"].load()
    assert scorer(painting(70, 90)) == pytest.approx(0.1008138, abs=2e-6)
    assert scorer(painting(41, 1001)) == pytest.approx(0.1040291, abs=2e-6)


def test_replaced_weights_are_used_without_a_restart(models, make_weights, painting):
    state, scores = make_weights(outline(dbcnn.Bilinear)), []
    for bias in (0, 1):
        state["fc.bias"][:] = bias
        # Named as the authors' training script saves them.
        torch.save({f"module.{name}": tensor for name, tensor in state.items()}, models / DBCNN_FILE)
        os.utime(models / DBCNN_FILE, (bias, bias))
        scores.append(METRICS["dbcnn"].load()(painting(32, 32)))
    assert scores[1] - scores[0] == pytest.approx(1)


def test_lar_iqa_scores_as_its_authors_code_does(models, make_weights, painting):
    torch.save(make_weights(outline(lar_iqa.TwoBranches)), models / METRICS["lar_iqa"].files[0].name)
    # One side is padded and the other cropped, both by an odd amount.
    assert METRICS["lar_iqa"].load()(painting(301, 1283)) == pytest.approx(-4.0659, abs=1e-3)


@pytest.mark.parametrize("x", [-0.9, 0.0, 0.37])
def test_the_kan_layer_is_a_silu_plus_a_cubic_spline(make_weights, x):
    layer = lar_iqa.Splines(1, 1).requires_grad_(False)
    layer.load_state_dict(make_weights(layer))
    spline = BSpline(layer.grid[0].numpy(), layer.spline_weight[0, 0].numpy(), 3)(x)
    expected = layer.base_weight.item() * x / (1 + np.exp(-x)) + layer.spline_scaler.item() * spline
    assert layer(torch.tensor([x])).item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"saved": datetime.date(2020, 1, 1)}, "other than named tensors"),
        (torch.zeros(3), "other than named tensors"),
        ({"fc.bias": torch.zeros(1)}, "another network. Missing"),
    ],
)
def test_a_checkpoint_with_anything_but_the_networks_tensors_is_refused(models, content, cause):
    torch.save(content, models / DBCNN_FILE)
    with pytest.raises(MetricError, match=cause):
        METRICS["dbcnn"].load()


@pytest.mark.parametrize("name", ["dbcnn", "lar_iqa", "lpips"])
def test_a_damaged_file_is_named(models, name):
    file = METRICS[name].files[0].name
    (models / file).write_text("<html>")
    with pytest.raises(MetricError, match=file):
        METRICS[name].load()


def test_lpips_in_tiles_equals_lpips_at_once(narrow_lpips, painting, monkeypatch):
    reference = painting(323, 403)
    image, mask = reference.copy(), np.zeros((323, 403), bool)
    image[150:210, 20:90], mask[140:200, 30:170] = 128, True
    whole = [narrow_lpips(image, reference), narrow_lpips(image, reference, mask)]
    monkeypatch.setattr(tensors, "TILE", 128)
    assert [narrow_lpips(image, reference), narrow_lpips(image, reference, mask)] == pytest.approx(whole, rel=1e-4)
    assert whole[1] > whole[0] > 0


def test_lpips_is_zero_for_identical_images_and_a_full_mask_equals_none(narrow_lpips, painting):
    image, reference = painting(16, 37, 1), painting(16, 37, 2)
    assert narrow_lpips(image, image) == 0
    assert narrow_lpips(image, reference, np.ones((16, 37), bool)) == narrow_lpips(image, reference)


def test_lpips_refuses_a_mask_that_its_pooling_drops(narrow_lpips, painting):
    mask = np.zeros((16, 37), bool)
    mask[:, 33:] = True
    with pytest.raises(MetricError, match="last rows or columns"):
        narrow_lpips(painting(16, 37, 1), painting(16, 37, 2), mask)


def test_lpips_on_the_real_weights_matches_the_bench(shared):
    if not METRICS["lpips"].files[0].find():
        pytest.skip("VGG-16 has not been downloaded")
    truth = np.array(Image.open(shared / "bench/cases/truth/00.png").convert("RGB"))[:96, :96]
    # The expected value is from the bench's own LPIPS.
    assert METRICS["lpips"].load()(truth // 32 * 32, truth) == pytest.approx(0.17044, abs=1e-4)


def test_lpips_looks_at_each_picture_once_and_remembering_changes_no_score(narrow_lpips, painting, monkeypatch):
    first, second, truth = (painting(32, 32, seed) for seed in range(3))
    mask = first[..., 0] > 120
    calls = [(first, truth), (first, truth, mask), (second, truth), (second, first)]
    passes = []
    narrow_lpips.measure.vgg.register_forward_pre_hook(lambda *_: passes.append(1))
    remembered = [narrow_lpips(*call) for call in calls]
    assert len(passes) == 5
    monkeypatch.setattr("inpaint_app.engine.metrics.lpips.MOST_REMEMBERED", 0)
    assert [narrow_lpips(*call) for call in calls] == remembered
