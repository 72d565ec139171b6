"""The damage detector on the bench's shapes, on real damage, and against the clock.

python benchmarks/detection.py [shapes] [real] [wall]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from wall import MANAGE, timed

from inpaint_app.engine.damage import plaster
from inpaint_app.engine.detection import SHIPPED
from inpaint_app.engine.detection.grades import dice, found
from inpaint_app.engine.detection.search import Detector, Evidence, reading
from inpaint_app.engine.detection.strokes import Refiner
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.engine.training.detector_task import wall_photographs

DRAWS = 5


def read(path, mode="RGB"):
    pixels = np.array(Image.open(path).convert(mode))
    return pixels if mode == "RGB" else pixels > 127


def shapes(shared, detector):
    """Each shape is filled with a piece of a photographed wall that training never saw: no rim, shadow or tint."""
    # The first is a wall under algae, which is no plaster.
    plasters, rng = wall_photographs(shared / "data/damage-samples")[1][1:], np.random.default_rng(0)
    scores, marked = [], []
    for number, path in enumerate(sorted((shared / "bench/cases/truth").glob("*.png"))):
        truth, mask = read(path), read(shared / "bench/cases/masks/damage" / path.name, "L")
        ground = (plaster.photographed(rng, plasters[number % len(plasters)], len(truth)) * 255).round().astype("u1")
        scores.append(dice(found(detector.whole(np.where(mask[..., None], ground, truth)).grades), mask))
        marked.append(found(detector.whole(truth).grades).mean())
    print(f"{len(scores)} damage shapes, {len(plasters)} plasters: mean Dice {np.mean(scores):.3f}", end=", ")
    print(f"median {np.median(scores):.3f}, worst {min(scores):.3f}")
    print(f"marked on the truth crops: median {np.median(marked):.2%}, mean {np.mean(marked):.2%}")


def morphological(picture):
    """Every setting of top-hats, a threshold and a clean-up, with its mask."""
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    for side in (5, 9, 17, 33, 65, 129, 257):
        square = np.ones((side, side), np.uint8)
        light, dark = (cv2.morphologyEx(grey, each, square) for each in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
        hats = {"light": light, "dark": dark, "both": np.maximum(light, dark)}
        for sort, level, closing in itertools.product(hats, (6, 10, 15, 22, 30, 40, 55, 75, 100, 130), (1, 5)):
            mask = cv2.morphologyEx((hats[sort] > level).view(np.uint8), cv2.MORPH_CLOSE, np.ones((closing,) * 2))
            yield (sort, side, level, closing), mask.view(bool)


def random_strokes(rng, region):
    """Five straight ones, 3 px wide and 6% of the picture long, about random pixels of `region` and cut to it."""
    canvas, places = np.zeros(region.shape, np.uint8), np.argwhere(region)[:, ::-1]
    for centre, angle in zip(rng.choice(places, 5), rng.uniform(0, np.pi, 5), strict=True):
        half = 0.03 * min(region.shape) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(canvas, (centre - half).astype(int).tolist(), (centre + half).astype(int).tolist(), 1, 3)
    return SparseMask.from_array(region & (canvas > 0))


def refined(picture, evidence, mask, seed):
    rng = np.random.default_rng(seed)
    damage, intact = random_strokes(rng, mask), random_strokes(rng, ~mask)

    def of_tile(cell):
        return Evidence(*(plane[damage.box(cell).within(damage.frame)] for plane in evidence))

    grades = Refiner(reading(picture)[0], of_tile, damage, intact).grades()
    return SparseMask(*damage.frame[2:], ((cell, found(each)) for cell, each in grades)).read(damage.frame)


def real(shared, detector):
    rows, baselines = {}, {}
    for path in sorted((shared / "data/real-damage/images").iterdir()):
        picture, mask = read(path), read(shared / f"data/real-damage/masks/{path.stem}.png", "L")
        evidence = detector.whole(picture)
        aided = [dice(refined(picture, evidence, mask, seed), mask) for seed in range(DRAWS)]
        baselines[path.stem] = {setting: dice(each, mask) for setting, each in morphological(picture)}
        rows[path.stem] = [dice(found(evidence.grades), mask), np.mean(aided), min(aided), max(aided)]
    # Tuned on these very images, which favours it.
    best = max(baselines[path.stem], key=lambda setting: sum(each[setting] for each in baselines.values()))
    rows = {name: [baselines[name][best], max(baselines[name].values()), *row] for name, row in rows.items()}
    print(f"Dice. Top-hat: the best one setting, {best}, and each image's own best. Strokes: {DRAWS} draws of ten.")
    print(f"{'':24}", *(f"{each:>8}" for each in ("top-hat", "own best", "unaided", "strokes", "worst", "best")))
    for name, row in [*rows.items(), ("mean", np.mean(list(rows.values()), 0))]:
        print(f"{name:24}", *(f"{value:8.3f}" for value in row))


def wall(shared, detector):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        subprocess.run([sys.executable, shared / "bench/bench.py", "wall", work], check=True)
        seconds, memory = timed([sys.executable, MANAGE, "detect", work / "images", "-o", work / "found", "-v0"])
        print(f"manage.py detect, 12.6 MP, whole process: {seconds:.1f} s, {memory:.0f} MB")
        picture, mask = read(work / "images/wall.png"), read(work / "masks/wall.png", "L")
    started = time.perf_counter(), time.process_time()
    evidence = detector.whole(picture)
    searched = time.perf_counter(), time.process_time()
    refined(picture, evidence, mask, 0)
    ended = time.perf_counter(), time.process_time()
    for name, (elapsed, spent) in (
        ("search", np.subtract(searched, started)),
        ("strokes", np.subtract(ended, searched)),
    ):
        print(f"{name} alone: {elapsed:.1f} s, {spent:.1f} s of CPU")


def main():
    parts = {part.__name__: part for part in (shapes, real, wall)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)} (all)")
    parser.add_argument("--shared", type=Path, default=MANAGE.parent.parent / "shared")
    parser.add_argument("--weights", type=Path, default=SHIPPED)
    args = parser.parse_args()
    detector = Detector(args.weights)
    for name in args.parts or parts:
        parts[name](args.shared, detector)


if __name__ == "__main__":
    main()
