"""The linear noise schedule of Ho et al. (2020), which APLDiff keeps.

A state is held as x = x_0 + sigma * noise, which is the papers' x_t divided by the root of alpha-bar.
Pictures are in [-1, 1], step 0 is clean, and the signal-to-noise ratio is 1 / sigma squared.
"""

import torch

STEPS = 1000
_ALPHA_BARS = torch.cumprod(1 - torch.linspace(1e-4, 0.02, STEPS, dtype=torch.float64), 0)
SIGMAS = torch.cat([torch.zeros(1), (1 / _ALPHA_BARS - 1).sqrt()]).float()


def sigma(step: int) -> float:
    return SIGMAS[step].item()


def step_of(level: float) -> int:
    """The step whose noise is nearest to `level`."""
    return int((SIGMAS - level).abs().argmin())


def respaced(count: int, stride: int, start: int) -> list[int]:
    """From `start` down to 0 by `stride`, on a schedule respaced to `count` steps, as the network's own steps."""
    return [step * STEPS // count for step in range(start, -1, -stride)]


def log_variance(high: torch.Tensor, low: torch.Tensor, share: torch.Tensor | float) -> torch.Tensor:
    """Of one ancestral step from noise `high` to `low`.

    A `share` of 0 gives the variance if x_0 were certain, and 1 that if it were unit noise (Nichol & Dhariwal 2021).
    """
    gained = (high**2 - low**2).log()
    least = gained + 2 * (low.clamp_min(SIGMAS[1].item() / 2) / high).log()
    most = gained + (low**2).log1p() - (high**2).log1p()
    return least + share * (most - least)
