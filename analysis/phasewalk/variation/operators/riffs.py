"""Making a riff of a bass's repeated notes: the same few in each bar take another pitch."""

from collections.abc import Callable, Sequence

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import at_pitch, drawn, how_many
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_rolling, octaves_above
from phasewalk.variation.passage import ON_BEAT, Event
from phasewalk.variation.planning.placements import every_bar

#: In semitones, to and from the notes on either side. A jump stands out, and a neighbour does not.
AROUND_JUMP, AROUND_NEIGHBOUR = {5, 7, 8, 9, 12}, {1, 2, 3, 4, 5}


def octaves(edit: Edit) -> list[TickNote]:
    """Single notes jump an octave or, where the register has none, to the chord's fifth."""
    passage = edit.passage

    def jump(event: Event) -> int:
        if (event.position, event.pitch + 12) in octaves_above(passage):
            return 12
        is_root = event.pitch % 12 == passage.harmony(event.position).root
        return _first_in_scale(edit, event, (12, -12, 7, -5) if is_root else (12, -12))

    return _riff(edit, jump, AROUND_JUMP, len(edit.line))


def neighbours(edit: Edit) -> list[TickNote]:
    """Single notes go to the seventh below, or to the third or the second above."""
    moves = edit.rng.choice(((-2, 3, 4), (-2, -5), (3, 4, -2), (1, 2, -2)))
    # More than this in a bar would hide the root.
    most = max(round(5 * edit.passage.target.amount), 2)
    return _riff(edit, lambda event: _first_in_scale(edit, event, moves), AROUND_NEIGHBOUR, most)


def _first_in_scale(edit: Edit, event: Event, moves: Sequence[int]) -> int:
    """0 if none of the moves is."""
    members, scale = edit.passage.palette.members, edit.passage.harmony(event.position).scale
    fitting = (n for n in moves if event.pitch + n in members and (event.pitch + n) % 12 in scale)
    return next(fitting, 0)


def _riff(edit: Edit, move: Callable[[Event], int], allowed: set[int], most: int) -> list[TickNote]:
    """A riff's own notes are its tune. Only a root or a note that is struck again is free."""
    passage, line = edit.passage, edit.line
    free = {
        event.position: n
        for n, event in enumerate(line)
        if n and event.position not in passage.anchored
        if event.pitch in (line[n - 1].pitch, line[0].pitch)
    }
    # Every place is drawn, played or not, so that each bar gets the same order.
    places = drawn(
        edit.rng,
        edit.positions,
        lambda position: 1 if passage.strength(position) >= ON_BEAT else 3,
        len(edit.positions),
    )
    wanted, moves = how_many(edit, most), dict[int, int]()
    for n in (free[position] for position in places if position in free):
        by, after = move(line[n]), (*line, edit.neighbours[1] or line[0])[n + 1]
        leaps = {abs(line[n].pitch + by - event.pitch) for event in (line[n - 1], after)}
        # Two in a row would only move the repeated note.
        if by and leaps <= allowed and not moves.keys() & {n - 1, n + 1}:
            moves[n] = by
        if len(moves) == wanted:
            break
    return [
        note
        for n, event in enumerate(line)
        for note in at_pitch(event, event.pitch + moves.get(n, 0))
    ]


GESTURES = (
    Gesture("octaves", octaves, every_bar, "sharpen", {"bass": 4, "melody": 0}, ("rhythm",)),
    Gesture(
        "riff on the repeated notes",
        neighbours,
        every_bar,
        "contour",
        {"bass": 3},
        ("rhythm",),
        suits=is_rolling,
    ),
)
