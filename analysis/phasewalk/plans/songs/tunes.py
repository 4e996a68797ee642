"""Choosing a contrast's tune, and varying the bars that come again in it."""

from random import Random

import numpy as np

from phasewalk.compose.context import AVOID, Context
from phasewalk.compose.drafts import LENGTH, PITCH, START, Draft
from phasewalk.features.steps import ON_BEAT
from phasewalk.music.table import Floats

#: A tune hammers if one pitch has more than this share of its notes.
HAMMERING = 0.45
#: In semitones: a major sixth.
WIDEST_LEAP = 9
#: The share of repeated bars that get one more note. Real contrasts repeat a quarter of their bars.
EMBELLISHED = 0.7


def faults_of(tune: Draft) -> int:
    """How many ways it is hard to sing or dull."""
    pitches = tune.notes[:, PITCH].astype(np.int64)
    hammers = np.bincount(pitches).max() > HAMMERING * len(pitches)
    return int(hammers) + int((np.abs(np.diff(pitches)) > WIDEST_LEAP).any())


def embellished(tune: Draft, context: Context, rng: Random) -> Draft:
    """A bar whose rhythm has come before gets a passing note, as for a line with more syllables."""
    notes, starts = tune.notes.copy(), tune.notes[:, START].astype(np.int64)
    bars, rhythms, added = context.steps.bar[starts], set[bytes](), list[Floats]()
    for bar in np.unique(bars):
        own = np.flatnonzero(bars == bar)
        rhythm = context.steps.place[starts[own]].tobytes()
        if rhythm in rhythms and rng.random() < EMBELLISHED:
            options = [(n, new) for n in own for new in _links(notes[n : n + 2], context)]
            if options:
                passing = [(n, new) for n, new in options if new[PITCH] != notes[n, PITCH]]
                n, new = rng.choice(passing or options)
                notes[n, LENGTH] = min(notes[n, LENGTH], new[START] - notes[n, START])
                added.append(new)
        rhythms.add(rhythm)
    notes = np.vstack([notes, *added])
    return tune._replace(notes=notes[notes[:, START].argsort()])


def _links(pair: Floats, context: Context) -> list[Floats]:
    """Notes of half a beat that may lead from the first of two notes to the second."""
    if len(pair) < 2:
        return []
    (first, second), steps = pair, context.steps
    stop = int(second[START])
    start = stop - (1 if steps.cells[steps.bar[stop]] == 3 else 2)
    bar = steps.bar[int(first[START])]
    # The first note keeps at least as long, and no rest comes between.
    has_room = first[START] + stop - start <= start <= first[START] + first[LENGTH]
    if not has_room or steps.bar[start] != bar or steps.strength[[start, stop]].max() < ON_BEAT:
        return []
    old, goal = int(first[PITCH]), int(second[PITCH])
    passing = [p for p in range(min(old, goal) + 1, max(old, goal)) if abs(goal - p) <= 2]
    (costs,) = context.costs_of(np.array([start]), np.array([stop]))
    fitting = (p for p in (*passing, old) if costs[p % 12] < AVOID)
    allowed = (p for p in fitting if context.allowed is None or context.allowed[p])
    return [np.array([start, pitch, stop - start, 0.9 * first[-1]]) for pitch in allowed]
