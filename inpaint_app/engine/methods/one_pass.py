"""What the methods that run a network once for each window have in common."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.devices import best_device
from inpaint_app.engine.methods.base import Progress, Window
from inpaint_app.engine.methods.windows import Batcher, cut_to, mirrored_out
from inpaint_app.engine.threads import in_parallel


class OnePass:
    # What the network's sides must be a multiple of.
    multiple: int

    def __init__(self, device: str | None) -> None:
        self.device = device or best_device()
        self.batcher = Batcher(16)

    def planes(self, window: Window) -> Array:
        """What the network is shown, as (height, width, channels)."""
        raise NotImplementedError

    def forward(self, planes: Tensor) -> Tensor:
        raise NotImplementedError

    def finish(self, estimate: Picture, window: Window) -> Picture:
        raise NotImplementedError

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        if self.device == "cuda":
            return in_parallel(lambda pair: self.finish(*pair), zip(self.estimate(windows), windows, strict=True))

        # On a CPU, a core for each window beats all cores on each in turn, and rounds alike on any number of them.
        def alone(window: Window) -> Picture:
            torch.set_num_threads(1)
            return self.finish(self.estimate([window])[0], window)

        return in_parallel(alone, windows)

    @torch.inference_mode()
    def estimate(self, windows: Sequence[Window]) -> list[Picture]:
        # A GPU gains from batches, which need windows of one size; a CPU only pays for the padding.
        multiple = 128 if self.device == "cuda" else self.multiple
        inputs = [mirrored_out(self.planes(window), multiple) for window in windows]

        def run(places: list[int]) -> list[Picture]:
            batch = torch.from_numpy(np.stack([inputs[place] for place in places])).to(self.device)
            return list(self.forward(batch.permute(0, 3, 1, 2)).clamp(0, 1).permute(0, 2, 3, 1).cpu().numpy())

        return list(map(cut_to, windows, self.batcher.run([each.shape for each in inputs], run)))
