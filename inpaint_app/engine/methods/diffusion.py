"""APLDiff and the other samplers over its weights, as methods."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from inpaint_app.engine.arrays import Picture
from inpaint_app.engine.devices import best_device, has_bfloat16
from inpaint_app.engine.diffusion import samplers, scales
from inpaint_app.engine.diffusion.denoiser import Estimate, Given, denoise
from inpaint_app.engine.diffusion.samplers import Denoise, Problem
from inpaint_app.engine.diffusion.schedule import respaced, step_of
from inpaint_app.engine.interpolate import push_pull
from inpaint_app.engine.methods.base import Progress, Window
from inpaint_app.engine.methods.exemplar import add_texture
from inpaint_app.engine.methods.motifs import add_motifs
from inpaint_app.engine.methods.windows import Batcher, cut_to, mirrored_out
from inpaint_app.engine.networks.diffusion_unet import DiffusionUNet
from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.threads import in_parallel, thread_count

# The papers count steps on a schedule respaced to this many. Refining a draft starts from the second.
RESPACED, REFINING = 250, 75


class Sampled:
    """Turns windows into batches for a sampler. With a guide, a sampler refines that instead of starting from noise."""

    # A loss in a 256 px tile is seldom deeper, so such a tile is sampled just as the papers say.
    context = 80
    reach = 64

    def __init__(self, weights: Path, device: str | None = None) -> None:
        self.device = device or best_device()
        self.network = load_network(weights, DiffusionUNet).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.multiple = self.network.multiple
        # A CPU gains nothing from a batch.
        self.batcher = Batcher(16 if self.device == "cuda" else 1)

    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        """`problem.known` holds a smooth interpolation in the hole."""
        raise NotImplementedError

    def work(self, guided: bool) -> float:
        """How many states of the full size `sample` steps through."""
        raise NotImplementedError

    def denoiser(self, coarse: bool = False, given: Given | None = None) -> Denoise:
        def estimate(x: Tensor, step: int) -> Estimate:
            with torch.autocast(x.device.type, torch.bfloat16, enabled=has_bfloat16(x.device)):
                return denoise(self.network, x, torch.full((len(x),), step, device=x.device), coarse, given)

        return estimate

    @torch.no_grad()
    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        torch.set_num_threads(thread_count())
        multiple = max(self.multiple, 128) if self.device == "cuda" else self.multiple
        planes = [
            mirrored_out(np.dstack([push_pull(each.picture, each.hole), *guides, each.hole]), multiple)
            for each in windows
            for guides in [[] if each.guide is None else [each.guide]]
        ]
        total = sum(each[..., 0].size * self.work(each.shape[2] > 4) for each in planes)
        done = 0

        def stepped(x: Tensor) -> None:
            nonlocal done
            done += x[:, 0].numel()
            progress(min(done / total, 1))

        def run(places: list[int]) -> list[Picture]:
            batch = torch.from_numpy(np.stack([planes[place] for place in places])).to(self.device).permute(0, 3, 1, 2)
            known, *guide = (batch[:, :-1] * 2 - 1).split(3, 1)
            problem = Problem(known, batch[:, -1:] > 0, _noise([windows[place].seed for place in places]), stepped)
            filled = (self.sample(problem, guide[0] if guide else None).clamp(-1, 1) + 1) / 2
            return list(filled.permute(0, 2, 3, 1).cpu().numpy())

        return list(map(cut_to, windows, self.batcher.run([each.shape for each in planes], run)))


def _noise(seeds: Sequence[int]) -> Callable[[Tensor], Tensor]:
    """From each window's own seed and on the CPU, so that neither its batch nor the device changes a fill."""
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    return lambda like: torch.stack([torch.randn(like.shape[1:], generator=each) for each in generators]).to(like)


def _start(problem: Problem, draft: Tensor | None, step: int) -> Tensor:
    return problem.noised(problem.known if draft is None else torch.where(problem.hole, draft, problem.known), step)


class Apldiff(Sampled):
    """Algorithm 2."""

    STRIDE, COARSE_RESAMPLINGS, FINE_RESAMPLINGS = 5, 8, 10

    def __init__(self, weights: Path, device: str | None = None) -> None:
        super().__init__(weights, device)
        self.multiple *= scales.FACTOR

    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        if guide is None:
            known, hole = scales.reduced(problem.known, problem.hole)
            small, steps = replace(problem, known=known, hole=hole), respaced(RESPACED, self.STRIDE, RESPACED)
            x = _start(small, None, steps[0])
            guide = scales.enlarged(
                samplers.resampled_ddim(self.denoiser(True), x, small, steps, self.COARSE_RESAMPLINGS)
            )
        steps = respaced(RESPACED, self.STRIDE, REFINING)
        x = _start(problem, guide, steps[0])
        return samplers.resampled_ddim(self.denoiser(), x, problem, steps, self.FINE_RESAMPLINGS)

    def work(self, guided: bool) -> float:
        coarse = RESPACED * (1 + self.COARSE_RESAMPLINGS) / scales.FACTOR**2
        return (REFINING * (1 + self.FINE_RESAMPLINGS) + (0 if guided else coarse)) / self.STRIDE


def _every_step(guided: bool) -> list[int]:
    return respaced(RESPACED, 1, REFINING if guided else RESPACED)


class Repaint(Sampled):
    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        walk = samplers.with_jumps(_every_step(guide is not None))
        return samplers.repaint(self.denoiser(), _start(problem, guide, walk[0]), problem, walk)

    def work(self, guided: bool) -> float:
        return sum(end < start for start, end in pairwise(samplers.with_jumps(_every_step(guided))))


class Copaint(Sampled):
    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        steps = _every_step(guide is not None)
        return samplers.copaint(self.denoiser(), _start(problem, guide, steps[0]), problem, steps)

    def work(self, guided: bool) -> float:
        return len(_every_step(guided)) - 1


class ApldiffFast(Sampled):
    """Shows the network the known pixels, so nothing needs resampling, and leaves the grain to the wall's own paint."""

    context = 48
    reach = 32
    # The noise at each step, without a guide and with one. These were tuned for LPIPS on the held-out murals.
    LEVELS = ((2, 0.5, 0.15, 0), (0.6, 0.25, 0.1, 0))
    # Less noise than the network expects gives a likelier fill.
    TEMPERATURE = 0.7

    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        steps = [step_of(level) for level in self.LEVELS[guide is not None]]
        denoiser = self.denoiser(given=Given(problem.known, problem.hole.float()))
        x = _start(replace(problem, noise=lambda like: self.TEMPERATURE * problem.noise(like)), guide, steps[0])
        for high, low in pairwise(steps):
            problem.stepped(x := samplers.ddim_step(denoiser, x, high, low))
        return x

    def work(self, guided: bool) -> float:
        return len(self.LEVELS[guided]) - 1

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        pairs = zip(super().fill(windows, progress), windows, strict=True)
        return in_parallel(lambda pair: add_texture(add_motifs(*pair), pair[1]), pairs)
