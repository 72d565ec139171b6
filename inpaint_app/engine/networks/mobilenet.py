"""MobileNetV3-Large (Howard et al. 2019) for inference, with timm's parameter names."""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional as F

# For each stage: its width, kernel, first stride, whether it has gates, its activation, and each block's inner width.
STAGES = (
    (24, 3, 2, False, nn.ReLU, (64, 72)),
    (40, 5, 2, True, nn.ReLU, (72, 120, 120)),
    (80, 3, 2, False, nn.Hardswish, (240, 200, 184, 184)),
    (112, 3, 1, True, nn.Hardswish, (480, 672)),
    (160, 5, 2, True, nn.Hardswish, (672, 960, 960)),
)


def _convolution(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


class Chain(nn.Sequential):
    def __init__(self, *, residual: bool = False, **layers: nn.Module) -> None:
        super().__init__(OrderedDict(layers))
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).add_(x) if self.residual else super().forward(x)


class Gate(nn.Module):
    """Squeeze and excitation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = 8 * -(-width // 32)  # A quarter of the width, rounded up to a multiple of 8.
        self.conv_reduce, self.conv_expand = nn.Conv2d(width, narrow, 1), nn.Conv2d(narrow, width, 1)

    def openness(self, x: Tensor) -> Tensor:
        return F.hardsigmoid(self.conv_expand(self.conv_reduce(x.mean((2, 3), keepdim=True)).relu_()))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.openness(x)


def mobilenet() -> nn.Module:
    """Maps (N, 3, H, W) to the 1,000 outputs of the classifier."""
    first = Chain(
        residual=True,
        conv_dw=_convolution(16, 16, 3, groups=16),
        bn1=nn.BatchNorm2d(16),
        act=nn.ReLU(inplace=True),
        conv_pw=_convolution(16, 16),
        bn2=nn.BatchNorm2d(16),
    )
    blocks, inputs = nn.Sequential(nn.Sequential(first)), 16
    for width, kernel, stride, gated, activation, inner_widths in STAGES:
        stage = nn.Sequential()
        for index, inner in enumerate(inner_widths):
            block = Chain(
                residual=index > 0,
                conv_pw=_convolution(inputs, inner),
                bn1=nn.BatchNorm2d(inner),
                act1=activation(inplace=True),
                conv_dw=_convolution(inner, inner, kernel, 1 if index else stride, groups=inner),
                bn2=nn.BatchNorm2d(inner),
                act2=activation(inplace=True),
                se=Gate(inner) if gated else nn.Identity(),
                conv_pwl=_convolution(inner, width),
                bn3=nn.BatchNorm2d(width),
            )
            stage.append(block)
            inputs = width
        blocks.append(stage)
    blocks.append(nn.Sequential(Chain(conv=_convolution(inputs, 960), bn1=nn.BatchNorm2d(960), act=nn.Hardswish())))
    return Chain(
        conv_stem=_convolution(3, 16, 3, 2),
        bn1=nn.BatchNorm2d(16),
        act1=nn.Hardswish(inplace=True),
        blocks=blocks,
        pool=nn.AdaptiveAvgPool2d(1),
        conv_head=nn.Conv2d(960, 1280, 1),
        act2=nn.Hardswish(),
        flatten=nn.Flatten(),
        classifier=nn.Linear(1280, 1000),
    )
