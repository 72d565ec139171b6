"""Run and time a diffusion sampler on the bench's inputs, for `bench.py score OUT --first N`.

python -m benchmarks.apldiff WORK OUT SAMPLER [--first N] [--weights FILE]
"""

import argparse
import statistics
import time
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from PIL import Image
from torch import Tensor

from inpaint_app.engine.diffusion.samplers import Problem, resampled_ddim
from inpaint_app.engine.diffusion.schedule import respaced
from inpaint_app.engine.methods.base import Filler
from inpaint_app.engine.methods.diffusion import RESPACED, Apldiff
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.planner import restore
from inpaint_app.engine.sparse import SparseMask


class SingleScale(Apldiff):
    """The paper's ablation without multi-scale sampling: the whole schedule at full size."""

    def sample(self, problem: Problem, guide: Tensor | None) -> Tensor:
        steps = respaced(RESPACED, self.STRIDE, RESPACED)
        x = problem.noised(problem.known, steps[0])
        return resampled_ddim(self.denoiser(), x, problem, steps, self.FINE_RESAMPLINGS)


def run(filler: Filler, image: Path, mask: Path, out: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    picture = np.array(Image.open(image), np.float32) / 255
    hole = SparseMask.from_array(np.array(Image.open(mask)) > 127)
    started, used = time.perf_counter(), time.process_time()
    for cell, tile, fill in list(restore(lambda box: picture[box.within(hole.frame)], hole, filler)):
        picture[hole.box(cell).within(hole.frame)][tile] = fill[tile]
    seconds = time.perf_counter() - started, time.process_time() - used
    Image.fromarray((picture * 255).round().astype(np.uint8)).save(out)
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("sampler", choices=["apldiff", "apldiff-fast", "repaint", "copaint", "single-scale"])
    parser.add_argument("--first", type=int)
    parser.add_argument("--weights", type=Path, default=METHODS["apldiff"].weights)
    args = parser.parse_args()
    kind = SingleScale if args.sampler == "single-scale" else resolve_name(METHODS[args.sampler].builder)
    filler = kind(args.weights)
    args.out.mkdir(parents=True, exist_ok=True)
    times = [
        run(filler, path, args.work / "masks" / path.name, args.out / path.name)
        for family in ("damage", "lacuna")
        for path in sorted((args.work / "images").glob(f"{family}-*.png"))[: args.first]
    ]
    clock, cpu = map(statistics.median, zip(*times, strict=True))
    print(f"{args.sampler} on {filler.device}: median {clock:.2f} s a case ({cpu:.2f} s of CPU), {len(times)} cases")
