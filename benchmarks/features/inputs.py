"""Photographs and masks of any size."""

from itertools import cycle, islice

import cv2
import numpy as np
import pyvips

from tests.support.pictures import wall

PATCH = 1000


def patches(folder):
    """Squares of paint, without end."""
    if not folder:
        return cycle([pyvips.Image.new_from_array(wall(PATCH, PATCH, seed), interpretation="srgb") for seed in (1, 2)])
    from annotations.imaging.folders import images_in

    squares = (pyvips.Image.thumbnail(str(path), PATCH, crop="centre") for path in images_in(folder))
    return cycle(each.colourspace("srgb")[:3].copy_memory() for each in squares)


def write_photograph(path, width, height, paint):
    across, down = -(-width // PATCH), -(-height // PATCH)
    joined = pyvips.Image.arrayjoin(list(islice(paint, across * down)), across=across)
    joined.crop(0, 0, width, height).jpegsave(str(path), Q=90, keep="none")


def write_mask(path, width, height, count):
    """`count` flakes and as many cracks, from one corner of the wall to the other."""
    rng, mask = np.random.default_rng(count), np.zeros((height, width), np.uint8)
    for x, y in rng.uniform(0.05, 0.95, (count, 2)) * (width, height):
        cv2.ellipse(mask, (int(x), int(y)), rng.integers(12, 40, 2).tolist(), rng.uniform(0, 180), 0, 360, 255, -1)
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, 30).cumsum()
        line = (x, y + 60) + 8 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        cv2.polylines(mask, [line.astype(np.int32)], False, 255, 4)
    pyvips.Image.new_from_array(mask).pngsave(str(path), compression=1)


def write_collection(folder, count, paint):
    """Small photographs that all differ and all have one mask, so that one fill can stand for each."""
    for part in ("photographs", "masks"):
        (folder / part).mkdir(parents=True)
    write_mask(folder / "mask.png", 320, 240, 1)
    patch = next(paint)
    for number in range(count):
        crop = patch.crop(number % 50 * 13, number // 50 * 13, 320, 240)
        crop.jpegsave(str(folder / "photographs" / f"{number:04}.jpg"), keep="none")
        (folder / "masks" / f"{number:04}.png").hardlink_to(folder / "mask.png")
