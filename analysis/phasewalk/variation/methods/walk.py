"""Walk: follow the clip, and now and then carry on from another place where it was alike.

Averaging the neighbours, as the thesis does, sends a short loop into a cycle. This samples one.
"""

import numpy as np

from phasewalk.dynamics.embedding import embed
from phasewalk.music.roles import ROLES
from phasewalk.music.table import Floats, Ints, Table
from phasewalk.variation.drums import kit_of, pattern_of, with_beats_from, with_hits_changed
from phasewalk.variation.figures import (
    Figure,
    embellished,
    passing_note,
    push,
    restrike,
    spread,
    tie,
)
from phasewalk.variation.lines import Line, lines_of, reshaped
from phasewalk.variation.measures import INTERVAL_EDGES
from phasewalk.variation.method import ALONGSIDE, PITCH, PITCHED, RHYTHM, TUNEFUL, Method, Move
from phasewalk.variation.parameters import Integer, Number
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.flows import flow
from phasewalk.variation.published.parameters import FLOW, LEVELS, WAVELET
from phasewalk.variation.sieve import note_sieves

NEIGHBOURS = Integer(
    "walk.neighbours", 6, "Among how many similar places the walk picks its next move.", 1, 32
)
GRAVITY = Number(
    "walk.gravity", 0.35, "How firmly a borrowed move is pulled to the pitch it had.", 0, 1
)
#: The chance, at each note away from home, of choosing again.
RESTLESSNESS = 0.35
#: What a pair of moves that the clip lacks costs: as much as landing this power of e further off.
STRANGE_MOVE = 4.0
#: Added to distances, so that an exact match is much the likeliest and yet not certain.
SOFTENING = 0.3
#: Beside the last three pitches, what else makes two places alike: the metre, and the rhythm.
PLACE_WEIGHT, GAP_WEIGHT = 0.5, 0.7
#: A groove's beat is replaced by one of this many that are likest.
LIKE_BEATS = 4
#: At full strength: the share of a groove's hits that are added, dropped and moved.
ADDED, DROPPED, MOVED = 0.4, 0.25, 0.3
#: The same for events: pushed hits, figures beside new pitches, and passing notes. A passing note
#: often finds no room, so more are tried than there are events.
PUSHED, FIGURED, PASSING = 0.7, 0.4, 1.5

LINE_FIGURES: dict[Figure, float] = {passing_note: 4, push: 3, restrike: 1.5, tie: 1.5}
CHORD_FIGURES: dict[Figure, float] = {restrike: 2, spread: 1, passing_note: 2, push: 2, tie: 1}
STRIKES: dict[Figure, float] = {restrike: 4, push: 1.5, tie: 1}


def walk_pitches(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return _path(passage, line, _read_heads(passage.derive(_detours)[id(line)], strengths, rng))

    return reshaped(passage, len(strengths), shape)


def _path(passage: Passage, line: Line, heads: Ints) -> Floats:
    """Make each head's move from where the path stands, and land in the note's sieve.

    Sieving bends a move, so of the pitches nearby the walk prefers one that makes, with the move
    before it, a pair that the clip itself has.
    """
    sieves, gravity = passage.derive(note_sieves), passage.settings[GRAVITY]
    own, width = line.pitches.astype(np.int64) - sieves.lowest, sieves.pulls.shape[1]
    places, moves = np.arange(width), own - np.roll(own, 1)
    kinds = np.searchsorted(INTERVAL_EDGES, places - places[:, None])
    played = np.searchsorted(INTERVAL_EDGES, moves)
    strange = np.full((9, 9), STRANGE_MOVE)
    strange[np.roll(played, 1), played] = 0
    aims = ((1 - gravity) * moves + gravity * own)[heads]
    with np.errstate(divide="ignore"):
        unwelcome = -np.log(sieves.pulls[line.index])
    path, last = np.tile(own, (len(heads), 1)), np.full(len(heads), played[0])
    for n, model in enumerate(line.model.tolist()[1:], 1):
        before = path[:, n - 1]
        if model < n:
            path[:, n] = path[:, model]
        else:
            off = np.abs(places - ((1 - gravity) * before + aims[:, n])[:, None])
            cost = np.log(off + SOFTENING) + unwelcome[n] + strange[last[:, None], kinds[before]]
            path[:, n] = cost.argmin(axis=1)
        last = kinds[before, path[:, n]]
    return np.asarray(path + sieves.lowest, dtype=np.float64)


def walk_figures(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [embellished(passage, passage.notes, s, _figures(passage), rng) for s in strengths]


def walk_strikes(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """The same chords in a new rhythm."""
    return [embellished(passage, passage.notes, s, STRIKES, rng) for s in strengths]


def walk_voices(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """The same chords, with voices that pass from one to the next."""
    return [
        embellished(passage, passage.notes, PASSING * s, {passing_note: 1}, rng) for s in strengths
    ]


def walk_pushes(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.role == "drums":
        return with_hits_changed(passage, rng, move=PUSHED * strengths[:, None])
    return [embellished(passage, passage.notes, s, {push: 1}, rng) for s in strengths]


def walk_both(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [
        embellished(passage, draft, FIGURED * strength, _figures(passage), rng)
        for draft, strength in zip(
            walk_pitches(passage, ALONGSIDE * strengths, rng), strengths, strict=True
        )
    ]


def walk_beats(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Replace beats by other beats that the groove reaches from much the same place."""
    pattern, beats = pattern_of(passage), passage.derive(kit_of).beats
    count = len(beats)
    states = np.hstack([np.roll(pattern, 1, axis=0).reshape(count, -1), pattern.reshape(count, -1)])
    struck = (pattern > 0).reshape(count, -1).astype(np.float64)
    place = passage.bars.phase(beats) // passage.bars.pulses[passage.bars.index(beats)]
    distance = _distances(states) + PLACE_WEIGHT * (place[:, None] % 2 != place % 2)
    distance[(_distances(struck) < 0.5) | ~struck.any(axis=1)] = np.inf
    nearest = np.argsort(distance, axis=1, kind="stable")[:, :LIKE_BEATS]
    known = np.isfinite(distance).sum(axis=1).clip(max=LIKE_BEATS)
    if not known.any():
        return []
    drafts, beat = [], np.arange(count)
    for strength in strengths:
        replaced = (rng.permutation(count) < np.ceil(strength * count)) & (known > 0)
        donors = nearest[beat, (rng.random(count) * known).astype(np.int64)]
        drafts.append(with_beats_from(passage, np.where(replaced, donors, beat)))
    return drafts


def walk_hits(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    rows = strengths[:, None]
    return with_hits_changed(passage, rng, add=ADDED * rows, drop=DROPPED * rows, move=MOVED * rows)


def _figures(passage: Passage) -> dict[Figure, float]:
    return CHORD_FIGURES if passage.role in ("chords", "piano") else LINE_FIGURES


def _distances(states: Floats) -> Floats:
    squares = (states**2).sum(axis=1)
    # Rounded, so that equal states tie exactly and not by the accidents of summation.
    squared: Floats = np.abs(squares[:, None] + squares - 2 * states @ states.T).round(9)
    return np.sqrt(squared)


def _detours(passage: Passage) -> dict[int, Ints]:
    """For each line and note, the notes to carry on from instead, as often as they are likely."""
    return {id(line): _line_detours(passage, line) for line in passage.derive(lines_of)}


def _line_detours(passage: Passage, line: Line) -> Ints:
    bars = passage.bars
    bar = bars.index(line.times)
    turns = [
        bars.phase(line.times) / np.diff(bars.lines)[bar],
        bars.beat_phase(line.times) / bars.pulses[bar],
    ]
    states = np.column_stack(
        [
            embed(np.roll(line.pitches, 1), dimension=3, loop=True) / max(line.pitches.std(), 1),
            *(PLACE_WEIGHT * wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos)),
            GAP_WEIGHT
            * embed(np.log2(np.maximum(line.gaps, passage.grid.step / 2)), dimension=2, loop=True),
        ]
    )
    moves = line.pitches - np.roll(line.pitches, 1)
    distance = np.where(moves[:, None] == moves, np.inf, _distances(states))
    nearest = np.argsort(distance, axis=1, kind="stable")[:, : passage.settings[NEIGHBOURS]]
    odds = np.cumsum((np.take_along_axis(distance, nearest, axis=1) + SOFTENING) ** -3, axis=1)
    quantiles = odds[:, -1:, None] * (np.arange(32)[:, None] + 0.5) / 32
    picks = np.take_along_axis(nearest, (odds[:, None, :] < quantiles).sum(axis=2), axis=1)
    return np.where(odds[:, -1:] > 0, picks, np.arange(len(line))[:, None])


def _read_heads(detours: Ints, strengths: Floats, rng: np.random.Generator) -> Ints:
    """For each strength and note, the source note whose move it makes."""
    count = len(detours)
    choose, home, where = rng.random((3, len(strengths), count))
    leaving, homing = choose < strengths[:, None] / 2, home > strengths[:, None]
    restless, picks = choose < RESTLESSNESS, (where * detours.shape[1]).astype(np.int64)
    ways, heads = detours.tolist(), []
    for leaves, chooses, homes, pick in zip(
        *(luck.tolist() for luck in (leaving, restless, homing, picks)), strict=True
    ):
        head, row = 0, [0]
        for n in range(1, count):
            head = (head + 1) % count
            if leaves[n] if head == n else chooses[n]:
                head = n if head != n and homes[n] else ways[head][pick[n]]
            row.append(head)
        heads.append(row)
    return np.array(heads)


WALK = Method(
    "walk",
    "New paths through the clip's own moves",
    "how much changes",
    (
        Move(walk_pitches, TUNEFUL, RHYTHM),
        Move(walk_both, TUNEFUL),
        Move(walk_strikes, ("chords",)),
        Move(walk_voices, ("chords",)),
        Move(walk_figures, PITCHED),
        Move(walk_beats, ("drums",)),
        Move(walk_hits, ("drums",)),
        Move(walk_pushes, ROLES, PITCH, last_resort=True),
        Move(walk_pitches, ("chords",), RHYTHM, last_resort=True),
    ),
    (NEIGHBOURS, GRAVITY),
    published=flow,
    published_parameters=(*FLOW, WAVELET, LEVELS),
)
