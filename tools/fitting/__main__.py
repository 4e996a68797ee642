"""Fits the listening layer to all the annotated pieces, and writes its weights."""

import argparse
import json

from benchmarks.tools import require_collection
from tools.fitting import annotated
from tools.fitting.everything import fit
from tools.pages import ROOT

PATH = ROOT / "analysis" / "phasewalk" / "features" / "weights.json"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commercial", action="store_true", help="use no non-commercial music")
    is_commercial = parser.parse_args().commercial
    require_collection()
    pieces = [e for e in annotated.everything() if annotated.is_commercial(e) or not is_commercial]
    models = {
        model: {name: array.astype(float).round(3).tolist() for name, array in weights.items()}
        for model, weights in fit(pieces).items()
    }
    PATH.write_text(
        json.dumps(models, separators=(",", ":")) + "\n", encoding="utf-8", newline="\n"
    )
