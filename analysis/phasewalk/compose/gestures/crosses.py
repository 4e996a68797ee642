"""Crosses with a second clip: chimaeras and morphs."""

from bisect import bisect_right
from functools import partial
from random import Random

from phasewalk.compose.gesture import EVERY_ROLE, LINES, PITCHED, Brief, Gesture, Move
from phasewalk.compose.hits import CYMBALS, pads_of
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import with_line
from phasewalk.compose.spans import some_bars
from phasewalk.compose.tones import Tone, Tones, cut_at, events_of, inside, outside, replaced
from phasewalk.compose.voicings import on_rhythm, under
from phasewalk.music.pads import GENERAL_MIDI, Kind
from phasewalk.parameters import SEED, TAKES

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


def _donor(brief: Brief, *, alike: bool) -> Tones:
    """One of the second clips: one that is drums if this is, or with `alike` off, any."""
    own = [
        t
        for t, is_pitched in brief.passage.donors
        if not alike or is_pitched == brief.passage.clip.is_pitched
    ]
    return brief.rng.choice(own) if own else []


def _fitting(passage: Passage, tones: Tones) -> Tones:
    """A line takes only the top notes, which the fitter moves. Chords go to the nearest scale notes."""
    if passage.role == "drums":
        return pads_of(passage).with_hits([], sorted(tones, key=lambda tone: tone.velocity))
    if passage.is_line:
        return [event[-1]._replace(pull=3 * PULL) for event in events_of(tones)]
    pitches = passage.pitches(passage.degrees(tone.pitch for tone in tones))
    return [
        t if passage.allowed[t.pitch] else t._replace(pitch=p)
        for t, p in zip(tones, pitches, strict=True)
    ]


def borrowed_bars(brief: Brief) -> Move:
    passage, tones = brief.passage, brief.tones
    for span in some_bars(brief):
        new = _fitting(passage, inside(_donor(brief, alike=True), span))
        if passage.role == "chords" and len(new) == len(events_of(new)):
            # A single line is no chord part.
            continue
        if new := [t._replace(length=min(t.length, span.stop - t.step)) for t in new]:
            later = [
                t._replace(step=span.stop, length=t.end - span.stop)
                for t in tones
                if t.step < span.stop < t.end - passage.beat
            ]
            staying = [
                t
                for t in inside(tones, span)
                if passage.pads is not None and t.pitch not in passage.pads
            ]
            new = [tone for tone in new if passage.pads is None or tone.pitch in passage.pads]
            tones = (
                cut_at(outside(tones, span), new[0].step if new else span.start)
                + new
                + staying
                + later
            )
    return tones, "borrowed notes"


def borrowed_pitches(brief: Brief) -> Move:
    """Each note takes the height of the one that the second clip plays at its place in the span."""
    passage, tones = brief.passage, brief.tones
    tops = [event[-1] for event in events_of(_donor(brief, alike=True))]
    for span in some_bars(brief):
        theirs, events = inside(tops, span), events_of(inside(tones, span))
        old = (
            events
            if passage.role == "chords"
            else [[t] for t in inside(passage.line_of(tones), span)]
        )
        for n, event in enumerate(old if theirs else ()):
            pitch = theirs[n * len(theirs) // len(old) if len(theirs) < len(old) else n].pitch
            new = (
                under(passage, event, pitch)
                if len(event) > 1
                else [event[0]._replace(pitch=pitch, pull=3 * PULL)]
            )
            tones = replaced(tones, event, new)
    return tones, "borrowed pitches"


def borrowed_rhythm(brief: Brief) -> Move:
    """Each new note is the one that the clip was playing at that time."""
    passage, tones, donor = brief.passage, brief.tones, _donor(brief, alike=False)
    for span in some_bars(brief):
        events = events_of(inside(donor, span))
        hits = [
            (int(e[0].step), max(e[-1].length, passage.gate), 1.0)
            for e in events
            if e[0].step % 1 == 0
        ]
        if passage.role == "drums":
            pads = pads_of(passage)
            if hits and (pad := pads.timekeeper or pads.main("kick")) is not None:
                new = [pads.hit(pad, step, 0.9) for step, _, _ in hits]
                tones = pads.with_hits(pads.without(tones, span, [pad]), new)
        elif passage.role == "chords":
            tones = on_rhythm(passage, tones, span, hits)
        elif hits and (old := inside(line := passage.line_of(tones), span)):
            starts = [tone.step for tone in old]
            models = [old[max(bisect_right(starts, step) - 1, 0)] for step, _, _ in hits]
            new = [
                model._replace(step=step, length=min(length, span.stop - step), pull=3 * PULL)
                for model, (step, length, _) in zip(models, hits, strict=True)
            ]
            tones = with_line(passage, tones, old, new) if line else tones
    return tones, "borrowed rhythm"


def borrowed_drum(brief: Brief, name: str, kinds: tuple[Kind, ...]) -> Move:
    passage, pads = brief.passage, pads_of(brief.passage)
    donor = [
        t
        for t in _donor(brief, alike=True)
        if pads.kinds.get(t.pitch, GENERAL_MIDI.get(t.pitch)) in kinds
    ]
    tones = pads.without(brief.tones, passage.span, pads.all_of(*kinds)) if donor else brief.tones
    return tones + pads.with_hits([], donor), f"borrowed {name}"


def morphed(brief: Brief) -> Move:
    """Of the places where the two clips differ, each take gives an even share more to the second."""
    passage, donor = brief.passage, _donor(brief, alike=True)
    kinds = GENERAL_MIDI | passage.clip.kit.kinds if passage.role == "drums" else {}

    def place(tone: Tone) -> tuple[int, float]:
        order = MORPH_ORDER.index(kinds.get(tone.pitch, "percussion")) if kinds else 0
        return order, round(2 * tone.step) / 2

    sides = [dict[tuple[int, float], Tones](), dict[tuple[int, float], Tones]()]
    for side, tones in zip(sides, (brief.tones, donor), strict=True):
        for tone in sorted(tones):
            side.setdefault(place(tone), []).append(tone)
    pitches = [{key: [tone.pitch for tone in own] for key, own in side.items()} for side in sides]
    places = [
        key for key in sorted({*sides[0], *sides[1]}) if pitches[0].get(key) != pitches[1].get(key)
    ]
    luck = Random(passage.settings[SEED])
    chances = [luck.random() for _ in range(max(passage.place_of) + 1)]
    # A beat changes whole, and in every bar before the next beat does.
    places.sort(
        key=lambda key: (
            key[0],
            chances[passage.place_of[min(int(key[1]), len(passage.steps))] // passage.beat],
            -key[1],
        )
    )
    tones, share = brief.tones, (brief.take + 1) / (passage.settings[TAKES] + 1)
    for key in places[: round(share * len(places))] if donor else ():
        tones = replaced(
            tones, [t for t in tones if not t.parent and place(t) == key], sides[1].get(key, [])
        )
    for tone in (tone for tone in tones if tone.parent and not kinds):
        ringing = [t for t in tones if not t.parent and t.step < tone.step < t.end]
        tones = replaced(tones, ringing, cut_at(ringing, tone.step))
    return tones, f"step {brief.take + 1}"


CHIMAERA = ("chimaera",)
GESTURES = (
    Gesture("bars", borrowed_bars, EVERY_ROLE, CHIMAERA),
    Gesture("pitches", borrowed_pitches, PITCHED, CHIMAERA, keeps=("rhythm",)),
    *(
        Gesture(
            f"borrow-{name}", partial(borrowed_drum, name=name, kinds=kinds), ("drums",), CHIMAERA
        )
        for name, kinds in (("hats", CYMBALS), ("kick", ("kick",)), ("snare", ("snare",)))
    ),
    Gesture("onsets", borrowed_rhythm, (*LINES, "chords", "drums"), CHIMAERA),
    Gesture("morph", morphed, EVERY_ROLE, ("morph",)),
)
