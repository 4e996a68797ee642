"""Fits the numeral network, and writes its weights.

    python -m tools.fitting.numerals [--commercial]

It needs the collection of real music, the corpora that `dcml.py` lists, and PyTorch 2.13, which
Phasewalk itself does not. Run it after `python -m tools.fitting`, whose keys it hears.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np

from benchmarks.tools import require_collection
from tools.fitting.numeral_examples import examples
from tools.pages import ROOT

PATH = ROOT / "analysis" / "phasewalk" / "features" / "numerals.npz"
STEPS = 6000


def cached_examples(is_commercial, cache):
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    data = examples(is_commercial)
    if cache:
        cache.write_bytes(pickle.dumps(data))
    return data


def main():
    from tools.fitting.numeral_training import train

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commercial", action="store_true", help="use no non-commercial music")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--cache", type=Path, help="a file that keeps the examples between runs")
    parser.add_argument("--output", type=Path, default=PATH)
    given = parser.parse_args()
    require_collection()
    for step, loss, weights in train(cached_examples(given.commercial, given.cache), given.steps):
        print(f"Step {step} of {given.steps}: loss {loss:.3f}", flush=True)
        np.savez_compressed(given.output, **weights)


if __name__ == "__main__":
    main()
