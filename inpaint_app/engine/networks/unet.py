"""The network behind `auto`: a small U-Net that corrects a smooth interpolation of the hole."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class UnitConv(nn.Conv2d):
    """A convolution whose filters keep unit length, with a learned gain.

    That steadies training at a high learning rate without normalising activations, which
    would make a pixel's fill depend on where its window happens to lie.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, gain: float = 1.0, dilation: int = 1
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, dilation * ((kernel - 1) // 2), dilation)
        self.gain = nn.Parameter(torch.full((outputs,), float(gain)))
        nn.init.normal_(self.weight, std=self.weight[0].numel() ** -0.5)
        assert self.bias is not None
        nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        scale = self.gain / torch.linalg.vector_norm(self.weight, dim=(1, 2, 3))
        return F.conv2d(
            x, self.weight * scale[:, None, None, None], self.bias, self.stride, self.padding, self.dilation
        )


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = UnitConv(width, width, gain=1.6)
        self.second = UnitConv(width, width, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.silu(self.first(x)))


def local_mean(picture: Tensor) -> Tensor:
    """Over some 20 px each way."""
    small = F.avg_pool2d(F.avg_pool2d(picture, 4), 5, 1, 2, count_include_pad=False)
    return F.interpolate(small, scale_factor=4, mode="bilinear")


def _blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Block(width) for _ in range(count)))


class FillUNet(nn.Module):
    """Works at half resolution (pixel unshuffle) and predicts a residual."""

    def __init__(self, widths: Sequence[int] = (40, 64, 96, 128), depths: Sequence[int] = (1, 1, 2, 2)) -> None:
        super().__init__()
        self.config = {"widths": list(widths), "depths": list(depths)}
        self.multiple = 2 ** len(widths)
        pairs = list(zip(widths, widths[1:], strict=False))
        self.stem = UnitConv(4 * 7, widths[0])
        self.encoders = nn.ModuleList(map(_blocks, widths, depths))
        self.downs = nn.ModuleList(UnitConv(fine, coarse, 2, stride=2) for fine, coarse in pairs)
        self.ups = nn.ModuleList(UnitConv(coarse, 4 * fine, 1, gain=0.7) for fine, coarse in pairs)
        self.decoders = nn.ModuleList(map(_blocks, widths[:-1], depths))
        self.head = UnitConv(widths[0], 4 * 3, gain=0.02)

    def forward(self, smooth: Tensor, hole: Tensor) -> Tensor:
        """`smooth` (N, 3, H, W) in [0, 1] is `push_pull`'s fill, `hole` (N, 1, H, W) is 1 on damage.

        H and W are multiples of `self.multiple`. Known pixels come back unchanged.
        """
        local = local_mean(smooth)
        x = F.pixel_unshuffle(torch.cat([(smooth - local) * 8, local - 0.5, hole * 2 - 0.5], 1), 2)
        x = self.encoders[0](self.stem(x.contiguous(memory_format=torch.channels_last)))
        skips = []
        for level, down in enumerate(self.downs):
            skips.append(x)
            x = self.encoders[level + 1](down(x))
        for level in reversed(range(len(skips))):
            x = self.decoders[level](skips[level] + F.pixel_shuffle(self.ups[level](x), 2))
        return smooth + hole * F.pixel_shuffle(self.head(x), 2).float() / 8
