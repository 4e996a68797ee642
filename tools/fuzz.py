"""Fuzzes the decoders for longer than the tests do: `python -m tools.fuzz SECONDS [TARGET...]`.

It prints the seed of each new kind of failure, and of any input that took over a few seconds.
"""

import os
import random
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import chdir

from phasewalk.errors import PhasewalkError
from tests.fuzz.targets import TARGETS

SLOW_SECONDS = 5


def fuzz(name, seconds):
    seen, runs, accepted, deadline = set(), 0, 0, time.monotonic() + seconds
    while (started := time.monotonic()) < deadline:
        seed, runs = random.randrange(10**9), runs + 1
        try:
            TARGETS[name](random.Random(seed))
            accepted += 1
        except PhasewalkError:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            if (place := f"{ours.filename}:{ours.lineno} {type(error).__name__}") not in seen:
                seen.add(place)
                print(f"{name} {seed}: {place}: {str(error)[:150]}", flush=True)
        if (took := time.monotonic() - started) > SLOW_SECONDS:
            print(f"{name} {seed}: took {took:.0f} s", flush=True)
    print(f"{name}: {runs:,} inputs, {accepted:,} accepted, {len(seen)} kinds of failure")
    return bool(seen)


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["PHASEWALK_HOME"] = folder
        failed = [fuzz(name, float(sys.argv[1])) for name in sys.argv[2:] or TARGETS]
    sys.exit(any(failed))
