"""Chords that are struck again: as echoes, in a tune's rests, and up through their inversions."""

import numpy as np

from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import closings, turnarounds
from phasewalk.compose.tones import Span, Tones, events_of, flattened, inside, replaced, struck
from phasewalk.compose.voicings import (
    chords_of,
    has_chords,
    inversions,
    on_rhythm,
    rubs_with_the_band,
    under,
)
from phasewalk.dynamics.bands import loop_bands
from phasewalk.features.steps import OFFBEAT


def echoed(brief: Brief) -> Move:
    """A short chord comes again softly, an eighth or a dotted eighth later."""
    passage, tones = brief.passage, brief.tones
    events = events_of(chords_of(passage, tones))
    stops = [*(event[0].step for event in events[1:]), passage.span.stop]
    delay = brief.rng.choice((2, 3, 3)) if passage.beat == 4 else 2
    for event, stop in zip(events, stops, strict=False):
        step = event[0].step + delay
        is_over = max(tone.end for tone in event) <= step
        if len(event) > 1 and is_over and step + 2 <= stop and passage.open[int(step)]:
            echo = struck(event, step, min(event[0].length, 1), 0.65)
            tones = tones if rubs_with_the_band(passage, echo) else tones + echo
    return tones, "echoes"


def _rests_of_the_tune(passage: Passage) -> list[Span]:
    """In each bar, the end that the band's tune leaves free, if that is over a beat."""
    onsets, rests = passage.context.band.melody.onsets, []
    for bar in passage.bars:
        last = bar.start + int(np.flatnonzero(onsets[bar.start : bar.stop]).max(initial=0))
        rest = Span(max(last + passage.half_beat, bar.stop - 2 * passage.beat), bar.stop)
        rests += [rest] * (rest.size > passage.beat)
    return rests


def _rising(passage: Passage, tones: Tones, span: Span, climb: float) -> Tones:
    """The span's chords keep the detail of their top line, on an arc that rises this far."""
    old = inside(chords_of(passage, tones), span)
    if len(events := events_of(old)) < 2:
        return tones
    tops = np.array([1.0 * event[-1].pitch for event in events])
    arc = loop_bands(tops, 1)[0]
    highest = max(inversions(passage, event)[-1][-1].pitch for event in events)
    peak = min(arc[-1] + climb, highest)
    wanted = np.linspace(min(arc[0], peak - climb), peak, len(events)) + 0.5 * (tops - arc)
    new = (under(passage, *each) for each in zip(events, wanted.tolist(), strict=True))
    return replaced(tones, old, flattened(new))


def _on_steps(brief: Brief, tones: Tones, span: Span, steps: list[int]) -> Tones:
    passage, own = brief.passage, chords_of(brief.passage, tones)
    gains = np.linspace(0.85, 1.08, len(steps)).tolist()
    hits = [(n, 2 * min(passage.gate, 0.85), gain) for n, gain in zip(steps, gains, strict=True)]
    return replaced(tones, own, on_rhythm(passage, own, span, hits))


def answering(brief: Brief) -> Move:
    """Two or three chords in each rest of the tune."""
    passage, tones, gap = brief.passage, brief.tones, brief.rng.choice((2, 2, 3))
    for rest in _rests_of_the_tune(passage):
        steps = list(range(rest.stop - 2, rest.start - 1, -gap))[:3][::-1]
        if len(steps) > 1 and all(passage.open[step] for step in steps):
            span = Span(steps[0], rest.stop)
            tones = _rising(passage, _on_steps(brief, tones, span, steps), span, 4)
    return tones, "answers the tune"


def climbing(brief: Brief) -> Move:
    """The turnaround is struck in eighths if it is sparse, and rises through its inversions."""
    passage, tones = brief.passage, brief.tones
    for span in map(passage.with_two_beats, closings(brief)):
        if len(events_of(inside(chords_of(passage, tones), span))) < 3:
            tones = _on_steps(brief, tones, span, passage.free_steps(span, OFFBEAT))
        tones = _rising(passage, tones, span, 8)
    return tones, "climbs through its inversions"


def peaking(brief: Brief) -> Move:
    """The turnaround goes up an inversion, and two where the detail of its accents peaks."""
    passage, tones = brief.passage, brief.tones
    weights = np.array(passage.weights)
    detail = (weights - loop_bands(weights, 2)[0]).tolist()
    for span in turnarounds(brief):
        if len(events_of(inside(chords_of(passage, tones), span))) < 3:
            steps = sorted(passage.free_steps(span, OFFBEAT), key=lambda n: -detail[n])
            tones = _on_steps(brief, tones, span, sorted(steps[:4]))
        events = events_of(inside(chords_of(passage, tones), span))[1:]
        peak = max(events, key=lambda event: detail[int(event[0].step)], default=None)
        for event in events:
            rise = 8 if event is peak else 4
            tones = replaced(tones, event, under(passage, event, event[-1].pitch + rise))
    return tones, "peaks in higher inversions"


def _has_a_tune(passage: Passage) -> bool:
    return has_chords(passage) and bool(passage.context.band.melody)


GESTURES = (
    Gesture("delay", echoed, ("chords",), suits=has_chords),
    Gesture("reply", answering, ("chords",), suits=_has_a_tune),
    Gesture("peak", peaking, ("chords",), ("sharpen",), True, suits=has_chords),
    Gesture("ascent", climbing, ("chords",), ("contour",), True, suits=has_chords),
)
