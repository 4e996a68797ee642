"""What a keyboard player or a guitarist does with chords."""

from itertools import pairwise

import numpy as np

from phasewalk.compose.drafts import for_the_band, signs_for, whole_hits
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import chord_spans, closings, later_half, tails
from phasewalk.compose.tones import Span, Tones, events_of, flattened, inside, replaced
from phasewalk.compose.voicings import chords_of, inversions, on_rhythm, under
from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.features.steps import OFFBEAT, ON_BEAT

CHORDS = ("chords", "piano")
GAINS = {"X": 1.0, "o": 0.72}


def _has_chords(passage: Passage) -> bool:
    return bool(chords_of(passage, passage.notes))


def _is_sustained(passage: Passage) -> bool:
    own = events_of(chords_of(passage, passage.notes))
    return 0 < len(own) <= 2.5 * len(passage.bars) and passage.gate > 0.7


def rising_voicings(brief: Brief) -> Move:
    """The top line keeps its detail, on an arc that rises through the phrase or lies higher."""
    passage, own = brief.passage, chords_of(brief.passage, brief.tones)
    events = events_of(own)
    firsts = [
        n
        for n, e in enumerate(events)
        if not n or [t.pitch for t in e] != [t.pitch for t in events[n - 1]]
    ]
    tops = np.array([1.0 * events[n][-1].pitch for n in firsts])
    arc = loop_bands(tops, 1)[0]
    places = np.array([events[n][0].step for n in firsts])
    is_whole = brief.rng.random() < brief.size + 0.1
    is_lifted = places >= (0 if is_whole else later_half(passage).start - 2)
    peak = passage.ladder[-1] - 1
    new_arc = np.interp(places, passage.span, [min(arc.mean() + 3, peak), peak])
    wanted = np.repeat(new_arc + 0.5 * (tops - arc), np.diff([*firsts, len(events)])).tolist()
    lifts = np.repeat(is_lifted, np.diff([*firsts, len(events)])).tolist()
    new = (
        under(passage, event, max(top, event[-1].pitch)) if lift else event
        for event, top, lift in zip(events, wanted, lifts, strict=True)
    )
    return replaced(brief.tones, own, flattened(new)), "higher voicings"


def climbing_stabs(brief: Brief) -> Move:
    """In the last bar, a chord that is struck again goes up or down through its inversions."""
    passage, own, new = brief.passage, chords_of(brief.passage, brief.tones), list[Tones]()
    spans = tails(brief)[-2:]
    old = [event for span in spans for event in events_of(inside(own, span))]
    for span in spans:
        events = events_of(inside(own, span))
        for n, event in enumerate(events):
            ways = inversions(passage, event)
            highs = ways[ways.index(event) :]
            rung = (n * len(highs)) // len(events) if len(highs) > 1 else 0
            is_last = len(highs) == 1 and n >= len(events) / 2
            new.append(ways[max(len(ways) - 2, 0)] if is_last else highs[rung])
    return replaced(brief.tones, flattened(old), flattened(new)), "through the inversions"


def new_rhythm(brief: Brief) -> Move:
    """One of the idiom's figures, in every bar."""
    passage, band = brief.passage, brief.passage.context.band
    figures = for_the_band(passage.idiom().chords.figures, band)
    figures = {name: text for name, text in figures.items() if not any(map(str.isdigit, text))}
    name = brief.rng.choice(list(figures) or [""])
    signs = whole_hits(signs_for(figures[name], band)) if name else []
    hits = [(int(step), length, GAINS.get(sign, 0.88)) for step, length, sign in signs]
    own = chords_of(passage, brief.tones)
    return replaced(brief.tones, own, on_rhythm(passage, own, passage.span, hits)), name


def with_the_band(brief: Brief) -> Move:
    """Struck again on the accents that the bass and the kick share, or else in dotted time."""
    passage, accents = brief.passage, brief.passage.context.band.accents.tolist()
    own = new = chords_of(passage, brief.tones)
    has_accents = any(
        accents[n] >= 0.9 for n in range(len(accents)) if passage.strength[n] < ON_BEAT
    )
    for span in tails(brief):
        steps = [n for n in passage.free_steps(span) if accents[n] >= 0.9]
        steps = (
            steps
            if has_accents
            else [n for n in passage.free_steps(span) if passage.place_of[n] % 6 == 0]
        )
        new = on_rhythm(passage, new, span, [(n, span.size, 0.92) for n in steps])
    return replaced(brief.tones, own, new), "hits with the band" if has_accents else "dotted pulses"


def driving(brief: Brief) -> Move:
    """Even eighths that get louder, up to the end of the phrase."""
    passage = brief.passage
    own = new = chords_of(passage, brief.tones)
    for start, stop in closings(brief):
        span = Span(min(start, stop - 2 * passage.beat), stop)
        steps = passage.free_steps(span, 0 if passage.is_running else OFFBEAT)
        gains = np.linspace(0.8, 1.12, len(steps)).tolist()
        length = 2 * min(passage.gate, 0.85)
        new = on_rhythm(
            passage, new, span, [(n, length, g) for n, g in zip(steps, gains, strict=True)]
        )
    return replaced(brief.tones, own, new), "drives into the turnaround"


def broken(brief: Brief) -> Move:
    """A held chord's notes come one after another, upwards, and ring on."""
    passage, tones = brief.passage, brief.tones
    spans = closings(brief) if passage.method.name == "fill" else tails(brief)
    for bar in (Span(passage.bars[passage.bar_of[span.start]].start, span.stop) for span in spans):
        own = chords_of(passage, tones)
        for event in events_of(inside(own, bar)):
            first, end = event[0], min(max(tone.end for tone in event), bar.stop)
            steps = passage.free_steps(Span(int(first.step) + 1, round(end)), OFFBEAT)
            pitches = sorted({t.pitch for way in inversions(passage, event) for t in way})
            pitches = [pitch for pitch in pitches if pitch > event[len(event) > 3].pitch]
            if len(steps) < 2 or len(pitches) < 2:
                continue
            path = [*pitches, *pitches[-2::-1], *pitches[1:]]
            line = [
                event[-1]._replace(step=n, pitch=pitch, length=end - n, velocity=first.velocity - 6)
                for n, pitch in zip(steps, path, strict=False)
            ]
            tones = replaced(tones, [t for t in event if t.pitch >= pitches[0]], line)
    return tones, "broken chords"


def pushed_changes(brief: Brief) -> Move:
    """Every second chord comes an eighth early, and is tied over."""
    passage, tones, early = brief.passage, brief.tones, max(brief.passage.beat // 2, 1)
    accents = passage.context.band.accents
    for _, chord in list(pairwise(chord_spans(passage)))[:: 1 + (brief.rng.random() > brief.size)]:
        own, step = chords_of(passage, tones), chord.start - early
        old = [tone for tone in own if tone.step == chord.start]
        if old and passage.open[step] and accents[step] >= 0.5 * accents.any():
            before = [t for t in own if t.step < chord.start and t.end > step]
            cut = [t._replace(length=step - t.step) for t in before if t.step < step]
            new = [t._replace(step=step, length=t.length + early) for t in old]
            tones = replaced(tones, old + before, cut + new)
    return tones, "pushed chords"


def echo_stabs(brief: Brief) -> Move:
    """The rhythm, turned on by a dotted eighth, answers itself softly in its own rests."""
    passage, own = brief.passage, chords_of(brief.passage, brief.tones)
    events, lag = events_of(own), brief.rng.choice((3, 3, 2)) if passage.beat == 4 else 2
    added, stops = [], [*(event[0].step for event in events[1:]), passage.span.stop]
    for event, stop in zip(events, stops, strict=True):
        step = int(event[0].step) + lag
        if event[0].end <= step < stop - 1 and passage.open[step]:
            length = min(event[0].length, stop - step - 0.5, 1.5)
            added += [
                t._replace(step=step, length=length, velocity=round(0.68 * t.velocity))
                for t in event
            ]
    return brief.tones + added, "echo stabs"


GESTURES = (
    Gesture("voicings", rising_voicings, ("chords",), ("contour",), keeps=("rhythm",)),
    Gesture("inversions", climbing_stabs, ("chords",), is_ending=True, keeps=("rhythm",)),
    Gesture("comp", new_rhythm, CHORDS, suits=_has_chords),
    Gesture("hits", with_the_band, CHORDS, suits=_is_sustained),
    Gesture("stabs", echo_stabs, ("chords",)),
    Gesture("push", pushed_changes, CHORDS, suits=_has_chords),
    Gesture("pulse", driving, CHORDS, ("auto", "fill"), True, suits=_has_chords),
    Gesture("broken", broken, CHORDS, ("auto", "fill"), True, suits=_is_sustained),
)
