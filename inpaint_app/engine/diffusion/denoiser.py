"""From a noisy state to the network's estimate of the clean picture."""

from typing import NamedTuple

import torch
from torch import Tensor

from inpaint_app.engine.diffusion.schedule import SIGMAS
from inpaint_app.engine.networks.diffusion_unet import DiffusionUNet
from inpaint_app.engine.networks.unet import local_mean

# How far paint strays from a smooth estimate of it, and how far that estimate strays from mid-grey.
DETAIL, COLOUR = 0.2, 0.4
# About how many pixels `local_mean` averages.
AVERAGED = 500


class Given(NamedTuple):
    """What a light network may be shown. A picture that is all hole is denoised unconditionally."""

    # `push_pull`'s fill, (N, 3, H, W) in [-1, 1].
    smooth: Tensor
    # (N, 1, H, W), 1 on damage.
    hole: Tensor


class Estimate(NamedTuple):
    clean: Tensor
    # Where the next step's variance lies between its bounds: see `log_variance`.
    variance: Tensor | float = 0.0


def doubt(sigma: Tensor) -> Tensor:
    """The error to expect of a linear denoiser."""
    return sigma * DETAIL / (sigma**2 + DETAIL**2).sqrt()


def denoise(network: DiffusionUNet, x: Tensor, steps: Tensor, coarse: bool, given: Given | None = None) -> Estimate:
    """`x` is (N, 3, H, W) with the noise of `steps` (N,). Where pixels are `given`, it is not read."""
    sigma = SIGMAS.to(x.device)[steps][:, None, None, None]
    if not network.light:
        noise, variance = network(x / (1 + sigma**2).sqrt(), steps.float() - 1, coarse).chunk(2, 1)
        return Estimate(x - sigma * noise, (variance + 1) / 2)

    # As in Karras et al. (2022), the network only corrects a linear estimate, and all that it sees and says has unit
    # size. Here that estimate starts from a smooth picture, so a small network spends nothing on copying colour.
    centre = local_mean(x) * COLOUR**2 / (COLOUR**2 + sigma**2 / AVERAGED)
    hole = torch.ones_like(x[:, :1])
    if given:
        hole = given.hole
        centre = torch.where(hole.amin((2, 3), keepdim=True) == 1, centre, given.smooth)
    spread = (sigma**2 + DETAIL**2).sqrt()
    residual = (x - centre) * hole / spread
    linear = centre + residual * DETAIL**2 / spread
    colour = local_mean(centre)
    seen = torch.cat([residual, (linear - colour) / DETAIL, colour, hole * 2 - 1], 1)
    return Estimate(linear + hole * doubt(sigma) * network(seen, 4 * sigma.log().flatten(), coarse))
