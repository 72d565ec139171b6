"""LPIPS 0.1 (Zhang et al. 2018) on VGG-16."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.metrics.registry import MetricError
from inpaint_app.engine.metrics.tensors import as_batch, tiles, without_margin
from inpaint_app.engine.networks.vgg import VggFeatures

TAPS = (2, 7, 14, 21, 28)
# A reference's features take about 500 bytes a pixel, so only those of a small one are kept.
MOST_REMEMBERED = 512 * 512


class Lpips:
    def __init__(self, backbone: Path, linear: Path, device: str) -> None:
        try:
            self.vgg = VggFeatures(backbone, TAPS).to(device)
        except SafetensorError as error:
            raise MetricError(f"{backbone.name} is not VGG-16 in safetensors: {error}") from error
        self.linear = [weights for _, weights in sorted(load_file(linear, device).items())]
        self.device = device
        # An experiment compares many results with one truth, each of them whole and then inside its mask.
        self._reference: tuple[Pixels, list[Tensor]] | None = None
        self._latest: tuple[Pixels, list[Tensor]] | None = None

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

    @torch.inference_mode()
    def map(self, image: Pixels, reference: Pixels, cell: int) -> Array:
        """The distance in each square of `cell` pixels, for one tile whose sides are multiples of 16."""
        size = image.shape[0] // cell, image.shape[1] // cell
        layers = [F.adaptive_avg_pool2d(layer, size) for layer in self._distances(image, reference)]
        return torch.cat(layers).sum(0).cpu().numpy()

    def _distances(self, image: Pixels, reference: Pixels) -> list[Tensor]:
        """A (1, rows, columns) map for each layer. One image at a time, to halve the memory."""
        if image.shape[0] * image.shape[1] > MOST_REMEMBERED:
            return self._compare(self._features(image), self._features(reference))
        if not (self._reference and np.array_equal(self._reference[0], reference)):
            self._reference, self._latest = (reference.copy(), list(self._features(reference))), None
        if not (self._latest and np.array_equal(self._latest[0], image)):
            self._latest = image.copy(), self._compare(self._features(image), iter(self._reference[1]))
        return self._latest[1]

    def _features(self, pixels: Pixels) -> Iterator[Tensor]:
        return self.vgg(as_batch([pixels], self.device))

    def _compare(self, first: Iterator[Tensor], second: Iterator[Tensor]) -> list[Tensor]:
        return [next(first).sub_(next(second)).square_().permute(0, 2, 3, 1) @ weights for weights in self.linear]
