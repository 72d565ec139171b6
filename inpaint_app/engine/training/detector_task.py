"""What the detector learns: to find simulated damage, and to leave paint and its outlines alone."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Array, Picture, Pixels
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.damage.weathering import Weather
from inpaint_app.engine.networks.detector import DamageUNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.trunk import Trunk
from inpaint_app.engine.training.cases import sheet
from inpaint_app.engine.training.crops import Crops, split
from inpaint_app.engine.training.muon import Muon

# The labels of damage whose kind nobody gave, and of what teaches nothing. `weathering` has the others.
UNNAMED, IGNORED = len(PHOTOGRAPHED_KINDS) + 1, 255
# The share of damage taken to be unlabelled. It caps the cost of finding the real damage in a training mural.
OVERLOOKED = 0.1


def wall_photographs(folder: Path) -> tuple[list[Pixels], list[Pixels]]:
    """(training, kept out): every fourth by path is kept for the benchmark."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in Image.registered_extensions())
    if not paths:
        raise ValueError(f"There are no photographs of walls in {folder}.")
    walls = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    return [wall for index, wall in enumerate(walls) if index % 4 != 3], walls[3::4]


def _paint(crops: Crops, size: int, rng: np.random.Generator) -> Picture:
    """Mostly from further off or cleaned of specks, or the murals' own flaking would be learnt as paint."""
    zoom = rng.choice([1, 0.6])
    crop = crops.augmented(rng, size, zoom) if rng.random() < 0.4 else crops.plain(rng, size, zoom)
    if zoom < 1 or rng.random() < 0.4:
        return crop
    smooth = cv2.medianBlur(np.ascontiguousarray(crop), 5)
    return np.asarray(smooth + np.clip(crop - smooth, -0.025, 0.025), np.float32)


def weathered(crops: Crops, weather: Weather, count: int, size: int, rng: np.random.Generator) -> Array:
    """(N, size, size, 4) uint8: the picture and its labels."""
    return np.stack([np.dstack(weather(rng, _paint(crops, size, rng))) for _ in range(count)])


def adopt_trunk(trunk: Trunk, weights: Path | None, crops: Crops) -> None:
    if not weights:
        raise ValueError("Give --imagenet to train afresh, or --start-from to fine-tune.")
    rng = np.random.default_rng(0)
    trunk.adopt(weights, torch.from_numpy(np.stack([crops.plain(rng, 160) for _ in range(48)])).permute(0, 3, 1, 2))


def _unstacked(batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The pictures, their labels, and where those count."""
    known = batch[:, None, ..., 3] != IGNORED
    return batch[..., :3].permute(0, 3, 1, 2) / 255, batch[:, None, ..., 3].long() * known, known


def _dice(found: Tensor, damage: Tensor) -> Tensor:
    return (2 * (found * damage).sum() + 1) / (found.sum() + damage.sum() + 1)


class DetectorTask:
    def __init__(
        self,
        network: DamageUNet,
        draw: Callable[[np.random.Generator], Array],
        held_out: Array,
        device: torch.device,
        rate: float = 1.0,
    ) -> None:
        """`draw`'s batches and `held_out` are as `weathered` gives them."""
        self.draw, self.held_out = draw, torch.from_numpy(held_out).to(device)
        self.modules = nn.ModuleDict({"network": network}).train().requires_grad_().to(device)
        self.optimizers: list[torch.optim.Optimizer] = [Muon(network.parameters(), 0.012 * rate, 0.004 * rate)]

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        rgb, labels, known = _unstacked(batch)
        odds, kinds = self.modules["network"](rgb)
        damage, chance = labels > 0, odds.sigmoid() * known
        surprise = torch.where(damage, F.softplus(-odds), -torch.log1p(-(1 - OVERLOOKED) * chance))
        named = labels[:, 0, 1::4, 1::4] % UNNAMED - 1
        naming = F.cross_entropy(kinds, named, ignore_index=-1, reduction="sum") / ((named >= 0).sum() + 1)
        yield surprise.mean() + 0.5 * (1 - _dice(chance, damage)) + 0.05 * naming

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        rgb, labels, known = _unstacked(self.held_out)
        chance, damage = torch.cat([network(part)[0] for part in rgb.split(8)]).sigmoid() * known, labels > 0
        dice = _dice(chance > 0.5, damage)
        scores = {
            "dice": dice,
            "false_alarms": ((chance > 0.5) & ~damage).sum() / ((~damage).sum() + 1),
            "loss": 1 - dice,
        }
        return {name: round(value.item(), 4) for name, value in scores.items()}, sheet(
            rgb, chance.expand_as(rgb), damage.expand_as(rgb).float()
        )


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(steps=5000)
    parser.add_argument("--batch", type=int, default=6)
    parser.add_argument("--crop", type=int, default=128, choices=range(64, 513, 32), metavar="SIDE")
    parser.add_argument("--walls", type=Path, help="a folder of photographs of plain walls, for the plaster's grain")
    parser.add_argument("--imagenet", type=Path, help="timm's mobilenetv3_large_100 as safetensors, for the trunk")
    parser.add_argument("--shapes", type=int, default=1200, help="how many losses and plasters to draw beforehand")


def from_arguments(args: Namespace) -> DetectorTask:
    training, validation = map(Crops, split(args.murals))
    network = load_network(args.start_from, DamageUNet) if args.start_from else DamageUNet()
    if not args.start_from:
        adopt_trunk(network.body.trunk, args.imagenet, training)
    rng, walls = np.random.default_rng(args.seed), wall_photographs(args.walls)[0] if args.walls else []
    held_out = weathered(validation, Weather(rng, walls, args.shapes // 10 + 1, 192), 64, 192, rng)
    draw = partial(weathered, training, Weather(rng, walls, args.shapes, args.crop + 96), args.batch, args.crop)
    return DetectorTask(network, draw, held_out, args.device)
