"""Other inversions of a chord, and the same chords on another rhythm."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import (
    Span,
    Tones,
    cut_at,
    events_of,
    inside,
    outside,
    struck,
    with_pitches,
)
from phasewalk.features.harmony import CLASHES

#: A note this far under the rest of its chord, and under this G, is a bass, which stays put.
APART, BASS_UNDER = 6, 55
MIDDLE_C = 60
#: The shares of their lengths at which chords on a new rhythm are tried.
GATES = (1, 0.9, 0.8, 0.6, 0.45, 0.3)


def are_muddy(lower: int, upper: int) -> bool:
    """A second below middle C is, and a third an octave lower."""
    if upper < MIDDLE_C - 12:
        return upper - lower < 5
    return upper - lower < (3 if upper < MIDDLE_C else 1)


@cache
def muddy_with(pitch: int) -> frozenset[int]:
    others = (other for other in range(128) if other != pitch)
    return frozenset(other for other in others if are_muddy(*sorted((pitch, other))))


def rubs_with_the_band(passage: Passage, tones: Tones) -> bool:
    return any(rubbing(passage, [tone]) > 0 for tone in tones)


def rubbing(passage: Passage, tones: Tones) -> float:
    """For how many steps these chords clash, with the band and within themselves."""
    totals, steps, most = passage.rubs, 0.0, len(passage.steps) - 1e-6
    for event in events_of(tones):
        inner = _clashes_with_those_under(tuple([tone.pitch % 12 for tone in event]))
        for (step, pitch, length, *_), count in zip(event, inner, strict=True):
            own, (last, part) = totals[pitch % 12], divmod(min(step + length, most), 1)
            steps += own[int(last)] + part * (own[int(last) + 1] - own[int(last)])
            steps += length * count - own[int(step)]
    return steps


@lru_cache(maxsize=256)
def _clashes_with_those_under(classes: tuple[int, ...]) -> list[int]:
    return [int(CLASHES[own, list(classes[:n])].sum()) for n, own in enumerate(classes)]


def shortened(passage: Passage, tones: Tones, most: float) -> Tones:
    """Until they clash for at most this many steps, if that matters and can be done."""
    if passage.minds_clashes:
        for gate in GATES:
            shorter = [tone._replace(length=max(gate * tone.length, 0.5)) for tone in tones]
            if rubbing(passage, shorter) <= most + 1e-6:
                return shorter
    return tones


def inversions(passage: Passage, event: Tones) -> list[Tones]:
    """The chord and those of its inversions that are in range and clear, from the lowest."""
    found = (
        _inversions(passage.palette, tuple(tone.pitch for tone in event)) if len(event) > 1 else []
    )
    every = [event, *(with_pitches(event, pitches) for pitches in found)]
    return sorted(every, key=lambda each: each[-1].pitch)


@lru_cache(maxsize=256)
def _inversions(palette: tuple[int, ...], chord: tuple[int, ...]) -> list[list[int]]:
    pitches, found = list(chord), []
    has_bass = len(chord) > 2 and pitches[1] - pitches[0] >= APART and pitches[0] < BASS_UNDER
    bass = pitches[:1] if has_bass else []
    for way in (1, -1):
        hand = pitches[len(bass) :]
        for _ in range(len(hand)):
            hand = _inverted(hand, way)
            is_in_range = all(pitch in palette for pitch in hand)
            is_muddy = any(are_muddy(a, b) for a, b in pairwise(bass + hand))
            if is_in_range and not is_muddy and hand[-1] - hand[-2] > 1:
                found.append(bass + hand)
    return found


def _inverted(hand: list[int], way: int) -> list[int]:
    """The lowest note goes over the top or, if `way` is -1, the highest under the bottom."""
    moved, *rest = hand[::way]
    edge = rest[-1]

    def past_the_edge(pitch: int) -> int:
        return (way * (pitch - edge) - 1) % 12 + 1

    if any((moved - pitch) % 12 == 0 for pitch in rest):
        # A doubled note gives way to the next of the chord.
        moved = min(rest, key=past_the_edge)
    return sorted([*rest, edge + way * past_the_edge(moved)])


def under(passage: Passage, event: Tones, top: float) -> Tones:
    """The inversion whose top note is nearest to this pitch."""
    return min(inversions(passage, event), key=lambda each: abs(each[-1].pitch - top))


def chords_of(passage: Passage, tones: Tones) -> Tones:
    """All of a chord part. Of a piano, the chords that hold the tune or else those under it."""
    if passage.clip.role != "piano":
        return tones
    lowest = passage.line[0].pitch - 12 if passage.line else 128
    right_hand = [tone for tone in tones if tone.pitch >= lowest]
    accompaniment = [tone for tone in tones if tone.origin not in passage.tune]
    for own in (right_hand, accompaniment):
        events = events_of(own)
        if sum(len(event) > 2 for event in events) > 0.6 * len(events):
            return own
    return []


def has_chords(passage: Passage) -> bool:
    return bool(chords_of(passage, passage.notes))


def _chords_before(passage: Passage, own: Tones, stop: int) -> list[Tones]:
    """A lone note between chords is an ornament of the old rhythm, and is left out."""
    events = [event for event in events_of(own) if event[0].step < stop]
    if 2 * sum(len(event) > 1 for event in events) <= len(events):
        return events
    return [event for event in events if len(event) > 1 or event[0].step in passage.held]


def _with_held_voices(event: Tones, own: Tones) -> Tones:
    """One or two voices that move are struck again with those that were held beside them."""
    step, end = event[0].step, min(tone.end for tone in event)
    held = [tone for tone in own if tone.step < step and tone.end > max(end - 0.5, step + 1)]
    return sorted({tone.pitch: tone for tone in held + event}.values(), key=lambda t: t.pitch)


def on_rhythm(
    passage: Passage, own: Tones, span: Span, hits: Sequence[tuple[int, float, float]]
) -> Tones:
    """These notes with the span's chords on other steps, lengths and gains.

    Each chord is still struck where it changes, and none is held over the next.
    """
    events = _chords_before(passage, own, span.stop)
    steps, classes = [e[0].step for e in events], [{t.pitch % 12 for t in e} for e in events]
    changes = [
        step
        for n, step in enumerate(steps)
        if step >= span.start
        if not n or not classes[n] <= classes[n - 1] or step in passage.held
    ]
    rhythm: dict[float, tuple[float, float]] = {
        step: (length, gain)
        for step, length, gain in hits
        if events and steps[0] <= step < span.stop and passage.open[step]
        if not any(0 < abs(step - change) < 2 for change in changes)
    }
    if not rhythm:
        return own
    longest = max(length for length, _ in rhythm.values())
    rhythm = dict.fromkeys(changes, (longest, 1.0)) | rhythm
    new, first = [], min(rhythm)
    for step, stop in pairwise([*sorted(rhythm), span.stop]):
        length, gain = rhythm[step]
        index = bisect_right(steps, step) - 1
        # The fullest form of that chord, where some of its notes are struck again alone.
        while index and classes[index] < classes[index - 1]:
            index -= 1
        chord = _with_held_voices(events[index], own) if len(events[index]) < 3 else events[index]
        new += struck(chord, step, min(length, stop - step - 0.1), gain)
    kept = cut_at(outside(own, span) + inside(own, Span(span.start, int(first))), first)
    # A chord that was held far past the span comes back after it.
    held = (tone for tone in own if tone.step < span.stop < tone.end - passage.beat)
    if span.stop < passage.span.stop:
        kept += [tone._replace(step=span.stop, length=tone.end - span.stop) for tone in held]
    return kept + shortened(passage, new, rubbing(passage, own) - rubbing(passage, kept))
