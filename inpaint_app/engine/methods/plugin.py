"""LaMa and MI-GAN, from the ONNX files that their publishers give, at native resolution."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Picture
from inpaint_app.engine.methods.base import Progress, Window
from inpaint_app.engine.methods.foreign import WeightsError
from inpaint_app.engine.methods.onnx_session import Session
from inpaint_app.engine.methods.windows import cut_to, mirrored_out
from inpaint_app.engine.sparse import Box, depth

# Also for a model that takes any size. MI-GAN's pipeline would scale any other to this.
USUAL_SIDE, SIDES = 512, range(256, 2049)
TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


@dataclass(frozen=True)
class Layout:
    name: str
    # From RGB in [0, 1], blank in the hole, and a mask that is 1 where it is known: (1, channels, side, side) each.
    inputs: Callable[[Array, Array], list[Array]]
    # What it may give for black and white. A trial settles which.
    ranges: Sequence[tuple[float, float]]
    # How far inside its hole it blends the input back in.
    feather: int = 0


LAMA = Layout("LaMa", lambda image, known: [image, 1 - known], [(0, 255), (0, 1)])
MIGAN = Layout("MI-GAN", lambda image, known: [np.concatenate([known - 0.5, (2 * image - 1) * known], 1)], [(-1, 1)])
PIPELINE = Layout("MI-GAN pipeline", lambda image, known: [(255 * image).round(), 255 * known], [(0, 255)], feather=3)


def _layout(inputs: list[Any]) -> tuple[Layout, list[Any]]:
    """With its inputs in order. Names vary between exports, so channels and types decide."""
    if all(len(each.shape) == 4 and each.type in TYPES for each in inputs):
        inputs = sorted(inputs, key=lambda each: each.shape[1] == 1 or "mask" in each.name.lower())
        whole = {each.type == "tensor(uint8)" for each in inputs}
        for layout, channels, in_bytes in ((LAMA, (3, 1), False), (PIPELINE, (3, 1), True), (MIGAN, (4,), False)):
            fits = (
                each.shape[1] == count or not _fixed(each.shape[1])
                for each, count in zip(inputs, channels, strict=True)
            )
            if len(inputs) == len(channels) and whole == {in_bytes} and all(fits):
                return layout, inputs
    found = "; ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)[:300] or "nothing"
    raise WeightsError(
        f"It takes {found}. LaMa takes an image (N, 3, H, W) and a mask (N, 1, H, W), and MI-GAN those as uint8, or "
        "one input (N, 4, H, W)."
    )


def _fixed(dimension: Any) -> bool:
    return isinstance(dimension, int) and dimension > 0


class Plugin:
    context = 112
    reach = 96

    def __init__(self, weights: Path, progress: Progress = lambda share: None) -> None:
        self.session = Session(weights)
        self.device = self.session.device
        self.layout, self.inputs = _layout(self.session.inputs)
        sides = {side for each in self.inputs for side in each.shape[2:] if _fixed(side)} or {USUAL_SIDE}
        if len(sides) > 1 or (side := min(sides)) not in SIDES:
            raise WeightsError(
                f"Its input must be a square of {SIDES[0]} to {SIDES[-1]} px, not {self.inputs[0].shape}."
            )
        self.side: int = side
        started = time.process_time()
        self.black, self.white = self._trial(partial(progress, 0))
        self.seconds = time.process_time() - started

    def _trial(self, waiting: Callable[[], None]) -> tuple[float, float]:
        """A small hole in plain ochre shows its range, and that it means by a mask what its layout does."""
        ochre, hole = np.array([0.8, 0.65, 0.45], np.float32), np.zeros((self.side, self.side), bool)
        hole[116:140, 116:140] = True
        picture = np.tile(ochre, (*hole.shape, 1)) + np.random.default_rng(0).normal(0, 0.01, (*hole.shape, 1))
        fill = self._call(picture, hole, waiting)[hole].mean(0)
        for black, white in self.layout.ranges:
            if np.abs((fill - black) / (white - black) - ochre).max() < 0.2:
                return black, white
        raise WeightsError(
            f"It takes what {self.layout.name} takes, but did not fill a small hole in a plain colour. "
            "Its mask, range or channel order must differ from the published model’s."
        )

    def _call(self, picture: Array, hole: Mask, waiting: Callable[[], None]) -> Array:
        """One square of its own side, in and out as (side, side, 3)."""
        kernel = np.ones((2 * self.layout.feather + 1,) * 2, np.uint8)
        known = 1 - cv2.dilate(hole.astype(np.uint8), kernel)[None, None].astype(np.float32)
        image = np.where(hole[..., None], 0, picture).transpose(2, 0, 1)[None]
        arrays = zip(self.inputs, self.layout.inputs(image.clip(0, 1), known), strict=True)
        feed = {each.name: np.ascontiguousarray(array, TYPES[each.type]) for each, array in arrays}
        output = self.session.run(feed, waiting)
        if not isinstance(output, np.ndarray) or output.shape != image.shape or output.dtype.kind not in "fu":
            raise WeightsError(f"Its output should be a picture of {image.shape}, like its input.")
        if not np.isfinite(output).all():
            raise WeightsError("Its output is not finite.")
        return output[0].transpose(1, 2, 0).astype(np.float32)

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        def advance(done: int, share: float) -> None:
            progress((done + share) / len(windows))

        return [self._fill(window, partial(advance, done)) for done, window in enumerate(windows)]

    def _fill(self, window: Window, progress: Progress) -> Picture:
        """Square by square, each continuing the ones before."""
        picture, hole = window.picture.copy(), window.hole.copy()
        if window.guide is not None:
            deep = depth(hole) > self.reach
            picture[deep], hole[deep] = window.guide[deep], False
        frame = Box(0, 0, hole.shape[1], hole.shape[0])
        parts = list(self._parts(window.wanted))
        for done, part in enumerate(parts):
            own = part.within(frame)
            if (hole[own] & window.wanted[own]).any():
                box = part.at_least(self.side, frame)
                planes = mirrored_out(np.dstack([picture[box.within(frame)], hole[box.within(frame)]]), self.side)
                output = self._call(planes[..., :3], planes[..., 3] > 0, partial(progress, done / len(parts)))
                fill = (output[part.within(box)] - self.black) / (self.white - self.black)
                picture[own], hole[own] = np.where(hole[own][..., None], fill.clip(0, 1), picture[own]), False
        return cut_to(window, picture)

    def _parts(self, wanted: Mask) -> Iterator[Box]:
        """Cover `wanted`, leaving an eighth of the side as context wherever the window has it."""
        left, top, width, height = cv2.boundingRect(wanted.astype(np.uint8))

        def spans(start: int, length: int, room: int) -> Iterator[tuple[int, int]]:
            count = 1 if room <= self.side else math.ceil(length / (0.75 * self.side))
            return pairwise(start + length * place // count for place in range(count + 1))

        for (y, bottom), (x, right) in product(spans(top, height, len(wanted)), spans(left, width, wanted.shape[1])):
            yield Box(x, y, right - x, bottom - y)


def vet(path: Path, progress: Progress) -> tuple[str, dict[str, Any]]:
    plugin = Plugin(path, progress)
    return "onnx", {"layout": plugin.layout.name, "side": plugin.side, "seconds": plugin.seconds}
