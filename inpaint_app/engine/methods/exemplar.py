"""Texture for a fill, copied from the mural's own intact paint where it looks like the network's estimate.

The network is right about colour and contours but smooth; exemplars have real grain but wander.
So the estimate steers the search and keeps the coarse scales, and the exemplars give the fine ones.
"""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.patchmatch import Field, blur, patch_means
from inpaint_app.engine.sparse import depth

# These were tuned for LPIPS on the murals held out of training.
PATCH, STRIDE = 8, 3
# Against a unit of colour.
GRAIN_WEIGHT = 6.0
# Detail finer than a Gaussian of this sigma comes from exemplars.
SPLIT = 2.0
# The network's own fine detail is best right beside known pixels, and worthless this far in.
RAMP = 3.0
MOST_GAIN = 1.7
CROWDING = 0.05


def _grain(picture: Picture, intact: Mask) -> Array:
    """How rough the paint is around each pixel, carried across holes (after Newson et al. 2014).

    Without it a smooth estimate would attract only smooth exemplars.
    """
    grey, weight = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), intact.astype(np.float32)
    roughness: Array = blur(np.abs(grey - blur(grey, 1.0)) * weight, 2.0) / np.maximum(blur(weight, 2.0), 1e-3)
    return push_pull(roughness[..., None], ~intact) * GRAIN_WEIGHT


def _stack(upper: Array, lower: Array) -> Array:
    """One above the other, with an empty row between so that no patch spans both."""
    out = np.zeros((len(upper) + 1 + len(lower), max(upper.shape[1], lower.shape[1]), *upper.shape[2:]), upper.dtype)
    out[: len(upper), : upper.shape[1]], out[len(upper) + 1 :, : lower.shape[1]] = upper, lower
    return out


def _energy(band: Array) -> Array:
    return np.einsum("ijk,ijk->ij", band, band)


def _sources(estimate: Picture, window: Window) -> tuple[Array, Array, Mask]:
    """The window's grain; and the colour with grain that it may copy from, with where that is intact."""
    grain = _grain(estimate, window.intact)
    source = np.dstack([estimate, grain])
    if not window.donor:
        return grain, source, window.intact
    picture, intact = push_pull(window.donor[0], ~window.donor[1]), window.donor[1]
    borrowed = _grain(picture, intact)
    if not window.intact.any():
        grain[:] = np.median(borrowed[intact])
    return grain, _stack(source, np.dstack([picture, borrowed])), _stack(window.intact, intact)


def add_texture(estimate: Picture, window: Window) -> Picture:
    height, width = window.hole.shape
    grain, source, intact = _sources(estimate, window)
    allowed = patch_means(intact, PATCH) > 0.999
    if min(height, width) < PATCH or not allowed.any():
        return estimate

    field = Field(window.wanted, allowed, PATCH, STRIDE, window.seed)
    ballots = source - blur(source, SPLIT)
    ballots[..., 3] = _energy(ballots[..., :3])
    own = ballots[:height, :width, :3]
    trust = np.minimum(depth(window.hole) / RAMP, 1)

    def textured(target: Array, searched: Array, sweeps: int) -> Picture:
        field.search(target, np.ones_like(trust), searched, sweeps, CROWDING)
        votes = field.vote(ballots)
        voted = window.hole & (votes[..., 4] > 0)
        means, share = votes[voted][:, :4] / votes[voted][:, 4:], trust[voted][:, None]
        mixed = own[voted] + share * (means[:, :3] - own[voted])
        # Averaging patches that disagree flattens their grain, so it is scaled back to their own strength.
        energies = np.zeros((height, width, 2), np.float32)
        energies[voted] = np.stack([means[:, 3], np.square(mixed).sum(1)], 1)
        wished, present = blur(energies, 3.0)[voted].T
        gain = np.clip(np.sqrt(wished / (present + 1e-9)), 1, MOST_GAIN)[:, None]
        result = estimate.copy()
        result[voted] += mixed * (1 + (gain - 1) * share) - own[voted]
        return result

    # The estimate is soft, so at first it is compared with paint softened alike.
    rough = textured(blur(np.dstack([estimate, grain]), 1.2), blur(source, 1.2), sweeps=4)
    return textured(np.dstack([rough, grain]), source, sweeps=2)
