"""The default method: a network for colour and contours, then the wall's own motifs and texture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.devices import best_device
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Progress, Window
from inpaint_app.engine.methods.exemplar import add_texture
from inpaint_app.engine.methods.motifs import add_motifs
from inpaint_app.engine.methods.windows import Batcher, cut_to, mirrored_out
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.sparse import depth
from inpaint_app.engine.threads import in_parallel

# From this depth in a hole to that, the coarser scale takes over from the network.
HANDOVER = (6, 20)


class Auto:
    context = 48
    reach = 12

    def __init__(self, weights: Path, device: str | None = None) -> None:
        self.device = device or best_device()
        self.network = load_network(weights, FillUNet).to(self.device)
        self.batcher = Batcher(16)

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        if self.device == "cuda":
            estimates = self._estimate(in_parallel(self._inputs, windows))
            return in_parallel(lambda pair: self._finish(*pair), zip(estimates, windows, strict=True))

        # On a CPU, a core for each window beats all cores on each in turn, and rounds alike on any number of them.
        def alone(window: Window) -> Picture:
            torch.set_num_threads(1)
            return self._finish(self._estimate([self._inputs(window)])[0], window)

        return in_parallel(alone, windows)

    def _inputs(self, window: Window) -> Array:
        """(height, width, 4): the interpolated picture and its hole, mirrored out to a size that the network takes."""
        picture, hole = window.picture, window.hole
        if hole.all() and window.guide is not None:
            picture, hole = window.guide, ~hole
        # A GPU gains from batches, which need windows of one size; a CPU only pays for the padding.
        multiple = 128 if self.device == "cuda" else self.network.multiple
        return mirrored_out(np.dstack([push_pull(picture, hole), hole]), multiple)

    @torch.inference_mode()
    def _estimate(self, inputs: list[Array]) -> list[Picture]:
        def run(places: list[int]) -> list[Picture]:
            batch = torch.from_numpy(np.stack([inputs[place] for place in places])).to(self.device)
            filled = self.network(*batch.permute(0, 3, 1, 2).split(3, 1)).clamp(0, 1)
            return list(filled.permute(0, 2, 3, 1).cpu().numpy())

        return self.batcher.run([each.shape for each in inputs], run)

    def _finish(self, estimate: Picture, window: Window) -> Picture:
        estimate = cut_to(window, estimate)
        if window.guide is not None:
            # Far from known pixels the network sees only fog, and the coarser scale knows better.
            share = np.clip((depth(window.hole) - HANDOVER[0]) / (HANDOVER[1] - HANDOVER[0]), 0, 1)[..., None]
            estimate = estimate + share * (window.guide - estimate)
        return add_texture(add_motifs(estimate, window), window)
