"""What the learned metrics share: reading other people's checkpoints safely, and feeding images to networks."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.metrics.registry import MetricError

Network = TypeVar("Network", bound=nn.Module)
Box = tuple[slice, slice]

# VGG-16's last convolution sees 90 px beyond its own cell, so tiles with this margin add up to the whole image's
# answer. Both are multiples of its stride, 16.
TILE, MARGIN = 768, 96


def load_checkpoint(path: Path, kind: type[Network], device: str, unused: tuple[str, ...] = ()) -> Network:
    """A network with the weights in `path`, which must match it exactly, but for names that start with `unused`."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
        # IQA-PyTorch nests the tensors under "params", and DataParallel prefixes their names.
        state = {name.removeprefix("module."): tensor for name, tensor in state.get("params", state).items()}
    except Exception as error:  # The unpickler has no error type of its own for a damaged file.
        raise MetricError(f"{path.name} is damaged, or holds something other than named tensors.") from error
    with torch.device("meta"):
        network = kind()
    try:
        network.load_state_dict({k: v for k, v in state.items() if not k.startswith(unused)}, assign=True)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:160]
        raise MetricError(f"{path.name} holds the weights of another network. {cause}") from error
    return network.eval().to(device, torch.float32, memory_format=torch.channels_last)  # type: ignore[call-overload]


def as_batch(images: list[Pixels], device: str) -> Tensor:
    """(N, 3, H, W) in [0, 1]."""
    return torch.from_numpy(np.stack(images)).to(device).permute(0, 3, 1, 2) / 255


def tiles(height: int, width: int) -> Iterator[tuple[Box, Box]]:
    """Each tile with its margin, and without it, both in the image's coordinates."""
    for (outer_y, inner_y), (outer_x, inner_x) in product(_spans(height), _spans(width)):
        yield (outer_y, outer_x), (inner_y, inner_x)


def _spans(length: int) -> list[tuple[slice, slice]]:
    step = length if length <= TILE + 2 * MARGIN else TILE
    return [(slice(max(at - MARGIN, 0), at + step + MARGIN), slice(at, at + step)) for at in range(0, length, step)]


def without_margin(features: Tensor, outer: Box, inner: Box, stride: int) -> Tensor:
    """The part of a tile's feature map, (..., rows, columns), that is the tile's own."""
    rows, columns = (
        slice((own.start - whole.start) // stride, -((whole.start - own.stop) // stride))
        for whole, own in zip(outer, inner, strict=True)
    )
    return features[..., rows, columns]
