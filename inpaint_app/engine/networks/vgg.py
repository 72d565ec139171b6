"""VGG-16's convolutional features, for perceptual losses and metrics."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F

# Positions in torchvision's `features`, which name the published weights.
CONVOLUTIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
AFTER_POOLING = (5, 10, 17, 24)


class VggFeatures(nn.Module):
    """Loads only as far as the deepest of `taps`, the convolutions whose activations are wanted."""

    def __init__(self, weights: Path, taps: Sequence[int]) -> None:
        super().__init__()
        self.taps = taps
        self.features = nn.ModuleDict()
        with safe_open(weights, "pt") as file:
            for index in CONVOLUTIONS[: CONVOLUTIONS.index(max(taps)) + 1]:
                state = {name: file.get_tensor(f"features.{index}.{name}") for name in ("weight", "bias")}
                self.features[str(index)] = nn.Conv2d(state["weight"].shape[1], len(state["bias"]), 3, padding=1)
                self.features[str(index)].load_state_dict(state)
        self.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, rgb: Tensor) -> Iterator[Tensor]:
        """`rgb` is (N, 3, H, W) in [0, 1]. Yields each tap's activations, of unit length at every pixel."""
        mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        x = ((rgb - mean) / deviation).contiguous(memory_format=torch.channels_last)
        for name, convolution in self.features.items():
            x = convolution(F.max_pool2d(x, 2) if int(name) in AFTER_POOLING else x).relu_()
            if int(name) in self.taps:
                yield x * torch.rsqrt(x.square().sum(1, keepdim=True) + 1e-10)
