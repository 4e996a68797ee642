"""What a take is aiming at."""

from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.bars import bars_of
from phasewalk.music.table import Ticks, ticks
from phasewalk.parameters import AMOUNT, CADENCES, LOCK, MEASURES, Settings
from phasewalk.variation.roles import POLICIES

Lock = Literal["none", "rhythm", "pitch"]


@dataclass(frozen=True)
class Target:
    #: From 0 to 1, as the user gave it.
    amount: float
    #: The share of notes that should differ, or None where the amount means something else.
    change: float | None
    lock: Lock = "none"
    #: The ticks between which notes may change, if that is not all of the clip.
    scope: tuple[Ticks, Ticks] | None = None
    #: The ticks on which what sounds stays, with the event before it.
    cadences: tuple[Ticks, ...] = ()
    #: From -1 to 1, where 0 is as the source: sparser or busier, lower or higher, and smaller or
    #: wider intervals.
    density: float = 0.0
    register: float = 0.0
    leaps: float = 0.0
    #: The share of the events that should come from a second clip, if any should.
    borrowed: float | None = None


def target_for(clip: ClipAnalysis, settings: Settings) -> Target:
    amount = settings[AMOUNT]
    change = amount * POLICIES[clip.role].full_change
    cadences = tuple(map(ticks, settings.read(CADENCES)))
    return Target(amount, change, cast(Lock, settings[LOCK]), _scope(clip, settings), cadences)


def _scope(clip: ClipAnalysis, settings: Settings) -> tuple[Ticks, Ticks] | None:
    """The chosen bars, narrowed to the selected notes. Bar 1 starts at beat 0, as in Live."""
    measures, scope = settings.read(MEASURES), (clip.start, clip.end)
    if measures is None and not clip.clip.selection:
        return None
    if measures:
        lines = bars_of(replace(clip.clip, start=0, length=max(clip.clip.end, 0))).lines
        first, last = measures
        if first >= len(lines):
            bars = counted(len(lines) - 1, "bar")
            raise PhasewalkError(f"There is no bar {first} in {bars}. Choose earlier measures.")
        start, end = lines[[max(first - 1, 0), min(last, len(lines) - 1)]].tolist()
        scope = max(start, clip.start), min(end, clip.end)
    selected = clip.heard[np.isin(clip.heard["origin"], clip.clip.selection)]
    if len(selected) == 0:
        return scope
    # From the first of them to the end of the beat in which the last one stops.
    start = min(int(selected["start"][0]), int(clip.fine_grid.snap(selected["start"])[0]))
    last = int(selected["end"].max())
    beats = np.append(clip.grid.bars.beats(), max(last, scope[1]))
    return max(start, scope[0]), min(int(beats[beats.searchsorted(last)]), scope[1])
