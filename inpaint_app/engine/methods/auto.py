"""The default method: a network for colour and contours, then the wall's own motifs and texture."""

from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.lines.guidance import known_lines
from inpaint_app.engine.lines.ink import inked
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.exemplar import add_texture
from inpaint_app.engine.methods.line_guided import LineGuided
from inpaint_app.engine.methods.motifs import add_motifs
from inpaint_app.engine.methods.one_pass import OnePass
from inpaint_app.engine.methods.registry import LINE_WEIGHTS
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.sparse import depth

# From this depth in a hole to that, the coarser scale takes over from the network.
HANDOVER = (6, 20)
# How far from a drawn line `line-guided` gives the estimate, and how far that is safe from exemplars.
FOLLOWED, KEPT = 24, 2.5


def _near(lines: Array, reach: float) -> Array:
    """(height, width, 1): 1 on a line, falling to 0 at `reach` from it."""
    return np.clip(1 - depth(lines == 0) / reach, 0, 1)[..., None]


class Auto(OnePass):
    context = 48
    reach = 12

    def __init__(self, weights: Path, device: str | None = None) -> None:
        super().__init__(device)
        self.network = load_network(weights, FillUNet).to(self.device)
        self.multiple = self.network.multiple

    @cached_property
    def follower(self) -> LineGuided:
        return LineGuided(LINE_WEIGHTS, self.device)

    def planes(self, window: Window) -> Array:
        picture, hole = window.picture, window.hole
        if hole.all() and window.guide is not None:
            picture, hole = window.guide, ~hole
        return np.dstack([push_pull(picture, hole), hole])

    def forward(self, planes: Tensor) -> Tensor:
        return self.network(*planes.split(3, 1))

    def finish(self, estimate: Picture, window: Window) -> Picture:
        if window.guide is not None:
            # Far from known pixels the network sees only fog, and the coarser scale knows better.
            share = np.clip((depth(window.hole) - HANDOVER[0]) / (HANDOVER[1] - HANDOVER[0]), 0, 1)[..., None]
            estimate = estimate + share * (window.guide - estimate)
        estimate = add_motifs(estimate, window)
        if window.lines is None:
            return add_texture(estimate, window)
        followed = self.follower.finish(self.follower.estimate([window])[0], window)
        estimate = estimate + np.minimum(2 * _near(window.lines, FOLLOWED), 1) * (followed - estimate)
        painted = known_lines(window.picture, window.hole) & window.intact
        estimate = inked(np.where(window.hole[..., None], estimate, window.picture), window.lines, painted)
        textured = add_texture(estimate, window)
        return textured + _near(window.lines, KEPT) * (estimate - textured)
