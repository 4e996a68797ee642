"""Drafts of a part, and laying figures on the band's bars and changes."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np

from phasewalk.compose.context import Band, Context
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


def for_the_band(figures: Mapping[str, str], band: Band, least: int = 3) -> dict[str, str]:
    return suiting(figures, figures, band.usual_bar, least)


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


def with_ending(bars: list[str], ending: str, band: Band, where: Sequence[int]) -> list[str]:
    bars = list(bars)
    for number in where:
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
    steps, moves, stops = sorted(notes), [*context.moves, count], context.band.stops
    return [
        notes[step]._replace(
            length=min(
                notes[step].length, following - step, moves[bisect_left(moves, step + 1)] - step
            )
        )
        for step, following in zip(steps, [*steps[1:], count], strict=True)
        if not stops[step]
    ]
