"""Fits the listening layer to all the annotated pieces, and writes its weights."""

import json

from benchmarks.tools import require_collection
from tools.fitting import annotated
from tools.fitting.everything import fit
from tools.pages import ROOT

PATH = ROOT / "analysis" / "phasewalk" / "features" / "weights.json"

if __name__ == "__main__":
    require_collection()
    models = {
        model: {name: array.astype(float).round(3).tolist() for name, array in weights.items()}
        for model, weights in fit(annotated.everything()).items()
    }
    PATH.write_text(
        json.dumps(models, separators=(",", ":")) + "\n", encoding="utf-8", newline="\n"
    )
