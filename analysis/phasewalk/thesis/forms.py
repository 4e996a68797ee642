"""Each method's published form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from phasewalk.parameters import Parameter, Settings
from phasewalk.thesis import parameters
from phasewalk.thesis.bands import louder_detail, quieter_detail, turned_arc
from phasewalk.thesis.echo_state import ECHO, echo
from phasewalk.thesis.flows import cross, flow
from phasewalk.thesis.material import Transform, unchanged
from phasewalk.thesis.parameters import (
    ABOUT,
    ALIGN,
    ANGLES,
    BANDS,
    BASIS,
    CROSS,
    FLOW,
    KIND,
    LEVELS,
    PLANES,
    RULE,
    START,
    WAVELET,
)
from phasewalk.thesis.rotations import rotate


@dataclass(frozen=True)
class Form:
    transform: Transform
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
    "walk": Form(flow, (*FLOW, WAVELET, LEVELS), _flows_at_random),
    "rotate": Form(rotate, (KIND, ANGLES, PLANES, ABOUT)),
    "smooth": Form(quieter_detail, BANDS, _splits_at_random),
    "sharpen": Form(louder_detail, BANDS, _splits_at_random),
    "contour": Form(turned_arc, (WAVELET, LEVELS, ANGLES, PLANES)),
    "sieve": Form(unchanged, sieves_from="partners"),
    "chimaera": Form(cross, (CROSS, ALIGN, *FLOW, WAVELET, LEVELS), _crosses_at_random),
    "improvise": Form(echo, ECHO, lambda _: True),
}
#: Those that count only with `raw`. Forms share some of them.
PARAMETERS: tuple[Parameter[Any], ...] = tuple(
    dict.fromkeys((*parameters.COMMON, *(p for form in FORMS.values() for p in form.parameters)))
)
