import numpy as np

from inpaint_app.engine.methods.registry import load_filler
from inpaint_app.engine.planner import restore
from inpaint_app.engine.sparse import SparseMask


def restored(pixels, mask, filler, reads=None, **options):
    picture, sparse = pixels.astype(np.float32) / 255, SparseMask.from_array(mask)

    def read(box):
        if reads is not None:
            reads.append(box)
        return picture[box.within(sparse.frame)]

    out = picture.copy()
    for cell, tile, fill in restore(
        read, sparse, load_filler(filler) if isinstance(filler, str) else filler, **options
    ):
        out[sparse.box(cell).within(sparse.frame)][tile] = fill[tile]
    return out * 255
