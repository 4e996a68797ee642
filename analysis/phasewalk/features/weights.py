"""The listening layer's fitted numbers. `python -m tools.fitting` writes them."""

from functools import cache
from importlib.resources import files
from io import BytesIO

import msgspec
import numpy as np

from phasewalk.music.table import Floats

Weights = dict[str, Floats]


@cache
def fitted(model: str) -> Weights:
    models = msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes())
    return {name: np.array(values) for name, values in models[model].items()}


@cache
def fitted_arrays(model: str) -> Weights:
    """A larger model has its own file. `python -m tools.fitting.MODEL` writes it."""
    with np.load(BytesIO(files(__package__).joinpath(f"{model}.npz").read_bytes())) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
