"""Crosses with a second clip: chimaeras and morphs."""

from bisect import bisect_right
from collections import defaultdict
from functools import partial
from random import Random

import numpy as np

from phasewalk.compose.gesture import EVERY_ROLE, PITCHED, Brief, Gesture, Move
from phasewalk.compose.hits import CYMBALS, pads_of
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import with_line
from phasewalk.compose.spans import some_bars
from phasewalk.compose.tones import (
    Span,
    Tone,
    Tones,
    cut_at,
    events_of,
    inside,
    outside,
    replaced,
    with_pitches,
)
from phasewalk.compose.voicings import are_muddy, on_rhythm, under
from phasewalk.features.steps import HALF_BAR, ON_BEAT
from phasewalk.music.pads import GENERAL_MIDI, Kind
from phasewalk.parameters import SEED, TAKES

#: The semitones by which a borrowed line may be moved.
SHIFTS = np.arange(-12, 13)
#: In a morph, drums change in this order.
MORPH_ORDER: tuple[Kind, ...] = (
    "cymbal",
    "tom",
    "percussion",
    "open hat",
    "hat",
    "ride",
    "snare",
    "kick",
)


#: In a morph: the index of a drum's kind in that order, and a half step. A side has a clip's notes.
Place = tuple[int, float]
Side = defaultdict[Place, Tones]


def _donor(brief: Brief, *, alike: bool) -> Tones:
    """One of the second clips: one that is drums if this is, or with `alike` off, any."""
    is_pitched = brief.passage.clip.is_pitched
    own = [tones for tones, pitched in brief.passage.donors if not alike or pitched == is_pitched]
    return brief.rng.choice(own) if own else []


def _fitting(brief: Brief, tones: Tones) -> Tones:
    """A line takes only the top notes. A texture's go to the nearest of the scale."""
    passage = brief.passage
    if passage.role == "drums":
        return pads_of(passage).with_hits([], sorted(tones, key=lambda tone: tone.velocity))
    if passage.is_line:
        return _transposed(brief, [event[-1] for event in events_of(tones)]) if tones else []
    low, high = passage.scale[0], passage.scale[-1]
    octaves = (max(low - t.pitch + 11, 0) // 12 - max(t.pitch - high + 11, 0) // 12 for t in tones)
    folded = [tone.pitch + 12 * octave for tone, octave in zip(tones, octaves, strict=True)]
    return _without_mud(with_pitches(tones, passage.pitches(passage.degrees(folded))))


def _without_mud(tones: Tones) -> Tones:
    """Of two that are too close for their register, the lower or the later goes."""
    kept = list[Tone]()
    for tone in sorted(tones, key=lambda tone: (tone.step, -tone.pitch)):
        ringing = (t.pitch for t in kept if t.end > tone.step + 0.3 and t.pitch != tone.pitch)
        if not any(are_muddy(*sorted((pitch, tone.pitch))) for pitch in ringing):
            kept.append(tone)
    return kept


def _transposed(brief: Brief, line: Tones) -> Tones:
    """Whole, to where it best suits the scale, the register and the band's chords."""
    passage, pitches = brief.passage, np.array([tone.pitch for tone in line])
    moved = (pitches + SHIFTS[:, None]).clip(0, 127)
    costs = np.abs(moved[:, :, None] - passage.ladder).min(axis=2).mean(axis=1) + 0.01 * abs(SHIFTS)
    if not passage.is_alone:
        rubs = brief.harmony.costs(line)[np.arange(len(line)), moved % 12]
        costs += rubs.clip(max=3).mean(axis=1)
    pull = (30 if passage.is_alone else 3) * PULL
    return with_pitches(line, passage.pitches(passage.degrees(moved[costs.argmin()])), pull)


def _closing_share(brief: Brief) -> Span:
    """Long enough for the second clip to have the amount's share of the notes."""
    passage, (start, stop) = brief.passage, brief.passage.span
    ours, theirs = len(passage.events), max(len(events_of(_donor(brief, alike=True))), 1)
    weights = passage.amount * ours, (1 - passage.amount) * theirs
    share = (weights[0] / sum(weights)) ** brief.rng.uniform(0.55, 1.5)
    least = HALF_BAR if len(passage.bars) > 2 else ON_BEAT
    # Only the largest amounts may give the second clip the whole passage.
    starts = passage.strong_steps(start + (passage.amount < 0.9), stop, least)
    if len(passage.bars) > 2 and brief.rng.random() < 0.6:
        starts = [n for n in starts if not passage.place_of[n]]
    aim = stop - share * passage.span.size
    return Span(min(starts, key=lambda step: abs(step - aim), default=start), stop)


def borrowed_bars(brief: Brief) -> Move:
    """From the same place in the second clip, or from some bars further on."""
    passage, tones, rng = brief.passage, brief.tones, brief.rng
    spans = some_bars(brief) if rng.random() < 0.3 else [_closing_share(brief)]
    first = passage.bar_at(spans[0].start)
    shifts = (bar.start - first.start for bar in passage.bars)
    by = rng.choice([0, *(n for n in shifts if spans[-1].stop + n <= passage.span.stop)])
    for span in spans:
        theirs = inside(_donor(brief, alike=True), Span(span.start + by, span.stop + by))
        new = _fitting(brief, [tone._replace(step=round(tone.step - by, 3)) for tone in theirs])
        is_line = len(new) < 1.3 * len(events_of(new))
        if new and not (passage.role == "chords" and is_line):
            tones = _in_place_of(passage, tones, span, new)
    return tones, "borrowed notes"


def _in_place_of(passage: Passage, tones: Tones, span: Span, new: Tones) -> Tones:
    """Pads that were not chosen stay, and a note that rang far past the span is struck again."""
    new = [tone._replace(length=min(tone.length, span.stop - tone.step)) for tone in new]
    ringing = (tone for tone in tones if tone.step < span.stop < tone.end - passage.beat)
    later = [tone._replace(step=span.stop, length=tone.end - span.stop) for tone in ringing]
    if passage.pads is not None:
        new = [tone for tone in new if tone.pitch in passage.pads]
        later += [tone for tone in inside(tones, span) if tone.pitch not in passage.pads]
    return cut_at(outside(tones, span), min(new).step if new else span.start) + new + later


def borrowed_pitches(brief: Brief) -> Move:
    """Each note takes the height of the one that the second clip plays at its place in the span."""
    passage, tones = brief.passage, brief.tones
    tops = [event[-1] for event in events_of(_donor(brief, alike=True))]
    for span in some_bars(brief):
        if not (theirs := inside(tops, span)):
            continue
        old = events_of(inside(tones if passage.role == "chords" else passage.line_of(tones), span))
        for n, event in enumerate(old):
            pitch = theirs[min(n * len(theirs) // len(old), n)].pitch
            if len(event) > 1:
                tones = replaced(tones, event, under(passage, event, pitch))
            else:
                tones = replaced(tones, event, with_pitches(event, [pitch], 3 * PULL))
    return tones, "borrowed pitches"


def borrowed_rhythm(brief: Brief) -> Move:
    """Each new note is the one that the clip was playing at that time."""
    passage, tones, donor = brief.passage, brief.tones, _donor(brief, alike=False)
    for span in some_bars(brief):
        tops = [event[-1] for event in events_of(inside(donor, span))]
        hits = [(int(t.step), max(t.length, passage.gate), 1.0) for t in tops if t.step % 1 == 0]
        if passage.role == "drums":
            pads = pads_of(passage)
            if hits and (pad := pads.timekeeper or pads.main("kick")) is not None:
                new = [pads.hit(pad, step, 0.9) for step, _, _ in hits]
                tones = pads.with_hits(pads.without(tones, span, [pad]), new)
        elif passage.role == "chords":
            tones = on_rhythm(passage, tones, span, hits)
        elif hits and (old := inside(passage.line_of(tones), span)):
            starts = [tone.step for tone in old]
            models = [old[max(bisect_right(starts, step) - 1, 0)] for step, _, _ in hits]
            new = [
                model._replace(step=step, length=min(length, span.stop - step), pull=3 * PULL)
                for model, (step, length, _) in zip(models, hits, strict=True)
            ]
            tones = with_line(passage, tones, old, new)
    return tones, "borrowed rhythm"


def borrowed_drum(brief: Brief, name: str, kinds: tuple[Kind, ...]) -> Move:
    passage, pads = brief.passage, pads_of(brief.passage)
    known = GENERAL_MIDI | pads.kinds
    donor = [tone for tone in _donor(brief, alike=True) if known.get(tone.pitch) in kinds]
    tones = pads.without(brief.tones, passage.span, pads.all_of(*kinds)) if donor else brief.tones
    return tones + pads.with_hits([], donor), f"borrowed {name}"


def morphed(brief: Brief) -> Move:
    """Of the places where the clips differ, each take gives an even share more to the second."""
    passage, tones, donor = brief.passage, brief.tones, _donor(brief, alike=True)
    kinds = GENERAL_MIDI | passage.clip.kit.kinds if passage.role == "drums" else {}

    def place(tone: Tone) -> Place:
        order = MORPH_ORDER.index(kinds.get(tone.pitch, "percussion")) if kinds else 0
        return order, round(2 * tone.step) / 2

    ours, theirs = defaultdict[Place, Tones](list), defaultdict[Place, Tones](list)
    for side, own in ((ours, tones), (theirs, donor)):
        for tone in sorted(own):
            side[place(tone)].append(tone)
    places = _differences(passage, ours, theirs) if donor else []
    share = (brief.take + 1) / (passage.settings[TAKES] + 1)
    for key in places[: round(share * len(places))]:
        tones = replaced(tones, [t for t in ours[key] if not t.parent], theirs[key])
    if not kinds:
        for step in [tone.step for tone in tones if tone.parent]:
            ringing = [tone for tone in tones if not tone.parent and tone.step < step < tone.end]
            tones = replaced(tones, ringing, cut_at(ringing, step))
    return tones, f"step {brief.take + 1}"


def _differences(passage: Passage, ours: Side, theirs: Side) -> list[Place]:
    """In the order of a morph: a beat changes whole, and in every bar before the next beat does."""
    luck = Random(passage.settings[SEED])
    chances = [luck.random() for _ in range(max(passage.place_of) + 1)]

    def differs(place: Place) -> bool:
        return [tone.pitch for tone in ours[place]] != [tone.pitch for tone in theirs[place]]

    def rank(place: Place) -> tuple[int, float, float]:
        order, step = place
        beat = passage.place_of[min(int(step), len(passage.steps))] // passage.beat
        return order, chances[beat], -step

    return sorted(filter(differs, {*ours, *theirs}), key=rank)


CHIMAERA = ("chimaera",)


def _borrowing(name: str, kinds: tuple[Kind, ...]) -> Gesture:
    play = partial(borrowed_drum, name=name, kinds=kinds)
    return Gesture(f"borrow-{name}", play, ("drums",), CHIMAERA)


GESTURES = (
    Gesture("bars", borrowed_bars, EVERY_ROLE, CHIMAERA, turns=9),
    Gesture("pitches", borrowed_pitches, PITCHED, CHIMAERA, keeps=("rhythm",)),
    _borrowing("hats", CYMBALS),
    _borrowing("kick", ("kick",)),
    _borrowing("snare", ("snare",)),
    Gesture("onsets", borrowed_rhythm, EVERY_ROLE, CHIMAERA),
    Gesture("morph", morphed, EVERY_ROLE, ("morph",)),
)
