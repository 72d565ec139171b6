"""Times `analyze_ratings` beside sureal, each as a whole process, and checks that they agree.

    python -m benchmarks.ratings_speed SUREAL_PYTHON [VOTES.csv ...]

SUREAL_PYTHON is the interpreter of an environment of its own with `pip install sureal==0.9.0`. Two simulated studies
are timed after any files given. sureal computes means, BT.500's screening and P.910's model; we compute those and all
the rest of a report.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from inpaint_app.review.stats.simulation import World, simulate

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
PEER = """
import argparse, csv, json, sys
from sureal.dataset_reader import RawDatasetReader
from sureal.subjective_model import MosModel, SubjectMLEModelProjectionSolver, SubjrejMosModel

votes = {}
for row in csv.DictReader(open(sys.argv[1])):
    votes.setdefault(row["stimulus"], {})[row["rater"]] = float(row["score"])
dataset = argparse.Namespace(
    ref_videos=[{"content_id": 0, "content_name": "all", "path": "all"}],
    dis_videos=[{"content_id": 0, "asset_id": n, "path": name, "os": os} for n, (name, os) in enumerate(votes.items())],
)
models = MosModel, SubjrejMosModel, SubjectMLEModelProjectionSolver
mos, _, p910 = (dict(zip(votes, m(RawDatasetReader(dataset)).run_modeling()["quality_scores"])) for m in models)
print()
print(json.dumps({"mos": mos, "p910_quality": p910}))
"""


def timed(command):
    started = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - started, json.loads(output.splitlines()[-1])


def simulated(folder, raters, murals, seen):
    ratings = simulate(np.random.default_rng(0), [4, 5, 6, 7], World(seen=seen), raters, murals)[0]
    lines = ["stimulus,method,mural,rater,score"]
    for row, rater, score in zip(*ratings.votes, strict=True):
        lines.append(",".join([*ratings.items[row][:3], ratings.raters[rater], str(int(score))]))
    (path := Path(folder, f"simulated-{raters}-raters.csv")).write_text("\n".join(lines))
    return path


def main(peer, *files):
    print(f"{'file':28}{'votes':>8}{'ours':>8}{'sureal':>8}{'ratio':>7}  largest difference (seconds, best of 3)")
    with tempfile.TemporaryDirectory() as folder:
        for path in [*map(Path, files), simulated(folder, 30, 20, 1), simulated(folder, 1000, 150, 0.1)]:
            commands = [sys.executable, MANAGE, "analyze_ratings", path, "--json"], [peer, "-c", PEER, path]
            rounds = [[timed(command) for command in commands] for _round in range(3)]
            (ours, found), (theirs, expected) = (
                min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)
            )
            gap = max(abs(found[key][name] - value) for key in expected for name, value in expected[key].items())
            print(f"{path.name:28}{found['votes']:8}{ours:8.2f}{theirs:8.2f}{theirs / ours:7.1f}  {gap:.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
