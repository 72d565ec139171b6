"""What a method is given, and what it promises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from inpaint_app.engine.arrays import Array, Mask, Picture

# Told the share done. It may raise, to cancel.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class Window:
    # Zero in `hole`, so no method can read what lay under the mask.
    picture: Picture
    hole: Mask
    # The part of `hole` whose fill is kept. The rest belongs to later windows.
    wanted: Mask
    # Real paint, as opposed to both the hole and the fills of earlier windows.
    intact: Mask
    seed: int
    # This window as restored at half the scale, when its hole is deeper than the method's reach.
    guide: Picture | None = None
    # (picture, intact) from nearby, when this window holds too little paint to copy from.
    donor: tuple[Picture, Mask] | None = None
    # The share of each pixel of `hole` that a person's drawn lines cover, when they cover any.
    lines: Array | None = None


class Filler(Protocol):
    # Pixels of surroundings that a window needs on each side of the damage.
    context: int
    # How far from known pixels it fills well. Deeper holes get a guide. Less than `context`.
    reach: int
    device: str

    def fill(self, windows: Sequence[Window], progress: Progress) -> list[Picture]:
        """One picture for each window, of its size. Only the `wanted` pixels are used.

        A slow method calls `progress` as it goes, on the caller's thread.
        """
