"""Texture for a fill, copied from the mural's own intact paint where it looks like the network's estimate.

The network is right about colour and contours but smooth; exemplars have real grain but wander.
So the estimate steers the search and keeps the coarse scales, and the exemplars give the fine ones.
"""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.patchmatch import PATCH, search, vote
from inpaint_app.engine.sparse import depth

STRIDE = 3
ROUNDS = (4, 2)
GRAIN_WEIGHT = 3.0
FORGIVENESS = 0.6
SPLIT = 2.5
RAMP = (1.0, 6.0)
BOOST = 1.6
TAPER = np.sin(np.linspace(0, np.pi, PATCH + 2)[1:-1], dtype=np.float32) ** 2


def blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def _patch_means(picture: Array) -> Array:
    return cv2.blur(picture, (PATCH, PATCH), anchor=(0, 0))


def _corners_inside(region: Mask) -> Mask:
    """Where a whole patch fits inside `region`."""
    kernel = np.ones((PATCH, PATCH), np.uint8)
    return cv2.erode(region.astype(np.uint8), kernel, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=0) > 0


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


def add_texture(estimate: Picture, window: Window) -> Picture:
    height, width = window.hole.shape
    grain = _grain(estimate, window.intact)
    source, intact = np.dstack([estimate, grain]), window.intact
    if window.donor:
        picture = push_pull(window.donor[0], ~window.donor[1])
        source = _stack(source, np.dstack([picture, _grain(picture, window.donor[1])]))
        intact = _stack(intact, window.donor[1])
        if not window.intact.any():
            grain[:] = np.median(source[intact][:, 3])
    allowed = _corners_inside(intact)
    if min(height, width) < PATCH or not allowed.any():
        return estimate

    ys, xs = (np.unique(np.append(np.arange(0, side - PATCH, STRIDE), side - PATCH)) for side in (height, width))
    active = np.ascontiguousarray(~_corners_inside(~window.wanted)[np.ix_(ys, xs)])
    choices = cv2.findNonZero(allowed.view(np.uint8)).reshape(-1, 2)[:, ::-1].copy()
    matches = choices[np.random.default_rng(window.seed).integers(len(choices), size=active.shape)]
    source_means, paint = _patch_means(source), np.ascontiguousarray(source[..., :3])
    fine = paint - blur(paint, SPLIT)
    ballots = np.dstack([fine, _energy(fine)])
    estimate_fine = estimate - blur(estimate, SPLIT)
    # Beside known pixels the network knows even the fine scales best.
    trust = (np.clip((depth(window.hole) - RAMP[0]) / (RAMP[1] - RAMP[0]), 0, 1))[..., None]

    result = estimate
    for number, sweeps in enumerate(ROUNDS):
        target = np.dstack([result, grain])
        search(
            target.reshape(height, -1),
            _patch_means(target),
            source.reshape(len(source), -1),
            source_means,
            allowed,
            choices,
            ys,
            xs,
            active,
            matches,
            FORGIVENESS,
            sweeps,
            window.seed + number,
        )
        votes = np.zeros((height, width, 5), np.float32)
        vote(ballots, ys, xs, active, matches, TAPER, votes)
        weight = votes[..., 4:]
        texture = np.where(weight > 0, votes[..., :3] / np.maximum(weight, 1e-9), estimate_fine)
        mixed = estimate_fine + trust * (texture - estimate_fine)
        # Averaging patches that disagree flattens their grain, so it is scaled back to their own strength.
        hole = window.hole & (weight[..., 0] > 0)
        wished = blur(votes[..., 3] / np.maximum(weight[..., 0], 1e-9) * hole, 3.0)
        gain = np.clip(np.sqrt(wished / (blur(_energy(mixed) * hole, 3.0) + 1e-9)), 1, BOOST)[..., None]
        result = estimate + (mixed * (1 + (gain - 1) * trust) - estimate_fine)
    return result


def _energy(band: Array) -> Array:
    return np.einsum("ijk,ijk->ij", band, band)
