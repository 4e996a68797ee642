"""Fits the numeral network, and writes its weights.

    python -m tools.fitting.numerals [--commercial]

It needs the collection of real music, the corpora that `dcml.py` lists, and PyTorch 2.13, which
Phasewalk itself does not. Run it after `python -m tools.fitting`, whose keys it hears. It takes
about twenty minutes on one core.

With `--commercial`, give `--steps 500`, since little music is left. It then learns no cadences, as
all their labels are non-commercial.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from benchmarks.tools import require_collection
from phasewalk.features.frames import frames_of
from phasewalk.features.numeral_network import GOALS
from phasewalk.features.numerals import find_numerals
from phasewalk.report.parameters import KEY_BARS
from tools.fitting.numeral_examples import checks, examples, home_of, notes_of, targets_of
from tools.pages import ROOT

PATH = ROOT / "analysis" / "phasewalk" / "features" / "numerals.npz"
STEPS = 4500
#: The weights are the mean of those at each hundredth step of this last share of the steps.
AVERAGED = 0.25


def cached_examples(is_commercial, cache):
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    data = examples(is_commercial)
    if cache:
        cache.write_bytes(pickle.dumps(data))
    return data


def hits(piece, weights=None):
    """By figure: whether each frame that the analyst labelled is right. Also how sure each is."""
    notes, bars = notes_of(piece)
    home = home_of(notes, bars)
    frames = frames_of(notes, bars, home)
    unspelt, no_fermatas = np.zeros(frames.sounding.shape, bool), np.zeros(0, int)
    found = find_numerals(frames, home, KEY_BARS.default, unspelt, no_fermatas, weights)
    wanted = targets_of(piece, frames.edges)
    right = {"Roots": found.roots == wanted["root"], "Local keys": found.keys == wanted["key"]}
    if piece.labels:
        right["Inversions"] = found.inversions == wanted["inversion"]
        is_kind = (wanted["kinds"] >> found.kinds) & 1 == 1
        # Pop labels do not say whether a chord is applied.
        is_goal = (found.goals == np.array(GOALS)[wanted["goal"]]) | ("pop" in piece.corpus)
        right["Whole numerals"] = np.all([*right.values(), is_kind, is_goal], axis=0)
    is_known = wanted["root"] >= 0
    return {name: each[is_known] for name, each in right.items()}, found.confidence[is_known]


def averaged(checkpoints):
    stacked = {name: [each[name] for each in checkpoints] for name in checkpoints[0]}
    return {k: np.mean(v, axis=0, dtype=np.float32).astype(np.float16) for k, v in stacked.items()}


def calibrated(weights):
    """With the line that turns the network's log odds for a whole numeral into true ones."""
    raw = {name: each.astype(np.float32) for name, each in weights.items()}
    found = [
        hits(each, raw | {"calibration": np.array([1, 0])}) for each in checks() if each.labels
    ]
    right = np.concatenate([each["Whole numerals"] for each, _ in found])
    odds = logit(np.concatenate([sure for _, sure in found]))
    line = LogisticRegression().fit(odds[:, None], right)
    return weights | {"calibration": np.append(line.coef_, line.intercept_).astype(np.float16)}


def main():
    from tools.fitting.numeral_training import train

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commercial", action="store_true", help="use no non-commercial music")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--cache", type=Path, help="a file that keeps the examples between runs")
    parser.add_argument("--output", type=Path, default=PATH)
    given = parser.parse_args()
    require_collection()
    last = []
    for step, loss, weights in train(cached_examples(given.commercial, given.cache), given.steps):
        print(f"Step {step} of {given.steps}: loss {loss:.3f}", flush=True)
        if step > (1 - AVERAGED) * given.steps:
            last.append(weights)
    np.savez_compressed(given.output, **calibrated(averaged(last)))


if __name__ == "__main__":
    main()
