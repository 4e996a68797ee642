"""What the engine makes of a clip, worked out once for each job."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.events import event_onsets
from phasewalk.music.grid import Grid, find_grid
from phasewalk.music.harmony import class_shares, classes_between, safe_classes, under_pedal
from phasewalk.music.roles import Role, Verdict, detect_role, keyswitches
from phasewalk.music.table import (
    FAR,
    Floats,
    Ints,
    Mask,
    Table,
    columns,
    in_order,
    joined,
    playing,
    spans_in_ticks,
    table_of,
    ticks,
)
from phasewalk.variation.idioms import Idiom, idioms
from phasewalk.variation.parameters import REACH, ROLE, SCALE, Settings

#: A class with a smaller share of the piece is an accident, and stays in its own bars and part.
RARE = 0.04


@dataclass(frozen=True, eq=False)
class Reading:
    clip: Clip
    role: Role
    #: The clip may be drums after all.
    in_doubt: bool
    grid: Grid
    #: The stretch that plays, in ticks.
    start: int
    end: int
    #: The stretch that may change, if it is not all of that.
    scope: tuple[int, int] | None
    #: Every note, in the clip's own order, so that `origin` indexes it.
    table: Table
    #: The notes that may change, in order.
    free: Table
    #: Notes that are heard but may not change.
    fixed: Table
    #: Muted notes, keyswitches and notes outside the loop.
    unheard: Table
    pedal: Ints

    @cached_property
    def heard(self) -> Table:
        return in_order(joined([self.free, self.fixed]))

    @cached_property
    def entries(self) -> Ints:
        """When each fixed note starts, and then a time after all."""
        return np.append(self.fixed["start"], FAR)

    @cached_property
    def shares(self) -> Floats:
        """Each pitch class's share of what is heard."""
        return class_shares(self.heard)

    @cached_property
    def bar_classes(self) -> Floats:
        """How long each pitch class is heard in each bar. Shape (bars, 12)."""
        return classes_between(self.heard, self.grid.bars.lines)

    @cached_property
    def pace(self) -> float:
        """Events in a tick."""
        return len(event_onsets(self.heard)) / max(self.end - self.start, 1)

    @cached_property
    def idioms(self) -> set[Idiom]:
        return set(idioms(self.heard, [self.grid], self.role == "drums"))

    def ringing(self, notes: Table) -> Table:
        return under_pedal(notes, self.pedal)

    def changed(self, notes: Table) -> Mask:
        """Which of a draft's notes differ from the source note that they came from."""
        own = (notes["parent"] == 0) & (notes["origin"] >= 0)
        models = self.table.take(notes["origin"] * own)
        return np.asarray(~(own & (columns(models) == columns(notes)).all(axis=1)))


@dataclass(frozen=True, eq=False)
class Palette:
    """The pitches that a clip's new notes may have."""

    #: For each MIDI pitch.
    allowed: Mask
    #: Each pitch class's share of the whole piece.
    shares: Floats
    #: The key was asked for, and need not be the one that the clip is in.
    imposed: bool = False


def read(
    clip: Clip, role: str = ROLE.default, parent: int = 0, scope: tuple[int, int] | None = None
) -> Reading:
    verdict = detect_role(clip) if role == ROLE.default else Verdict(cast(Role, role))
    table, heard = table_of(clip, parent), playing(clip)
    heard["parent"] = parent
    if verdict.role != "drums":
        heard = heard[~keyswitches(heard)]
    grid = find_grid(event_onsets(heard), bars_of(clip))
    fixed = _overlapping(heard, spans_in_ticks(clip.bends))
    if scope:
        # A note on the scope's edge by the clock or by the grid is left alone.
        times = np.stack([heard["start"], grid.snap(heard["start"])])
        fixed |= ((times < scope[0]) | (times >= scope[1])).any(axis=0)
    if clip.selection:
        fixed |= ~np.isin(heard["origin"], clip.selection)
        scope = _reach(heard[~fixed], grid, scope or (ticks(clip.start), ticks(clip.end)))
    return Reading(
        clip,
        verdict.role,
        verdict.in_doubt,
        grid,
        ticks(clip.start),
        ticks(clip.end),
        scope,
        table,
        heard[~fixed],
        heard[fixed],
        np.delete(table, heard["origin"]),
        spans_in_ticks(clip.pedal),
    )


def palette_of(
    reading: Reading, piece: Sequence[Reading], settings: Settings, harmony: Sequence[Reading] = ()
) -> Palette:
    """The scale given, else the key of the clips that lend their `harmony`, else the clip's own.

    Either way it stays in the clip's register. Pads, and what may be pads, are never added to.
    """
    pitches, own, host = np.arange(128), reading.heard["pitch"], reading.clip.host_scale
    lenders = [part.heard for part in harmony if part.role != "drums"]
    pitched = lenders or [part.heard for part in piece if part.role != "drums"]
    shares, scale = class_shares(joined(pitched or [reading.heard])), settings.read(SCALE)
    if reading.role == "drums" or (reading.in_doubt and scale is None and not lenders):
        return Palette(np.isin(pitches, own), shares)
    imposed = scale is not None or bool(lenders)
    if scale is None:
        key = safe_classes(shares, host)
        if not lenders:
            # Another part's stray notes do not widen this part's key.
            key &= safe_classes(reading.shares, host) | (shares >= RARE)
            key[own % 12] = True
        scale = key[pitches % 12]
    outside = np.maximum(own.min() - pitches, pitches - own.max())
    # A sparse scale may have no note that near.
    return Palette(scale & (outside <= max(settings[REACH], outside[scale].min())), shares, imposed)


def _reach(notes: Table, grid: Grid, limits: tuple[int, int]) -> tuple[int, int]:
    """From the first of these notes to the end of the beat in which the last one stops."""
    if len(notes) == 0:
        return limits
    first, last = int(notes["start"][0]), int(notes["end"].max()) - 1
    beats = np.append(grid.bars.beats(), max(last + 1, limits[1]))
    start = min(first, int(grid.snap(notes["start"])[0]))
    return max(start, limits[0]), min(
        int(beats[np.searchsorted(beats, last, side="right")]), limits[1]
    )


def _overlapping(notes: Table, spans: Ints) -> Mask:
    return np.searchsorted(spans[:, 0], notes["end"]) > np.searchsorted(
        spans[:, 1], notes["start"], side="right"
    )
