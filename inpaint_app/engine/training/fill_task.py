"""What `auto`'s network learns: to fill procedural damage, first by L1 and then perceptually too."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.networks.vgg import VggFeatures
from inpaint_app.engine.training.cases import Holes, held_out_cases, hole_psnr, sheet, stacked, unstacked
from inpaint_app.engine.training.crops import Crops, crop_side, split
from inpaint_app.engine.training.muon import Muon

VGG_TAPS = (2, 7, 14, 17)


def _draw(crops: Crops, holes: Holes, count: int, size: int, rng: np.random.Generator) -> Array:
    return stacked([(crops.augmented(rng, size), holes.draw(rng, size)) for _ in range(count)])


class FillTask:
    def __init__(
        self,
        training: Crops,
        validation: Crops,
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
        rng = np.random.default_rng(0)
        self.held_out = held_out_cases(rng, validation).to(device)
        holes = Holes(rng, masks, max(256, 2 * crop))
        self.draw: Callable[[np.random.Generator], Array] = partial(_draw, training, holes, batch, crop)

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        truth, smooth, hole = unstacked(batch)
        filled = self.modules["network"](smooth, hole)
        loss = (filled - truth).abs().mean()
        if self.vgg and step >= self.perceptual_from:
            # VGG costs five times the network itself, so it judges only part of the batch.
            part = slice(self.perceptual_batch)
            loss = loss + self.perceptual_weight * self._perceptual(filled[part], truth[part])
        yield loss

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        truth, smooth, hole = unstacked(self.held_out)
        filled = network(smooth, hole).clamp(0, 1)
        scores = {"hole_psnr": hole_psnr(filled, truth, hole), "loss": (filled - truth).abs().mean()}
        if self.vgg:
            scores["perceptual"] = self._perceptual(filled, truth)
            scores["loss"] += self.perceptual_weight * scores["perceptual"]
        return {name: round(value.item(), 5) for name, value in scores.items()}, sheet(
            truth.maximum(hole), filled, truth
        )

    def _perceptual(self, filled: Tensor, truth: Tensor) -> Tensor:
        assert self.vgg
        pairs = zip(self.vgg(filled), self.vgg(truth), strict=True)
        return torch.stack([(a - b).square().sum(1).mean() for a, b in pairs]).sum()


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(steps=12000)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--crop", type=crop_side, default=96, help="a multiple of 16")
    parser.add_argument("--vgg", type=Path, help="VGG-16 as safetensors, for the perceptual loss")
    parser.add_argument("--perceptual-from", type=int, default=5000, metavar="STEP")
    parser.add_argument("--perceptual-batch", type=int, default=1, help="how many crops of a batch VGG judges")
    parser.add_argument("--perceptual-weight", type=float, default=0.02, help="much more paints a fine grid")


def from_arguments(args: Namespace) -> FillTask:
    training, validation = map(Crops, split(args.murals))
    return FillTask(
        training,
        validation,
        args.device,
        vgg=args.vgg,
        batch=args.batch,
        crop=args.crop,
        perceptual_from=args.perceptual_from,
        perceptual_batch=args.perceptual_batch,
        perceptual_weight=args.perceptual_weight,
        network=load_network(args.start_from, FillUNet) if args.start_from else None,
    )
