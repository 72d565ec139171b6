"""Feed the mask readers spoiled files. Each must be read soundly or refused, within 5 s of CPU and 4 GB.

    python -m benchmarks.mask_fuzzing [--cases 20000] [--first 0]

`tests.support.mutations.spoiled(seed)` gives back the file of any seed that is printed.
"""

import argparse
import logging
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import django


class TooSlow(BaseException):
    pass


def _stop(*_signal) -> None:
    raise TooSlow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "muralsite.settings"
    django.setup()
    from tests.support.mutations import is_read

    resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))
    signal.signal(signal.SIGPROF, _stop)
    # NumPy only warns when a number overflows.
    warnings.simplefilter("error", RuntimeWarning)
    logging.disable(logging.WARNING)
    outcomes, faults = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.cases):
            signal.setitimer(signal.ITIMER_PROF, 5)
            try:
                outcomes["read" if is_read(seed, Path(folder)) else "refused"] += 1
            except (Exception, TooSlow) as error:
                place = [each for each in traceback.extract_tb(error.__traceback__) if "formats" in each.filename][-1:]
                kind = f"{type(error).__name__} in {place[0].name if place else 'the check'}"
                faults[kind] += 1
                if faults[kind] == 1:
                    print(f"seed {seed}: {kind}: {str(error)[:120]!a}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{dict(outcomes)}, faults {dict(faults)}; {time.process_time():.0f} s of CPU, at most {peak} MB")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
