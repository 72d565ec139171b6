"""DIMD, the one discriminator of both generators: a PatchGAN behind a forward diffusion (Wang et al. 2022)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from inpaint_app.engine.diffusion.schedule import SIGMAS, STEPS
from inpaint_app.engine.networks.line_guided import centred

# Diffusion-GAN's values for pixels: the noise's spread, the fewest steps, and how sure of real pictures it should be.
NOISE, FEWEST, TARGET = 0.05, 5, 0.6
MOST = STEPS // 2


class Dimd(nn.Module):
    STRIDE = 8
    most: Tensor

    def __init__(self, width: int, diffusion: bool = True) -> None:
        super().__init__()
        self.diffusion = diffusion
        # The largest timestep, which follows how well the discriminator does.
        self.register_buffer("most", torch.tensor(float(FEWEST)))
        widths = (9, width, 2 * width, 3 * width)
        layers = [nn.Conv2d(inputs, outputs, 4, 2, 1) for inputs, outputs in zip(widths, widths[1:], strict=False)]
        self.layers = nn.ModuleList(map(spectral_norm, layers))
        self.head = spectral_norm(nn.Conv2d(widths[-1], 1, 3, 1, 1))

    def draw(self, like: Tensor) -> tuple[Tensor, Tensor]:
        """Timesteps and noise. Half the pictures stay clean, and later steps are likelier than early ones."""
        chance = torch.rand(2, len(like), device=like.device)
        steps = (chance[0].sqrt() * self.most).ceil().long() * (chance[1] < 0.5) * self.diffusion
        return steps, NOISE * torch.randn_like(like)

    def forward(self, picture: Tensor, hole: Tensor, steps: Tensor, noise: Tensor) -> list[Tensor]:
        """`picture` is colour and structure, (N, 4, H, W) in [0, 1]. Returns each layer's features, then the logits."""
        sigma = SIGMAS.to(noise)[steps][:, None, None, None]
        noised = ((picture * 2 - 1 + sigma * noise) / (1 + sigma**2).sqrt() + 1) / 2
        time = (steps / MOST)[:, None, None, None].expand_as(hole)
        x = torch.cat([centred(noised[:, :3]), noised[:, 3:], hole, time], 1)
        x, features = x.contiguous(memory_format=torch.channels_last), []
        for layer in self.layers:
            features.append(x := F.leaky_relu(layer(x), 0.2))
        return [*features, self.head(x).float()]

    def adapt(self, sureness: Tensor) -> None:
        """`sureness` is the mean sign of the logits for real patches."""
        self.most.add_((sureness - TARGET).sign()).clamp_(FEWEST, MOST)
