"""How an answer compares with its call."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from phasewalk.features.events import TOGETHER
from phasewalk.music.table import BEAT, TickNote

#: Onsets are compared in twelfths of a beat, and a neighbouring twelfth counts as the same.
UNIT = BEAT // 12


def events_of(notes):
    """The notes that are struck together, each from its lowest up."""
    events = []
    for note in sorted(notes):
        if events and note.start - events[-1][0].start <= TOGETHER:
            events[-1].append(note)
        else:
            events.append([note])
    return [sorted(event, key=lambda note: note.pitch) for event in events]


def echo(call: Sequence[TickNote], answer: Sequence[TickNote]) -> float:
    """The share of the notes that are the call's at the same time from the start, from 0 to 1."""
    own, other = (
        [(round((note.start - min(notes).start) / UNIT), note.pitch) for note in notes]
        for notes in (call, answer)
    )
    near = {(time + by, pitch) for time, pitch in own for by in (-1, 0, 1)}
    return min(2 * sum(each in near for each in other) / (len(own) + len(other)), 1)


def shared_figures(call: Sequence[TickNote], answer: Sequence[TickNote], *, pitched: bool) -> float:
    """The share of the answer's three-event figures that the call has, anywhere.

    A figure is two gaps, with the sizes of two intervals or else with the middle event's pads. So
    it is known again in sequence and upside down.
    """
    own, other = set(_figures(call, pitched)), Counter(_figures(answer, pitched))
    return sum(count for figure, count in other.items() if figure in own) / max(other.total(), 1)


def _figures(notes: Sequence[TickNote], pitched: bool) -> Iterable[Hashable]:
    events = events_of(notes)
    gaps = [round((min(b).start - min(a).start) / (BEAT / 4)) for a, b in pairwise(events)]
    moves = [b[-1].pitch - a[-1].pitch for a, b in pairwise(events)]
    for n, (first, second) in enumerate(pairwise(moves)):
        sizes = [min((abs(move) + 1) // 2, 3) for move in (first, second)]
        shape = (*sizes, first * second > 0) if pitched else {m.pitch for m in events[n + 1]}
        yield gaps[n], gaps[n + 1], *(shape if pitched else sorted(shape))
