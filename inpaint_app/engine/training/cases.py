"""Crops of intact paint with procedural damage: what the fill networks learn from and are judged on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from inpaint_app.engine.arrays import Array, Mask, Picture, Pixels
from inpaint_app.engine.damage import shapes
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.training.crops import Crops, cut, turn


def draw_damage(rng: np.random.Generator, size: int, coverage: float) -> Mask:
    kinds: list[shapes.Shape] = [shapes.cracks, shapes.flakes, shapes.lacunae, shapes.strokes]
    chosen = rng.choice(4, int(rng.integers(1, 4)), replace=False, p=[0.35, 0.2, 0.35, 0.1])
    return np.asarray(np.any([kinds[kind](rng, (size, size), coverage / len(chosen)) for kind in chosen], 0))


class Holes:
    """Masks cut from a bank, since drawing one takes longer than learning from it."""

    def __init__(self, rng: np.random.Generator, count: int, size: int) -> None:
        # Denser than most real damage: only masked pixels teach anything.
        self.bank = [draw_damage(rng, size, rng.uniform(0.15, 0.45)) for _ in range(count)]

    def draw(self, rng: np.random.Generator, size: int) -> Mask:
        while True:
            candidate = turn(rng, cut(rng, self.bank[int(rng.integers(len(self.bank)))], size))
            if 0.08 < candidate.mean() < 0.65:
                return candidate


def stacked(cases: Sequence[tuple[Picture, Mask]]) -> Array:
    """(N, height, width, 7): the truth, its interpolation and the hole."""
    return np.stack([np.dstack([truth, push_pull(truth, hole), hole]) for truth, hole in cases])


def unstacked(batch: Tensor) -> tuple[Tensor, ...]:
    return batch.permute(0, 3, 1, 2).split(3, 1)


def held_out_cases(rng: np.random.Generator, crops: Crops, count: int = 32, size: int = 160) -> Tensor:
    return torch.from_numpy(stacked([(crops.plain(rng, size), draw_damage(rng, size, 0.18)) for _ in range(count)]))


def hole_psnr(filled: Tensor, truth: Tensor, hole: Tensor) -> Tensor:
    squared = (filled - truth).square().mean(1).sum((1, 2)) / hole.sum((1, 2, 3))
    return -10 * squared.log10().mean()


def sheet(*rows: Tensor) -> Pixels:
    """The first ten pictures of each (N, 3, H, W) in [0, 1], a row for each."""
    joined = torch.cat([torch.cat(list(pictures[:10]), 2) for pictures in rows], 1)
    return (joined.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()
