from dataclasses import replace

import pytest
import torch

from inpaint_app.engine.networks.diffusion_unet import DiffusionUNet
from inpaint_app.engine.networks.storage import save_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.tuning.kinds import KINDS


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder of small random networks."""
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    save_network(folder / "auto", FillUNet([8, 8], [1, 1]))
    save_network(folder / "apldiff", DiffusionUNet([8, 8], [], 8, light=True))
    save_network(folder / "adm", DiffusionUNet([32, 32], [], 8, light=False))
    return folder


@pytest.fixture
def small_tuning(tiny, monkeypatch):
    """Tiny networks stand for the shipped ones, and a slice may end after every step."""
    for name in ("auto", "apldiff"):
        monkeypatch.setitem(KINDS, name, replace(KINDS[name], shipped=tiny / name))
    for name, value in {"MASKS": 2, "JUDGED": 2, "CASES": 2}.items():
        monkeypatch.setattr(f"inpaint_app.tuning.recipes.{name}", value)
    monkeypatch.setattr("inpaint_app.tuning.slices.STINT_SECONDS", 0)
