"""ARNIQA (Agnolucci et al. 2024): a ResNet-50's features at two scales, and a linear regressor."""

import zipfile
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.metrics.registry import MetricError
from inpaint_app.engine.metrics.tensors import as_batch, load_checkpoint
from inpaint_app.engine.networks.trunk import standardise

CROP, FEATURES = 224, 2048
WORST, BEST = 1, 5  # The scale of KADID-10k's opinion scores, which the regressor predicts.


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)
        self.downsample = nn.Sequential()
        if inputs != 4 * width:
            self.downsample.extend([nn.Conv2d(inputs, 4 * width, 1, stride, bias=False), nn.BatchNorm2d(4 * width)])

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())).relu_()
        return self.bn3(self.conv3(narrow)).add_(self.downsample(x)).relu_()


class Encoder(nn.Module):
    """Attribute names and positions are those of the published checkpoint."""

    def __init__(self) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.model = nn.Sequential(stem, nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
        for inputs, width, stride, depth in ((64, 64, 1, 3), (256, 128, 2, 4), (512, 256, 2, 6), (1024, 512, 2, 3)):
            rest = (Bottleneck(4 * width, width, 1) for _ in range(depth - 1))
            self.model.append(nn.Sequential(Bottleneck(inputs, width, stride), *rest))

    def forward(self, x: Tensor) -> Tensor:
        return F.normalize(self.model(x).mean((2, 3)))


class Arniqa:
    def __init__(self, encoder: Path, regressor: Path, device: str) -> None:
        self.weights, self.bias = read_regressor(regressor)
        self.encoder = load_checkpoint(encoder, Encoder, device, unused=("projector.",))
        self.device = device

    @torch.inference_mode()
    def __call__(self, image: Pixels) -> float:
        full = Image.fromarray(image)
        half = full.resize((full.width // 2, full.height // 2), Image.Resampling.BILINEAR)
        scales = [self.encoder(standardise(as_batch(five_crops(scale), self.device))) for scale in (full, half)]
        opinion = (torch.cat(scales, 1).cpu() @ self.weights).mean().item() + self.bias
        return (opinion - WORST) / (BEST - WORST)


def five_crops(image: Image.Image) -> list[Pixels]:
    """The centre and the corners. As in the authors' script, black pads an image that is smaller than a crop."""
    right, bottom = image.width - CROP, image.height - CROP
    corners = ((right // 2, bottom // 2), (0, 0), (0, bottom), (right, 0), (right, bottom))
    return [np.asarray(image.crop((x, y, x + CROP, y + CROP))) for x, y in corners]


def read_regressor(path: Path) -> tuple[Tensor, float]:
    """The weights and bias of the published regressor.

    It is a TorchScript program, which torch cannot load without trusting it. Such a file is a zip with each tensor's
    bytes in an entry of its own, so the two tensors are told apart by size and nothing is unpickled.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if PurePosixPath(entry.filename).parent.name == "data"]
            entries.sort(key=lambda entry: entry.file_size)
            if [entry.file_size for entry in entries] not in ([4, 8 * FEATURES], [8, 8 * FEATURES]):
                raise MetricError(f"{path.name} is not ARNIQA's regressor: {2 * FEATURES} weights and a bias.")
            bias, weights = map(archive.read, entries)
    except zipfile.BadZipFile as error:
        raise MetricError(f"{path.name} is damaged, or is not a TorchScript file.") from error
    return torch.tensor(np.frombuffer(weights, "<f4")), np.frombuffer(bias, f"<f{len(bias)}").item()
