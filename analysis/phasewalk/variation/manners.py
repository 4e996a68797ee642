"""How a passage is played, which decides the gestures that suit it."""

from collections import Counter
from itertools import pairwise
from statistics import fmean, median

from phasewalk.music.table import Ticks
from phasewalk.parameters import COUNTERPOINT, REACH
from phasewalk.variation.passage import ON_BEAT, Passage, per_passage

FOURTH = 5
#: The G below middle C.
HIGHEST_OCTAVE = 55


def always(passage: Passage) -> bool:
    return True


@per_passage
def is_running(passage: Passage) -> bool:
    """Its events come evenly, and at least two to a beat."""
    gaps = Counter(b.position - a.position for a, b in pairwise(passage.events))
    gap, count = max(gaps.items(), key=lambda item: item[1], default=(passage.beat, 0))
    return 2 * gap <= passage.beat and count >= max(0.9 * gaps.total(), 7)


@per_passage
def is_arpeggiated(passage: Passage) -> bool:
    """A running line of leaps."""
    leaps = [abs(b.pitch - a.pitch) > 2 for a, b in pairwise(passage.line)]
    return passage.clip.role == "melody" and is_running(passage) and fmean(leaps or [0]) >= 0.75


def is_free(passage: Passage) -> bool:
    """It has no even pulse that a moved note would trip, or moving notes is all that is allowed."""
    return passage.target.lock == "pitch" or not is_running(passage)


@per_passage
def is_sustained(passage: Passage) -> bool:
    """Its events are held for a beat or more, so that a voice can move over them."""
    return median(event.end - event.onset for event in passage.events) >= 0.9 * passage.beat


@per_passage
def is_improvised(passage: Passage) -> bool:
    """A groove in which no bar has the same kicks and snares as another."""
    if passage.clip.is_pitched:
        return False
    pads = passage.clip.kit.pads("kick", "snare", "tom")
    bars = [
        frozenset(
            (e.position - bar.start, n.pitch)
            for e in passage.events_in(bar)
            for n in e.notes
            if n.pitch in pads
        )
        for bar in passage.bars
    ]
    return len(set(bars)) == len(bars) > 1


@per_passage
def chromatic_approaches(passage: Passage) -> frozenset[tuple[Ticks, int]]:
    """Positions and pitches that lead to an anchor by a semitone, in a chromatic line."""
    palette, lap = passage.palette, passage.end - passage.start
    leads = (
        abs(b.pitch - a.pitch) == 1 and a.pitch % 12 not in palette.key.classes
        for a, b in pairwise(passage.line)
    )
    if (
        not passage.clip.is_pitched
        or palette.imposed
        or passage.clip.clip.host_scale
        or not any(leads)
    ):
        return frozenset()
    return frozenset(
        (passage.start + (passage.position(note.start) - early - passage.start) % lap, pitch)
        for note in passage.anchors
        for early in (passage.beat // 4, passage.beat // 3, passage.beat // 2)
        for pitch in (note.pitch - 1, note.pitch + 1)
        if palette.pitches[0] <= pitch <= palette.pitches[-1]
    )


@per_passage
def octaves_above(passage: Passage) -> frozenset[tuple[Ticks, int]]:
    """Positions and pitches an octave over a bass's low notes, which may lie past its `reach`.

    There are none in a score's voice, or if the reach has been narrowed.
    """
    settings = passage.settings
    if passage.clip.role != "bass" or settings[COUNTERPOINT] or settings[REACH] < REACH.default:
        return frozenset()
    lowest = min(note.pitch for note in passage.notes)
    return frozenset(
        (event.position, event.pitch + 12)
        for event in passage.line
        if event.pitch <= lowest + FOURTH and event.pitch + 12 <= HIGHEST_OCTAVE
        if event.pitch in passage.palette.members and passage.target.directions.register >= 0
    )


@per_passage
def is_in_octaves(passage: Passage) -> bool:
    """A bass that bounces between each note and its octave."""
    octaves = [abs(b.pitch - a.pitch) == 12 for a, b in pairwise(passage.line)]
    return passage.clip.role == "bass" and fmean(octaves or [0]) >= 0.5


@per_passage
def is_pedal(passage: Passage) -> bool:
    """A bass that mostly strikes the same note again."""
    repeats = [a.pitch == b.pitch for a, b in pairwise(passage.line)]
    return passage.clip.role == "bass" and fmean(repeats or [0]) >= 0.6


def is_tuneful(passage: Passage) -> bool:
    """It has a contour that could be another, unless a lock leaves nothing else to change."""
    return passage.target.lock == "rhythm" or not (is_pedal(passage) or is_in_octaves(passage))


def is_rolling(passage: Passage) -> bool:
    """A pedal with three notes to two beats or more, in which no one note carries the root."""
    return is_pedal(passage) and 2 * len(passage.line) >= 3 * len(passage.beats)


@per_passage
def is_plain(passage: Passage) -> bool:
    """It keeps to the beats and stays on each chord or root, so restriking spoils no figure."""
    events = passage.events
    on_beats = fmean(passage.strength(event.position) >= ON_BEAT for event in events)
    moves = sum(a.pitches != b.pitches for a, b in pairwise(events))
    return on_beats >= 0.8 and moves <= len(passage.beats) / 2


@per_passage
def is_riff(passage: Passage) -> bool:
    """It strikes its notes again already, as a walking bass or a tumbao does not."""
    repeats = [a.pitch % 12 == b.pitch % 12 for a, b in pairwise(passage.line)]
    return is_plain(passage) or fmean(repeats or [0]) >= 0.25
