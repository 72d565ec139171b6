import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch


@pytest.fixture
def painting():
    """Makes a picture with shapes at several scales and a grain."""

    def paint(height, width, seed=0):
        rng = np.random.default_rng(seed)
        total = np.zeros((height, width, 3), int)
        for cell, strength in ((32, 150), (8, 60), (2, 30), (1, 15)):
            cells = rng.integers(0, strength, (height // cell + 1, width // cell + 1, 3))
            total += cells.repeat(cell, 0).repeat(cell, 1)[:height, :width]
        return total.astype(np.uint8)

    return paint


@pytest.fixture
def pair(painting):
    """A blurred picture and its original, of odd sides and more than one strip."""
    reference = painting(301, 451)
    return cv2.GaussianBlur(reference, (0, 0), 1.2), reference


@pytest.fixture
def shared():
    folder = Path(__file__).parents[5] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty folder for the user's weights, on a machine whose hub cache is empty too."""
    monkeypatch.setenv("MURALSITE_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path


def seeded_weights(network):
    """Each tensor depends only on its name and shape, so two implementations agree only if those do."""
    state = {}
    for name, tensor in network.state_dict().items():
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        noise = torch.from_numpy(rng.random(tensor.numel(), np.float32)).reshape(tensor.shape) * 2 - 1
        if name.endswith("grid"):
            state[name] = torch.linspace(-2.2, 2.2, 12) + 0.1 * noise
        elif name.endswith("num_batches_tracked"):
            state[name] = torch.tensor(1)
        elif name.endswith("spline_scaler"):
            state[name] = 3 * noise
        elif tensor.ndim > 1:
            state[name] = noise * (5 / tensor[0].numel()) ** 0.5
        else:
            state[name] = 0.2 * noise + float(name.endswith(("weight", "running_var")))
    return state


@pytest.fixture
def make_weights():
    return seeded_weights
