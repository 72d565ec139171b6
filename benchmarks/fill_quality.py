"""How often `fill_quality` and BRISQUE prefer the truth to a peer's fill, and the fill with the lower LPIPS.

python benchmarks/fill_quality.py PATH/TO/bench.py PATH/TO/ITS/python FOLDER

FOLDER keeps the peers' fills and their LPIPS, which take a quarter of an hour.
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


def fill_with_peers(bench, python, folder, last_name):
    if not (folder / "inputs").exists():
        subprocess.run([python, bench, "inputs", folder / "inputs"], check=True)
    for peer in PEERS:
        if not (folder / peer / last_name).exists():
            subprocess.run([python, bench, "peer", peer, folder / "inputs", folder / peer], check=True)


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
    args = parser.parse_args()
    bench = runpy.run_path(str(args.bench))
    # Truth by truth, so that LPIPS looks at each only once.
    cases = sorted(bench["cases"](args.bench.parent / "cases"), key=lambda case: case[1].partition("-")[2])
    fill_with_peers(args.bench, args.python, args.folder, cases[-1][1])
    fills = {name: [bench["read"](args.folder / peer / name) for peer in PEERS] for _family, name, *_ in cases}
    if not (kept := args.folder / "lpips.json").exists():
        lpips = METRICS["lpips"].load(best_device())
        kept.write_text(json.dumps([[lpips(fill, truth) for fill in fills[name]] for _, name, truth, _mask in cases]))
    for metric in (METRICS["fill_quality"], METRICS["brisque"]):
        scorer, sign = metric.load(best_device()), 1 if metric.higher_is_better else -1
        scores = [[scorer(each, None, mask) for each in [truth, *fills[name]]] for _, name, truth, mask in cases]
        report(metric.label, sign * np.array(scores), np.array(json.loads(kept.read_text())))


if __name__ == "__main__":
    main()
