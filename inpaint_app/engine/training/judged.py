"""Fills with their true LPIPS. Judging one takes far longer than learning from it, so they are kept on disk."""

from pathlib import Path

import numpy as np

from inpaint_app.engine.arrays import Array
from inpaint_app.engine.damage.weathering import photograph
from inpaint_app.engine.interpolate import resize
from inpaint_app.engine.metrics.files import PACKAGED
from inpaint_app.engine.metrics.lpips import Lpips
from inpaint_app.engine.networks.critic import CELL
from inpaint_app.engine.training.cases import draw_damage
from inpaint_app.engine.training.crops import Crops, cut
from inpaint_app.engine.training.fills import several_fills

# Fills are made with more paint around them than is judged, since LPIPS is the dearer part.
FILLED, JUDGED = 160, 128


def judged_case(rng: np.random.Generator, crops: Crops, lpips: Lpips) -> Array:
    """(1 + fills, JUDGED, JUDGED, 5) uint8, the truth first: the picture, the hole, and LPIPS, all times 255."""
    mural = crops.plain(rng, FILLED, zoom=rng.uniform(1, 1.6))
    truth = photograph(rng, mural) if rng.random() < 0.4 else (mural * 255).round().astype(np.uint8)
    middle = np.s_[(FILLED - JUDGED) // 2 : (FILLED + JUDGED) // 2]
    while True:
        # Enlarged, since a hand masks no hairlines, and any method fills those well.
        drawn = draw_damage(rng, int(rng.integers(128, 240)), rng.uniform(0.1, 0.35))
        hole = cut(rng, resize(drawn.astype(np.float32), 256, 256) > 0.45, FILLED)
        if hole[middle, middle].mean() > 0.1 and hole.mean() < 0.5:
            break
    pictures = np.concatenate([[truth], several_fills(rng, truth.astype(np.float32) / np.float32(255), hole)])[
        :, middle, middle
    ]
    distances = [np.zeros((JUDGED // CELL,) * 2), *(lpips.map(each, pictures[0], CELL) for each in pictures[1:])]
    spread = np.clip(distances, 0, 1).repeat(CELL, 1).repeat(CELL, 2)
    planes = np.stack([np.broadcast_to(hole[middle, middle], spread.shape), spread], -1)
    return np.concatenate([pictures, (planes * 255).round().astype(np.uint8)], -1)


def judged_cases(crops: Crops, count: int, folder: Path, vgg: Path, device: str) -> list[Array]:
    """Those that `folder` already holds are not made again."""
    folder.mkdir(parents=True, exist_ok=True)
    lpips = Lpips(vgg, PACKAGED / "lpips-vgg-0.1.safetensors", device)
    paths = [folder / f"{number:06}.npy" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            rng = np.random.default_rng([number, *folder.name.encode()])
            np.save(partial := folder / "partial.npy", judged_case(rng, crops, lpips))
            partial.replace(path)
    return [np.load(path) for path in paths]
