"""LAR-IQA (Avanaki et al. 2024): two MobileNets, on the whole picture and on its centre, under a KAN head."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.metrics.tensors import as_batch, load_checkpoint
from inpaint_app.engine.networks.mobilenet import Chain, mobilenet
from inpaint_app.engine.networks.trunk import standardise

OVERVIEW, CENTRE = 384, 1280
DEGREE, KNOTS = 3, 12


class Splines(nn.Module):
    """A Kolmogorov-Arnold layer: on every connection, a weighted SiLU plus a cubic B-spline."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.grid = nn.Buffer(torch.empty(inputs, KNOTS))
        self.base_weight = nn.Parameter(torch.empty(outputs, inputs))
        self.spline_weight = nn.Parameter(torch.empty(outputs, inputs, KNOTS - DEGREE - 1))
        self.spline_scaler = nn.Parameter(torch.empty(outputs, inputs))

    def forward(self, x: Tensor) -> Tensor:
        """`x` is one vector."""
        past = x[:, None] - self.grid
        basis = ((past[:, :-1] >= 0) & (past[:, 1:] < 0)).float()
        for degree in range(1, DEGREE + 1):  # Cox and de Boor's recursion.
            rise = past[:, :-degree] / (self.grid[:, degree:] - self.grid[:, :-degree])
            basis = (rise * basis)[:, :-1] + ((1 - rise) * basis)[:, 1:]
        return self.base_weight @ F.silu(x) + ((self.spline_weight * basis).sum(2) * self.spline_scaler).sum(1)


def _kan(inputs: int, outputs: int) -> nn.Module:
    return Chain(layers=nn.Sequential(Splines(inputs, outputs)))


class TwoBranches(nn.Module):
    """Attribute names, and their spelling, are those of the published checkpoint."""

    def __init__(self) -> None:
        super().__init__()
        self.authentic, self.aut_dw = mobilenet(), _kan(1000, 512)
        self.syntetic, self.syn_dw = mobilenet(), _kan(1000, 512)
        self.head = _kan(1024, 1)

    def forward(self, overview: Tensor, centre: Tensor) -> Tensor:
        branches = self.aut_dw(self.authentic(overview)[0]), self.syn_dw(self.syntetic(centre)[0])
        return self.head(torch.cat(branches))


class LarIqa:
    def __init__(self, checkpoint: Path, device: str) -> None:
        self.network, self.device = load_checkpoint(checkpoint, TwoBranches, device), device

    @torch.inference_mode()
    def __call__(self, image: Pixels) -> float:
        whole = Image.fromarray(image)
        # Rounded as torchvision's CenterCrop does, which also pads a smaller image with black.
        x, y = (round((side - CENTRE) / 2) if side > CENTRE else -((CENTRE - side) // 2) for side in whole.size)
        views = (
            whole.resize((OVERVIEW, OVERVIEW), Image.Resampling.BILINEAR),
            whole.crop((x, y, x + CENTRE, y + CENTRE)),
        )
        return self.network(*(standardise(as_batch([np.asarray(view)], self.device)) for view in views)).item()
