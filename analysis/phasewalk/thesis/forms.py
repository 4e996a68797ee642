"""Each method's published form. Its transform is in `runner`, which only `raw` loads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from phasewalk.parameters import Parameter, Settings
from phasewalk.thesis import parameters
from phasewalk.thesis.parameters import (
    ABOUT,
    ALIGN,
    ANGLES,
    BANDS,
    BASIS,
    CROSS,
    ECHO,
    FLOW,
    KIND,
    LEVELS,
    PLANES,
    RULE,
    START,
    WAVELET,
)


@dataclass(frozen=True)
class Form:
    parameters: tuple[Parameter[Any], ...] = ()
    #: Whether it draws random numbers with these settings, and so is run once for each take.
    is_random: Callable[[Settings], bool] = lambda _: False
    #: Whose values make the sieves, unless `raw.sieve_from` says.
    sieves_from: str = "all"


def _flows_at_random(settings: Settings) -> bool:
    return settings.read(START) == "random" or settings[RULE] in ("stochastic", "reorder")


def _crosses_at_random(settings: Settings) -> bool:
    return settings[CROSS] != "scales" and _flows_at_random(settings)


def _splits_at_random(settings: Settings) -> bool:
    return settings[BASIS] == "ica"


#: By the name of the method.
FORMS = {
    "walk": Form((*FLOW, WAVELET, LEVELS), _flows_at_random),
    "rotate": Form((KIND, ANGLES, PLANES, ABOUT)),
    "smooth": Form(BANDS, _splits_at_random),
    "sharpen": Form(BANDS, _splits_at_random),
    "contour": Form((WAVELET, LEVELS, ANGLES, PLANES)),
    "sieve": Form(sieves_from="partners"),
    "chimaera": Form((CROSS, ALIGN, *FLOW, WAVELET, LEVELS), _crosses_at_random),
    "improvise": Form(ECHO, lambda _: True),
}
#: Those that count only with `raw`. Forms share some of them.
PARAMETERS: tuple[Parameter[Any], ...] = tuple(
    dict.fromkeys((*parameters.COMMON, *(p for form in FORMS.values() for p in form.parameters)))
)
