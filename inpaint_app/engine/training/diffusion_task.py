"""What APLDiff's network learns: to denoise murals at two scales, and, if it is light, to do so inside a hole."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.diffusion.denoiser import Estimate, Given, denoise, doubt
from inpaint_app.engine.diffusion.samplers import ddim
from inpaint_app.engine.diffusion.schedule import SIGMAS, STEPS, log_variance, sigma, step_of
from inpaint_app.engine.diffusion.weighting import WEIGHTINGS, noise_weights
from inpaint_app.engine.networks.diffusion_unet import PRESETS, DiffusionUNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.training.cases import Holes, held_out_cases, hole_psnr, sheet, stacked, unstacked
from inpaint_app.engine.training.crops import Crops, crop_side, split
from inpaint_app.engine.training.muon import Muon

COARSE = 64
# Inside a hole, texture is decided around this noise; the spread is that of its logarithm.
TEXTURE, TEXTURE_SPREAD = 0.25, 1.3
JUDGED_AT = (0.06, 0.25, 1.0)
# What the paper states, and P2's own values where it is silent: docs/apldiff.md says which is which.
RECIPES = {
    "compact": {"preset": "compact", "steps": 14000, "batch": 12, "crop": 80},
    "paper": {"preset": "paper", "steps": 500_000, "batch": 8, "crop": 256, "warmup": 1, "cooldown": 0, "ema": 0.9999},
}


@dataclass
class Diet:
    """A batch is all of one scale. A coarse one is (N, 64, 64, 3); a fine one is `stacked`."""

    crops: Crops
    holes: Holes | None
    batch: int
    crop: int
    coarse_share: float
    conditioned_share: float

    def __call__(self, rng: np.random.Generator) -> Array:
        if rng.random() < self.coarse_share:
            count = self.batch * (2 if self.holes else 1)
            return np.stack([self.crops.augmented(rng, COARSE, zoom=0.25) for _ in range(count)])
        count, size = self.batch, self.crop
        if self.holes and size < 128 and rng.random() < 0.25:
            # In a small crop every pixel is near an edge, and no loss is deep.
            count, size = max(count // 4, 1), 2 * size
        everything = np.ones((size, size), bool)
        holes = [
            self.holes.draw(rng, size) if self.holes and rng.random() < self.conditioned_share else everything
            for _ in range(count)
        ]
        return stacked([(self.crops.augmented(rng, size), hole) for hole in holes])


class DiffusionTask:
    def __init__(
        self,
        training: Crops,
        validation: Crops,
        device: torch.device,
        network: DiffusionUNet,
        *,
        batch: int,
        crop: int,
        steps: int,
        weighting: str = "adaptive",
        decayed: bool = False,
        conditioned_share: float = 0.65,
        rate: float = 1.0,
        masks: int = 600,
        judged: int = 20,
    ) -> None:
        """Weights that are `decayed` have been through gamma's decay, and go on at its final value."""
        self.steps, self.weighting, self.decayed = steps, weighting, decayed
        self.network = network
        self.modules = nn.ModuleDict({"network": network}).train().requires_grad_().to(device)
        self.optimizers: list[torch.optim.Optimizer] = [
            Muon(network.parameters(), lr=0.01 * rate, vector_lr=0.003 * rate)
            if network.light
            else torch.optim.AdamW(network.parameters(), lr=2e-5 * rate, weight_decay=0)
        ]
        rng = np.random.default_rng(0)
        self.held_out = held_out_cases(rng, validation, judged).to(device)
        holes = Holes(rng, masks, max(256, 2 * crop)) if network.light else None
        self.draw: Callable[[np.random.Generator], Array] = Diet(
            training, holes, batch, crop, 0.1 if network.light else 0.5, conditioned_share
        )

    def losses(self, batch: Tensor, step: int) -> Iterator[Tensor]:
        truth, *rest = unstacked(batch)
        given = Given(rest[0] * 2 - 1, rest[1]) if rest else None
        weights = noise_weights(self.weighting, 1.0 if self.decayed else step / self.steps)
        loss = self._light_loss if self.network.light else self._hybrid_loss
        yield loss(truth * 2 - 1, given, weights)

    def _light_loss(self, truth: Tensor, given: Given | None, weights: Tensor) -> Tensor:
        """Algorithm 1's objective, but a step is drawn as often as it counts, so that no crop is spent on little."""
        levels = SIGMAS[1:]
        prior = weights * (doubt(levels) / levels) ** 2
        logs = levels.log()
        texture = (-(((logs - np.log(TEXTURE)) / TEXTURE_SPREAD) ** 2) / 2).exp() * torch.gradient(logs)[0]
        hole = given.hole if given else torch.ones_like(truth[:, :1])
        area = hole.mean((1, 2, 3))
        steps = 1 + torch.where(area[:, None] == 1, prior.to(truth), texture.to(truth)).multinomial(1)[:, 0]
        level = SIGMAS.to(truth)[steps][:, None, None, None]
        clean = denoise(self.network, truth + level * torch.randn_like(truth), steps, not given, given).clean
        # By the root of the area: a small hole says less than a whole crop, but it is what the network is for.
        return (((clean - truth) / doubt(level)).square().mean((1, 2, 3)) / area.sqrt()).mean()

    def _hybrid_loss(self, truth: Tensor, given: Given | None, weights: Tensor) -> Tensor:
        """Algorithm 1, plus the term of the variational bound that teaches the variance (Nichol & Dhariwal 2021)."""
        steps = torch.randint(1, STEPS + 1, (len(truth),), device=truth.device)
        high, low = (SIGMAS.to(truth)[at][:, None, None, None] for at in (steps, steps - 1))
        clean, share = denoise(self.network, truth + high * torch.randn_like(truth), steps, not given)
        noise_loss = ((clean - truth) / high).square().mean((1, 2, 3)) * weights.to(truth)[steps - 1]
        true, predicted = log_variance(high, low, 0.0), log_variance(high, low, share)
        shift = (clean.detach() - truth) * (1 - (low / high) ** 2)
        divergence = (predicted - true - 1 + (true.exp() + shift**2) / predicted.exp()) / 2
        return noise_loss.mean() + divergence.mean() / np.log(2)

    def validate(self, network: nn.Module) -> tuple[dict[str, float], Pixels]:
        assert isinstance(network, DiffusionUNet)
        pictures, smooth, hole = unstacked(self.held_out)
        truth, given = pictures * 2 - 1, Given(smooth * 2 - 1, hole)
        noise = torch.randn(truth.shape, generator=torch.Generator().manual_seed(0)).to(truth)

        def estimate(x: Tensor, step: int, given: Given | None) -> Estimate:
            return denoise(network, x, torch.full((len(x),), step, device=x.device), False, given)

        def error(given: Given | None) -> Tensor:
            """As a share of what a linear denoiser should leave."""
            steps = [step_of(level) for level in JUDGED_AT]
            errors = [(estimate(truth + sigma(s) * noise, s, given).clean - truth) / doubt(SIGMAS[s]) for s in steps]
            return torch.stack(errors).square().mean() / (given.hole.mean() if given else 1)

        scores = {"prior": error(None)}
        if network.light:
            scores["in_holes"] = error(given)
            steps = [step_of(level) for level in (2, 0.6, 0.25, 0.1, 0.04, 0)]
            shown = ddim(lambda x, step: estimate(x, step, given), given.smooth + sigma(steps[0]) * noise, steps)
            before = pictures.maximum(hole)
        else:
            noisy = truth + sigma(step_of(1)) * noise
            shown, before = estimate(noisy, step_of(1), None).clean, (noisy + 1) / 2
        scores["loss"] = torch.stack(list(scores.values())).mean()
        if network.light:
            scores["hole_psnr"] = hole_psnr((shown + 1) / 2, pictures, hole)
        return {k: round(v.item(), 5) for k, v in scores.items()}, sheet(before, (shown + 1) / 2, pictures)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--recipe", choices=RECIPES, default="compact", help="the network, and the other defaults")
    parser.add_argument("--batch", type=int, help="for each process")
    parser.add_argument("--crop", type=crop_side, help="a multiple of 16, or of 32 for the paper's network")
    parser.add_argument("--weighting", choices=WEIGHTINGS, default="adaptive")
    parser.add_argument("--judged", type=int, default=20, help="how many held-out crops choose the checkpoint")
    parser.add_argument("--rate", type=float, default=1.0, help="a factor on the learning rate")


def from_arguments(args: Namespace) -> DiffusionTask:
    for name, value in RECIPES[args.recipe].items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
    network = load_network(args.start_from, DiffusionUNet) if args.start_from else DiffusionUNet(**PRESETS[args.preset])
    if args.crop % network.multiple:
        raise ValueError(f"--crop must be a multiple of {network.multiple} for this network.")
    training, validation = map(Crops, split(args.murals))
    return DiffusionTask(
        training,
        validation,
        args.device,
        network,
        batch=args.batch,
        crop=args.crop,
        steps=args.steps,
        weighting=args.weighting,
        decayed=bool(args.start_from),
        rate=args.rate,
        judged=args.judged,
    )
