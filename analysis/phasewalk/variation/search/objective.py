"""The one objective: how far a candidate is from its target. Lower is better."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.measures import change, mean_leap
from phasewalk.variation.passage import BY_PITCH, Passage, per_passage

#: One unit of a trait is twice the notes, this many semitones higher, or twice the mean interval.
REGISTER_SEMITONES = 7
#: What a miss costs: of the whole change aimed at, and of a unit of a trait.
CHANGE_COST, TRAIT_COST = 1.0, 1.0
#: For a share of borrowed events that is wrong by all of them.
BORROWED_COST = 2.0
#: In a trait that the method has no aim for, a candidate may drift this far for nothing.
FREE_DRIFT = 0.4
#: For each round in which the constraints had to undo part of it, which blurs its idea.
REPAIR_COST = 0.5
#: For each further note of the line that only repeats or rocks between two pitches.
DULL_COST = 0.1
#: For a tune that loses its highest note, and has none near it.
PEAK_COST = 0.4
#: For getting busier only where another part does.
CROWDING_COST = 1.5
#: For being the same as an earlier take. It falls to 0 as the two differ by as much as this one
#: does from the source.
SAMENESS_COST = 1.0


def change_of(passage: Passage, notes: Sequence[TickNote], other: Sequence[TickNote] = ()) -> float:
    """From the source, or from `other`."""
    clip = passage.clip
    return change(other or passage.originals, notes, clip.fine_grid, pitched=clip.is_pitched)


def cost(
    passage: Passage,
    notes: list[TickNote],
    changed: float,
    repairs: int,
    earlier: Sequence[Sequence[TickNote]] = (),
) -> float:
    """`changed` is the candidate's `change_of`, and `earlier` are the other takes' versions."""
    target, total = passage.target, REPAIR_COST * repairs
    if target.change:
        total += CHANGE_COST * abs(changed - target.change) / target.change
    if target.borrowed is not None:
        events = passage.events_of(notes)
        total += BORROWED_COST * abs(
            fmean(event.notes[-1].parent > 0 for event in events) - target.borrowed
        )
    aims, line = (target.fullness, 0, target.leaps), _line(passage, notes)
    for aim, now, before in zip(aims, _traits(notes, line), _own_traits(passage), strict=True):
        miss = abs(now - before - aim)
        if aim or target.change:
            total += TRAIT_COST * (miss if aim else max(miss - FREE_DRIFT, 0))
    if target.leaps >= 0 and target.change and passage.clip.is_pitched:
        total += DULL_COST * max(_dullness(passage, line) - _own_dullness(passage), 0)
    if line and target.leaps >= 0 and passage.policy.repeats_by == "figure":
        total += PEAK_COST * (max(line) < _own_peak(passage) - 1)
    if earlier and changed:
        nearest = min(change_of(passage, notes, other) for other in earlier)
        total += SAMENESS_COST * max(1 - nearest / changed, 0)
    return total


def busier_beats(passage: Passage, notes: Sequence[TickNote]) -> set[Ticks]:
    """Those in which a version has more onsets than its source."""
    more = Counter(passage.beat_index(event.position) for event in passage.events_of(notes))
    more.subtract(passage.beat_index(event.position) for event in passage.events)
    return {passage.beats[index] for index, count in more.items() if count > 0}


def crowding(source: Candidate, notes: list[TickNote]) -> float:
    """What it costs to get busier where another part already has."""
    beats = busier_beats(source.passage, notes) if source.crowded else set()
    return CROWDING_COST * len(beats & source.crowded) / max(len(beats), 1)


def _line(passage: Passage, notes: Sequence[TickNote]) -> list[int] | None:
    """Its pitches in order. Drums have none."""
    if not passage.clip.is_pitched:
        return None
    position, rising = passage.position, sorted(passage.line_notes(notes), key=BY_PITCH)
    tops = {position(note.start): note.pitch for note in rising}
    return [tops[at] for at in sorted(tops)]


def _traits(notes: Sequence[TickNote], line: list[int] | None) -> tuple[float, float, float]:
    """Density, register and leaps, each in its unit."""
    if line is None:
        return math.log2(len(notes)), 0, 0
    register = sum([note.pitch for note in notes]) / len(notes) / REGISTER_SEMITONES
    return math.log2(len(notes)), register, math.log2(mean_leap(line) + 1)


def _dullness(passage: Passage, line: list[int] | None) -> int:
    """How many runs of four notes have two pitches or fewer. Chords are meant to repeat."""
    if line is None or passage.clip.role == "chords":
        return 0
    runs = map(set, zip(line, line[1:], line[2:], line[3:], strict=False))
    return sum([len(run) <= 2 for run in runs])


@per_passage
def _own_peak(passage: Passage) -> int:
    return max((event.pitch for event in passage.line), default=0)


@per_passage
def _own_dullness(passage: Passage) -> int:
    return _dullness(passage, _line(passage, passage.notes))


@per_passage
def _own_traits(passage: Passage) -> tuple[float, float, float]:
    return _traits(passage.notes, _line(passage, passage.notes))
