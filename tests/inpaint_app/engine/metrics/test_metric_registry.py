import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from inpaint_app.engine.metrics.registry import METRICS, MetricError

GOOD = np.zeros((20, 30, 3), np.uint8)


def test_describing_the_metrics_imports_nothing_heavy(models):
    script = """
import sys
from inpaint_app.engine.metrics.registry import METRICS
[(metric.missing(), metric.weights()) for metric in METRICS.values()]
print(*{"torch", "numba", "scipy", "skimage", "cv2", "django"} & set(sys.modules))
METRICS["brisque"].load()
print("torch" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[4], text=True)
    assert output.splitlines() == ["", "False"]


@pytest.mark.parametrize("name", ["arniqa", "dbcnn", "lar_iqa"])
def test_a_metric_without_weights_says_how_to_get_them(models, name):
    metric = METRICS[name]
    assert all(words in metric.missing() for words in ("not installed", str(models), metric.files[0].name))
    assert metric.weights() == ""
    with pytest.raises(MetricError, match="not installed"):
        metric.load()


def test_weights_are_named_with_the_hash_of_the_file_in_use(models):
    metric = METRICS["dbcnn"]
    (models / metric.files[0].name).write_bytes(b"weights")
    assert metric.missing() is None
    assert metric.weights() == f"{metric.files[0].name}@{hashlib.sha256(b'weights').hexdigest()[:8]}"


def test_weights_are_found_in_the_hubs_cache(models):
    file = METRICS["dbcnn"].files[0]
    repository, commit = models / "hub/models--chaofengc--IQA-PyTorch-Weights", "a" * 40
    for path, content in ((repository / "refs/main", commit), (repository / "snapshots" / commit / file.name, "")):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    assert METRICS["dbcnn"].missing() is None


def test_lpips_downloads_only_when_loaded_and_explains_a_failure(models, monkeypatch):
    asked = []

    def offline(*file):
        asked.append(file)
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert (METRICS["lpips"].missing(), asked) == (None, [])
    with pytest.raises(MetricError, match=r"download failed.*vgg16\.tv_in1k\.safetensors"):
        METRICS["lpips"].load()
    assert asked == [("timm/vgg16.tv_in1k", "model.safetensors")]


def test_a_metric_is_built_once():
    assert METRICS["brisque"].load() is METRICS["brisque"].load()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ((GOOD,), "needs a reference"),
        ((GOOD / 255, GOOD), "image must be .* uint8"),
        ((GOOD, GOOD[..., 0]), "reference must be"),
        ((GOOD, GOOD[1:]), "30 × 20 but its reference is 30 × 19"),
        ((GOOD, GOOD, np.ones((30, 20), bool)), "mask must be"),
        ((GOOD, GOOD, np.ones((20, 30), np.uint8)), "mask must be"),
        ((GOOD, GOOD, np.zeros((20, 30), bool)), "mask is empty"),
    ],
)
def test_bad_input_names_its_cause(arrays, cause):
    with pytest.raises(MetricError, match=cause):
        METRICS["ssim"].load()(*arrays)
