"""Telea's fast marching method (2004), from OpenCV: the baseline."""

from collections.abc import Sequence

import cv2
import numpy as np

from inpaint_app.engine.arrays import Picture
from inpaint_app.engine.methods.base import Progress, Window
from inpaint_app.engine.sparse import depth
from inpaint_app.engine.threads import in_parallel

RADIUS = 3


class Telea:
    context = 64
    reach = 56
    device = "cpu"

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        return in_parallel(self._fill, windows)

    def _fill(self, window: Window) -> Picture:
        picture, hole = window.picture, window.hole
        if window.guide is not None:
            deep = depth(hole) > self.reach
            picture, hole = np.where(deep[..., None], window.guide, picture), hole & ~deep
        # OpenCV reads masked pixels in the outermost rows and columns, so those are made a mirrored border.
        border = ((RADIUS, RADIUS), (RADIUS, RADIUS))
        levels = np.pad(picture * 255, (*border, (0, 0)), "symmetric").round().astype(np.uint8)
        filled = cv2.inpaint(levels, np.pad(hole, border, "symmetric").astype(np.uint8), RADIUS, cv2.INPAINT_TELEA)
        return filled[RADIUS:-RADIUS, RADIUS:-RADIUS].astype(np.float32) / np.float32(255)
