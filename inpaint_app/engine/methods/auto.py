"""The default method: a network for colour and contours, then exemplars for texture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.devices import best_device
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.exemplar import add_texture
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.sparse import depth
from inpaint_app.engine.threads import in_parallel


class Auto:
    context = 48
    reach = 16

    def __init__(self, weights: Path, device: str | None = None) -> None:
        self.device = device or best_device()
        self.network = load_network(weights, FillUNet).to(self.device)

    def fill(self, windows: Sequence[Window]) -> list[Picture]:
        estimates = self._estimate(in_parallel(self._inputs, windows))
        return in_parallel(lambda pair: self._finish(*pair), zip(estimates, windows, strict=True))

    def _inputs(self, window: Window) -> Array:
        """(height, width, 4): the interpolated picture and its hole, mirrored out to a size that the network takes."""
        picture, hole = window.picture, window.hole
        if hole.all() and window.guide is not None:
            picture, hole = window.guide, ~hole
        # A GPU gains from batches, which need windows of one size; a CPU only pays for the padding.
        multiple = 128 if self.device == "cuda" else self.network.multiple
        padding = [(0, -side % multiple) for side in hole.shape]
        return np.pad(np.dstack([push_pull(picture, hole), hole]), (*padding, (0, 0)), "symmetric")

    @torch.inference_mode()
    def _estimate(self, inputs: list[Array]) -> list[Picture]:
        batches = defaultdict(list)
        for index, each in enumerate(inputs):
            batches[each.shape if self.device == "cuda" else index].append(index)
        estimates: dict[int, Picture] = {}
        for indices in batches.values():
            batch = torch.from_numpy(np.stack([inputs[index] for index in indices])).to(self.device)
            filled = self.network(*batch.permute(0, 3, 1, 2).split(3, 1)).clamp(0, 1)
            estimates.update(zip(indices, filled.permute(0, 2, 3, 1).cpu().numpy(), strict=True))
        return [estimates[index] for index in range(len(inputs))]

    def _finish(self, estimate: Picture, window: Window) -> Picture:
        height, width = window.hole.shape
        estimate = np.ascontiguousarray(estimate[:height, :width])
        if window.guide is not None:
            # Far from known pixels the network sees only fog, and the coarser scale knows better.
            share = np.clip(2 * depth(window.hole) / self.reach - 1, 0, 2)[..., None] / 2
            estimate = estimate + share * (window.guide - estimate)
        return add_texture(estimate, window)
