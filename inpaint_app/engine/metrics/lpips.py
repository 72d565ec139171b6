"""LPIPS 0.1 (Zhang et al. 2018) on VGG-16."""

from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.metrics.registry import MetricError
from inpaint_app.engine.metrics.tensors import as_batch, tiles, without_margin
from inpaint_app.engine.networks.vgg import VggFeatures

TAPS = (2, 7, 14, 21, 28)


class Lpips:
    def __init__(self, backbone: Path, linear: Path, device: str) -> None:
        try:
            self.vgg = VggFeatures(backbone, TAPS).to(device)
        except SafetensorError as error:
            raise MetricError(f"{backbone.name} is not VGG-16 in safetensors: {error}") from error
        self.linear = [weights for _, weights in sorted(load_file(linear, device).items())]
        self.device = device

    @torch.inference_mode()
    def __call__(self, image: Pixels, reference: Pixels, mask: Mask | None) -> float:
        """With a mask, each cell of each layer counts by the share of it that the mask covers."""
        height, width = image.shape[:2]
        counted = np.broadcast_to(True, (height, width)) if mask is None else mask
        totals, areas = np.zeros(len(TAPS)), np.zeros(len(TAPS))
        for outer, inner in tiles(height, width):
            if not counted[inner].any():
                continue
            share = torch.tensor(counted[outer][None], dtype=torch.float32, device=self.device)
            # Most of a restored wall equals its reference, and there the distance is known to be 0.
            same = np.array_equal(image[outer], reference[outer])
            distances = [] if same else self._distances(image[outer], reference[outer])
            for level in range(len(TAPS)):
                cells = F.avg_pool2d(share, 2**level)
                areas[level] += without_margin(cells, outer, inner, 2**level).sum().item()
                if distances:
                    totals[level] += without_margin(cells * distances[level], outer, inner, 2**level).sum().item()
        if not areas.all():
            raise MetricError("The mask lies wholly in the last rows or columns, which LPIPS's pooling drops.")
        return (totals / areas).sum()

    def _distances(self, image: Pixels, reference: Pixels) -> list[Tensor]:
        """A (1, rows, columns) map for each layer. One image at a time, to halve the memory."""
        first, second = (self.vgg(as_batch([pixels], self.device)) for pixels in (image, reference))
        return [next(first).sub_(next(second)).square_().permute(0, 2, 3, 1) @ weights for weights in self.linear]
