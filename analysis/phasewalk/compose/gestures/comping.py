"""What a keyboard player or a guitarist does with chords."""

from functools import partial

import numpy as np

from phasewalk.compose.drafts import for_the_band, signs_for, strongest, whole_hits
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.gestures.contours import TRIES, rhythm_flow
from phasewalk.compose.gestures.tunes import run
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import chord_spans, closings, later_half, tails, turnarounds
from phasewalk.compose.tones import (
    Span,
    Tones,
    cut_at,
    events_of,
    flattened,
    inside,
    replaced,
    struck,
)
from phasewalk.compose.voicings import (
    chords_of,
    has_chords,
    inversions,
    on_rhythm,
    rubbing,
    rubs_with_the_band,
    shortened,
    under,
)
from phasewalk.dynamics.bands import loop_bands
from phasewalk.features.steps import OFFBEAT, ON_BEAT, WEAK
from phasewalk.music.table import Floats

CHORDS = ("chords", "piano")
#: Dotted and even rhythms, through which any part may walk.
PLAIN_GAPS = np.array([3, 3, 2, 3, 3, 2, 2, 2, 3, 3, 3, 3, 2, 2])
GAINS = {"X": 1.0, "o": 0.72}


def _is_sustained(passage: Passage) -> bool:
    own = events_of(chords_of(passage, passage.notes))
    return 0 < len(own) <= 2.5 * len(passage.bars) and passage.gate > 0.7


def rising_voicings(brief: Brief) -> Move:
    """The top line keeps its detail, on an arc that rises through the phrase or lies higher."""
    passage, own = brief.passage, chords_of(brief.passage, brief.tones)
    if not (events := events_of(own)):
        return brief.tones, ""
    chords = [[tone.pitch for tone in event] for event in events]
    firsts = [n for n, chord in enumerate(chords) if not n or chord != chords[n - 1]]
    tops = np.array([1.0 * events[n][-1].pitch for n in firsts])
    arc = loop_bands(tops, 1)[0]
    places = np.array([events[n][0].step for n in firsts])
    is_whole = brief.rng.random() < brief.size + 0.1
    is_lifted = places >= (0 if is_whole else later_half(passage).start - 2)
    peak = passage.ladder[-1] - brief.rng.choice((0, 1, 3))
    new_arc = np.interp(places, passage.span, [min(arc.mean() + 3, peak), peak])
    repeats = np.diff([*firsts, len(events)])
    wanted = np.repeat(new_arc + 0.5 * (tops - arc), repeats).tolist()
    lifts = np.repeat(is_lifted, repeats).tolist()
    new = (
        under(passage, event, max(top, event[-1].pitch)) if lift else event
        for event, top, lift in zip(events, wanted, lifts, strict=True)
    )
    return replaced(brief.tones, own, flattened(new)), "higher voicings"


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


def _restruck(brief: Brief, hits: dict[Span, list[tuple[int, float, float]]]) -> Tones:
    own = new = chords_of(brief.passage, brief.tones)
    for span, some in hits.items():
        new = on_rhythm(brief.passage, new, span, some)
    return replaced(brief.tones, own, new)


def _onsets(brief: Brief) -> Floats:
    onsets = np.zeros(len(brief.passage.steps))
    onsets[[int(tone.step) for tone in chords_of(brief.passage, brief.tones)]] = 1
    return onsets


def accented(brief: Brief) -> Move:
    """The detail of the band's accents is raised, and the chords are struck on its peaks."""
    passage, onsets, hits = brief.passage, _onsets(brief), {}
    series = np.array(passage.weights) + passage.context.band.accents + 0.3 * onsets
    chances = np.array([0.4 * brief.rng.random() for _ in range(max(passage.place_of) + 1)])
    place, is_offbeat = passage.steps.place, passage.steps.strength == OFFBEAT
    # Dotted beats and offbeats are where a player would push.
    series += chances[place] + 0.45 * (place % 6 == 0) + 0.3 * is_offbeat
    detail, count = series - loop_bands(series, 2)[0], 5 if brief.size > 0.5 else 4
    peaks = strongest(detail, passage.context.band, count, 0.15)
    longest = max(tone.length for tone in brief.tones)

    def is_struck(step: int) -> bool:
        """An old onset stays unless it is next to a peak."""
        return bool(peaks[step] or (onsets[step] and not peaks[max(step - 1, 0) : step + 2].any()))

    for span in tails(brief):
        hits[span] = [(n, longest, 1.05 if peaks[n] else 0.8) for n in range(*span) if is_struck(n)]
    return _restruck(brief, hits), "hits with the band"


def driving(brief: Brief) -> Move:
    """The chords in each beat keep their detail, on an arc that rises to the end of the phrase."""
    passage, onsets, hits = brief.passage, _onsets(brief), {}
    beats = np.flatnonzero(passage.steps.strength >= ON_BEAT)
    counts = np.add.reduceat(onsets, beats)
    arc, length = loop_bands(counts, 2)[0], 2 * min(passage.gate, 0.85)
    for start, stop in closings(brief):
        lead = passage.beat * brief.rng.choice((0, 0, 2)) * (passage.method.name != "fill")
        span = Span(max(min(start, stop - 2 * passage.beat) - lead, passage.span.start), stop)
        peak = 3.2 if passage.is_running and passage.context.band.tempo < 135 else 2.2
        new_arc = np.interp(beats, [span.start, stop - 2 * passage.beat], [1.6, peak])
        wanted = new_arc + 0.2 * (counts - arc)
        levels = np.select([wanted > 2.7, wanted > 1.4], [WEAK, OFFBEAT], ON_BEAT).tolist()
        steps = [
            n
            for beat, least in zip(beats.tolist(), levels, strict=True)
            if span.start <= beat < stop
            for n in passage.free_steps(Span(beat, beat + passage.beat), least)
        ]
        steps = steps[: len(steps) - (brief.rng.random() < 0.25 and len(steps) > 5)]
        gains = np.linspace(brief.rng.uniform(0.7, 0.85), 1.12, len(steps)).tolist()
        hits[span] = [(n, length, gain) for n, gain in zip(steps, gains, strict=True)]
    return _restruck(brief, hits), "drives into the turnaround"


def walked_rhythm(brief: Brief) -> Move:
    """The last bar's gaps are a flow's, through those of the clip and of the band's accents."""
    passage, hits = brief.passage, {}
    pulses = (_onsets(brief), passage.context.band.accents > 0.6)
    models = [np.diff(np.flatnonzero(each)).clip(2, 3) for each in pulses] + [PLAIN_GAPS]
    luck = np.random.default_rng(brief.rng.getrandbits(32))
    walks = rhythm_flow(passage)(models, np.full((TRIES, 2), 3), 8, luck, centre=2.5)
    walks, length = np.rint(walks).clip(2, 3), 3 * passage.gate - 0.5
    spans = closings(brief) if passage.method.name == "fill" else turnarounds(brief)
    for span in spans:
        steps = span.start + (walks.cumsum(axis=1) - walks).astype(np.int64)
        weights = np.array([*passage.weights, 0])[np.where(steps < span.stop, steps, -1)]
        weights -= 9 * (steps < span.stop) * ~np.array(passage.open).take(steps, mode="clip")
        worths = weights.sum(axis=1) + 0.5 * luck.random(TRIES)
        best = [step for step in steps[worths.argmax()].tolist() if step < span.stop]
        hits[span] = [(n, length, 0.9 + 0.2 * (n - span.start) / span.size) for n in best]
    return _restruck(brief, hits), "new rhythm"


def broken(brief: Brief) -> Move:
    """A held chord's notes come again one after another, upwards, and ring on."""
    passage, tones = brief.passage, brief.tones
    spans = closings(brief) if passage.method.name == "fill" else tails(brief)
    for start, stop in spans:
        bars = Span(passage.bar_at(start).start, stop)
        for event in events_of(inside(chords_of(passage, tones), bars)):
            for new in _spread(passage, event, stop):
                ringing = [t for t in tones if t.pitch == new.pitch and t.step < new.step < t.end]
                tones = replaced(tones, ringing, [*cut_at(ringing, new.step), new])
    return tones, "broken chords"


def _spread(passage: Passage, event: Tones, stop: int) -> Tones:
    """Up, down and up again through a chord's inversions, on the eighths that it is held for."""
    first, end = event[0], max(tone.end for tone in event)
    steps = passage.free_steps(Span(int(first.step) + 1, min(round(end), stop)), OFFBEAT)
    foot = event[1] if len(event) > 3 else first
    voiced = flattened(inversions(passage, event))
    pitches = sorted({tone.pitch for tone in voiced if tone.pitch > foot.pitch})
    if len(steps) < 2 or len(pitches) < 2:
        return []
    path, velocity = [*pitches, *pitches[-2::-1], *pitches[1:]], round(0.85 * first.velocity)
    return [
        event[-1]._replace(step=step, pitch=pitch, length=end - step, velocity=velocity)
        for step, pitch in zip(steps, path, strict=False)
    ]


def pushed_changes(brief: Brief) -> Move:
    """Each new chord, or every second one, comes an eighth early and is tied over."""
    passage, tones, early = brief.passage, brief.tones, brief.passage.half_beat
    every = 2 if brief.rng.random() > brief.size + 0.5 else 1
    for chord in chord_spans(passage)[1::every]:
        own, step = chords_of(passage, tones), chord.start - early
        old = [tone for tone in own if tone.step == chord.start]
        is_due = len(old) > 1 and passage.strength[chord.start] >= ON_BEAT and passage.open[step]
        if is_due and not rubs_with_the_band(passage, struck(old, step, early)):
            before = [t for t in own if t.step < chord.start and t.end > step]
            cut = [t._replace(length=step - t.step) for t in before if t.step < step]
            new = [t._replace(step=step, length=t.length + early) for t in old]
            most = rubbing(passage, old + before) - rubbing(passage, cut)
            tones = replaced(tones, old + before, cut + shortened(passage, new, most))
    return tones, "pushed chords"


GESTURES = (
    Gesture("voicings", rising_voicings, ("chords",), ("contour",), keeps=("rhythm",)),
    Gesture("pulse", driving, CHORDS, ("contour", "fill"), True, suits=has_chords),
    Gesture("hits", accented, CHORDS, ("sharpen",), suits=has_chords),
    Gesture("gaps", walked_rhythm, CHORDS, ("walk", "fill"), True, suits=has_chords),
    Gesture("lick", partial(run, by=-1), ("chords",), ("fill",)),
    Gesture("comp", new_rhythm, CHORDS, suits=has_chords),
    Gesture("push", pushed_changes, CHORDS, suits=has_chords),
    Gesture("broken", broken, CHORDS, ("fill",), suits=_is_sustained),
)
