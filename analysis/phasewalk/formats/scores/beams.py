"""Beams. music21's own search the whole part for each measure's metre, and ignore tuplets."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby
from math import inf
from typing import Any

from music21 import beam, note

from phasewalk.formats.scores.layout import Staff, Stream, holders, sounded
from phasewalk.formats.scores.rhythm import Pulse

FLAGS = {"eighth": 1, "16th": 2, "32nd": 3, "64th": 4, "128th": 5}


def flags(element: Any) -> int:
    return 0 if element.isRest else FLAGS.get(element.duration.type, 0)


def join(elements: Sequence[Any]) -> None:
    """Beam each run of short notes among these neighbours."""
    runs = [list(run) for short, run in groupby(elements, lambda e: flags(e) > 0) if short]
    for run in (run for run in runs if len(run) > 1):
        counts = [0, *map(flags, run), 0]
        for n, element in enumerate(run):
            before, own, after = counts[n : n + 3]
            element.beams = beam.Beams()
            for level in range(1, own + 1):
                if before >= level or after >= level:
                    kind = "start" if before < level else "stop" if after < level else "continue"
                    element.beams.append(kind)
                else:
                    # A lone beam points to the dotted note that it completes.
                    completes = n and (not after or run[n - 1].duration.dots)
                    element.beams.append("partial", "left" if completes else "right")


def beam_by_beat(voice: Stream, pulse: Pulse) -> None:
    """Four plain eighths that fill half a bar share a beam, and so do the last three of 5/8."""
    beats: dict[Fraction, list[Any]] = defaultdict(list)
    last = max(pulse.full // pulse.beat - 1, 0) if pulse.full % pulse.beat else inf
    for element in [e for e in voice.notesAndRests if e.quarterLength]:
        if isinstance(element, note.NotRest):
            element.beams = beam.Beams()
        beat = (Fraction(voice.elementOffset(element)) + pulse.passed) // pulse.beat
        beats[Fraction(min(beat, last))].append(element)
    for first in list(beats) if pulse.full % 4 == 0 and not pulse.is_compound else ():
        both = [*beats.get(first, ()), *beats.get(first + 1, ())]
        if first % 2 == 0 and [e.quarterLength for e in both if flags(e)] == [0.5] * 4:
            beats[first] += beats.pop(first + 1)
    for elements in beats.values():
        join(elements)


def lacks_beams(staff: Staff) -> bool:
    """As in a file that leaves them to the program. A sung part may be meant to have flags."""
    elements = (e for measure in staff.measures for h in holders(measure) for e in sounded(h))
    return not any(element.beams or element.lyrics for element in elements)
