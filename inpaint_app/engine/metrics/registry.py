"""Every metric by name. Cheap to import, for the web process: an implementation is imported when it is loaded."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.metrics.files import WeightFile


class MetricError(ValueError):
    """There is no score, for the reason in the message."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    higher_is_better: bool
    needs_reference: bool
    implementation: str
    explanation: str
    # "module:name" of the measure itself or, if there are `files`, of a class built from their paths and a device.
    entry: str
    smallest: int = 1  # The shortest side that it can score, in pixels.
    files: tuple[WeightFile, ...] = ()
    decimals: int = 4  # In tables.
    is_network: bool = False  # Only these import torch, or use the device.
    needs_mask: bool = False  # It has no reference, and judges the fills that a mask points out.
    ranks_losses: bool = False  # Its measure can also `judge` each loss of a wall.

    def missing(self) -> str | None:
        """None when the metric is usable, else how to get its weights. Never touches the network."""
        advice = [file.advice() for file in self.files if not (file.sha256 or file.find())]
        return " ".join([f"{self.label} is not installed.", *advice]) if advice else None

    def weights(self) -> str:
        """Names and short hashes, to store beside a score. Empty if it has no weights or is not installed."""
        return "" if self.missing() else ", ".join(file.fingerprint() for file in self.files)

    def load(self, device: str = "cpu") -> "Scorer":
        if advice := self.missing():
            raise MetricError(advice)
        paths = []
        for file in self.files:
            try:
                paths.append(file.obtain())
            except Exception as error:  # The hub's client lets its HTTP library's own errors through.
                raise MetricError(f"{self.label} is not installed: the download failed. {file.advice()}") from error
        return _build(self, device, tuple(paths), tuple(path.stat().st_mtime_ns for path in paths))


@cache
def _build(metric: Metric, device: str, paths: tuple[Path, ...], modified: tuple[int, ...]) -> "Scorer":
    """`modified` is in the cache's key, so that a worker notices when a file is replaced."""
    module, name = metric.entry.split(":")
    entry = getattr(import_module(f"{__package__}.{module}"), name)
    return Scorer(metric, entry(*paths, device) if paths else entry)


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    measure: Callable[..., float]

    def __call__(self, image: Pixels, reference: Pixels | None = None, mask: Mask | None = None) -> float:
        """A finite score, or MetricError. Images are (H, W, 3) uint8 sRGB.

        With `mask`, a full-reference metric counts only the inside of it. No-reference metrics ignore
        `reference`, and `mask` too unless they need one.
        """
        label, smallest = self.metric.label, self.metric.smallest
        _check_pixels("image", image)
        if min(image.shape[:2]) < smallest:
            raise MetricError(f"{label} needs at least {smallest} × {smallest} pixels; the image is {_size(image)}.")
        if self.metric.needs_mask:
            if mask is None:
                raise MetricError(f"{label} needs the mask of the fills.")
            _check_pair(image, image, mask)
            value = self.measure(image, mask)
        elif not self.metric.needs_reference:
            value = self.measure(image)
        elif reference is None:
            raise MetricError(f"{label} needs a reference image.")
        else:
            _check_pair(image, reference, mask)
            value = self.measure(image, reference, mask)
        if not math.isfinite(value):
            raise MetricError(f"{label} has no finite value for this image.")
        return float(value)


def _size(array: Pixels) -> str:
    return f"{array.shape[1]} × {array.shape[0]}"


def _check_pixels(role: str, pixels: Pixels) -> None:
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,):
        raise MetricError(f"The {role} must be (height, width, 3) uint8, not {pixels.shape} {pixels.dtype}.")


def _check_pair(image: Pixels, reference: Pixels, mask: Mask | None) -> None:
    _check_pixels("reference", reference)
    if reference.shape != image.shape:
        raise MetricError(f"The image is {_size(image)} but its reference is {_size(reference)}.")
    if mask is None:
        return
    if mask.dtype != bool or mask.shape != image.shape[:2]:
        raise MetricError(f"The mask must be {image.shape[:2]} bool, not {mask.shape} {mask.dtype}.")
    if not mask.any():
        raise MetricError("The mask is empty.")


def _collected(name: str, source: str) -> WeightFile:
    """A file that is also in IQA-PyTorch's collection on the hub."""
    return WeightFile(name, source, ("chaofengc/IQA-PyTorch-Weights", name))


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric(
            name="ssim",
            label="SSIM",
            higher_is_better=True,
            needs_reference=True,
            implementation="Muralsite: grey, 11 px Gaussian window, no downsampling",
            explanation="How closely local brightness, contrast and structure follow the reference; 1 is identical. "
            "It does not see colour.",
            entry="structure:ssim",
            smallest=11,
        ),
        Metric(
            name="psnr",
            label="PSNR",
            higher_is_better=True,
            needs_reference=True,
            implementation="Muralsite: RGB, in dB",
            explanation="The pixel error on a scale of decibels; 3 dB more is half the squared error. It prefers a "
            "smooth fill to a plausible texture that is slightly out of place.",
            entry="error:psnr",
            decimals=2,
        ),
        Metric(
            name="mse",
            label="MSE",
            higher_is_better=False,
            needs_reference=True,
            implementation="Muralsite: RGB from 0 to 1",
            explanation="The mean squared difference from the reference, with colours from 0 to 1; 0 is identical.",
            entry="error:mse",
            decimals=5,
        ),
        Metric(
            name="lpips",
            label="LPIPS",
            higher_is_better=False,
            needs_reference=True,
            implementation="Muralsite: LPIPS 0.1 on VGG-16",
            explanation="How different the two pictures look to a network that was fitted to people's judgements; 0 "
            "is identical. It notices blur and wrong texture.",
            entry="lpips:Lpips",
            is_network=True,
            smallest=16,
            files=(
                WeightFile(
                    "vgg16.tv_in1k.safetensors",
                    "timm's VGG-16",
                    ("timm/vgg16.tv_in1k", "model.safetensors"),
                    sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
                ),
                WeightFile("lpips-vgg-0.1.safetensors"),
            ),
        ),
        Metric(
            name="uqi",
            label="UQI",
            higher_is_better=True,
            needs_reference=True,
            implementation="Muralsite: grey, 8 px square window",
            explanation="SSIM's forerunner, from −1 to 1; 1 is identical. It is harsher than SSIM on nearly flat "
            "paint.",
            entry="structure:uqi",
            smallest=8,
        ),
        Metric(
            name="gmsd",
            label="GMSD",
            higher_is_better=False,
            needs_reference=True,
            implementation="Muralsite, after the authors' MATLAB code",
            explanation="How unevenly the strength of edges and lines is kept across the picture; 0 is identical.",
            entry="gmsd:gmsd",
            smallest=4,
        ),
        Metric(
            name="glcm_correlation_diff",
            label="GLCM correlation difference",
            higher_is_better=False,
            needs_reference=True,
            implementation="Muralsite: 256 grey levels, distance 1, mean of 4 directions",
            explanation="How much smoother or grainier the texture is than that of the reference; 0 is the same "
            "grain, though not necessarily the same picture.",
            entry="glcm:correlation_difference",
            smallest=2,
        ),
        Metric(
            name="colour_bias",
            label="Colour bias",
            higher_is_better=False,
            needs_reference=True,
            implementation="Muralsite: CIEDE2000 between the mean sRGB colours, D65",
            explanation="How far the mean colour is from that of the reference; about 1 can just be seen. Read it "
            "inside the damage. It sees a cast, and neither texture nor casts that cancel.",
            entry="colour:bias",
            decimals=2,
        ),
        Metric(
            name="brisque",
            label="BRISQUE",
            higher_is_better=False,
            needs_reference=False,
            implementation="Muralsite, after LIVE's MATLAB release",
            explanation="How far the fine grain is from that of an undistorted photograph, from about 0 to 100. "
            "It can reward blur, so it never picks a winner.",
            entry="brisque:Brisque",
            decimals=2,
            smallest=16,
            files=(WeightFile("brisque-live.safetensors"),),
        ),
        Metric(
            name="fill_quality",
            label="Fill quality",
            higher_is_better=True,
            needs_reference=False,
            needs_mask=True,
            ranks_losses=True,
            implementation="Muralsite: one less the LPIPS that a network expects in and beside the fills",
            explanation="A network's guess, from 0 to 1, at how near the fills look to the unknown paint. Blur, seams, "
            "colour casts and broken contours lower it. It says where to look, and nothing of what was painted.",
            entry="fill_quality:FillQuality",
            is_network=True,
            decimals=3,
            files=(WeightFile("fill-quality.safetensors"),),
        ),
        Metric(
            name="seam_step",
            label="Seam step",
            higher_is_better=False,
            needs_reference=False,
            needs_mask=True,
            implementation="Muralsite: CIEDE2000 between the two sides’ means within 4 px of the seam",
            explanation="How much the colour jumps at the edge of the fills; about 1 can just be seen. Intact paint "
            "has a step of its own and a smear has less, so only a high value tells.",
            entry="colour:seam_step",
            decimals=2,
        ),
        Metric(
            name="arniqa",
            label="ARNIQA",
            higher_is_better=True,
            needs_reference=False,
            implementation="Muralsite: KADID-10k regressor, five crops at two scales",
            explanation="A network's estimate of photographic quality, from about 0 to 1. It knows camera and "
            "compression faults, not whether a fill is faithful.",
            entry="arniqa:Arniqa",
            is_network=True,
            smallest=32,
            files=(
                _collected("ARNIQA.pth", "the encoder from the releases of miccunifi/ARNIQA"),
                _collected("regressor_kadid10k.pth", "the regressor from the releases of miccunifi/ARNIQA"),
            ),
        ),
        Metric(
            name="dbcnn",
            label="DBCNN",
            higher_is_better=True,
            needs_reference=False,
            implementation="Muralsite: whole image, KonIQ-10k weights",
            explanation="A network's estimate of how people would rate the picture as a photograph. It cannot tell "
            "whether a fill is faithful.",
            entry="dbcnn:Dbcnn",
            is_network=True,
            smallest=32,
            files=(_collected("DBCNN_KonIQ10k-2de81c0a.pth", "IQA-PyTorch's KonIQ-10k weights (non-commercial)"),),
        ),
        Metric(
            name="lar_iqa",
            label="LAR-IQA",
            higher_is_better=True,
            needs_reference=False,
            implementation="Muralsite: two branches, KAN head, RGB",
            explanation="A network's estimate of the quality of a large photograph. Pictures under 1280 px are padded "
            "with black, so compare only pictures of one size.",
            entry="lar_iqa:LarIqa",
            is_network=True,
            smallest=32,
            files=(
                WeightFile(
                    "AIM_Training_2branche_KAN-Head.pt", "the two-branch KAN model that nasimjamshidi/LAR-IQA links"
                ),
            ),
        ),
    )
}
