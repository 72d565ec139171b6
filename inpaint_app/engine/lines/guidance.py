"""What `line-guided` is told of a picture's structure. It comes from known pixels only."""

import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.lines import classical, dexined
from inpaint_app.engine.lines.colouring import coloured


def extractor() -> str:
    """What draws the lines here, for a restoration's record."""
    return dexined.FILE.fingerprint() or "classical"


def structure(picture: Picture) -> Array:
    """(height, width, 2) of 0 and 1: the edges and the line drawing of a picture without holes."""
    grey = classical.prepared(picture)
    lines = dexined.outlines(picture) if dexined.FILE.find() else classical.outlines(grey)
    return np.dstack([classical.edges(grey), lines]).astype(np.float32)


def known_lines(picture: Picture, hole: Mask) -> Mask:
    """The hole is interpolated first, so neither what lies under it nor its own outline gives a line."""
    return (structure(push_pull(picture, hole))[..., 1] > 0) & ~hole


def guided(picture: Picture, hole: Mask, drawn: Array | None) -> Array:
    """What the networks are shown, (height, width, 6): an interpolation, the hole, the edges and the lines.

    The hole has no edges, and only the lines that were `drawn` there.
    """
    smooth = push_pull(picture, hole)
    planes = structure(smooth)
    planes[hole] = 0
    if drawn is not None and drawn[hole].any():
        planes[hole, 1] = drawn[hole]
        smooth = coloured(smooth, hole, drawn * hole)
    return np.dstack([smooth, hole, planes])
