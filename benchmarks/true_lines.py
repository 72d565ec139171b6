"""Stand in for a conservator: draw each of the bench's cases from its truth, for `manage.py restore --lines`.

python -m benchmarks.true_lines TRUTH WORK        writes WORK/lines
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from inpaint_app.engine.lines.guidance import structure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    (args.work / "lines").mkdir(exist_ok=True)
    for path in sorted((args.work / "images").glob("*.png")):
        truth = np.array(Image.open(args.truth / path.name.split("-", 1)[1]).convert("RGB"), np.float32) / 255
        Image.fromarray(structure(truth)[..., 1] == 0).save(args.work / "lines" / path.name)
