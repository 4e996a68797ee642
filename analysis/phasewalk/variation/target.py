"""What a take is aiming at."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.bars import bars_of
from phasewalk.music.table import Ticks, ticks
from phasewalk.parameters import AMOUNT, CADENCES, DIRECTIONS, LOCK, MEASURES, PADS, Settings
from phasewalk.variation.roles import POLICIES

Lock = Literal["none", "rhythm", "pitch"]


class Directions(NamedTuple):
    """Each from -1 to 1, where 0 is as the source."""

    density: float = 0.0
    register: float = 0.0
    syncopation: float = 0.0


@dataclass(frozen=True)
class Target:
    #: From 0 to 1, as the user gave it.
    amount: float
    #: The share of notes that should differ, or None where the amount means something else.
    change: float | None
    lock: Lock = "none"
    #: The stretches of ticks in which notes may change, if that is not all of the clip.
    scopes: tuple[tuple[Ticks, Ticks], ...] | None = None
    #: The only pads that may change, if that is not all of them.
    pads: frozenset[int] | None = None
    #: The ticks on which what sounds stays, with the event before it.
    cadences: tuple[Ticks, ...] = ()
    #: What the user asked for, which every take is steered to.
    directions: Directions = field(default_factory=Directions)
    #: What the method favours, from -1 to 1: fewer or more notes, and smaller or wider intervals.
    fullness: float = 0.0
    leaps: float = 0.0
    #: The share of the events that should come from a second clip, if any should.
    borrowed: float | None = None


def directions_of(settings: Settings) -> Directions:
    return Directions(*(settings[direction] for direction in DIRECTIONS))


def target_for(clip: ClipAnalysis, settings: Settings) -> Target:
    amount, pads, directions = settings[AMOUNT], _pads(clip, settings), directions_of(settings)
    # With only some pads free, the amount is a share of those, or of a small part if they are few.
    share = 1.0 if pads is None else max(np.isin(clip.heard["pitch"], list(pads)).mean(), 0.3)
    return Target(
        amount,
        amount * POLICIES[clip.role].full_change * float(share),
        cast(Lock, settings[LOCK]),
        _scopes(clip, settings),
        pads,
        tuple(map(ticks, settings.read(CADENCES))),
        directions if clip.is_pitched else directions._replace(register=0.0),
    )


def _pads(clip: ClipAnalysis, settings: Settings) -> frozenset[int] | None:
    if clip.is_pitched or not (chosen := settings.read(PADS)) or not len(clip.heard):
        return None
    known = clip.kit.kinds | clip.kit.spare
    return frozenset(pad for pad, kind in known.items() if pad in chosen or kind in chosen)


def _scopes(clip: ClipAnalysis, settings: Settings) -> tuple[tuple[Ticks, Ticks], ...] | None:
    """The chosen bars, narrowed to the selected notes. Bar 1 starts at beat 0, as in Live."""
    runs, scopes = settings.read(MEASURES), [(clip.start, clip.end)]
    if not runs and not clip.clip.selection:
        return None
    if runs:
        lines = bars_of(replace(clip.clip, start=0, length=max(clip.clip.end, 0))).lines.tolist()
        if runs[-1][0] >= len(lines):
            bars = counted(len(lines) - 1, "bar")
            raise PhasewalkError(
                f"There is no bar {runs[-1][0]} in {bars}. Choose earlier measures."
            )
        scopes = [(lines[max(a - 1, 0)], lines[min(b, len(lines) - 1)]) for a, b in runs]
    start, end = clip.start, clip.end
    if len(selected := clip.heard[np.isin(clip.heard["origin"], clip.clip.selection)]):
        # From the first of them to the end of the beat in which the last one stops.
        first = min(int(selected["start"][0]), int(clip.fine_grid.snap(selected["start"])[0]))
        last = int(selected["end"].max())
        beats = np.append(clip.grid.bars.beats(), max(last, end))
        start, end = max(first, start), min(int(beats[beats.searchsorted(last)]), end)
    return tuple((max(a, start), min(b, end)) for a, b in scopes if a < end and b > start)
