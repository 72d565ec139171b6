"""How often `fill_quality` and BRISQUE prefer the truth to a peer's fill, and the fill with the lower LPIPS.

python benchmarks/fill_quality.py PATH/TO/bench.py PATH/TO/ITS/python FOLDER

FOLDER keeps the peers' fills and their LPIPS, which take about ten seconds a case.
"""

import argparse
import itertools
import json
import runpy
import subprocess
from pathlib import Path

import numpy as np

from inpaint_app.engine.devices import best_device
from inpaint_app.engine.metrics.registry import METRICS

PEERS = ("telea", "navier-stokes", "biharmonic", "patchmatch", "fsr", "shiftmap")
UNSEEN = {"fsr", "shiftmap"}
FILL = """
import pathlib, runpy, sys
run_peer, folder = runpy.run_path(sys.argv[1])["run_peer"], pathlib.Path(sys.argv[2])
for peer in sys.argv[3:]:
    run_peer(peer, folder, folder / peer)
"""


def judged(args, bench, name, truth, mask):
    """A case's fills and their LPIPS, made only once."""
    folder = args.folder / Path(name).stem
    if not (kept := folder / "lpips.json").exists():
        bench["write_input"](folder, name, truth, mask)
        subprocess.run([args.python, "-c", FILL, args.bench, folder, *PEERS], check=True, stdout=subprocess.DEVNULL)
    fills = [bench["read"](folder / peer / name) for peer in PEERS]
    if not kept.exists():
        kept.write_text(json.dumps([METRICS["lpips"].load(best_device())(fill, truth) for fill in fills]))
    return fills, json.loads(kept.read_text())


def report(label, scores, lpips):
    """`scores` is (cases, 1 + peers), the truth first and higher better. A tie counts against it."""
    print(label)
    for place, peer in enumerate(PEERS, 1):
        print(f"  prefers the truth to {peer}: {np.mean(scores[:, 0] > scores[:, place]):.0%}")
    agreed = {
        (PEERS[a], PEERS[b]): np.mean((scores[:, 1 + a] - scores[:, 1 + b]) * (lpips[:, b] - lpips[:, a]) > 0)
        for a, b in itertools.combinations(range(len(PEERS)), 2)
    }
    unseen = [share for pair, share in agreed.items() if UNSEEN & set(pair)]
    print(
        f"  prefers the lower LPIPS: {np.mean(list(agreed.values())):.1%} of {len(agreed) * len(scores)} pairs", end=""
    )
    print(f"; {np.mean(unseen):.1%} of those with FSR or ShiftMap")
    print("   ", ", ".join(f"{a}/{b} {share:.0%}" for (a, b), share in agreed.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("python", type=Path, help="of the environment that has the bench's requirements")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, help="only the first N cases of each family")
    args = parser.parse_args()
    bench = runpy.run_path(str(args.bench))
    # Truth by truth, so that LPIPS looks at each only once.
    cases = sorted(bench["cases"](args.bench.parent / "cases", args.first), key=lambda case: case[1].partition("-")[2])
    fills, lpips = zip(*(judged(args, bench, *case[1:]) for case in cases), strict=True)
    for metric in (METRICS["fill_quality"], METRICS["brisque"]):
        scorer, sign = metric.load(best_device()), 1 if metric.higher_is_better else -1
        scores = [
            [scorer(picture, None, mask) for picture in (truth, *each)]
            for (_family, _name, truth, mask), each in zip(cases, fills, strict=True)
        ]
        report(f"{metric.label}, {len(cases)} cases", sign * np.array(scores), np.array(lpips))


if __name__ == "__main__":
    main()
