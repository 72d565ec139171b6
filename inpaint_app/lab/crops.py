"""Cutting clean crops from murals and choosing their damage, for data sets and experiments alike."""

import hashlib
import json
from collections.abc import Iterator, Mapping

import numpy as np

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.kinds import SimulationError
from inpaint_app.engine.damage.simulator import Damaged, simulate
from inpaint_app.engine.sparse import Box, SparseMask
from muralsite.errors import Refusal

# Named photographs for each kind of damage; a kind with none is procedural.
Samples = Mapping[str, Mapping[str, Pixels]]


def grid(height: int, width: int, side: int, avoid: SparseMask | None = None) -> Iterator[Box]:
    """Centred, with no overlap."""
    for top in range(height % side // 2, height - side + 1, side):
        for left in range(width % side // 2, width - side + 1, side):
            box = Box(left, top, side, side)
            if not (avoid and avoid.read(box).any()):
                yield box


def seed_from(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4]) >> 1


def digest(pixels: Pixels) -> str:
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()


def damage(clean: Pixels, kind: str, seed: int, coverage: float | None, samples: Samples) -> tuple[Damaged, str | None]:
    """The damaged crop, and the name of the sample that it came from."""
    photographs = samples.get(kind, {})
    # The lowest three bits of the seed already choose the sample's orientation.
    name = sorted(photographs)[(seed >> 3) % len(photographs)] if photographs else None
    try:
        return simulate(clean, kind, seed=seed, coverage=coverage, sample=photographs[name] if name else None), name
    except SimulationError as error:
        raise Refusal(f"{name}: {error}" if name else str(error)) from error


def check_samples(samples: Samples, side: int, coverage: float | None = None) -> None:
    """A useless sample should stop the work now rather than an hour in."""
    for kind, photographs in samples.items():
        for name, photograph in photographs.items():
            damage(np.zeros((side, side, 3), np.uint8), kind, 0, coverage, {kind: {name: photograph}})
