"""Steering: after its gestures, a take is edited step by step until it has gone as far as asked."""

import math
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from random import Random

from phasewalk.music.table import TickNote
from phasewalk.variation.constraints import enforced, faults_of
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.constraints.mending import tidied
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Passage, Span
from phasewalk.variation.steering import density, register, syncopation
from phasewalk.variation.steering.moves import Direction, Move, with_moves

#: By the names in `Directions`, in the order in which they are followed.
DIRECTIONS: dict[str, Direction] = {
    "register": register.DIRECTION,
    "density": density.DIRECTION,
    "syncopation": syncopation.DIRECTION,
}
#: The constraints may undo some moves, so others are tried in their place this often.
MOST_ROUNDS = 6


def word_for(name: str, value: float) -> str:
    return DIRECTIONS[name].words[value > 0]


def is_on_course(passage: Passage, notes: list[TickNote]) -> bool:
    """Under any direction, a gesture leaves all three measures much as they were, and goes
    against none that is asked for."""
    if not (any(passage.target.directions) and passage.target.change):
        return True
    for name, direction in DIRECTIONS.items():
        moved = direction.measure(passage, notes) - direction.measure(passage, passage.notes)
        slack, asked = direction.slack(passage), getattr(passage.target.directions, name)
        if abs(moved) > slack or (asked and moved * math.copysign(1, asked) < -slack / 8):
            return False
    return True


def steered(candidate: Candidate, rng: Random, take: int) -> tuple[list[TickNote], tuple[str, ...]]:
    """Its notes, and a word for each direction in which they have moved."""
    words = []
    for name, direction in DIRECTIONS.items():
        if value := getattr(candidate.passage.target.directions, name):
            notes = _along(direction, value, candidate, rng, take)
            words += [word_for(name, value)] if notes != candidate.notes else []
            candidate = candidate.with_notes(notes)
    return candidate.notes, tuple(words)


def _along(
    direction: Direction, value: float, candidate: Candidate, rng: Random, take: int
) -> list[TickNote]:
    passage, notes, sign = candidate.passage, candidate.notes, math.copysign(1, value)
    span, tried = Span(passage.start, passage.end), set[object]()
    # What a gesture did on the way counts, unless the method is meant to change anything.
    start = direction.measure(passage, passage.notes if passage.target.change else notes)
    wanted = stride = 0.0
    done = sign * (direction.measure(passage, notes) - start)
    for round_ in range(MOST_ROUNDS):
        edit = Edit(passage, notes, span, abs(value), rng, candidate.context, take, 0)
        moves = [m for m in direction.moves(edit, value > 0) if _identity(m) not in tried]
        if round_ == 0:
            wanted = direction.distance(edit, value > 0, sum(move.size for move in moves))
            stride = direction.stride(passage, wanted / abs(value))
        is_far = wanted - done > stride
        step = stride if is_far else wanted - done
        if not (
            chosen := _enough(
                moves, step, must_move=is_far or notes == candidate.notes or done <= 0
            )
        ):
            break
        tried.update(map(_identity, chosen))
        new = _made(candidate.with_notes(notes), edit, chosen)
        gone = sign * (direction.measure(passage, new) - start)
        if gone - done > chosen[0].least * chosen[0].size:
            notes, done = new, gone
    return notes


def _identity(move: Move) -> object:
    return tuple(note[:2] for note in (*move.removed, *move.added))


def _enough(moves: list[Move], wanted: float, *, must_move: bool) -> list[Move]:
    """Those with the lowest keys, whose sizes add up nearest to what is wanted."""
    chosen: list[Move] = []
    for _, run in groupby(sorted(moves, key=attrgetter("key")), attrgetter("key")):
        together = list(run)
        size = sum(move.size for move in together)
        if size / 2 > wanted and (chosen or not must_move):
            break
        chosen, wanted = chosen + together, wanted - size
        if together[0].least:
            break
    return chosen


def _made(before: Candidate, edit: Edit, moves: list[Move]) -> list[TickNote]:
    """A move that breaks a promise is left out whole, since half of one would be a slip."""
    passage = before.passage

    def after(moves: list[Move]) -> Candidate:
        return replace(before, notes=with_moves(edit, moves), before=before.notes)

    for _ in range(MOST_ROUNDS if not moves[0].least else 0):
        faults = set(faults_of(before.with_notes(tidied(after(moves)))))
        bad = [
            move
            for move in moves
            if any(passage.position(note.start) in faults for note in (*move.removed, *move.added))
        ]
        if not bad:
            break
        # What a tune repeats changes alike, or not at all.
        keys = {move.key for move in bad} if passage.policy.repeats_by == "figure" else set()
        moves = [move for move in moves if move not in bad and move.key not in keys]
    return (enforced(after(moves)) or (before.notes, 0))[0]
