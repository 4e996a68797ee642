"""Drafts of a part, and laying figures on the band's bars and changes."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np

from phasewalk.compose.context import Band, Context
from phasewalk.features.steps import DOWNBEAT, ON_BEAT, WEAK
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit, bar_of, hits_in, suiting, tail_of
from phasewalk.music.table import Floats, Mask

T = TypeVar("T")
#: The columns of a draft's notes. Times are in steps.
START, PITCH, LENGTH, VELOCITY = range(4)


class Draft(NamedTuple):
    #: In order. Shape (notes, 4).
    notes: Floats
    #: Where its figure came from, such as "idiom" or "kick". The critic knows these.
    gesture: str
    #: Its figure's name, and then those of what was done with it.
    idea: tuple[str, ...]


def draft_of(notes: Sequence[Sequence[float]], gesture: str, *idea: str) -> Draft:
    return Draft(
        np.array(sorted(map(tuple, notes)), float).reshape(-1, 4),
        gesture,
        tuple(filter(None, idea)),
    )


def in_turn(things: Sequence[T], rng: Random) -> Iterator[T]:
    """Without end, in a shuffled order, so that each comes once before any comes again."""
    while things:
        yield from rng.sample(things, len(things))


def for_the_band(figures: Mapping[str, str], band: Band) -> dict[str, str]:
    return suiting(figures, figures, band.usual_bar, least=3)


def endings_for(endings: Mapping[str, T], texts: Mapping[str, str], band: Band) -> dict[str, T]:
    """Those in the band's division of the beat, if any are."""
    is_triple = band.usual_bar.cell % 3 == 0
    own = {k: v for k, v in endings.items() if (len(texts[k].split()[0]) == 3) == is_triple}
    return own or dict(endings)


def speed_of(idiom: Idiom, band: Band) -> int:
    """2 where the idiom is written at half its usual tempo, as trap is at 70."""
    return 2 if idiom.half_tempo and band.tempo < 0.68 * idiom.tempo[0] else 1


def signs_for(text: str, band: Band, speed: int = 1) -> list[str]:
    """For each of the band's bars."""
    return [bar_of(text, number, bar, speed) for number, bar in enumerate(band.bars)]


def with_ending(bars: list[str], ending: str, band: Band) -> list[str]:
    bars = list(bars)
    for number in band.phrase_ends:
        tail = tail_of(ending, band.bars[number])[-(len(bars[number]) // 2) :]
        bars[number] = bars[number][: -len(tail)] + tail
    return bars


def whole_hits(bars: Sequence[str], speed: int = 1) -> list[Hit]:
    """Only those that start on a step."""
    return [hit for hit in hits_in("".join(bars), speed) if hit.step % 1 == 0]


def hits_on(onsets: Mask, sign: str, longest: float) -> list[Hit]:
    """Another part's rhythm, with each note held to the next."""
    steps = np.flatnonzero(onsets)
    gaps = np.diff(steps, append=len(onsets)).clip(max=longest)
    return [Hit(step, gap, sign) for step, gap in zip(steps.tolist(), gaps.tolist(), strict=True)]


def strongest(weights: Floats, band: Band, most: int, least: float) -> Mask:
    """In each bar, up to `most` steps for every sixteen, of which no two are neighbours."""
    chosen, rest = np.zeros(len(weights), bool), weights.tolist()
    for first, bar in zip(band.steps.firsts.tolist(), band.bars, strict=False):
        own = list[int]()
        for step in sorted(range(first, first + bar.steps), key=lambda step: -rest[step]):
            if rest[step] < least or len(own) >= max(round(most * bar.steps / bar.cell / 4), 2):
                break
            own += [] if step - 1 in own or step + 1 in own else [step]
        chosen[own] = True
    return chosen


def locked(hits: Sequence[Hit], anchors: Mask, band: Band, sign: str, longest: float) -> list[Hit]:
    """With a note on every anchor: the nearest that lies on none, or else a new one of this sign.

    A note between the eighths goes if nobody else plays there or it would flam with an anchor.
    """
    notes, is_anchor = {int(hit.step): hit for hit in hits}, anchors.tolist()
    strength, is_shared = band.steps.strength.tolist(), band.struck.tolist()
    steps = sorted(notes)
    rests = {a: b - a - notes[a].length for a, b in pairwise([*steps, len(anchors)])}
    for step in (step for step in np.flatnonzero(anchors).tolist() if step not in notes):
        near = [step - 1, step + 1, *([step + 2] if strength[step] < ON_BEAT else [])]
        free = (n for n in near if n in notes and not is_anchor[n] and strength[n] < DOWNBEAT)
        moved = next(free, None)
        notes[step] = Hit(step, longest, sign) if moved is None else notes.pop(moved)
        rests[step] = 0 if moved is None else rests[moved]
    # A long note beside an anchor would take its weight.
    for step in [n for n, hit in notes.items() if hit.length > 2 and strength[n] < DOWNBEAT]:
        if not is_anchor[step] and any(is_anchor[max(step - 2, 0) : step + 2]):
            del notes[step]
    has_sixteenths = any(s and not w for s, w in zip(is_shared, strength, strict=True))
    steps = [
        step
        for step in sorted(notes)
        if is_anchor[step]
        or strength[step] > WEAK
        or (has_sixteenths and not (is_anchor[step - 1] and strength[step - 1] < ON_BEAT))
    ]
    # A note that reached the next one, or nearly, still does.
    return [
        Hit(a, max(min(b - a - rests[a], longest), 1), notes[a].sign)
        if rests[a] <= 1 < notes[a].length
        else Hit(a, min(notes[a].length, b - a), notes[a].sign)
        for a, b in pairwise([*steps, len(anchors)])
    ]


def syncopations(band: Band, least: float) -> Mask:
    """The steps off the beat that have at least this accent, up to two in a bar."""
    return strongest(band.accents * (band.steps.strength < ON_BEAT), band, 2, least)


def on_the_changes(hits: Sequence[Hit], context: Context, sign: str) -> list[Hit]:
    """With a note on each change, and none held over one. A new note gets this sign.

    A figure that keeps off the bar lines may come in up to a beat late. A push takes the place of
    the note on the beat after it.
    """
    notes, count = {int(hit.step): hit for hit in hits}, len(context.steps)
    lines = context.steps.firsts[:-1].tolist()
    is_offbeat = 4 * sum(line in notes for line in lines) <= len(lines)
    longest = max(hit.length for hit in hits)
    for move, following in zip(context.moves, [*context.moves[1:], count], strict=True):
        beat = context.pushes.get(move)
        late = min(context.band.usual_bar.cell, following - move) if is_offbeat and not beat else 1
        if not any(step in notes for step in range(move, move + late)):
            notes[move] = Hit(move, longest, sign)
        if beat and not any(roll.onsets[beat % count] for roll in context.band.pitched[:2]):
            held = notes.pop(beat, Hit(beat, 0, sign))
            notes.pop(move + 1, None)
            notes[move] = Hit(move, max(beat - move + held.length, notes[move].length), sign)
    steps, moves, stops = sorted(notes), [*context.moves, count], context.band.stops.tolist()
    return [
        Hit(a, min(notes[a].length, min(b, moves[bisect_right(moves, a)]) - a), notes[a].sign)
        for a, b in pairwise([*steps, count])
        if not stops[a]
    ]
