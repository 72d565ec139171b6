"""Colour that spreads into a loss from its rim, and stops at drawn lines."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.interpolate import resize

# How well colour crosses a line, against open wall.
LEAK = 0.005
# The spread is solved on cells of this side. Any part of a line blocks a cell, so it holds at coarser scales too.
CELL = 2


def coloured(smooth: Picture, hole: Mask, lines: Array) -> Picture:
    """`smooth`, with `hole` filled again by a diffusion of the known colours that `lines` obstruct."""
    height, width = hole.shape
    size = -(-height // CELL), -(-width // CELL)
    picture, share, inked = (resize(each, *size, cv2.INTER_AREA) for each in (smooth, hole.astype(np.float32), lines))
    unknown = share > 0.5
    if unknown.all() or not unknown.any():
        return smooth
    change = _diffused(picture, unknown, np.where(inked > 0, LEAK, 1)) - picture
    return smooth + hole[..., None] * resize(change, height, width)


def _diffused(picture: Picture, unknown: Mask, conductance: Array) -> Picture:
    """The steady state, with the known pixels held fixed."""
    places = np.arange(unknown.size).reshape(unknown.shape)
    first = np.concatenate([places[:, :-1].ravel(), places[:-1].ravel()])
    second = np.concatenate([places[:, 1:].ravel(), places[1:].ravel()])
    weights = np.minimum(conductance.flat[first], conductance.flat[second]).astype(np.float64)
    links = sparse.csr_array((np.tile(weights, 2), (np.r_[first, second], np.r_[second, first])), (unknown.size,) * 2)
    free, pixels = unknown.ravel(), picture.reshape(-1, 3).copy()
    rows = links[free]
    system = sparse.diags_array(rows.sum(1)) - rows[:, free]
    solver = splu(system.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    pixels[free] = solver.solve(rows[:, ~free] @ pixels[~free].astype(np.float64))
    return pixels.reshape(picture.shape)
