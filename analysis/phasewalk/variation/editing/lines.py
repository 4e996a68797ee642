"""Writing a new line: an operator gives a free contour, and gets notes that fit the harmony."""

from collections.abc import Iterable, Sequence

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.events import at_pitch, notes_of, struck, without
from phasewalk.variation.editing.fitting import Wish, fitted
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Event


def with_contour(edit: Edit, pitches: Iterable[float]) -> list[TickNote]:
    """The span's notes, with a wanted pitch for each event of its line."""
    return rewritten(edit, [Wish(*pair) for pair in zip(edit.line, pitches, strict=True)])


def played_at(edit: Edit, model: Event, position: Ticks, end: Ticks) -> Event:
    """A new event of the line. Where the line has one already, that one's touch is kept."""
    own = next((event for event in edit.line if event.position == position), None)
    if own and abs(own.end - end) <= edit.passage.step // 2:
        return own
    return struck(edit.passage, own or model, position, end)


def rewritten(edit: Edit, wishes: Sequence[Wish]) -> list[TickNote]:
    """The span's notes with its line replaced. The passage's anchors stay in it."""
    passage = edit.passage
    by_position = {wish.event.position: wish for wish in wishes}
    for event in edit.line:
        if event.position in passage.anchored:
            wish = by_position.get(event.position)
            is_own = wish and (wish.event.onset, wish.event.pitch) == (event.onset, event.pitch)
            by_position[event.position] = Wish(wish.event if wish and is_own else event)
    line = [by_position[position] for position in sorted(by_position)]
    # A note that is wanted where it is stays, even a chromatic one.
    line = [
        Wish(w.event)
        if w.pitch is not None and abs(w.pitch - w.event.pitch) < 0.5 and w.event in edit.line
        else w
        for w in line
    ]
    others = without(edit.inside, edit.line)
    if all(wish.pitch is None for wish in line):
        return others + notes_of(wish.event for wish in line)
    return others + [
        note
        for wish, pitch in zip(line, fitted(edit, line, others), strict=True)
        for note in at_pitch(wish.event, pitch)
    ]
