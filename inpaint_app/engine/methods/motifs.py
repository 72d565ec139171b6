"""Contours and ornament for a fill, from wherever the wall repeats what surrounds the loss.

Borders, folds and patterns recur. A repeat is believed only as far as it
matches the paint that survives, measured against how much that paint varies.
"""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Window
from inpaint_app.engine.methods.patchmatch import Field, blur, patch_means
from inpaint_app.engine.sparse import depth

PATCH, STRIDE = 32, 8
# In damage no deeper than this, the network needs no help.
SHALLOW = 3
# A repeat counts as much as the network when its error is this share of the paint's own variance.
EVEN = 0.4


def add_motifs(estimate: Picture, window: Window) -> Picture:
    far = depth(window.hole)
    wanted = window.wanted & (far > SHALLOW)
    if min(far.shape) < PATCH or not wanted.any():
        return estimate
    # Nearly intact will do: on a crazed wall no patch this large is whole.
    allowed = patch_means(window.intact, PATCH) > 0.9
    allowed[1 - PATCH :] = allowed[:, 1 - PATCH :] = False
    if not allowed.any():
        return estimate
    paint = cv2.cvtColor(estimate, cv2.COLOR_RGB2RGBA)
    soft, field = blur(paint, 1.0), Field(wanted, allowed, PATCH, STRIDE, window.seed)
    weights: Array = np.maximum(np.exp(-far / 2), 0.05)
    costs = field.search(soft, weights, soft, sweeps=8)

    weight = field.at_patches(patch_means(weights, PATCH))
    mean = field.at_patches(patch_means(soft * weights[..., None], PATCH)) / weight[..., None]
    square = field.at_patches(patch_means(np.einsum("ijk,ijk->ij", soft, soft) * weights, PATCH)) / weight
    variance = np.maximum(square - np.square(mean).sum(2), 0)
    odds = (EVEN * variance / (costs / weight + 1e-4)) ** 3
    # The tapers of the patches over one pixel sum to (PATCH / STRIDE / 2) squared.
    votes = field.vote(paint, odds * (2 * STRIDE / PATCH) ** 2)
    say = votes[..., 4:]
    change: Array = (votes[..., :3] - estimate * say) / (say + 1e-9)
    # What the repeat gets wrong on the surviving paint, it gets wrong in the loss too.
    change -= push_pull(change, window.hole)
    say = say * np.minimum(far / (2 * SHALLOW), 1)[..., None] ** 2
    return np.asarray(estimate + change * (say / (1 + say)), np.float32)
