"""Fine-tune on one photograph through a real site, and print the comparison with the shipped model.

python -m benchmarks.fine_tuning PHOTOGRAPH [--kind apldiff auto] [--steps 200]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.site import running_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="one that the shipped weights were not trained on")
    parser.add_argument("--kind", nargs="+", default=["apldiff", "auto"])
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running_site(Path(folder)) as site, site.administrator() as api:
        collection = api.mural(np.asarray(Image.open(args.photograph).convert("RGB")))["collection"]
        for kind in args.kind:
            model = api.make("models/", collection=collection, kind=kind, name=f"Tuned {kind}", steps=args.steps)
            while not model["ready"]:
                if model["job"]["error"]:
                    raise SystemExit(model["job"]["error"])
                time.sleep(2)
                model = api.get(f"models/{model['id']}/").json()
            print(f"{kind}: {model['seconds'] / args.steps:.2f} s a step. {model['comparison']['note']}")
            for figure in model["comparison"]["figures"]:
                print(
                    "  {label}: {shipped:.4f} shipped, {tuned:.4f} tuned, better on {wins} of {cases}".format(**figure)
                )


if __name__ == "__main__":
    main()
