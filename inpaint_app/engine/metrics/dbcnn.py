"""DBCNN (Zhang et al. 2020): the features of VGG-16 and of a small distortion network, pooled bilinearly."""

from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.metrics.tensors import as_batch, load_checkpoint, tiles, without_margin
from inpaint_app.engine.networks.trunk import standardise

VGG_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
# Each convolution's width and stride.
DISTORTION_LAYERS = ((48, 1), (48, 2), (64, 1), (64, 2), (64, 1), (64, 2), (128, 1), (128, 1), (128, 2))
STRIDE = 16


class Bilinear(nn.Module):
    """Attribute names and positions are those of the published checkpoints."""

    def __init__(self) -> None:
        super().__init__()
        self.features1, inputs = nn.Sequential(), 3
        for stage in VGG_STAGES:
            if len(self.features1):
                self.features1.append(nn.MaxPool2d(2))
            for width in stage:
                self.features1.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)])
                inputs = width
        self.features2, inputs = nn.Sequential(), 3
        for width, stride in DISTORTION_LAYERS:
            self.features2.extend([nn.Conv2d(inputs, width, 3, stride, 1), nn.BatchNorm2d(width), nn.ReLU(True)])
            inputs = width
        self.fc = nn.Linear(512 * 128, 1)


class Dbcnn:
    def __init__(self, checkpoint: Path, device: str) -> None:
        self.network, self.device = load_checkpoint(checkpoint, Bilinear, device), device

    @torch.inference_mode()
    def __call__(self, image: Pixels) -> float:
        content, distortion = self._map(self.network.features1, image), self._map(self.network.features2, image)
        # The two networks round an odd side differently.
        distortion = F.interpolate(distortion, content.shape[2:], mode="bilinear", align_corners=True)
        pooled = torch.einsum("nahw,nbhw->nab", content, distortion).flatten(1) / content[0, 0].numel()
        return self.network.fc(F.normalize((pooled + 1e-8).sqrt())).item()

    def _map(self, branch: nn.Module, image: Pixels) -> Tensor:
        """The branch's features for the whole image, computed a tile at a time."""
        rows = []
        for _, row in groupby(tiles(*image.shape[:2]), key=lambda tile: tile[1][0]):
            parts = [
                without_margin(branch(standardise(as_batch([image[outer]], self.device))), outer, inner, STRIDE)
                for outer, inner in row
            ]
            rows.append(torch.cat(parts, 3))
        return torch.cat(rows, 2)
