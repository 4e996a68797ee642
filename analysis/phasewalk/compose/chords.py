"""Chords: a rhythm of the idiom or of the bass, on voicings that lie clear of the other parts."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import FORBIDDEN, Context
from phasewalk.compose.drafts import (
    Draft,
    draft_of,
    for_the_band,
    hits_on,
    in_turn,
    on_the_changes,
    signs_for,
    whole_hits,
)
from phasewalk.compose.fit import Shape, fit
from phasewalk.features.changes import LIKELY
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit

VELOCITIES = {"X": 92, "x": 80, "o": 62, "b": 82}
BROKEN = 70
#: Where a close voicing's top note lies with no tune to make way for: the G above middle C.
USUAL_TOP = 67
#: Under the lowest of these a close voicing is mud, and over the highest it is thin.
LOWEST_TOP, HIGHEST_TOP = 59, 81
#: A colour is left out if the tune lies a semitone from it for this share of the chord.
RUBS_FOR = 0.15
#: The lowest root of a guitar, and of a pianist's left hand over a bass.
LOWEST_STACK, LOWEST_HAND = 40, 43


class Voicing(NamedTuple):
    name: str
    degrees: tuple[str, ...]
    #: Its degrees go up from the root in their order. Otherwise they lie close, in any inversion.
    is_stack: bool


def write_chords(context: Context, idiom: Idiom, count: int, rng: Random) -> list[Draft]:
    voicings = [
        Voicing(name, tuple(text.split()), is_stack)
        for table, is_stack in ((idiom.chords.voicings, False), (idiom.chords.stacks, True))
        for name, text in table.items()
    ]
    ways = [(voicing, top) for voicing in voicings for top in _tops(context)]
    classes = {voicing: _classes(context, voicing) for voicing in voicings}
    lines = fit([_top_line(classes[voicing], top) for voicing, top in ways], context)
    voiced = [
        (
            voicing,
            [
                _voiced(context, n, own, top, voicing)
                for n, (own, top) in enumerate(zip(classes[voicing], line.tolist(), strict=True))
            ],
        )
        for (voicing, _), line in zip(ways, lines, strict=True)
    ]
    plans = zip(islice(_rhythms(context, idiom, rng), count), in_turn(voiced, rng), strict=False)
    return [
        draft_of(list(_notes(hits, context, chords)), gesture, name, voicing.name)
        for (hits, gesture, name), (voicing, chords) in plans
    ]


def _rhythms(context: Context, idiom: Idiom, rng: Random) -> Iterator[tuple[list[Hit], str, str]]:
    band, figures = context.band, for_the_band(idiom.chords.figures, context.band)
    follows = idiom.chords.follows and 2 <= band.bass.onsets.sum() / len(band.bars) <= 5
    for name in in_turn([*figures, *([""] if follows else [])], rng):
        if name:
            bars, other = signs_for(figures[name], band), rng.choice(list(figures))
            # The last bar of a phrase may end as another figure does.
            for number in band.phrase_ends if rng.random() < 0.5 else ():
                half = len(bars[number]) // 2
                bars[number] = bars[number][:half] + signs_for(figures[other], band)[number][half:]
            hits = whole_hits(bars) or [Hit(0, len(context.steps), "X")]
        else:
            hits = hits_on(band.bass.onsets, "x", 8)
            hits = [
                h._replace(sign="X") if context.steps.place[int(h.step)] == 0 else h for h in hits
            ]
        yield (
            on_the_changes(hits, context, "X"),
            "idiom" if name else "bass",
            name or "with the bass",
        )


def _tops(context: Context) -> list[int]:
    """Where the top note may lie: just under the tune, or else over it as well."""
    melody, shift = context.band.melody, round(12 * context.register)
    others = melody if melody else context.band.chords
    if not others:
        return [USUAL_TOP + shift, USUAL_TOP + 4 + shift]
    low = int(np.percentile(others.lowest[others.sounds], 10)) - 3
    high = int(np.percentile(others.highest[others.sounds], 90)) + 10
    tops = [min(max(low, LOWEST_TOP), USUAL_TOP + 3)]
    tops += [high] if low < LOWEST_TOP and high <= HIGHEST_TOP else []
    return [top + shift for top in tops]


def _classes(context: Context, voicing: Voicing) -> list[list[int]]:
    """For each chord, its pitch classes in the order of the voicing's degrees."""
    changes, found = context.changes, []
    tune = np.add.reduceat(1.0 * context.band.melody.classes, changes.firsts[:-1])
    tune /= np.diff(changes.firsts)[:, None]
    rubs = np.roll(tune, 1, axis=1) + np.roll(tune, -1, axis=1) - tune
    for chord, root in enumerate(changes.roots.tolist()):
        tones, chances, classes = changes.tones[chord], changes.chances[chord], list[int]()
        degrees = [int(d) for d in voicing.degrees if d != "B"]
        if changes.are_written and not voicing.is_stack:
            classes = changes.symbol(chord).classes
            classes = [c for c in classes if len(classes) < 5 or c != (root + 7) % 12]
            degrees = []
        elif not voicing.is_stack and 7 not in degrees:
            seventh = (root + context.degree(chord, 7)) % 12
            degrees += [7] if tones[seventh] and chances[seventh] >= LIKELY else []
        for degree in degrees:
            step = context.degree(chord, 2 if degree == 9 else degree)
            own = (root + step) % 12
            is_colour = degree > 5 and (rubs[chord, own] >= RUBS_FOR or step == 1)
            if (
                degree == 3
                and step == 4
                and tune[chord, (own + 1) % 12] > max(0.35, 2 * tune[chord, own])
            ):
                own = (own + 1) % 12
            classes.append(root if is_colour else own)
        if context.allowed is not None:
            classes = [c for c in classes if context.allowed[60 + c]] or classes[:1]
        found.append(classes if voicing.is_stack else list(dict.fromkeys(classes)))
    return found


def _top_line(classes: list[list[int]], top: int) -> Shape:
    """A top note with a semitone under it is harsh, and so is a semitone at the bottom."""
    costs = np.full((len(classes), 12), FORBIDDEN)
    for row, own in zip(costs, classes, strict=True):
        for each in own:
            foot = min((c for c in own if c != each), key=lambda c: (c - each) % 12, default=each)
            row[each] = 1.5 * ((each - 1) % 12 in own) + 0.8 * ((foot + 1) % 12 in own)
    return Shape(np.full(len(classes), top), np.full(len(classes), 0.14), costs)


def _voiced(
    context: Context, chord: int, classes: list[int], top: int, voicing: Voicing
) -> tuple[int, list[int]]:
    """The left hand's note, and the chord's pitches from the lowest."""
    bass, has_bass = int(context.changes.basses[chord]), bool(context.band.bass)
    if voicing.is_stack:
        floor = LOWEST_STACK + 3 + round(12 * context.register)
        pitches = [floor + (classes[0] - floor) % 12]
        for each in classes[1:]:
            pitches.append(pitches[-1] + (each - pitches[-1] - 1) % 12 + 1)
        return pitches[0], pitches
    pitches = sorted(top - (top - each) % 12 for each in classes)
    hand = pitches[0] - 3 - (pitches[0] - 3 - bass) % 12
    is_played = ("B" in voicing.degrees and hand >= LOWEST_HAND) or not has_bass
    if has_bass and hand < LOWEST_HAND:
        return pitches[0], pitches
    return hand, [hand] * is_played + pitches


def _notes(
    hits: list[Hit], context: Context, chords: list[tuple[int, list[int]]]
) -> Iterator[tuple[float, int, float, int]]:
    at, strength, allowed = (
        context.changes.at.tolist(),
        context.steps.strength.tolist(),
        context.allowed,
    )
    for step, length, sign in hits:
        hand, pitches = chords[at[int(step)]]
        upper = [pitch for pitch in pitches if pitch > hand]
        if sign.isdigit():
            ladder = [*upper, *(pitch + 12 for pitch in upper), *pitches * 4]
            struck = [ladder[int(sign) - 1]]
        else:
            struck = [hand] if sign == "b" else pitches
        velocity = VELOCITIES.get(sign, BROKEN + 2 * strength[int(step)])
        for pitch in (p for p in struck if 0 <= p < 128 and (allowed is None or allowed[p])):
            yield step, pitch, length, velocity + 4 * (pitch == pitches[-1] and len(struck) > 1)
