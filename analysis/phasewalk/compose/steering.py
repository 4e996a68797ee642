"""Directions: a passage made busier, higher or more syncopated, or the reverse."""

from bisect import bisect_right
from collections.abc import Callable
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
    transposed,
    with_pitches,
)
from phasewalk.compose.voicings import inversions
from phasewalk.features.steps import OFFBEAT, ON_BEAT

#: Added to the rank of a new chord, which puts it after every step's.
NEW_CHORD = 5
#: From this value, a direction of register moves all the notes by an octave.
WHOLE_OCTAVE = 0.85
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
    if brief.passage.role == "drums":
        return (_fewer_hits if value < 0 else _more_hits)(brief, span, wanted)
    return (_thinned if value < 0 else _busier)(brief, span, wanted)


def _fewer_hits(brief: Brief, span: Span, count: int) -> Tones:
    """From the weakest steps."""
    passage, pads, tones, order = brief.passage, pads_of(brief.passage), brief.tones, _order(brief)
    free = {*tones} - {*pads.without(tones, span, pads.every())} - passage.anchors
    ranked = sorted(free, key=lambda t: (passage.strength[int(t.step)], order(t.step), t))
    return replaced(tones, ranked[: min(count, len(tones) - 1)], [])


def _thinned(brief: Brief, span: Span, count: int) -> Tones:
    """From the weakest steps. A new chord goes last, and loses an inner voice and no more."""
    passage, tones, order, ranks = brief.passage, brief.tones, _order(brief), []
    for before, event in pairwise(events_of(tones)):
        step = event[0].step
        if span.start <= step < span.stop and step not in passage.held:
            is_new = len(event) > 2 and {t.pitch for t in event} != {t.pitch for t in before}
            ranks.append((passage.strength[int(step)] + NEW_CHORD * is_new + order(step), step))
    for rank, step in sorted(ranks):
        gone = [tone for tone in tones if tone.step == step]
        if rank >= NEW_CHORD:
            gone = gone[1:2] if len(gone) > 3 else []
        if gone and count > len(gone) / 3:
            tones = replaced(tones, gone, []) if rank >= NEW_CHORD else _tied(passage, tones, gone)
            count -= len(gone)
    return tones


def _tied(passage: Passage, tones: Tones, gone: Tones) -> Tones:
    """Without this event. A note of the same chord that was joined to it is held in its place."""
    step, end = gone[0].step, max(tone.end for tone in gone)
    joined = [tone for tone in tones if tone.step < step and abs(tone.end - step) <= 0.5]
    joined = [t for t in joined if passage.chord_of[int(t.step)] == passage.chord_of[int(step)]]
    return replaced(tones, gone + joined, (t._replace(length=end - t.step) for t in joined))


def _usual_first(brief: Brief, span: Span) -> list[int]:
    """The span's free steps."""
    passage, order = brief.passage, _order(brief)

    def worth(step: int) -> float:
        return min(passage.strength[step], OFFBEAT) + passage.weights[step] + 0.3 * order(step)

    return sorted(passage.free_steps(span), key=worth, reverse=True)


def _more_hits(brief: Brief, span: Span, count: int) -> Tones:
    """The timekeeper's, and then ghost notes."""
    pads, tones, steps = pads_of(brief.passage), brief.tones, _usual_first(brief, span)
    layers = (
        (pads.timekeeper or pads.main("hat"), CYMBALS, 0.65),
        (pads.main("snare"), ("snare", "kick"), 0.4),
    )
    for pad, kinds, level in layers:
        taken = {int(t.step) for t in tones if t.pitch == pad or pads.kinds.get(t.pitch) in kinds}
        hits = [pads.hit(pad, n, level) for n in steps if n not in taken and pad is not None]
        tones, count = pads.with_hits(tones, hits[:count]), max(count - len(hits), 0)
    return tones


def _busier(brief: Brief, span: Span, count: int) -> Tones:
    """On the most usual free steps: a passing note in a tune, and otherwise the same again."""
    passage, events = brief.passage, events_of(brief.tones)
    starts = [event[0].step for event in events]
    for step in _usual_first(brief, span):
        n = bisect_right(starts, step)
        stop = starts[n] if n < len(starts) else passage.span.stop
        if count <= 0 or not n or step - starts[n - 1] < 1 or stop - step < 1:
            continue
        old = events[n - 1]
        new = [_again(passage, tone, step, stop) for tone in old]
        if passage.role in ("melody", "piano") and old[-1].origin in passage.tune:
            tops = (events[later % len(events)][-1] for later in range(n, n + len(events)))
            after = next(top for top in tops if top.origin in passage.tune)
            here, there = passage.degrees([old[-1].pitch, after.pitch]).tolist()
            neighbour = here + (1 if n % 2 else -1)
            passing = (here + there) / 2 if abs(here - there) > 1 else neighbour
            new = with_pitches(new[-1:], passage.pitches([passing]), PULL)
            events[n - 1] = old[:-1] + cut_at(old[-1:], step)
        else:
            events[n - 1] = cut_at(old, step)
        events.insert(n, new)
        starts.insert(n, step)
        count -= len(new)
    return flattened(events)


def _again(passage: Passage, tone: Tone, step: int, stop: float) -> Tone:
    length = max(tone.end - step, min(stop - step, tone.length, passage.beat) * passage.gate)
    return tone._replace(step=step, length=length, velocity=round(0.9 * tone.velocity))


def register(brief: Brief, span: Span, value: float) -> Tones:
    """By up to an octave: a tune along its scale, chords by inversion, a bass chord by chord."""
    passage, own, way = brief.passage, inside(brief.tones, span), 1 if value > 0 else -1
    is_whole = abs(value) > WHOLE_OCTAVE and (passage.role != "chords" or way > 0)
    if is_whole and (new := _in_octave(passage, own, way)) != own:
        return replaced(brief.tones, own, new)
    if passage.role == "chords":
        new = flattened(_revoiced(passage, event, value, way) for event in events_of(own))
        return replaced(brief.tones, own, new)
    if passage.role == "bass" or (passage.role == "piano" and way < 0):
        old = _chords_to_move(passage, own, value, way)
        return replaced(brief.tones, old, transposed(old, 12 * way))
    old = [tone for tone in passage.line_of(own) if tone.step not in passage.anchored]
    per_octave = len({pitch % 12 for pitch in passage.scale})
    by = way * max(round(abs(value) * per_octave), 1)
    pitches = passage.pitches(passage.degrees(tone.pitch for tone in old) + by)
    return replaced(brief.tones, old, with_pitches(old, pitches, PULL))


def _in_octave(passage: Passage, tones: Tones, way: int) -> Tones:
    """An octave this way, or as they are if there is no room."""
    moved = transposed(tones, 12 * way)
    fits = all(0 <= tone.pitch < 128 and passage.allowed[tone.pitch] for tone in moved)
    return moved if fits else tones


def _revoiced(passage: Passage, event: Tones, value: float, way: int) -> Tones:
    """The voicing whose mean pitch has moved most nearly this share of an octave."""

    def height(chord: Tones) -> int:
        return sum(tone.pitch for tone in chord)

    voicings = inversions(passage, event)
    # A full chord would be muddy an octave lower.
    if way > 0 or len(event) < 3:
        voicings.append(_in_octave(passage, event, way))
    voicings = [each for each in voicings if way * (height(each) - height(event)) > 0]
    aim = height(event) + 12 * value * len(event)
    return min(voicings, key=lambda each: abs(height(each) - aim), default=event)


def _chords_to_move(passage: Passage, own: Tones, value: float, way: int) -> Tones:
    """The notes under this share of the chords or bars, from those with most room."""
    spans = max(chord_spans(passage), passage.bars, key=len)
    chords = [notes for span in spans if (notes := inside(own, span))]
    chords.sort(key=lambda notes: (way * notes[0].pitch, -notes[0].step))
    movable = [notes for notes in chords if _in_octave(passage, notes, way) != notes]
    return flattened(movable[: max(round(abs(value) * len(chords)), 1)])


def syncopation(brief: Brief, span: Span, value: float) -> Tones:
    """Notes on the beat come early, or notes off it go to the nearest beat."""
    passage, tones, units = brief.passage, brief.tones, _movable(brief, span, value)
    count = max(round(abs(value) * len(units)), 1)
    for unit in units:
        was, pitches = unit[0].step, {tone.pitch for tone in unit}
        old = [tone for tone in tones if tone.step == was and tone.pitch in pitches]
        if old and count and (step := _new_step(passage, tones, old[0], value)) is not None:
            tones, count = _shifted(passage, tones, old, step), count - 1
    return tones


def _movable(brief: Brief, span: Span, value: float) -> list[Tones]:
    """Events or single hits, from the weakest."""
    passage, own, order = brief.passage, inside(brief.tones, span), _order(brief)
    if passage.role == "drums":
        pads = pads_of(passage)
        firm = pads.kit.steady - {*pads.kit.pads("snare")}
        loose = {*pads.all_of("kick", "snare", "tom", "percussion")} - firm
        units = [[tone] for tone in own if tone.pitch in loose]
    else:
        units = events_of(own)

    def may_move(step: float) -> bool:
        is_on_beat = passage.strength[int(step)] >= ON_BEAT and step % 1 == 0
        is_free = step not in passage.shared and step > passage.notes[0].step
        return is_free and is_on_beat == (value > 0)

    def rank(unit: Tones) -> float:
        step = unit[0].step
        return (unit[0] in passage.anchors) + passage.strength[int(step)] / 2 + order(step)

    return sorted((unit for unit in units if may_move(unit[0].step)), key=rank)


def _shifted(passage: Passage, tones: Tones, old: Tones, step: int) -> Tones:
    """A pitched note ends where it did, and the one before gives way."""
    if passage.role == "drums":
        return replaced(tones, old, (tone._replace(step=step) for tone in old))
    ringing = [tone for tone in tones if tone.step < step < tone.end <= old[0].step + 0.5]
    moved = [t._replace(step=step, length=max(t.end - step, min(t.length, 1))) for t in old]
    return replaced(tones, old + ringing, moved + cut_at(ringing, step))


def _new_step(passage: Passage, tones: Tones, tone: Tone, value: float) -> int | None:
    """One that it can reach without passing another note, or for a drum another of its own."""
    was, half = tone.step, passage.half_beat
    is_drum = passage.role == "drums" and passage.lock != "pitch"
    others = [t.step for t in tones if t.step != was and (not is_drum or t.pitch == tone.pitch)]
    moves = (-half, -1, 1) if value > 0 else (1, -1, half, -half)
    for step in (round(was + by) for by in moves):
        if passage.span.start <= step < passage.span.stop and passage.open[step]:
            is_clear = not any(min(step, was) <= other <= max(step, was) for other in others)
            if is_clear and (passage.strength[step] >= ON_BEAT) == (value < 0):
                return step
    return None


#: In this order, each has least effect on those before it.
DIRECTIONS = {"density": density, "syncopation": syncopation, "register": register}
