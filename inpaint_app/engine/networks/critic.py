"""The network behind `fill_quality`: it predicts LPIPS, place by place, without the truth."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.networks.detector import TrunkUNet, contrast_and_colour
from inpaint_app.engine.networks.unet import UnitConv

# The side of one of its answers, in pixels.
CELL = 8


class FillCritic(nn.Module):
    def __init__(self, widths: Sequence[int] = (24, 32, 48, 64)) -> None:
        super().__init__()
        self.config = {"widths": list(widths)}
        self.body = TrunkUNet(7, widths, last_level=2)
        self.head = UnitConv(widths[2], 1, gain=0.2)

    def forward(self, rgb: Tensor, hole: Tensor) -> Tensor:
        """`rgb` is (N, 3, H, W) in [0, 1], and `hole` (N, 1, H, W) is 1 on the fill. Gives (N, H / CELL, W / CELL)."""
        planes = torch.cat([contrast_and_colour(rgb), hole * 2 - 0.5], 1)
        return F.softplus(self.head(self.body(planes, self.body.trunk(rgb))[-1])[:, 0].float() - 0.5) / 3
