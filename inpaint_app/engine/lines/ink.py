"""The network paints a lone line faintly, however dark the wall's own lines are."""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture

# Wider than a brush outline, so that closing with it leaves the ground.
KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
FEWEST_PIXELS = 30
# Only a floor: on held-out murals, the network's own tone is nearer the truth than the wall's median.
SHARE = 0.5


def inked(picture: Picture, drawn: Array, painted: Mask) -> Picture:
    """`picture`, whose `drawn` lines have at least a share of the contrast that the `painted` ones have."""
    if painted.sum() < FEWEST_PIXELS:
        return picture
    ground = np.maximum(cv2.morphologyEx(picture, cv2.MORPH_CLOSE, KERNEL), 0.01)
    contrast = np.median(1 - picture[painted] / ground[painted], axis=0)
    change = ground * (1 - SHARE * contrast) - picture
    share = cv2.GaussianBlur(drawn, (0, 0), 0.5) * (change.mean(2) < 0)
    return np.asarray(picture + share[..., None] * change, np.float32)
