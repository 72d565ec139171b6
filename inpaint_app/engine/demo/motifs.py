"""Ornament that more than one mural uses."""

from collections.abc import Sequence

import numpy as np

from inpaint_app.engine.arrays import Array
from inpaint_app.engine.demo.brush import CHALK, CIRCLE, OCHRE, SIENNA, Colour, Wall, curve, mirrored, tones

# Each grows from 0 to 1 along the real axis.
PETAL = mirrored(curve([0, 0.05 + 0.3j, 0.5 + 0.48j, 0.8 + 0.25j, 0.86 + 0.06j, 1]))
LEAF = mirrored(curve([0, 0.25 + 0.24j, 0.65 + 0.16j, 1], 2))
TREFOIL = mirrored(
    np.concatenate(
        [curve([0, 0.05 + 0.4j, 0.4 + 0.62j, 0.68 + 0.48j, 0.62 + 0.27j]), curve([0.62 + 0.27j, 0.9 + 0.27j, 0.9, 1])]
    )
)


def around(count: int, phase: float = 0) -> Array:
    return np.asarray(np.exp(2j * np.pi * (np.arange(count) + phase) / count))


def rosette(wall: Wall, centre: complex, radius: float, colours: Sequence[Colour], petals: int = 8) -> None:
    """A ring of petals for each colour, outermost first."""
    for ring, colour in enumerate(colours):
        reach = radius * 0.66**ring
        for way in around(petals, ring / 2):
            root = centre + way * reach * 0.36
            wall.banded(root + (PETAL if ring else TREFOIL) * way * reach * 0.64, root, tones(colour), 1.2)
    wall.banded(centre + CIRCLE * radius * 0.66 ** len(colours) * 0.62, centre, [CHALK, OCHRE, SIENNA], 1.2)


def pearls(wall: Wall, centres: Array, radius: float) -> None:
    for centre in centres:
        wall.fill(centre + CIRCLE * radius * wall.rng.uniform(0.9, 1.05), CHALK)
        wall.fill(centre + CIRCLE * radius * 0.3, OCHRE)
