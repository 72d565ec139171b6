"""APLDiff's U-Net. One network serves both scales, and is told which it is looking at."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.networks.diffusion_blocks import AdmBlock, Attention, LightBlock, Stage, zeroed
from inpaint_app.engine.networks.unet import UnitConv

PRESETS: dict[str, dict[str, Any]] = {
    # P2's U-Net (Choi et al. 2022). Level 4 is 16 px wide at 256 px.
    "paper": {"widths": [128, 128, 256, 256, 512, 512], "attention": [4], "embedding": 512, "light": False},
    "compact": {"widths": [40, 64, 96, 128], "attention": [], "embedding": 64, "light": True},
}


class DiffusionUNet(nn.Module):
    """ADM's layout with one residual block a level.

    A `light` network works at half resolution and may be shown the known pixels. The other predicts the noise and its
    variance from the noisy picture alone. `diffusion/denoiser.py` gives both one face.
    """

    def __init__(self, widths: Sequence[int], attention: Sequence[int], embedding: int, light: bool) -> None:
        super().__init__()
        self.config = {"widths": list(widths), "attention": list(attention), "embedding": embedding, "light": light}
        self.light, self.waves, self.patch = light, widths[0], 2 if light else 1
        self.multiple = self.patch * 2 ** (len(widths) - 1)
        block = LightBlock if light else AdmBlock
        dense = UnitConv if light else nn.Conv2d
        self.time = nn.Sequential(dense(self.waves, embedding, 1), nn.SiLU(), dense(embedding, embedding, 1))
        self.scale = nn.Parameter(torch.zeros(embedding))

        def stage(inputs: int, level: int) -> Stage:
            attend = [Attention(widths[level])] if level in attention else []
            return Stage([block(inputs, widths[level], embedding), *attend])

        self.stem = UnitConv(4 * 10, widths[0]) if light else nn.Conv2d(3, widths[0], 3, padding=1)
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        skips = [widths[0]]
        for level, width in enumerate(widths):
            self.encoder.append(stage(skips[-1], level))
            skips.append(width)
            if level + 1 < len(widths):
                skips.append(widths[level + 1] if light else width)
                self.encoder.append(Stage([block(width, skips[-1], embedding, "down")]))
        width = widths[-1]
        attend = [Attention(width)] if attention else []
        self.middle = Stage([block(width, width, embedding), *attend, block(width, width, embedding)])
        for level in reversed(range(len(widths))):
            for _ in range(2):
                self.decoder.append(last := stage(width + skips.pop(), level))
                width = widths[level]
            if level:
                width = widths[level - 1] if light else width
                last.append(block(widths[level], width, embedding, "up"))
        self.head = (
            UnitConv(width, 4 * 3, gain=0.05)
            if light
            else nn.Sequential(nn.GroupNorm(32, width), nn.SiLU(), zeroed(nn.Conv2d(width, 6, 3, padding=1)))
        )

    def forward(self, x: Tensor, time: Tensor, coarse: bool) -> Tensor:
        """`x` is (N, channels, H, W) with H and W multiples of `self.multiple`, and `time` is (N,)."""
        half = self.waves // 2
        angles = time[:, None] * 1e-4 ** (torch.arange(half, device=x.device) / half)
        waves = torch.cat([angles.cos(), angles.sin()], 1)[..., None, None]
        embedded = F.silu(self.time(waves) + float(coarse) * self.scale[:, None, None])
        x = self.stem(F.pixel_unshuffle(x, self.patch).contiguous(memory_format=torch.channels_last))
        skips = [x]
        for stage in self.encoder:
            skips.append(x := stage(x, embedded))
        x = self.middle(x, embedded)
        for stage in self.decoder:
            x = stage(torch.cat([x, skips.pop()], 1), embedded)
        return F.pixel_shuffle(self.head(x), self.patch).float()
