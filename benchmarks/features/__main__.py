"""Times every feature on a small input and a large one, on a site that this starts on 127.0.0.1. Linux only.

    python -m benchmarks.features [FEATURE ...] [--photographs FOLDER] [--only small|large]

Whatever a chosen feature needs first is run, and timed, too.
"""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.features import collection, laboratory, mural
from benchmarks.features.bench import running_bench
from benchmarks.features.case import SIZES, Case

FEATURES = {each.__name__: each for module in (mural, laboratory, collection) for each in module.FEATURES}


def table(results):
    yield "| Feature | Through | Small | Seconds | CPU | Large | Seconds | CPU |"
    yield "|---|---|---|--:|--:|---|--:|--:|"
    for (feature, through), by_size in results.items():
        cells = (cell for size in SIZES for cell in by_size.get(size, ("", "", "")))
        yield "| " + " | ".join([feature, through, *cells]) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--photographs", type=Path, help="to make the walls of, instead of painted bands")
    parser.add_argument("--only", choices=SIZES)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to leave the site in, for profiling")
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        if options.keep:
            options.keep.mkdir(parents=True)
        with running_bench(Path(options.keep or scratch).resolve()) as bench:
            for size in [options.only] if options.only else SIZES:
                case = Case(bench, size, options.photographs)
                for name in options.features or FEATURES:
                    FEATURES[name](case)
                    bench.idle()
    print("\n".join(table(bench.results)))


if __name__ == "__main__":
    main()
