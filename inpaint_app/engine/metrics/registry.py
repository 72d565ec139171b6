"""Every metric by name. Cheap to import, for the web process: an implementation is imported when it is loaded."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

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
        for file in self.files:
            try:
                file.obtain()
            except OSError as error:
                raise MetricError(f"{self.label} is not installed: the download failed. {file.advice()}") from error
        return _build(self, device, self.weights())


@cache
def _build(metric: Metric, device: str, weights: str) -> "Scorer":
    """`weights` is in the cache's key, so that a worker notices when a file is replaced."""
    module, name = metric.entry.split(":")
    entry = getattr(import_module(f"{__package__}.{module}"), name)
    return Scorer(metric, entry(*(file.obtain() for file in metric.files), device) if metric.files else entry)


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    measure: Callable[..., float]

    def __call__(self, image: Pixels, reference: Pixels | None = None, mask: Mask | None = None) -> float:
        """A finite score, or MetricError. Images are (H, W, 3) uint8 sRGB.

        With `mask`, a full-reference metric counts only the inside of it. No-reference metrics judge a whole
        picture, and ignore both `reference` and `mask`.
        """
        label, smallest = self.metric.label, self.metric.smallest
        _check_pixels("image", image)
        if min(image.shape[:2]) < smallest:
            raise MetricError(f"{label} needs at least {smallest} × {smallest} pixels; the image is {_size(image)}.")
        if not self.metric.needs_reference:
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


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric(
            name="brisque",
            label="BRISQUE",
            higher_is_better=False,
            needs_reference=False,
            implementation="Muralsite, after LIVE's MATLAB release",
            explanation="How far the fine grain is from that of an undistorted photograph, from about 0 to 100. "
            "It can reward blur, so it never picks a winner.",
            entry="brisque:Brisque",
            smallest=16,
            files=(WeightFile("brisque-live.safetensors"),),
        ),
    )
}
