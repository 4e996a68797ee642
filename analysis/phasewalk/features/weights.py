"""The listening layer's fitted numbers. `python -m tools.fitting` writes them."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from phasewalk.music.table import Floats

Weights = dict[str, Floats]


@cache
def fitted(model: str) -> Weights:
    text = files(__package__).joinpath("weights.json").read_text(encoding="utf-8")
    return {name: np.array(values) for name, values in json.loads(text)[model].items()}
