"""From a phrase to the clip that is answered, and where the answer comes in."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from phasewalk.duet.messages import Seconds
from phasewalk.duet.phrases import Phrase
from phasewalk.duet.timeline import Timeline
from phasewalk.music.bars import bar_length, pulse_length
from phasewalk.music.clip import Clip, Metre, Span
from phasewalk.music.table import BEAT

#: A note this many beats early belongs to the next beat.
EARLY = 0.15
#: The share of the player's timing errors that an answer leaves out.
TIGHTEN = 0.7
#: With no clock, a call is in 3/4 if this share more of its rhythm repeats in threes.
TRIPLE = 0.15
#: Of a longer call, the last so many beats are answered.
LONGEST = 64
#: A note within this many beats of a bar line is a pickup to it.
PICKUP = 1 + EARLY
#: An answer waits this long at most for a better beat to come in on: in beats for the call's place
#: in the bar, and in seconds where there is no clock.
BAR_WAIT, BEAT_WAIT = 2.0, 1.0


@dataclass(frozen=True)
class Call:
    #: It starts at beat 0.
    clip: Clip
    #: The phrase's own timeline, and the beat on it at which the clip starts.
    line: Timeline
    start: float
    #: False if the beats were found in the playing.
    has_bars: bool


def beats_in(metre: Metre) -> float:
    return bar_length(metre) / BEAT


def turn_at(beat: float, bar: float) -> float:
    """The bar line from which a turn counts, if this is its first note."""
    return math.floor((beat + min(PICKUP, bar / 3)) / bar) * bar


def call_of(
    phrase: Phrase,
    beats: Timeline | tuple[Seconds, float],
    metre: Metre,
    until: Seconds,
    span: Span | None,
    longest: float = LONGEST,
) -> Call:
    """`beats` are known, or else are a period to expect and its doubt. `span` is a turn's."""
    line = beats if isinstance(beats, Timeline) else phrase.pulse(*beats)
    clip, has_bars = phrase.clip(line, metre, until), line is beats
    if not has_bars:
        clip = _tightened(clip, line)
        clip = replace(clip, metres=(Metre(3),)) if metre == Metre() and _is_triple(clip) else clip
    start, stop = span or _span_of(clip, has_bars, longest)
    return Call(between(clip, start, stop), line, start, has_bars)


def _tightened(clip: Clip, line: Timeline) -> Clip:
    """Nearer to the places on which the notes were heard, but for each place's usual lean."""
    marks, starts = np.array(line.beats), np.array([note.start for note in clip.notes])
    nearest = marks[np.abs(starts[:, None] - marks).argmin(axis=1)]
    errors, places = starts - nearest, (nearest % 1).round(2)
    leans = np.array([np.median(errors[places == place]) for place in places])
    moves = np.where(np.abs(errors) < EARLY, TIGHTEN * (leans - errors), 0).tolist()
    notes = (replace(n, start=n.start + by) for n, by in zip(clip.notes, moves, strict=True))
    return replace(clip, notes=tuple(notes))


def _is_triple(clip: Clip) -> bool:
    """Whether its rhythm comes round in threes of beats more than in twos."""
    onsets = sorted({round(note.start * 12) for note in clip.notes})
    gaps = {a: round((b - a) / 2) for a, b in pairwise(onsets)}

    def likeness(beats: int) -> float:
        early = [onset for onset in gaps if onset + 12 * beats < onsets[-1]]
        same = [gaps.get(onset + 12 * beats) == gaps[onset] for onset in early]
        return sum(same) / (len(same) + 1)

    is_long = onsets[-1] - onsets[0] > 12 * 7
    return is_long and max(likeness(3), likeness(6)) > max(map(likeness, (2, 4, 8))) + TRIPLE


def _span_of(clip: Clip, has_bars: bool, longest: float) -> Span:
    """The beats on which a call that was ended by a pause starts and stops."""
    bar, pulse = beats_in(clip.metres[0]), pulse_length(clip.metres[0]) / BEAT
    onsets = [n.start for n in clip.notes if n.start >= clip.notes[-1].start - longest + 1]
    unit, first = bar if has_bars else 1, onsets[0] + EARLY
    last = max(
        clip.notes[-1].start + EARLY + 0.01, min(clip.length, clip.notes[-1].start + 8) - EARLY
    )
    start = math.floor(first / unit) * unit
    half = 2 * pulse if bar % (2 * pulse) == 0 else bar
    return start, start + math.ceil((last - start) / half) * half


def between(clip: Clip, start: float, stop: float) -> Clip:
    """The notes that start in a span, moved to beat 0. One that is a little early is on time."""
    notes = [
        replace(
            note,
            start=(at := max(note.start - start, 0)),
            duration=max(min(note.end, stop) - start - at, 1 / 32),
        )
        for note in clip.notes
        if start - EARLY <= note.start < stop - EARLY
    ]
    pedal = [
        (max(a - start, 0), min(b, stop) - start) for a, b in clip.pedal if a < stop and b > start
    ]
    return replace(clip, notes=tuple(notes), length=stop - start, pedal=tuple(pedal))


def entry(first: float, now: float, metre: Metre, period: float | None) -> float:
    """The beats by which to delay a note at beat `first`, so that it comes after beat `now`.

    It keeps its place in the bar, or else in the half bar. With a `period`, the beats were found
    in the playing, and any will do if the right one is too far off.
    """

    def delay(unit: float) -> float:
        return math.ceil((now - first) / unit - 1e-9) * unit

    bar = beats_in(metre)
    has_halves = bar_length(metre) % (2 * pulse_length(metre)) == 0
    if period:
        right = delay(bar / 2 if has_halves else bar)
        return right if (first + right - now) * period <= BEAT_WAIT else delay(1)
    return delay(bar / 2) if has_halves and first + delay(bar) - now > BAR_WAIT else delay(bar)


def main_metre(clip: Clip) -> Metre:
    """The one that lasts longest."""
    ends = [*(metre.start for metre in clip.metres[1:]), clip.end]
    return max(zip(clip.metres, ends, strict=True), key=lambda pair: pair[1] - pair[0].start)[0]
