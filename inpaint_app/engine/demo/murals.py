"""The demo collection: murals that this package paints and the simulator damages."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.damage.simulator import simulate
from inpaint_app.engine.demo import caisson, landscape, pompeian

# Title, painter, and each layer of damage as (kind, coverage, seed).
MURALS = (
    ("Lotus caisson ceiling", caisson.paint, (("crack", 0.014, 0), ("peeling", 0.04, 82))),
    ("Blue-green mountains and lake", landscape.paint, (("crack", 0.014, 6), ("peeling", 0.04, 191))),
    ("Garlands and doves", pompeian.paint, (("crack", 0.014, 15), ("peeling", 0.04, 82))),
)


@dataclass(frozen=True)
class DemoMural:
    """Pictures are (H, W, 3) uint8, and differ only under `mask`."""

    title: str
    clean: Pixels
    damaged: Pixels
    mask: Mask


def demo_murals() -> Iterator[DemoMural]:
    for title, paint, layers in MURALS:
        clean = damaged = paint()
        mask = np.zeros(clean.shape[:2], bool)
        for kind, coverage, seed in layers:
            layer = simulate(damaged, kind, coverage=coverage, seed=seed)
            damaged, mask = layer.image, mask | layer.mask
        yield DemoMural(title, clean, damaged, mask)
