"""MobileNetV3's first stages, frozen: a general eye for texture that a few dozen murals could not teach."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.networks.mobilenet import STAGES, Gate, mobilenet

# The channels of what it yields, at a quarter, an eighth and a sixteenth of the picture's size.
WIDTHS = (24, 40, 112)
_TAPPED_STAGES = (1, 2, 4)


class Fixed(nn.Module):
    """A convolution held in buffers, so that no optimizer sees it."""

    weight: Tensor
    bias: Tensor

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> None:
        super().__init__()
        self.stride, self.groups = stride, groups
        fan_in = inputs // groups * kernel**2
        self.register_buffer("weight", torch.randn(outputs, inputs // groups, kernel, kernel) / fan_in**0.5)
        self.register_buffer("bias", torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.weight, self.bias, self.stride, self.weight.shape[-1] // 2, groups=self.groups)


class Trunk(nn.Module):
    """Each gate is fixed at its mean, since a gate's view of the whole picture would show every tile's border."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(Fixed(3, 16, 3, 2), nn.Hardswish(inplace=True))
        first = nn.Sequential(Fixed(16, 16, 3, groups=16), nn.ReLU(inplace=True), Fixed(16, 16))
        self.stages, inputs = nn.ModuleList([nn.Sequential(first)]), 16
        for width, kernel, stride, _, activation, inner_widths in STAGES[:4]:
            self.stages.append(stage := nn.Sequential())
            for index, inner in enumerate(inner_widths):
                spatial = Fixed(inner, inner, kernel, 1 if index else stride, groups=inner)
                stage.append(
                    nn.Sequential(
                        Fixed(inputs, inner), activation(True), spatial, activation(True), Fixed(inner, width)
                    )
                )
                inputs = width
        self.whiteners = nn.ModuleList(Fixed(width, width, groups=width) for width in WIDTHS)

    @torch.no_grad()
    def forward(self, rgb: Tensor) -> list[Tensor]:
        """`rgb` is (N, 3, H, W) in [0, 1]. Each channel has about zero mean and unit variance on murals."""
        return [whiten(tap) for whiten, tap in zip(self.whiteners, self._taps(rgb), strict=True)]

    def _taps(self, rgb: Tensor) -> list[Tensor]:
        x, taps = self.stem(standardise(rgb).contiguous(memory_format=torch.channels_last)), []
        for number, stage in enumerate(self.stages):
            for index, block in enumerate(stage.children()):
                x = block(x).add_(x) if index or not number else block(x)
            if number in _TAPPED_STAGES:
                taps.append(x)
        return taps

    @torch.no_grad()
    def adopt(self, weights: Path, murals: Tensor) -> None:
        """Take timm's `mobilenetv3_large_100`, with its gates and its statistics as they are on `murals`."""
        source: Any = mobilenet().eval()
        source.load_state_dict(load_file(weights))
        openness: dict[nn.Module, Tensor] = {}

        def note(gate: Any, inputs: tuple[Tensor, ...]) -> None:
            openness[gate] = gate.openness(inputs[0]).mean(0, keepdim=True)

        for module in source.modules():
            if isinstance(module, Gate):
                module.register_forward_pre_hook(note)
        source(standardise(murals))
        pairs = [(source.conv_stem, source.bn1)]
        for block in (block for stage in source.blocks[: len(self.stages)] for block in stage):
            if isinstance(gate := getattr(block, "se", None), Gate):
                block.conv_pwl.weight.mul_(openness[gate])
            layers = list(block)
            pairs += [(a, b) for a, b in zip(layers, layers[1:], strict=False) if isinstance(b, nn.BatchNorm2d)]
        own = [module for part in (self.stem, self.stages) for module in part.modules() if isinstance(module, Fixed)]
        for fixed, (convolution, norm) in zip(own, pairs, strict=True):
            fused: Any = nn.utils.fuse_conv_bn_eval(convolution, norm)
            fixed.load_state_dict(fused.state_dict())
        for whiten, tap in zip(self.whiteners, self._taps(murals), strict=True):
            deviation, mean = torch.std_mean(tap, (0, 2, 3))
            whiten.load_state_dict({"weight": 1 / deviation[:, None, None, None], "bias": -mean / deviation})


def standardise(rgb: Tensor) -> Tensor:
    """By ImageNet's mean and deviation."""
    mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (rgb - mean) / deviation
