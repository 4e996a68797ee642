"""Chords: a rhythm of the idiom or of the band, on voicings that lie clear of the other parts."""

import re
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
    locked,
    on_the_changes,
    signs_for,
    strongest,
    syncopations,
    whole_hits,
)
from phasewalk.compose.fit import Shape, fit
from phasewalk.features.changes import LIKELY
from phasewalk.features.steps import ON_BEAT, WEAK
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit

VELOCITIES = {"X": 92, "x": 80, "o": 62, "U": 88, "u": 76, "S": 88, "s": 76, "b": 82}
BROKEN = 70
PLAIN = str.maketrans("UuSs", "XxXx")
#: Where a close voicing's top note lies with no tune to make way for: the G above middle C.
USUAL_TOP = 67
#: A top note that makes way for a tune stays between these.
LOWEST_TOP, HIGHEST_TOP = 62, 72
#: A colour is left out if the tune or the bass lies a semitone from it for this share of the chord.
RUBS_FOR = 0.15
#: The lowest root of a guitar, and of a pianist's left hand over a bass.
LOWEST_STACK, LOWEST_HAND = 43, 48
#: Under this, a close voicing's note is mud.
LOWEST_VOICE = 53
#: A broken chord's note rings for up to this many steps.
RINGS = 6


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
    drafts, turns = [], in_turn(voiced, rng)
    for hits, gesture, name in islice(_rhythms(context, idiom, rng), count):
        is_broken, signs = any(hit.sign.isdigit() for hit in hits), {hit.sign for hit in hits}
        # Two notes make no broken chord.
        fitting = (
            v for v in islice(turns, len(voiced)) if not (is_broken and len({*v[0].degrees}) < 3)
        )
        voicing, chords = next(fitting, voiced[0])
        moves = bool(signs & {*"UuSs"}) and (context.is_static or rng.random() < 0.5)
        own = hits if moves else [hit._replace(sign=hit.sign.translate(PLAIN)) for hit in hits]
        notes = list(_notes(own, context, chords))
        drafts.append(draft_of(notes, gesture, name, voicing.name, "moving voices" * moves))
    return drafts


def _rhythms(context: Context, idiom: Idiom, rng: Random) -> Iterator[tuple[list[Hit], str, str]]:
    band, figures = context.band, for_the_band(idiom.chords.figures, context.band)
    ways = dict(_from_the_band(context, idiom.chords.sustain) if idiom.chords.follows else ())
    anchors = syncopations(band, 1.7) & idiom.chords.follows
    laid: dict[str, tuple[list[Hit], str, str]] = {}
    for name in in_turn([*figures, *ways], rng):
        if name not in laid:
            hits, gesture = ways.get(name), "band"
            if hits is None:
                hits = whole_hits(signs_for(figures[name], band))
                is_locked = anchors.any() and len(hits) > 1 and not re.search(r"\d", figures[name])
                hits = locked(hits, anchors, band, "x", 16) if is_locked else hits
                gesture = "locked" if is_locked else "idiom"
            hits = hits or [Hit(0, len(context.steps), "X")]
            laid[name] = on_the_changes(hits, context, "X"), gesture, name
        yield laid[name]


def _from_the_band(context: Context, sustain: int) -> Iterator[tuple[str, list[Hit]]]:
    """Its accents, and the bass's own notes with their rests, if they are syncopated."""
    band, is_offbeat = context.band, context.steps.strength < ON_BEAT
    accents = strongest(band.accents + 0.4 * (band.steps.place == 0), band, 4, 1.2)
    if band.per_bar(accents & is_offbeat) >= 0.7:
        yield "with the band", _decorated(hits_on(accents, "x", sustain), context)
    onsets = band.bass.onsets & ((band.steps.strength > WEAK) | (band.accents > 1))
    if band.per_bar(onsets & is_offbeat) >= 0.7 and band.per_bar(onsets) <= 8:
        sounds, hits = band.bass.sounds.tolist(), []
        for step, gap, _ in hits_on(onsets, "x", sustain):
            length = sum(sounds[int(step) : int(step + gap)])
            hits.append(Hit(step, length, "x" if length > 2 or band.kicks[int(step)] else "o"))
        yield "with the bass", hits


def _decorated(hits: list[Hit], context: Context) -> list[Hit]:
    """A bar's first chord is loud, and the top note rises on the last of every second bar."""
    bars = [-1, *context.steps.bar[[int(hit.step) for hit in hits]].tolist(), -1]
    return [
        hit._replace(sign="X" if before != bar else "u" if after != bar and bar % 2 else "x")
        for hit, before, bar, after in zip(hits, bars, bars[1:], bars[2:], strict=False)
    ]


def _tops(context: Context) -> list[int]:
    """Where the top note may lie: under the tune as far as is clear, and near that or over it."""
    melody, shift = context.band.melody, round(12 * context.register)
    others = melody if melody else context.band.chords
    if not others:
        return [USUAL_TOP + shift, USUAL_TOP + 4 + shift]
    under = min(max(others.level(0.15) - 2, LOWEST_TOP), USUAL_TOP + 1)
    over = others.level(0.85, of_tops=True) + 9
    other = over if over <= HIGHEST_TOP else under + (3 if under < USUAL_TOP - 2 else -3)
    return [under + shift, other + shift]


def _classes(context: Context, voicing: Voicing) -> list[list[int]]:
    """For each chord, its pitch classes in the order of the voicing's degrees."""
    changes, found = context.changes, []
    lines = context.band.melody.classes | context.band.bass.classes
    tune = np.add.reduceat(1.0 * lines, changes.firsts[:-1])
    tune /= np.diff(changes.firsts)[:, None]
    rubs = np.roll(tune, 1, axis=1) + np.roll(tune, -1, axis=1) - tune
    for chord, root in enumerate(changes.roots.tolist()):
        tones, chances, classes = changes.tones[chord], changes.chances[chord], list[int]()
        # A minor chord or a dominant takes its seventh as a colour, and any other its ninth.
        colour = "7" if tones[(root + 3) % 12] or tones[(root + 10) % 12] else "9"
        colour = colour if tones[(root + 7) % 12] else "1"
        degrees = [int(colour if d == "C" else d) for d in voicing.degrees if d != "B"]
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
            # Under a blue third, the chord has no third.
            is_blue = (
                degree == 3 and tune[chord, (root + 7 - step) % 12] >= RUBS_FOR and step in (3, 4)
            )
            classes.append(root if is_colour or is_blue else own)
        if len({*classes}) < 3 and not voicing.is_stack:
            classes += [root, (root + context.degree(chord, 5)) % 12]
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
        # Only a fifth is clear at the bottom of a guitar.
        floor = LOWEST_STACK if voicing.degrees[1:2] == ("5",) else LOWEST_HAND + 2
        floor += round(12 * context.register)
        pitches = [floor + (classes[0] - floor) % 12]
        for each in classes[1:]:
            pitches.append(pitches[-1] + (each - pitches[-1] - 1) % 12 + 1)
        return pitches[0], pitches
    pitches = sorted(top - (top - each) % 12 for each in classes)
    if pitches[0] < LOWEST_VOICE + round(12 * context.register):
        pitches = [*pitches[1:], pitches[0] + 12]
    if has_bass and len(pitches) > 3 and bass in (p % 12 for p in pitches if p - 1 in pitches):
        # The bass has the root, which would grind against the seventh under it.
        pitches = [pitch for pitch in pitches if pitch % 12 != bass]
    if len(pitches) == 2:
        pitches.insert(0, pitches[1] - 12)
    hand = pitches[0] - 3 - (pitches[0] - 3 - bass) % 12
    is_played = ("B" in voicing.degrees and hand >= LOWEST_HAND) or not has_bass
    return (hand, [hand, *pitches]) if is_played else (pitches[0], pitches)


def _notes(
    hits: list[Hit], context: Context, chords: list[tuple[int, list[int]]]
) -> Iterator[tuple[float, int, float, int]]:
    at, strength = context.changes.at.tolist(), context.steps.strength.tolist()
    allowed, firsts = context.allowed, context.changes.firsts.tolist()
    rung = dict[int, int]()
    for first, length, sign in reversed(hits):
        step = int(first)
        hand, pitches = chords[at[step]]
        if sign.isdigit():
            upper = [pitch for pitch in pitches if pitch > hand or len(pitches) < 4]
            ladder = [*upper, *(pitch + 12 for pitch in upper)] * 5
            struck = [ladder[int(sign) - 1]]
            end = min(firsts[at[step] + 1], rung.get(struck[0], len(at)), step + RINGS)
            rings: float = end - step
        elif sign in "Uu" or (sign in "Ss" and length < 8):
            struck, rings = (
                _moved(context, step, int(length), pitches, is_suspended=sign in "Ss"),
                length,
            )
        else:
            struck, rings = [hand] if sign == "b" else pitches, length
        velocity = VELOCITIES.get(sign, BROKEN + 3 * strength[step])
        for pitch in struck:
            rung[pitch] = step
            if 0 <= pitch < 128 and (allowed is None or allowed[pitch]):
                yield step, pitch, rings, velocity + 4 * (pitch == pitches[-1] and len(struck) > 1)


def _moved(
    context: Context, step: int, length: int, pitches: list[int], *, is_suspended: bool
) -> list[int]:
    """With the third, or else the top note, a step higher. As it is if that would rub.

    On one long chord, the third and the fifth both rise, to the chord a fourth above.
    """
    chord = int(context.changes.at[step])
    root, scale = int(context.changes.roots[chord]), context.scales[chord].tolist()
    third, fifth = ((root + context.degree(chord, degree)) % 12 for degree in (3, 5))
    ways = [[p for p in pitches if p % 12 == third] if is_suspended else pitches[-1:]]
    if context.is_static:
        ways.insert(0, [pitch for pitch in pitches if pitch % 12 in (third, fifth)])
    sounding = context.sounding[step : step + length].sum(axis=0).tolist()
    for old in ways:
        others = [pitch for pitch in pitches if pitch not in old]
        new = [next(p for p in range(each + 1, each + 13) if scale[p % 12]) for each in old]
        rubs = any(sounding[(pitch + side) % 12] for pitch in new for side in (-1, 1))
        if not (rubs or any((a - b) % 12 in (0, 1, 6, 11) for a in new for b in others)):
            return sorted(others + new)
    return pitches
