"""The two generators of the edge- and line-guided GAN: WSFN forms the structure, and SCN corrects the colour."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.networks.unet import UnitConv, local_mean

# Channels at full, half and quarter resolution. The paper gives none: `paper` has EdgeConnect's, which it builds on.
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"structure": [64, 128, 256], "colour": [48, 96, 192]},
    "compact": {"structure": [16, 32, 64], "colour": [8, 16, 32]},
}
BLOCKS = 8
# Colours enter and leave as their difference from the local mean, times this, which gives them about unit size.
DETAIL = 8


class Fills(NamedTuple):
    # Logits of the completed edges and lines, (N, 1, H, W).
    structure: Tensor
    coarse: Tensor
    final: Tensor


def centred(picture: Tensor) -> Tensor:
    local = local_mean(picture)
    return torch.cat([(picture - local) * DETAIL, local * 2 - 1], 1)


def _joined(*planes: Tensor) -> Tensor:
    return torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)


def _up(inputs: int, outputs: int) -> nn.Module:
    """By interpolation. Given a transposed convolution, a GAN passes off a regular grid as grain."""
    return nn.Sequential(UnitConv(inputs, outputs, 1), nn.Upsample(scale_factor=2, mode="bilinear"))


class Dilated(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = UnitConv(width, width, gain=1.6, dilation=2), UnitConv(width, width, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.silu(self.first(x)))


class Wsfn(nn.Module):
    """Two downsamplings, eight dilated residual blocks, and two upsamplings with skips."""

    def __init__(self, full: int, half: int, quarter: int) -> None:
        super().__init__()
        self.stem = UnitConv(9, full, gain=1.6)
        self.to_half, self.to_quarter = UnitConv(full, half, 4, 2, gain=1.6), UnitConv(half, quarter, 4, 2, gain=1.6)
        self.blocks = nn.Sequential(*(Dilated(quarter) for _ in range(BLOCKS)))
        self.from_quarter, self.at_half = _up(quarter, half), UnitConv(half, half, gain=1.6)
        self.from_half, self.at_full = _up(half, full), UnitConv(full, full, gain=1.6)
        self.head = UnitConv(full, 4, gain=0.05)

    def forward(self, x: Tensor) -> Tensor:
        full = F.silu(self.stem(x))
        half = F.silu(self.to_half(full))
        x = F.silu(self.at_half(half + self.from_quarter(self.blocks(self.to_quarter(half)))))
        return self.head(F.silu(self.at_full(full + self.from_half(x)))).float()


class Gated(nn.Module):
    """Eq. 5 to 7."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.feature, self.gate = (UnitConv(inputs, outputs, kernel, stride, gain, dilation) for gain in (2.5, 1.0))

    def forward(self, x: Tensor) -> Tensor:
        return F.elu(self.feature(x)) * self.gate(x).sigmoid()


class NonLocal(nn.Module):
    """Eq. 8 and 9: embedded-Gaussian attention. Keys are pooled, as Wang et al. (2018) do."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.keys = UnitConv(width, width, 1), UnitConv(width, 2 * width, 2, 2)
        self.out = UnitConv(width, width, 1, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        planes = (self.query(x), *self.keys(x).chunk(2, 1))
        gathered = F.scaled_dot_product_attention(*(each.flatten(2).mT.contiguous()[:, None] for each in planes))
        return x + self.out(gathered[:, 0].mT.reshape(x.shape))


class Scn(nn.Module):
    """Gated convolutions around non-local attention. It starts out adding nothing."""

    def __init__(self, full: int, half: int, quarter: int, attention: bool) -> None:
        super().__init__()
        self.stem = Gated(9, full)
        self.to_half, self.to_quarter = Gated(full, half, 4, 2), Gated(half, quarter, 4, 2)
        self.blocks = nn.ModuleList(Gated(quarter, quarter, dilation=dilation) for dilation in (1, 2, 4, 1))
        self.attend = NonLocal(quarter) if attention else nn.Identity()
        self.from_quarter, self.at_half = _up(quarter, half), Gated(half, half)
        self.from_half, self.head = _up(half, full), UnitConv(full, 3, gain=0)

    def forward(self, x: Tensor) -> Tensor:
        full = self.stem(x)
        half = self.to_half(full)
        x = self.to_quarter(half)
        for number, block in enumerate(self.blocks):
            x = x + block(self.attend(x) if number == len(self.blocks) // 2 else x)
        x = self.at_half(half + self.from_quarter(x))
        return self.head(F.elu(full + self.from_half(x))).float()


class LineGuidedNet(nn.Module):
    multiple = 8

    def __init__(self, structure: Sequence[int], colour: Sequence[int], attention: bool = True, lines: bool = True):
        """`attention` and `lines` are off only in the paper's ablations."""
        super().__init__()
        self.config = {"structure": list(structure), "colour": list(colour), "attention": attention, "lines": lines}
        self.lines = lines
        self.wsfn, self.scn = Wsfn(*structure), Scn(colour[0], colour[1], colour[2], attention)

    def forward(self, smooth: Tensor, hole: Tensor, guides: Tensor, colour: bool = True) -> Fills:
        """`smooth` and `hole` are as for `FillUNet`, and `guides` (N, 2, H, W) are the edges and the lines.

        Without `colour`, SCN is left out, as in the first stage of training.
        """
        edges, lines = (guides * 2).chunk(2, 1)
        lines = lines * self.lines
        structure, change = self.wsfn(_joined(centred(smooth), hole * 2 - 1, edges, lines)).split([1, 3], 1)
        coarse = smooth + hole * change / DETAIL
        if not colour:
            return Fills(structure, coarse, coarse)
        # Each generator answers for its own loss.
        given, completed = (
            coarse.detach(),
            torch.where(hole > 0, 2 * structure.detach().sigmoid(), edges.maximum(lines)),
        )
        final = given + hole * self.scn(_joined(centred(given), hole * 2 - 1, completed, lines)) / DETAIL
        return Fills(structure, coarse, final)
