"""Promises about a line's leaps."""

from collections.abc import Iterator
from itertools import pairwise

from phasewalk.music.table import Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.passage import Event, Passage, per_passage

MINOR_SIXTH, MAJOR_SIXTH = 8, 9


def no_wild_leaps(candidate: Candidate) -> Iterator[Ticks]:
    """A line gets no seventh and no leap past the octave, unless it has one that wide.

    Nor does a tune leap a sixth to one note and straight back, unless it does that already, or
    follows a style.
    """
    passage = candidate.passage
    is_tune = passage.policy.repeats_by == "figure"
    is_meant = passage.has_own_chords or passage.target.directions.register
    if is_meant or not (is_tune or passage.policy.line == "every event"):
        return
    line = passage.line_of(candidate.notes) if passage.line_notes(candidate.changed) else []
    widest, wild = max(_widest_leap(passage), MAJOR_SIXTH), list[Event]()
    for a, b in pairwise(line):
        leap = abs(b.pitch - a.pitch)
        if leap > widest and leap != 12 and b.onset - a.end < passage.beat:
            wild += (a, b)
    if is_tune and not (passage.style or _has_zigzags(passage)):
        wild += _zigzags(passage, line)
    yield from (event.position for event in wild if event.notes[-1] not in passage.originals)


def _zigzags(passage: Passage, line: list[Event]) -> Iterator[Event]:
    for a, b, c in zip(line, line[1:], line[2:], strict=False):
        there, back = b.pitch - a.pitch, b.pitch - c.pitch
        is_far = min(there, back) >= MINOR_SIXTH or max(there, back) <= -MINOR_SIXTH
        if is_far and c.onset - a.end < 2 * passage.beat:
            yield from (a, b, c)


@per_passage
def _has_zigzags(passage: Passage) -> bool:
    return any(_zigzags(passage, passage.line))


@per_passage
def _widest_leap(passage: Passage) -> int:
    leaps = (abs(b.pitch - a.pitch) for a, b in pairwise(passage.line))
    return max((leap for leap in leaps if leap != 12), default=0)
