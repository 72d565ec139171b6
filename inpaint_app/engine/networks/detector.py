"""The network that finds damage: a small U-Net that also reads a frozen ImageNet trunk."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.networks import trunk
from inpaint_app.engine.networks.unet import Block, UnitConv, local_mean


class TrunkUNet(nn.Module):
    """Levels from a half of the picture's size down, of which the second to the fourth are fed by the trunk."""

    def __init__(self, planes: int, widths: Sequence[int], last_level: int = 0) -> None:
        """It decodes as far up as `last_level`."""
        super().__init__()
        self.multiple = 2 ** len(widths)
        pairs = list(zip(widths, widths[1:], strict=False))
        self.trunk = trunk.Trunk()
        self.stem = UnitConv(4 * planes, widths[0])
        self.feeds = nn.ModuleList(UnitConv(a, b, 1, gain=0.7) for a, b in zip(trunk.WIDTHS, widths[1:], strict=False))
        self.encoders = nn.ModuleList(map(Block, widths))
        self.downs = nn.ModuleList(UnitConv(fine, coarse, 2, stride=2) for fine, coarse in pairs)
        self.ups = nn.ModuleList(UnitConv(coarse, 4 * fine, 1, gain=0.7) for fine, coarse in pairs[last_level:])
        self.decoders = nn.ModuleList(map(Block, widths[last_level:-1]))

    def forward(self, planes: Tensor, taps: Sequence[Tensor]) -> list[Tensor]:
        """The decoder's levels, coarsest first."""
        x = self.stem(F.pixel_unshuffle(planes, 2).contiguous(memory_format=torch.channels_last))
        skips = [self.encoders[0](x)]
        for level, down in enumerate(self.downs):
            x = down(skips[-1])
            skips.append(self.encoders[level + 1](x + self.feeds[level](taps[level]) if level < len(taps) else x))
        levels = [skips.pop()]
        for up, decoder in zip(reversed(self.ups), reversed(self.decoders), strict=True):
            levels.append(decoder(skips.pop() + F.pixel_shuffle(up(levels[-1]), 2)))
        return levels


def contrast_and_colour(rgb: Tensor) -> Tensor:
    """Six planes. Fine contrast is amplified, or the colours would drown it."""
    local = local_mean(rgb)
    return torch.cat([(rgb - local) * 8, (local - 0.5) * 3], 1)


class DamageUNet(nn.Module):
    def __init__(self, widths: Sequence[int] = (24, 40, 64, 96, 96)) -> None:
        super().__init__()
        self.config = {"widths": list(widths)}
        self.body = TrunkUNet(6, widths)
        self.head = UnitConv(widths[0], 4, gain=0.3)
        self.kinds = UnitConv(widths[1], len(PHOTOGRAPHED_KINDS), 1, gain=0.3)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """`rgb` is (N, 3, H, W) in [0, 1], with H and W multiples of `body.multiple`.

        Gives the log odds of damage (N, 1, H, W), and the logits of its kinds at a quarter of that size.
        """
        levels = self.body(contrast_and_colour(rgb), self.body.trunk(rgb))
        odds = F.pixel_shuffle(self.head(levels[-1]), 2).float() - 1.5
        return odds, self.kinds(levels[-2]).float()
