"""Notes added to a chord part: a line over it, and passing chords."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import lifted_span
from phasewalk.compose.tones import (
    Span,
    Tone,
    Tones,
    cut_at,
    events_of,
    inside,
    replaced,
    round_the_loop,
    struck,
    with_pitches,
)
from phasewalk.compose.voicings import are_muddy, chords_of, rubs_with_the_band
from phasewalk.dynamics.bands import loop_bands
from phasewalk.features.harmony import CLASHES

#: A voice that has fewer of the notes than this is heard as stray notes.
STEADY = 0.65


def _fits(brief: Brief, tone: Tone) -> bool:
    """It is in the scale, it rubs with nothing, and if it stands out it is in the chord."""
    passage, harmony, step, own = brief.passage, brief.harmony, int(tone.step), tone.pitch % 12
    if not (0 <= tone.pitch < 128 and passage.allowed[tone.pitch]):
        return False
    rubs = passage.sounding[step : max(int(np.ceil(tone.end)), step + 1), CLASHES[own]].any()
    is_in_scale = passage.context.scales[passage.chord_of[step], own]
    return not rubs and is_in_scale and (harmony.chordal[step, own] or not harmony.is_exposed(tone))


def _is_clear(pitch: int, others: Iterable[int]) -> bool:
    return not any(CLASHES[pitch % 12, n % 12] or are_muddy(*sorted((pitch, n))) for n in others)


def descant(brief: Brief) -> Move:
    """A line over the chords, in half bars. It follows their top's arc, tilted to rise or fall."""
    passage, (start, stop), way = brief.passage, lifted_span(brief), brief.rng.choice((1, 1, -1))
    halves = dict[tuple[int, int, bool], list[Tones]]()
    for event in events_of(inside(brief.tones, Span(start - 2, stop))):
        number = passage.bar_of[int(event[0].step)]
        is_late = 2 * (event[0].step - passage.bars[number].start) >= passage.bars[number].size
        halves.setdefault((number, event[-1].pitch, is_late), []).append(event)
    if not halves:
        return brief.tones, ""
    arc = loop_bands(np.array([1.0 * top for _, top, _ in halves]), 2)[0]
    aims, added = arc + 4 + way * np.linspace(-2.5, 2.5, len(arc)), list[Tone]()
    for events, aim in zip(halves.values(), aims.tolist(), strict=True):
        chord, last = [tone.pitch for tone in events[0]], added[-1].pitch if added else aim
        pitches = [
            pitch
            for pitch in range(chord[-1] + 2, chord[-1] + 10)
            if _is_clear(pitch, chord)
            if all(_fits(brief, event[-1]._replace(pitch=pitch)) for event in events)
        ]
        if pitches:
            pitch = min(pitches, key=lambda p: abs(p - aim) + 0.6 * abs(abs(p - last) - 1.5))
            added += [event[-1]._replace(pitch=pitch) for event in events]
    is_steady = len(added) >= STEADY * sum(map(len, halves.values()))
    moves = len({tone.pitch for tone in added}) > 1
    return brief.tones + added if is_steady and moves else brief.tones, "a line over the chords"


def _approaching(passage: Passage, old: Tones, new: Tones, step: int) -> Tones:
    """The new chord a degree away, on the side of the old one if that is clear."""
    degrees = passage.degrees(tone.pitch for tone in new)
    side = 1 if old[-1].pitch > new[-1].pitch else -1
    short = struck(new, step, passage.half_beat * passage.gate, 0.92)
    for by in (side, -side):
        chord = with_pitches(short, passage.pitches(degrees + by))
        chord = [tone for tone in chord if not rubs_with_the_band(passage, [tone])]
        pitches = {tone.pitch for tone in chord}
        is_new = not {pitch % 12 for pitch in pitches} <= {tone.pitch % 12 for tone in old}
        is_clear = all(_is_clear(a, [b]) for a, b in combinations(pitches, 2))
        if is_new and is_clear and len(pitches) >= min(len(new), 3):
            return chord
    return []


def passing_chords(brief: Brief) -> Move:
    """An eighth before each change, or every second one."""
    passage, tones = brief.passage, brief.tones
    events = events_of(chords_of(passage, tones))
    changes = [event for event in events if len(event) > 1 and event[0].step in passage.changes]
    every = 2 if brief.rng.random() > brief.size + 0.35 else 1
    for old, new in list(round_the_loop(changes))[::-every]:
        stop = int(new[0].step) if new[0].step > old[0].step else passage.span.stop
        step = stop - passage.half_beat
        has_room = step >= old[0].step + passage.beat and passage.open[step]
        if has_room and (chord := _approaching(passage, old, new, step)):
            own = [t for t in chords_of(passage, tones) if t.step < stop and t.end > step]
            tones = replaced(tones, own, cut_at((t for t in own if t.step < step), step) + chord)
    return tones, "passing chords"


def _has_block_chords(passage: Passage) -> bool:
    """Bare fifths and octaves are left bare."""
    full = sum(len({tone.pitch % 12 for tone in event}) > 2 for event in passage.events)
    return full > 0.6 * len(passage.events)


GESTURES = (
    Gesture("descant", descant, ("chords",), ("contour",), suits=_has_block_chords),
    Gesture("passing", passing_chords, ("chords",), is_ending=True),
)
