"""The edge- and line-guided GAN as a method."""

from pathlib import Path

import cv2
import numpy as np
from torch import Tensor

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.lines.guidance import guided
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.one_pass import OnePass
from inpaint_app.engine.networks.line_guided import LineGuidedNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.sparse import depth

# From this depth in a hole to that, the coarser scale takes over all that it is fine enough to hold.
HANDOVER = (16, 40)
COARSE = 1.5


class LineGuided(OnePass):
    context = 64
    reach = 40
    multiple = LineGuidedNet.multiple

    def __init__(self, weights: Path, device: str | None = None) -> None:
        super().__init__(device)
        self.network = load_network(weights, LineGuidedNet).to(self.device)

    def planes(self, window: Window) -> Array:
        planes = guided(window.picture, window.hole, window.lines)
        if window.hole.all() and window.guide is not None:
            planes[..., :3] = cv2.GaussianBlur(window.guide, (0, 0), 8)
        return planes

    def forward(self, planes: Tensor) -> Tensor:
        return self.network(*planes.split([3, 1, 2], 1)).final

    def finish(self, estimate: Picture, window: Window) -> Picture:
        if window.guide is None:
            return estimate
        share = np.clip((depth(window.hole) - HANDOVER[0]) / (HANDOVER[1] - HANDOVER[0]), 0, 1)[..., None]
        return np.asarray(estimate + share * cv2.GaussianBlur(window.guide - estimate, (0, 0), COARSE), np.float32)
