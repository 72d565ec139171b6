"""Check CUDA against the CPU, and time both. Needs only the engine: python -m benchmarks.devices"""

import time
from pkgutil import resolve_name

import numpy as np
import torch

from inpaint_app.engine.demo.murals import demo_murals
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.planner import restore
from inpaint_app.engine.sparse import SparseMask


def measure(name: str, device: str) -> float:
    """Prints the warm time, and returns the hole PSNR. Pixels may differ: one rounding can change an exemplar."""
    demo, filler = next(demo_murals()), resolve_name(METHODS[name].builder)(METHODS[name].weights, device)
    picture, mask = demo.damaged / np.float32(255), SparseMask.from_array(demo.mask)
    for _ in range(2):
        started = time.perf_counter()
        fills = list(restore(lambda box: picture[box.within(mask.frame)], mask, filler))
    seconds = time.perf_counter() - started
    errors = [(fill - demo.clean[mask.box(cell).within(mask.frame)] / 255)[tile] for cell, tile, fill in fills]
    psnr = float(-10 * np.log10(np.square(np.concatenate(errors)).mean()))
    print(f"{name} on {device}: {seconds:.2f} s, hole PSNR {psnr:.2f} dB")
    return psnr


if __name__ == "__main__":
    for name in ("auto", "apldiff-fast", "line-guided"):
        on_cpu = measure(name, "cpu")
        if not torch.cuda.is_available():
            print("There is no CUDA device to compare.")
        elif abs(measure(name, "cuda") - on_cpu) > 0.5:
            raise SystemExit(f"For {name}, CUDA and the CPU disagree by more than 0.5 dB.")
