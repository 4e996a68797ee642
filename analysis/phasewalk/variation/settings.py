"""Every parameter in one list, and the way from what a user gives to checked settings."""

import secrets
from collections.abc import Mapping
from typing import Any

from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.methods import AUTO, METHODS
from phasewalk.parameters import (
    COMMON,
    DIRECTIONS,
    MUSICAL_ONLY,
    SEED,
    Choice,
    Parameter,
    Settings,
    Value,
    checked,
)
from phasewalk.thesis import forms
from phasewalk.thesis import parameters as thesis


def _own_parameters(*methods: str) -> tuple[Parameter[Any], ...]:
    found = (
        p
        for name in methods
        for g in GESTURES.values()
        if name in g.methods[:1]
        for p in g.parameters
    )
    return tuple(dict.fromkeys(found))


METHOD = Choice("method", AUTO, "How the takes are made.", tuple(METHODS))
MUSICAL: tuple[Parameter[Any], ...] = (METHOD, *COMMON, *_own_parameters(*METHODS))
PUBLISHED = forms.PARAMETERS
PARAMETERS = MUSICAL + PUBLISHED
DEFAULTS: dict[str, Value] = {parameter.name: parameter.default for parameter in PARAMETERS}
#: A drawn seed is short enough to read off a clip's name and type again.
DRAWN_SEEDS = 100_000


def parameters_of(name: str, *, raw: bool) -> list[Parameter[Any]]:
    """Those that have a say under this method."""
    if not raw:
        return list(MUSICAL) if name == AUTO else [METHOD, *COMMON, *_own_parameters(name)]
    own = forms.FORMS[name].parameters if name in forms.FORMS else ()
    return [METHOD, *(p for p in COMMON if p not in MUSICAL_ONLY), *thesis.COMMON, *own]


def directions_of(settings: Settings) -> dict[str, float]:
    return {direction.name: settings[direction] for direction in DIRECTIONS}


def with_seed(given: Mapping[str, object]) -> Mapping[str, object]:
    """The values, with a drawn seed if they have none."""
    if given.get(SEED.name) is None:
        return {**given, SEED.name: secrets.randbelow(DRAWN_SEEDS)}
    return given


def resolve(given: Mapping[str, object]) -> Settings:
    """Check the given values, and fill in the defaults and the seed."""
    return checked(PARAMETERS, with_seed(given))
