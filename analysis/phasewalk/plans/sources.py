"""What a plan is given, which of its notes may change, and what it gives back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.bars import bars_of
from phasewalk.music.table import Mask, Table, Ticks
from phasewalk.parameters import MEASURES, PADS, Settings
from phasewalk.style import Style

Scopes = tuple[tuple[Ticks, Ticks], ...]


class Idea(NamedTuple):
    """What a take that the user likes has changed in a clip."""

    #: The `origin` of each of its new notes, and the start and pitch of each that it left out.
    new: frozenset[int]
    gone: frozenset[tuple[Ticks, int]]


@dataclass(frozen=True)
class Sources:
    """A job's music, as the listening layer heard it."""

    #: With every clip at the length asked for.
    heard: SceneAnalysis
    #: The indexes of the clips to vary.
    varied: tuple[int, ...]
    #: For each clip, the ticks after which its source repeats, or 0 if it keeps its length.
    periods: tuple[Ticks, ...]
    partners: tuple[SceneAnalysis, ...] = ()
    style: Style | None = None
    #: The indexes of the clips that the user holds as they are, even in a song.
    kept: frozenset[int] = frozenset()
    #: For each part: the names and numbers by which a form may call it, in lower case.
    names: tuple[frozenset[str], ...] = ()
    #: By the index of a clip that is such a take.
    liked: Mapping[int, Idea] = field(default_factory=dict)

    @property
    def varied_pitched(self) -> list[ClipAnalysis]:
        return [clip for n in self.varied if (clip := self.heard.clips[n]).is_pitched]

    @cached_property
    def pitched_partners(self) -> list[SceneAnalysis]:
        return [partner for partner in self.partners if len(partner.pitched)]


@dataclass(frozen=True)
class Variant:
    """A take in ticks."""

    method: str
    #: Every note of each clip that has changed, by the clip's index.
    tables: dict[int, Table] = field(default_factory=dict)
    #: For each of them, what changed and where.
    ideas: dict[int, list[str]] = field(default_factory=dict)
    #: What makes it again, as `plans.takes` writes it.
    plan: str = ""
    #: Where it ends, if a published method has run past the end of the clips.
    end: Ticks | None = None
    #: Its words for each role and gesture, as `move_of` names them.
    moves: dict[str, str] = field(default_factory=dict)


def move_of(role: str, gesture: str) -> str:
    """How a taste knows a gesture, or the figure of a new part.

    >>> move_of("bass", "root and fifth")
    'bass/root-and-fifth'
    """
    return f"{role}/{re.sub(r'[^A-Za-z0-9]+', '-', gesture)[:24]}"


def chosen_pads(clip: ClipAnalysis, settings: Settings) -> frozenset[int] | None:
    """The only pads that may change, if that is not all of them."""
    if clip.is_pitched or not (chosen := settings.read(PADS)) or not len(clip.heard):
        return None
    known = clip.kit.kinds | clip.kit.spare
    return frozenset(pad for pad, kind in known.items() if pad in chosen or kind in chosen)


def scopes_of(clip: ClipAnalysis, settings: Settings) -> Scopes | None:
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


def free_notes(clip: ClipAnalysis, settings: Settings) -> Mask:
    """Which of the heard notes may change: those that are in scope, selected and not bent."""
    heard, free = clip.heard, clip.unbent(clip.heard)
    if (scopes := scopes_of(clip, settings)) is not None:
        # A note on a scope's edge by the clock or by the grid is left alone.
        times = np.stack([heard["start"], clip.fine_grid.snap(heard["start"])])
        edges = np.array(scopes, np.int64).ravel()
        free &= (edges.searchsorted(times, "right") % 2 == 1).all(axis=0)
    if clip.clip.selection:
        free &= np.isin(heard["origin"], clip.clip.selection)
    return np.asarray(free)
