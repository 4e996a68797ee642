"""What a duet can be told. All of it but the seed may change while it plays."""

from collections.abc import Mapping
from typing import Any

from phasewalk.parameters import (
    DENSITY,
    ROLE,
    SEED,
    Integer,
    Number,
    Parameter,
    Settings,
    checked,
)
from phasewalk.variation.settings import resolve

AMOUNT = Number(
    "amount", 0.5, "How far an answer strays from the call, or a take from the loop.", 0, 1
)
REGISTER = Integer("register", 0, "An octave lower at -1, and higher at 1.", -1, 1)
TRADE = Integer("trade", 0, "The bars in each turn. With 0, it answers when you stop.", 0, 16)
PAUSE = Number("pause", 1.0, "The beats of silence that end a call.", 0.25, 8)
METER = Integer("meter", 4, "The quarter notes in a bar, which MIDI clock does not tell.", 2, 12)
TEMPO = Integer(
    "tempo", 0, "Beats a minute with no clock. With 0, the playing or the file tells.", 0, 300
)
EVOLVE = Integer("evolve", 0, "Loop the file, with a new take after this many bars.", 0, 256)
SLOWEST = 20
TUNABLE: tuple[Parameter[Any], ...] = (AMOUNT, DENSITY, REGISTER, TRADE, PAUSE, TEMPO, METER, ROLE)


def duet_settings(given: Mapping[str, object]) -> Settings:
    """Check the given values, fill in the defaults, and draw a seed if there is none."""
    seed = resolve({SEED.name: given.get(SEED.name)})[SEED]
    values = {name: value for name, value in given.items() if value is not None}
    return checked((*TUNABLE, EVOLVE, SEED), {**values, SEED.name: seed})


def period_in(settings: Settings) -> float | None:
    """The seconds in a beat, if a tempo was given."""
    return 60 / max(settings[TEMPO], SLOWEST) if settings[TEMPO] else None
