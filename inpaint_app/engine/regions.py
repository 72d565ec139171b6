"""Where to look: native-resolution crops around the most damage."""

import cv2
import numpy as np

from inpaint_app.engine.sparse import Box, SparseMask


def crops_around(mask: SparseMask, side: int, most: int) -> list[Box]:
    """Up to `most` squares that do not overlap, the most telling first.

    A crop tells most when half of it is filled: one wholly inside a loss shows nothing to judge the fill by.
    """
    candidates = []
    for cell, tile in mask.tiles():
        box = mask.box(cell)
        around = box.grown(side // 2).clipped(mask.frame)
        share = cv2.blur(mask.read(around).astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)
        # Centred on a filled pixel, so that even one speck lies in the middle of its crop.
        merit = np.where(tile, 1 - np.abs(share[box.within(around)] - 0.5), 0)
        for top in range(0, box.height, side):
            for left in range(0, box.width, side):
                part = merit[top : top + side, left : left + side]
                y, x = np.unravel_index(part.argmax(), part.shape)
                if part[y, x]:
                    centre = Box(box.left + left + int(x), box.top + top + int(y), 1, 1)
                    candidates.append((-float(part[y, x]), centre.at_least(side, mask.frame)))
    chosen: list[Box] = []
    for _, crop in sorted(candidates):
        if len(chosen) < most and all(min(crop.clipped(other)[2:]) <= 0 for other in chosen):
            chosen.append(crop)
    return chosen
