"""What `auto`'s network learns: to fill procedural damage, first by L1 and then perceptually too."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inpaint_app.engine.arrays import Array, Mask, Picture, Pixels
from inpaint_app.engine.damage import shapes
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.networks.vgg import VggFeatures
from inpaint_app.engine.training.crops import Crops, cut, split, turn
from inpaint_app.engine.training.muon import Muon

VGG_TAPS = (2, 7, 14, 17)


def draw_damage(rng: np.random.Generator, size: int, coverage: float) -> Mask:
    kinds: list[shapes.Shape] = [shapes.cracks, shapes.flakes, shapes.lacunae, shapes.strokes]
    chosen = rng.choice(4, int(rng.integers(1, 4)), replace=False, p=[0.35, 0.2, 0.35, 0.1])
    return np.asarray(np.any([kinds[kind](rng, (size, size), coverage / len(chosen)) for kind in chosen], 0))


def _stacked(cases: Sequence[tuple[Picture, Mask]]) -> Array:
    """(N, height, width, 7): the truth, its interpolation and the hole."""
    return np.stack([np.dstack([truth, push_pull(truth, hole), hole]) for truth, hole in cases])


def _draw(crops: Crops, bank: Sequence[Mask], count: int, size: int, rng: np.random.Generator) -> Array:
    def hole() -> Mask:
        while True:
            candidate = turn(rng, cut(rng, bank[int(rng.integers(len(bank)))], size))
            if 0.08 < candidate.mean() < 0.65:
                return candidate

    return _stacked([(crops.augmented(rng, size), hole()) for _ in range(count)])


class FillTask:
    def __init__(
        self,
        murals: Path,
        device: torch.device,
        *,
        vgg: Path | None,
        batch: int,
        crop: int,
        perceptual_from: int,
        perceptual_batch: int,
        perceptual_weight: float = 0.02,
        network: FillUNet | None = None,
        masks: int = 600,
    ) -> None:
        self.perceptual_from, self.perceptual_batch = perceptual_from, perceptual_batch
        self.perceptual_weight = perceptual_weight
        self.modules = nn.ModuleDict({"network": network or FillUNet()}).train().requires_grad_().to(device)
        self.optimizers: list[torch.optim.Optimizer] = [Muon(self.modules.parameters(), lr=0.012, vector_lr=0.003)]
        self.vgg = VggFeatures(vgg, VGG_TAPS).to(device) if vgg else None
        training, validation = split(murals)
        rng, held_out = np.random.default_rng(0), Crops(validation)
        cases = _stacked([(held_out.plain(rng, 160), draw_damage(rng, 160, 0.18)) for _ in range(32)])
        self.held_out = torch.from_numpy(cases).to(device)
        # Denser than most real damage: only masked pixels teach anything.
        bank = [draw_damage(rng, max(256, 2 * crop), rng.uniform(0.15, 0.45)) for _ in range(masks)]
        self.draw: Callable[[np.random.Generator], Array] = partial(_draw, Crops(training), bank, batch, crop)

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        truth, smooth, hole = batch.permute(0, 3, 1, 2).split(3, 1)
        filled = self.modules["network"](smooth, hole)
        loss = (filled - truth).abs().mean()
        if self.vgg and step >= self.perceptual_from:
            # VGG costs five times the network itself, so it judges only part of the batch.
            part = slice(self.perceptual_batch)
            loss = loss + self.perceptual_weight * self._perceptual(filled[part], truth[part])
        yield loss

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        truth, smooth, hole = self.held_out.permute(0, 3, 1, 2).split(3, 1)
        filled = network(smooth, hole).clamp(0, 1)
        squared = (filled - truth).square().mean(1).sum((1, 2)) / hole.sum((1, 2, 3))
        scores = {"hole_psnr": -10 * squared.log10().mean(), "loss": (filled - truth).abs().mean()}
        if self.vgg:
            scores["perceptual"] = self._perceptual(filled, truth)
            scores["loss"] += self.perceptual_weight * scores["perceptual"]
        rows = [torch.cat(list(images[:10]), 2) for images in (truth.maximum(hole), filled, truth)]
        sheet = (torch.cat(rows, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()
        return {name: round(value.item(), 5) for name, value in scores.items()}, sheet

    def _perceptual(self, filled: Tensor, truth: Tensor) -> Tensor:
        assert self.vgg
        pairs = zip(self.vgg(filled), self.vgg(truth), strict=True)
        return torch.stack([(a - b).square().sum(1).mean() for a, b in pairs]).sum()
