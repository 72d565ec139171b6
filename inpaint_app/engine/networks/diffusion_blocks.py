"""The layers of the diffusion U-Net: ADM's (Dhariwal & Nichol 2021), and lighter ones for a CPU."""

from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.networks.unet import UnitConv

Resample = Literal["down", "up"] | None


def zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    """So that a new block starts as the identity."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class AdmBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, embedding: int, resample: Resample = None) -> None:
        super().__init__()
        self.resample = {"down": nn.AvgPool2d(2), "up": nn.Upsample(scale_factor=2), None: nn.Identity()}[resample]
        self.first_norm, self.first = nn.GroupNorm(32, inputs), nn.Conv2d(inputs, outputs, 3, padding=1)
        self.modulation = nn.Conv2d(embedding, 2 * outputs, 1)
        self.second_norm, self.second = nn.GroupNorm(32, outputs), zeroed(nn.Conv2d(outputs, outputs, 3, padding=1))
        self.shortcut = nn.Conv2d(inputs, outputs, 1) if inputs != outputs else nn.Identity()

    def forward(self, x: Tensor, embedded: Tensor) -> Tensor:
        scale, shift = self.modulation(embedded).chunk(2, 1)
        h = self.second_norm(self.first(self.resample(F.silu(self.first_norm(x)))))
        return self.shortcut(self.resample(x)) + self.second(F.silu(h * (1 + scale) + shift))


class LightBlock(nn.Module):
    """Changes width by a 1 x 1 convolution first, and normalises no activations.

    So it can learn on small crops and then fill windows of any size. To resample is all that a resampling block does.
    """

    def __init__(self, inputs: int, outputs: int, embedding: int, resample: Resample = None) -> None:
        super().__init__()
        self.resample = resample
        if resample == "down":
            self.entry: nn.Module = UnitConv(inputs, outputs, 2, stride=2)
        elif resample == "up":
            self.entry = nn.Sequential(UnitConv(inputs, 4 * outputs, 1, gain=0.7), nn.PixelShuffle(2))
        else:
            self.entry = UnitConv(inputs, outputs, 1) if inputs != outputs else nn.Identity()
            self.first, self.second = UnitConv(outputs, outputs, gain=1.6), UnitConv(outputs, outputs, gain=0.3)
            self.modulation = UnitConv(embedding, 2 * outputs, 1, gain=0.2)

    def forward(self, x: Tensor, embedded: Tensor) -> Tensor:
        x = self.entry(x)
        if self.resample:
            return x
        scale, shift = self.modulation(embedded).chunk(2, 1)
        return x + self.second(F.silu((self.first(x) * (1 + scale)).add_(shift)))


class Attention(nn.Module):
    HEAD = 64

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.qkv = nn.GroupNorm(32, width), nn.Conv2d(width, 3 * width, 1)
        self.out = zeroed(nn.Conv2d(width, width, 1))

    def forward(self, x: Tensor, embedded: Tensor) -> Tensor:
        heads = self.qkv(self.norm(x)).reshape(len(x), 3, x.shape[1] // self.HEAD, self.HEAD, -1).mT
        return x + self.out(F.scaled_dot_product_attention(*heads.unbind(1)).mT.reshape(x.shape))


class Stage(nn.ModuleList):
    """Blocks in turn, each told the embedded noise level."""

    def forward(self, x: Tensor, embedded: Tensor) -> Tensor:
        for block in self:
            x = block(x, embedded)
        return x
