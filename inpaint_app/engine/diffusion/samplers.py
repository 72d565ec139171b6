"""Samplers over a denoiser. Pictures are (N, 3, H, W) in [-1, 1], and states are as in `schedule.py`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from inpaint_app.engine.diffusion.denoiser import Estimate
from inpaint_app.engine.diffusion.schedule import SIGMAS, log_variance, sigma

# The clean picture that a state at that step suggests.
Denoise = Callable[[Tensor, int], Estimate]


@dataclass(frozen=True)
class Problem:
    # Never read in `hole`, which is (N, 1, H, W) and True on damage.
    known: Tensor
    hole: Tensor
    # Fresh unit noise, shaped like its argument.
    noise: Callable[[Tensor], Tensor]
    # Called with each state that a step arrives at. It may raise, to cancel.
    stepped: Callable[[Tensor], None] = lambda x: None

    def noised(self, x: Tensor, high: int, low: int = 0) -> Tensor:
        """The forward process, from step `low` up to `high`."""
        return x + (sigma(high) ** 2 - sigma(low) ** 2) ** 0.5 * self.noise(x)

    def pasted(self, x: Tensor, step: int) -> Tensor:
        """With the known pixels put back, as noisy as the rest."""
        return torch.where(self.hole, x, self.noised(self.known, step))


def ddim_step(denoise: Denoise, x: Tensor, high: int, low: int) -> Tensor:
    """The deterministic update of Song et al. (2021)."""
    clean = denoise(x, high).clean.clamp(-1, 1)
    return clean + (x - clean) * (sigma(low) / sigma(high))


def ddim(denoise: Denoise, x: Tensor, steps: Sequence[int]) -> Tensor:
    for high, low in pairwise(steps):
        x = ddim_step(denoise, x, high, low)
    return x


def resampled_ddim(denoise: Denoise, x: Tensor, problem: Problem, steps: Sequence[int], resamplings: int) -> Tensor:
    """One scale of APLDiff's Algorithm 2."""
    for high, low in pairwise(steps):
        for again in range(1 + resamplings):
            x = problem.noised(x, high, low) if again else x
            x = problem.pasted(ddim_step(denoise, x, high, low), low)
            problem.stepped(x)
    return x


def with_jumps(steps: Sequence[int], length: int = 10, visits: int = 10) -> list[int]:
    """RePaint's walk: each stretch of `length` steps, bar the first, is descended `visits` times in all."""
    rising, walk = list(reversed(steps)), []
    for place in reversed(range(len(rising))):
        walk.append(rising[place])
        if place % length == 1 and place + length < len(rising):
            walk += rising[place : place + length + 1][::-1] * (visits - 1)
    return walk


def repaint(denoise: Denoise, x: Tensor, problem: Problem, walk: Sequence[int]) -> Tensor:
    """Lugmayr et al. (2022): ancestral steps down a `walk`, and noise wherever it jumps back up."""
    for start, end in pairwise(walk):
        if end > start:
            x = problem.noised(x, end, start)
            continue
        clean, share = denoise(x, start)
        clean = clean.clamp(-1, 1)
        x = clean + (x - clean) * (sigma(end) / sigma(start)) ** 2
        if end:
            x = x + (log_variance(SIGMAS[start], SIGMAS[end], share) / 2).exp() * problem.noise(x)
        x = problem.pasted(x, end)
        problem.stepped(x)
    return x


def copaint(denoise: Denoise, x: Tensor, problem: Problem, steps: Sequence[int], descents: int = 2) -> Tensor:
    """Zhang et al. (2023), without time travel: each state is moved until the picture it suggests fits what is known.

    The rate and the pull back to the state as sampled are the authors', which start from step 250 of 250.
    """
    for high, low in pairwise(steps):
        done, alpha_bar = (len(SIGMAS) - 1 - high) / 4, 1 / (1 + sigma(high) ** 2)
        rate, pull = 0.02 * 1.012**done / alpha_bar**0.5, 1e-4 * 1.01**done * alpha_bar
        x = ddim_step(denoise, _fitted(denoise, x, high, problem, rate, pull, descents), high, low)
        problem.stepped(x)
    return problem.pasted(x, 0)


@torch.enable_grad()
def _fitted(
    denoise: Denoise, sampled: Tensor, step: int, problem: Problem, rate: float, pull: float, descents: int
) -> Tensor:
    def costs(x: Tensor) -> Tensor:
        misfit = torch.where(problem.hole, 0, denoise(x, step).clean.clamp(-1, 1) - problem.known)
        return (misfit**2 + pull * (x - sampled) ** 2).sum((1, 2, 3), keepdim=True)

    rates = torch.full_like(sampled[:, :1, :1, :1], rate)
    x = sampled.detach().requires_grad_()
    cost = costs(x)
    for _ in range(descents):
        (slope,) = torch.autograd.grad(cost.sum(), x)
        # Shorter steps until the cost falls. The cap is for a state so near its best that only rounding is left.
        for _ in range(20):
            moved = (x - rates * slope).detach().requires_grad_()
            if not (worse := ~((after := costs(moved)) <= cost)).any():
                break
            rates = torch.where(worse, 0.8 * rates, rates)
        x, cost = moved, after
    return x.detach()
