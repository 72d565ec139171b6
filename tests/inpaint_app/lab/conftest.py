import pytest

from inpaint_app.engine.metrics.registry import METRICS


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No network has its weights, and none can be fetched."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.delitem(METRICS, "lpips")
