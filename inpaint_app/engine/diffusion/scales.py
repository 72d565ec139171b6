"""Between Algorithm 2's two scales. The paper's convolutions are never trained, so they are binomial filters."""

import torch
from torch import Tensor
from torch.nn import functional as F

FACTOR = 4


def _smoothed(pictures: Tensor, taps: list[float]) -> Tensor:
    line = torch.tensor(taps).to(pictures) / sum(taps)
    kernel = torch.outer(line, line).expand(pictures.shape[1], 1, -1, -1)
    return F.conv2d(F.pad(pictures, [len(taps) // 2] * 4, "replicate"), kernel, groups=pictures.shape[1])


def reduced(known: Tensor, hole: Tensor) -> tuple[Tensor, Tensor]:
    """The coarse picture, from known pixels alone, and its hole: wherever they are under half of a pixel."""
    weighted = torch.cat([torch.where(hole, 0, known), (~hole).to(known)], 1)
    picture, weight = F.avg_pool2d(_smoothed(weighted, [1, 2, 1]), FACTOR).split(3, 1)
    return picture / weight.clamp_min(1e-6), weight < 0.5


def enlarged(coarse: Tensor) -> Tensor:
    return _smoothed(F.interpolate(coarse, scale_factor=FACTOR), [1, 4, 6, 4, 1])
