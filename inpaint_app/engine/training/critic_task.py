"""What `fill_quality`'s network learns: the LPIPS of many methods' fills, without seeing their truth."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.networks.critic import CELL, FillCritic
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.training.cases import sheet
from inpaint_app.engine.training.crops import Crops, split, turn
from inpaint_app.engine.training.detector_task import adopt_trunk
from inpaint_app.engine.training.judged import judged_cases
from inpaint_app.engine.training.muon import Muon


def _draw(cases: list[Array], count: int, rng: np.random.Generator) -> Array:
    """Turned and a little recoloured, which hardly changes LPIPS and keeps a few hundred cases from being learnt."""
    batch = []
    for index in rng.integers(len(cases), size=count):
        case = np.moveaxis(turn(rng, np.moveaxis(cases[index], 0, 2)), 2, 0).astype(np.float32, order="C")
        order = rng.permutation(3) if rng.random() < 0.25 else np.arange(3)
        case[..., :3] = case[..., order] * rng.uniform(0.88, 1.08, 3).astype(np.float32) + rng.uniform(-12, 12)
        batch.append(case.clip(0, 255))
    return np.stack(batch)


def _predict(network: nn.Module, cases: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The expected and the true distances, as (cases, fills, rows, columns), and the cells that the score counts."""
    rgb, hole, distance = (cases.flatten(0, 1).permute(0, 3, 1, 2) / 255).split([3, 1, 1], 1)
    counted = F.max_pool2d(F.max_pool2d(hole, CELL), 3, 1, 1)
    maps = network(rgb, hole), distance[:, 0, ::CELL, ::CELL], counted[:, 0]
    expected, true, counted = (each.unflatten(0, cases.shape[:2]) for each in maps)
    return expected, true, counted


def _gaps(distances: Tensor) -> Tensor:
    """Between every two fills of a case."""
    first, second = torch.triu_indices(distances.shape[1], distances.shape[1], 1)
    return distances[:, first] - distances[:, second]


def _loss(expected: Tensor, true: Tensor, counted: Tensor) -> Tensor:
    error = (expected - true) * counted
    # What is unknown about the truth costs all of its fills alike, so their differences are the surer lesson.
    apart = F.avg_pool2d(error - error.mean(1, keepdim=True), 4)
    overall = _gaps(error.sum((2, 3)) / counted.sum((2, 3)))
    local = F.smooth_l1_loss(error, 0 * error, beta=0.05) + F.smooth_l1_loss(apart, 0 * apart, beta=0.02)
    return local / counted.mean() + F.smooth_l1_loss(overall, 0 * overall, beta=0.01)


class CriticTask:
    def __init__(
        self, network: FillCritic, training: list[Array], held_out: list[Array], batch: int, device: torch.device
    ) -> None:
        self.draw: Callable[[np.random.Generator], Array] = partial(_draw, training, batch)
        self.held_out = torch.from_numpy(np.stack(held_out)).to(device)
        self.modules = nn.ModuleDict({"network": network}).train().requires_grad_().to(device)
        self.optimizers: list[torch.optim.Optimizer] = [Muon(network.parameters(), 0.01, 0.003)]

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        yield _loss(*_predict(self.modules["network"], batch))

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        parts = [_predict(network, cases) for cases in self.held_out.split(2)]
        expected, true, counted = map(torch.cat, zip(*parts, strict=True))
        scores, whole = (expected * counted).sum((2, 3)), true.sum((2, 3))
        found = {
            "truth_first": (scores[:, :1] < scores[:, 1:]).float().mean(),
            "same_order": (_gaps(scores[:, 1:]) * _gaps(whole[:, 1:]) > 0).float().mean(),
            "loss": _loss(expected, true, counted),
        }
        rgb = self.held_out[:2].flatten(0, 1).permute(0, 3, 1, 2)[:, :3] / 255
        maps = (F.interpolate(each[:2].flatten(0, 1)[:, None], scale_factor=CELL) for each in (expected, true))
        return {name: round(value.item(), 4) for name, value in found.items()}, sheet(
            rgb, *(each.expand_as(rgb) for each in maps)
        )


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(steps=1000, validate_every=250)
    parser.add_argument("--batch", type=int, default=2, help="cases, each of a truth and its six fills")
    parser.add_argument("--cases", type=int, default=280, help="how many to fill and judge; a tenth more are held out")
    parser.add_argument("--cache", type=Path, help="the folder that keeps them (OUT/cases)")
    parser.add_argument("--vgg", type=Path, required=True, help="VGG-16 as safetensors, for LPIPS")
    parser.add_argument("--imagenet", type=Path, help="timm's mobilenetv3_large_100 as safetensors, for the trunk")


def from_arguments(args: Namespace) -> CriticTask:
    training, validation = map(Crops, split(args.murals))
    network = load_network(args.start_from, FillCritic) if args.start_from else FillCritic()
    if not args.start_from:
        adopt_trunk(network.body.trunk, args.imagenet, training)
    cache, device = args.cache or args.out / "cases", str(args.device)
    held_out = judged_cases(validation, args.cases // 10 + 1, cache / "held-out", args.vgg, device)
    cases = judged_cases(training, args.cases, cache / "training", args.vgg, device)
    return CriticTask(network, cases, held_out, args.batch, args.device)
