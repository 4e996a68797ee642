"""Directions: a passage made busier, higher or more syncopated, or the reverse."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

from phasewalk.compose.gesture import Brief
from phasewalk.compose.hits import CYMBALS, pads_of
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import chord_spans
from phasewalk.compose.tones import (
    Span,
    Tone,
    Tones,
    cut_at,
    events_of,
    flattened,
    inside,
    replaced,
)
from phasewalk.compose.voicings import inversions
from phasewalk.features.steps import OFFBEAT, ON_BEAT

#: For each direction, the words for less and for more of it.
WORDS = {
    "density": ("sparser", "busier"),
    "register": ("lower", "higher"),
    "syncopation": ("straighter", "more syncopated"),
}


def _order(brief: Brief) -> Callable[[float], float]:
    """A chance for each place in the bar, so that bars change alike."""
    chances = [brief.rng.random() for _ in range(max(brief.passage.place_of) + 1)]
    return lambda step: chances[brief.passage.place_of[int(step)]] + step / 1e4


def density(brief: Brief, span: Span, value: float) -> Tones:
    """Up to twice or half as many notes."""
    count = len(inside(brief.tones, span))
    wanted = max(round(abs(count * 2**value - count)), 1)
    return _thinned(brief, span, wanted) if value < 0 else _busier(brief, span, wanted)


def _thinned(brief: Brief, span: Span, count: int) -> Tones:
    """From the weakest steps. A note that was joined to one that goes is held in its place."""
    passage, tones, order = brief.passage, brief.tones, _order(brief)
    if passage.role == "drums":
        pads = pads_of(passage)
        free = {*tones} - {*pads.without(tones, span, pads.all_of(*{*pads.kinds.values()}))}
        ranked = sorted(
            free - passage.anchors, key=lambda t: (passage.strength[int(t.step)], order(t.step), t)
        )
        return replaced(tones, ranked[: min(count, len(tones) - 1)], [])
    events = events_of(tones)
    units = [
        (passage.strength[int(event[0].step)] + 5 * is_change + order(event[0].step), event)
        for before, event in pairwise(events)
        if span.start <= event[0].step < span.stop and event[0].step not in passage.held
        for is_change in [len(event) > 2 and {t.pitch for t in event} != {t.pitch for t in before}]
    ]
    for rank, event in sorted(units):
        step = event[0].step
        event = [tone for tone in tones if tone.step == step]
        # A new chord loses an inner voice, and no more.
        gone = event[1:2] * (len(event) > 3) if rank >= 5 else event
        if count > len(gone) / 3 and gone:
            joined = [t for t in tones if t.step < step and abs(t.end - step) <= 0.5 and rank < 5]
            end, at = max(tone.end for tone in gone), passage.chord_of
            longer = [
                t._replace(length=end - t.step) if at[int(t.step)] == at[int(step)] else t
                for t in joined
            ]
            tones, count = replaced(tones, gone + joined, longer), count - len(gone)
    return tones


def _busier(brief: Brief, span: Span, count: int) -> Tones:
    """On the most usual free steps: a passing note in a tune, and otherwise the same again."""
    passage, tones, order = brief.passage, brief.tones, _order(brief)
    steps = passage.free_steps(span)
    steps.sort(
        key=lambda n: -min(passage.strength[n], OFFBEAT) - passage.weights[n] - 0.3 * order(n)
    )
    if passage.role == "drums":
        pads = pads_of(passage)
        layers = (
            (pads.timekeeper or pads.main("hat"), CYMBALS, 0.65),
            (pads.main("snare"), ("snare", "kick"), 0.4),
        )
        for pad, kinds, level in layers:
            taken = {
                int(t.step) for t in tones if t.pitch == pad or pads.kinds.get(t.pitch) in kinds
            }
            hits = [pads.hit(pad, n, level) for n in steps if n not in taken and pad is not None]
            tones, count = pads.with_hits(tones, hits[:count]), max(count - len(hits), 0)
        return tones
    events = events_of(tones)
    starts = [event[0].step for event in events]
    for step in steps:
        n = bisect_right(starts, step)
        stop = starts[n] if n < len(starts) else passage.span.stop
        if count <= 0 or not n or step - starts[n - 1] < 1 or stop - step < 1:
            continue
        old, after = events[n - 1], events[n % len(events)][-1]
        new = [
            t._replace(
                step=step,
                length=max(t.end - step, min(stop - step, t.length, passage.beat) * passage.gate),
                velocity=round(0.9 * t.velocity),
            )
            for t in old
        ]
        if passage.role in ("melody", "piano") and old[-1].origin in passage.tune:
            here, there = passage.degrees([old[-1].pitch, after.pitch]).tolist()
            passing = (here + there) / 2 if abs(here - there) > 1 else here + (1 if n % 2 else -1)
            new = [new[-1]._replace(pitch=passage.pitches([passing])[0], pull=PULL)]
            events[n - 1] = old[:-1] + cut_at(old[-1:], step)
        else:
            events[n - 1] = cut_at(old, step)
        events.insert(n, new)
        starts.insert(n, step)
        count -= len(new)
    return flattened(events)


def register(brief: Brief, span: Span, value: float) -> Tones:
    """By an octave at most: a tune along its scale, chords by inversion, and a bass chord by chord."""
    passage, own, way = brief.passage, inside(brief.tones, span), 1 if value > 0 else -1

    def in_octave(tones: Tones) -> Tones:
        moved = [tone._replace(pitch=tone.pitch + 12 * way) for tone in tones]
        fits = all(0 <= tone.pitch < 128 and passage.allowed[tone.pitch] for tone in moved)
        return moved if fits else tones

    if (
        abs(value) > 0.85
        and (passage.role != "chords" or way > 0)
        and (new := in_octave(own)) != own
    ):
        return replaced(brief.tones, own, new)
    if passage.role == "chords":
        events = []
        for event in events_of(own):
            ways, mean = inversions(passage, event), sum(tone.pitch for tone in event)
            ways = [
                each
                for each in [*ways, *[in_octave(event)] * (way > 0 or len(event) < 3)]
                if way * (sum(t.pitch for t in each) - mean) > 0
            ]
            aim = mean + 12 * value * len(event)
            events.append(
                min(ways, key=lambda each: abs(sum(t.pitch for t in each) - aim), default=event)
            )
        return replaced(brief.tones, own, flattened(events))
    if passage.role == "bass" or (passage.role == "piano" and way < 0):
        spans = max(chord_spans(passage), passage.bars, key=len)
        chords = [notes for chord in spans if (notes := inside(own, chord))]
        chords.sort(key=lambda notes: (way * notes[0].pitch, -notes[0].step))
        old = [notes for notes in chords if in_octave(notes) != notes]
        old = old[: max(round(abs(value) * len(chords)), 1)]
        return replaced(brief.tones, flattened(old), flattened(map(in_octave, old)))
    old = [tone for tone in passage.line_of(own) if tone.step not in passage.anchored]
    per_octave = len({pitch % 12 for pitch in passage.ladder.tolist()})
    by = way * max(round(abs(value) * per_octave), 1)
    pitches = passage.pitches(passage.degrees(tone.pitch for tone in old) + by)
    return replaced(
        brief.tones,
        old,
        (t._replace(pitch=p, pull=PULL) for t, p in zip(old, pitches, strict=True)),
    )


def syncopation(brief: Brief, span: Span, value: float) -> Tones:
    """Notes on the beat come early, or notes off it go to the nearest beat."""
    passage, tones, order = brief.passage, brief.tones, _order(brief)
    own, half = inside(tones, span), max(passage.beat // 2, 1)
    if passage.role == "drums":
        pads = pads_of(passage)
        movable = pads.all_of("kick", "snare", "tom", "percussion")
        units = [
            [tone]
            for tone in own
            if tone.pitch in movable
            and tone.pitch not in pads.kit.steady - {*pads.kit.pads("snare")}
        ]
    else:
        units = events_of(own)
    units = [
        u
        for u in units
        if (passage.strength[int(u[0].step)] >= ON_BEAT and u[0].step % 1 == 0) == (value > 0)
    ]
    units = [
        u for u in units if u[0].step not in passage.shared and u[0].step > passage.notes[0].step
    ]
    units.sort(
        key=lambda u: (
            (u[0] in passage.anchors) + passage.strength[int(u[0].step)] / 2 + order(u[0].step)
        )
    )
    count = max(round(abs(value) * len(units)), 1)
    for unit in units:
        was = unit[0].step
        unit = [t for t in tones if t.step == was and t.pitch in {u.pitch for u in unit}]
        step = next(_new_steps(passage, tones, unit, half, value), None) if unit and count else None
        if step is not None:
            is_drum = passage.role == "drums"
            ringing = [t for t in tones if not is_drum and t.step < step < t.end <= was + 0.5]
            moved = [
                t._replace(
                    step=step, length=t.length if is_drum else max(t.end - step, min(t.length, 1))
                )
                for t in unit
            ]
            tones, count = replaced(tones, unit + ringing, moved + cut_at(ringing, step)), count - 1
    return tones


def _new_steps(
    passage: Passage, tones: list[Tone], unit: Tones, half: int, value: float
) -> Iterator[int]:
    was, is_drum = unit[0].step, passage.role == "drums" and passage.lock != "pitch"
    others = [t.step for t in tones if t.step != was and (not is_drum or t.pitch == unit[0].pitch)]
    for by in (-half, -1, 1) if value > 0 else (1, -1, half, -half):
        step = round(was + by)
        if passage.span.start <= step < passage.span.stop and passage.open[step]:
            is_clear = not any(min(step, was) <= other <= max(step, was) for other in others)
            if is_clear and (passage.strength[step] >= ON_BEAT) == (value < 0):
                yield step


#: In this order, each has least effect on those before it.
DIRECTIONS = {"density": density, "syncopation": syncopation, "register": register}
