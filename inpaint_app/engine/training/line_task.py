"""What the line-guided GAN learns: first structure and coarse colour, then the final colour too."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Array, Mask, Picture, Pixels
from inpaint_app.engine.interpolate import resize
from inpaint_app.engine.lines.guidance import guided, structure
from inpaint_app.engine.networks.dimd import Dimd
from inpaint_app.engine.networks.line_guided import PRESETS, LineGuidedNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.training.cases import Holes, draw_damage, hole_psnr, sheet
from inpaint_app.engine.training.crops import Crops, crop_side, split
from inpaint_app.engine.training.histogram import histogram_loss
from inpaint_app.engine.training.muon import Muon
from inpaint_app.engine.training.sketches import sketched

# The paper's 60 epochs are of 1,840 pictures, and SCN joins after 40 of them.
RECIPES: dict[str, dict[str, Any]] = {
    "compact": {"steps": 6000, "batch": 8, "crop": 96, "first_stage": 0.5},
    "paper": {"steps": 60 * 1840 // 8, "batch": 8, "crop": 512, "first_stage": 40 / 60},
}
ABLATIONS = ("histogram", "attention", "lines", "diffusion")
# Against a unit of L1. The paper adds them unweighted, and does not say at what scale.
# More of the adversarial loss hatches a broad fill with stripes.
ADVERSARIAL, MATCHING, STRUCTURE, HISTOGRAM = 0.0015, 0.05, 0.02, 0.1
REVEALED = 0.5


def _case(truth: Picture, hole: Mask, true: Array, drawn: Array | None) -> Array:
    """(height, width, 10): the truth, its interpolation, the hole, the guides, and the true structure."""
    return np.dstack([truth, guided(truth, hole, drawn), true.max(2)])


def _unstacked(batch: Tensor) -> tuple[Tensor, ...]:
    return batch.permute(0, 3, 1, 2).split([3, 3, 1, 2, 1], 1)


@dataclass
class Diet:
    crops: Crops
    holes: Holes
    batch: int
    crop: int

    def __call__(self, rng: np.random.Generator) -> Array:
        count, size = self.batch, self.crop
        if size < 128 and rng.random() < 0.25:
            # In a small crop no loss is deep.
            count, size = max(count // 4, 2), 2 * size
        return np.stack([self._one(rng, size) for _ in range(count)])

    def _one(self, rng: np.random.Generator, size: int) -> Array:
        hole = self.holes.draw(rng, size)
        if rng.random() < 0.05:
            # A wide loss is first filled at smaller scales, where a drawn line covers only part of a pixel.
            large = self.crops.augmented(rng, 2 * size)
            planes = (large, sketched(rng, structure(large)[..., 1]))
            truth, drawn = (resize(each, size, size, cv2.INTER_AREA) for each in planes)
            return _case(truth, hole, structure(truth), drawn)
        true = structure(truth := self.crops.augmented(rng, size))
        return _case(truth, hole, true, sketched(rng, true[..., 1]) if rng.random() < REVEALED else None)


class LineTask:
    def __init__(
        self,
        training: Crops,
        validation: Crops,
        device: torch.device,
        network: LineGuidedNet,
        *,
        batch: int,
        crop: int,
        colour_from: int = 0,
        without: Collection[str] = (),
        adam: bool = False,
        rate: float = 1.0,
        masks: int = 600,
        judged: int = 24,
    ) -> None:
        """SCN joins at the step `colour_from`."""
        self.network, self.colour_from, self.without = network, colour_from, without
        self.critic = Dimd(64 if adam else 24, "diffusion" not in without)
        self.modules = nn.ModuleDict({"network": network, "critic": self.critic}).train().requires_grad_().to(device)
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(network.parameters(), 1e-4 * rate)
            if adam
            else Muon(network.parameters(), lr=0.01 * rate, vector_lr=0.003 * rate),
            torch.optim.Adam(self.critic.parameters(), *((1e-5,) if adam else (1e-3, (0.5, 0.99)))),
        ]
        rng = np.random.default_rng(0)
        cases = [(validation.plain(rng, 160), draw_damage(rng, 160, 0.18)) for _ in range(judged)]
        trues = [structure(truth) for truth, _ in cases]
        self.held_out = [
            torch.from_numpy(np.stack(planes)).to(device)
            for planes in (
                [_case(*case, true, None) for case, true in zip(cases, trues, strict=True)],
                [_case(*case, true, true[..., 1]) for case, true in zip(cases, trues, strict=True)],
            )
        ]
        holes = Holes(rng, masks, max(256, 2 * crop))
        self.draw: Callable[[np.random.Generator], Array] = Diet(training, holes, batch, crop)

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        truth, smooth, hole, guides, true = _unstacked(batch)
        colour = step >= self.colour_from
        fills = self.network(smooth, hole, guides, colour)
        loss = (fills.coarse - truth).abs().mean()
        loss = loss + STRUCTURE * F.binary_cross_entropy_with_logits(fills.structure, true, hole)
        if colour:
            loss = loss + (fills.final - truth).abs().mean()
            if "histogram" not in self.without:
                loss = loss + HISTOGRAM * histogram_loss(fills.final, hole)

        # The discriminator's batch is shared: WSFN's fills, and then SCN's.
        wsfn = len(batch) // 2 if colour else len(batch)
        completed = torch.lerp(true, fills.structure.sigmoid(), hole)
        completed = torch.cat([completed[:wsfn], completed[wsfn:].detach()])
        # A hesitant structure gives a fake away at once. Were it always shown, colour would never be looked at.
        shown = torch.rand_like(hole[:, :, :1, :1]) < 0.25
        fake = torch.cat([torch.cat([fills.coarse[:wsfn], fills.final[wsfn:]]), completed * shown], 1)
        real = torch.cat([truth, true * shown], 1)
        diffused, patches = self.critic.draw(real), F.avg_pool2d(hole, Dimd.STRIDE)

        *real_features, real_logits = self.critic(real, hole, *diffused)
        self.critic.requires_grad_(False)
        *features, logits = self.critic(fake, hole, *diffused)
        self.critic.requires_grad_()
        pairs = zip(features, real_features, strict=True)
        matching = torch.stack([(mine[:wsfn] - theirs[:wsfn].detach()).abs().mean() for mine, theirs in pairs]).mean()
        # Twice when shared, so that each generator has it at the same weight throughout.
        yield loss + MATCHING * matching + (1 + colour) * ADVERSARIAL * (F.softplus(-logits) * patches).mean()

        logits = self.critic(fake.detach(), hole, *diffused)[-1]
        self.critic.adapt((real_logits.detach().sign() * patches).sum() / patches.sum())
        yield ((F.softplus(-real_logits) + F.softplus(logits)) * patches).mean()

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        scores, rows = {}, []
        for name, cases in zip(("hole_psnr", "with_lines"), self.held_out, strict=True):
            truth, smooth, hole, guides, _ = _unstacked(cases)
            rows.append(filled := network(smooth, hole, guides).final.clamp(0, 1))
            scores[name] = hole_psnr(filled, truth, hole)
        fills = torch.cat(rows)
        grain = [_grain(each, hole) for each in (rows[0], truth)]
        scores["detail"] = grain[0] / grain[1]
        # L1 alone would choose the blurriest checkpoint, and grain at its full weight a hatched one.
        scores["loss"] = (fills - truth.repeat(2, 1, 1, 1)).abs().mean() + (grain[0] - grain[1]).abs() / 4
        scores["timestep"] = self.critic.most
        before = truth.maximum(hole) * (1 - guides[:, 1:] * hole)
        return {name: round(value.item(), 5) for name, value in scores.items()}, sheet(before, *rows, truth)


def _grain(pictures: Tensor, hole: Tensor) -> Tensor:
    return ((pictures - F.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False)).abs() * hole).mean()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--recipe", choices=RECIPES, default="compact", help="the networks, and the other defaults")
    parser.add_argument("--batch", type=int, help="for each process")
    parser.add_argument("--crop", type=crop_side, help="a multiple of 16")
    parser.add_argument("--first-stage", type=float, metavar="SHARE", help="of the steps, before SCN joins")
    parser.add_argument("--without", choices=ABLATIONS, nargs="+", default=[], help="the paper's ablations")
    parser.add_argument("--judged", type=int, default=24, help="how many held-out crops choose the checkpoint")
    parser.add_argument("--rate", type=float, default=1.0, help="a factor on the generators' learning rate")


def from_arguments(args: Namespace) -> LineTask:
    if args.start_from and args.first_stage is None:
        args.first_stage = 0
    for name, value in RECIPES[args.recipe].items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
    if args.batch < 2:
        raise ValueError("--batch must be at least 2: the two generators share the discriminator's.")
    parts: dict[str, Any] = {name: name not in args.without for name in ("attention", "lines")}
    if args.start_from and not all(parts.values()):
        raise ValueError("Attention and lines can only be left out of a new network, not with --start-from.")
    network = (
        load_network(args.start_from, LineGuidedNet)
        if args.start_from
        else LineGuidedNet(**PRESETS[args.recipe], **parts)
    )
    training, validation = map(Crops, split(args.murals))
    return LineTask(
        training,
        validation,
        args.device,
        network,
        batch=args.batch,
        crop=args.crop,
        colour_from=round(args.first_stage * args.steps),
        without=args.without,
        adam=args.recipe == "paper",
        rate=args.rate,
        judged=args.judged,
    )
