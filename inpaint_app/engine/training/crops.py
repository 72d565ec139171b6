"""Training murals, split by photograph, and the augmented crops drawn from them."""

from argparse import ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from inpaint_app.engine.arrays import Array, Picture

# Above 1 stands in for the soft paint of a photograph at native resolution.
SCALES = {1.5: 0.08, 1.0: 0.32, 0.7: 0.25, 0.5: 0.23, 0.35: 0.12}


def photographs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in Image.registered_extensions())


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """(training, validation): every tenth photograph by name is held out."""
    paths = photographs(folder)
    if len(paths) < 2:
        raise ValueError(f"Training needs at least two photographs, and {folder} has {len(paths)}.")
    held_out = paths[1::10]
    return [path for path in paths if path not in held_out], held_out


def crop_side(text: str) -> int:
    if int(text) % 16 or int(text) < 32:
        raise ArgumentTypeError("must be a multiple of 16, and at least 32.")
    return int(text)


def turn(rng: np.random.Generator, array: Array) -> Array:
    """One of the eight symmetries of a square."""
    return np.rot90(array[:: rng.choice([-1, 1])], int(rng.integers(4)))


def cut(rng: np.random.Generator, array: Array, size: int) -> Array:
    top, left = rng.integers(np.array(array.shape[:2]) - size + 1)
    return array[top : top + size, left : left + size]


class Crops:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.murals = [np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB")) for path in paths]
        # By side rather than area, or a few large photographs would be most of the diet.
        sides = np.sqrt([mural.size for mural in self.murals])
        self.chances = sides / sides.sum()

    def plain(self, rng: np.random.Generator, size: int, zoom: float = 1.0) -> Picture:
        mural = self.murals[rng.choice(len(self.murals), p=self.chances)]
        scale = zoom * rng.choice(list(SCALES), p=list(SCALES.values()))
        crop = cut(rng, mural, min(round(size / scale), *mural.shape[:2]))
        crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        return crop.astype(np.float32) / np.float32(255)

    def augmented(self, rng: np.random.Generator, size: int, zoom: float = 1.0) -> Picture:
        """Turned and recoloured, since a few dozen murals hold too few palettes."""
        crop = turn(rng, self.plain(rng, size, zoom))
        if rng.random() < 0.25:
            crop = crop[..., rng.permutation(3)]
        grey = crop.mean(2, keepdims=True)
        saturation = 0.0 if rng.random() < 0.03 else rng.uniform(0.6, 1.25)
        crop = (grey + (crop - grey) * saturation) * rng.uniform(0.65, 1.1) * rng.uniform(0.92, 1.08, 3)
        return np.asarray(np.clip(crop + rng.uniform(-0.05, 0.08), 0, 1), np.float32)
