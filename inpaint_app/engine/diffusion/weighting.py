"""How much each noise level counts in training: APLDiff's Algorithm 1, and its ablations."""

import torch
from torch import Tensor

from inpaint_app.engine.diffusion.schedule import SIGMAS, STEPS

WEIGHTINGS = ("adaptive", "adaptive-by-timestep", "fixed", "plain")
INITIAL, FINAL = 1.0, 0.5


def gamma(weighting: str, progress: float) -> Tensor:
    """For steps 1 to 1,000, when that share of the training is done. It falls over the first half (Eq. 19)."""
    if weighting in ("fixed", "plain"):
        return torch.full((STEPS,), INITIAL if weighting == "fixed" else 0.0)
    along = torch.full((STEPS,), progress) if weighting == "adaptive" else torch.arange(1, STEPS + 1) / STEPS
    return FINAL + (INITIAL - FINAL) * (1 - 2 * along).clamp_min(0)


def noise_weights(weighting: str, progress: float) -> Tensor:
    """On the squared error of the noise. The paper's lambda is in that error already, so it is not applied again."""
    return (1 + SIGMAS[1:] ** -2) ** -gamma(weighting, progress)
