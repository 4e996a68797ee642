"""The listening layer's fitted numbers. `python -m tools.fitting` writes them."""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from phasewalk.music.table import Floats

Weights = dict[str, Floats]


@cache
def fitted(model: str) -> Weights:
    models = msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes())
    return {name: np.array(values) for name, values in models[model].items()}
