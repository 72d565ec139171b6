"""What the methods that run a network do alike with their windows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
import torch

from inpaint_app.engine.arrays import Array, Picture
from inpaint_app.engine.methods.base import Window


def mirrored_out(planes: Array, multiple: int) -> Array:
    """(height, width, channels), extended down and right to a size that a network takes."""
    return np.pad(planes, (*((0, -side % multiple) for side in planes.shape[:2]), (0, 0)), "symmetric")


def _neutral(picture: Picture) -> bool:
    return all(np.abs(picture[..., channel] - picture[..., 1]).max() < 0.5 / 255 for channel in (0, 2))


def cut_to(window: Window, estimate: Picture) -> Picture:
    """Back to the window's size. And grey if that is, since a network would tint an infrared or archive photograph."""
    height, width = window.hole.shape
    estimate = np.ascontiguousarray(estimate[:height, :width])
    if _neutral(window.picture) and (window.guide is None or _neutral(window.guide)):
        return np.repeat(estimate.mean(2, keepdims=True), 3, 2)
    return estimate


class Batcher:
    """Runs items of one kind together, and fewer at a time from when the device runs out of memory."""

    def __init__(self, most: int) -> None:
        self.most = most

    def run(self, kinds: Sequence[Hashable], function: Callable[[list[int]], Sequence[Picture]]) -> list[Picture]:
        """`function` is given the places in `kinds` of one batch."""
        groups = defaultdict(list)
        for place, kind in enumerate(kinds):
            groups[kind].append(place)
        results = dict(result for places in groups.values() for result in self._group(places, function))
        return [results[place] for place in range(len(kinds))]

    def _group(
        self, places: list[int], function: Callable[[list[int]], Sequence[Picture]]
    ) -> Iterator[tuple[int, Picture]]:
        while batch := places[: self.most]:
            try:
                pictures = function(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.most = len(batch) // 2
            else:
                yield from zip(batch, pictures, strict=True)
                places = places[len(batch) :]
