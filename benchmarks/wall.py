"""Time `manage.py restore` beside a peer on the bench's 12.6 MP wall, whole process, turn about.

python benchmarks/wall.py PATH/TO/bench.py PATH/TO/ITS/python
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("python", type=Path, help="of the environment that has the bench's requirements")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        subprocess.run([args.python, args.bench, "wall", work], check=True)
        commands = {
            "auto": [sys.executable, MANAGE, "restore", work / "images", work / "masks", "-o", work / "auto", "-v0"],
            "patchmatch": [args.python, args.bench, "peer", "patchmatch", work, work / "patchmatch"],
        }
        rounds = [[timed(command) for command in commands.values()] for _ in range(args.rounds)]
    medians = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, memory = zip(*runs, strict=True)
        medians.append(statistics.median(seconds))
        print(f"{name}: median {medians[-1]:.1f} s ({min(seconds):.1f} to {max(seconds):.1f}), {max(memory):.0f} MB")
    print(f"auto is {medians[1] / medians[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
