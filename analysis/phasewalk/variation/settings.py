"""Every parameter in one list, and the way from what a user gives to checked settings."""

import secrets
from collections.abc import Mapping
from typing import Any

from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import (
    COMMON,
    GUARDED_ONLY,
    SEED,
    Choice,
    Parameter,
    Settings,
    Value,
    checked,
)
from phasewalk.variation.plans import AUTO
from phasewalk.variation.published import parameters as published

METHOD = Choice("method", AUTO, "How the takes are made.", (AUTO, *METHODS))
MUSICAL: tuple[Parameter[Any], ...] = (
    METHOD,
    *COMMON,
    *(parameter for method in METHODS.values() for parameter in method.parameters),
)
#: Those that count only with `raw`. Methods share some of them.
PUBLISHED: tuple[Parameter[Any], ...] = tuple(
    dict.fromkeys(
        (*published.COMMON, *(p for m in METHODS.values() for p in m.published_parameters))
    )
)
PARAMETERS = MUSICAL + PUBLISHED
DEFAULTS: dict[str, Value] = {parameter.name: parameter.default for parameter in PARAMETERS}
#: A drawn seed is short enough to read off a clip's name and type again.
DRAWN_SEEDS = 100_000


def parameters_of(name: str, *, raw: bool) -> list[Parameter[Any]]:
    """Those that have a say under this method."""
    methods = [METHODS[name]] if name in METHODS else list(METHODS.values())
    if not raw:
        return [METHOD, *COMMON, *(p for method in methods for p in method.parameters)]
    own = dict.fromkeys(
        p for method in methods if name in METHODS for p in method.published_parameters
    )
    return [METHOD, *(p for p in COMMON if p not in GUARDED_ONLY), *published.COMMON, *own]


def resolve(given: Mapping[str, object]) -> Settings:
    """Check the given values, fill in the defaults, and draw a seed if there is none."""
    if given.get(SEED.name) is None:
        given = {**given, SEED.name: secrets.randbelow(DRAWN_SEEDS)}
    return checked(PARAMETERS, given)
