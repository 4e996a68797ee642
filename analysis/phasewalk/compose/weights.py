"""The critic's and the feel's weights. `python -m tools.fitting.compose` writes them."""

import json
from functools import cache
from importlib.resources import files


@cache
def fitted() -> dict[str, dict[str, float]]:
    return dict(json.loads(files(__package__).joinpath("weights.json").read_text(encoding="utf-8")))
