"""Fills for pitched parts: what leads from the end of a loop back to its top."""

from phasewalk.features.roles import Role
from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import cut, end_before, notes_of, struck, time_of
from phasewalk.variation.editing.lines import Wish, played_at, rewritten
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.operators.comping import new_rhythm
from phasewalk.variation.operators.flows import new_line
from phasewalk.variation.passage import OFFBEAT, Event
from phasewalk.variation.planning.placements import closing_beats

#: For each note back from the top of the loop: its semitones from the note there, in turn.
SCALE_RUN, ARPEGGIO, TURN = (1.75,), (3.5,), (1.75, 1.75, -1.75)
#: From this amount, the last beat of a run doubles its pace.
BOLD = 0.5


def _run(strides: tuple[float, ...], way: int) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """It comes from below for a `way` of 1, and folds back where the register ends."""
        passage, positions = edit.passage, _rhythm(edit)
        if not (positions and passage.line):
            return edit.inside
        pitches = [event.pitch for event in passage.line]
        low, high = min(pitches) - 3, max(max(pitches) + 3, min(pitches) + 4)
        pitch, side, contour = float(passage.line[0].pitch), -way, []
        for n in range(len(positions)):
            stride = strides[n % len(strides)] if n else 1.75
            side = side if low <= pitch + side * stride <= high else -side
            contour.append(pitch := pitch + side * stride)
        start, model = time_of(passage, positions[0]), (edit.line or passage.line)[-1]
        wishes = [Wish(cut(event, start)) for event in edit.line if event.position < positions[0]]
        ends = [*positions[1:], edit.span.end]
        for position, after, wanted in zip(positions, ends, reversed(contour), strict=True):
            new = played_at(edit, model, position, end_before(passage, position, after))
            wishes.append(Wish(new, wanted, 2))
        return rewritten(edit, wishes)

    return operator


def _struck_chords(*, is_broken: bool) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """The chord that sounds is struck on every step and grows, or its notes climb in turn."""
        passage, positions, notes = edit.passage, _rhythm(edit), list[TickNote]()
        chords = [event for event in passage.events if len(event.notes) > 1]
        if not (positions and chords):
            return edit.inside
        ends = [*positions[1:], edit.span.end]
        for n, (position, after) in enumerate(zip(positions, ends, strict=True)):
            chord = next((e for e in reversed(chords) if e.position <= position), chords[0])
            upper = chord.notes[len(chord.notes) > 3 :]
            one = (upper[(n - len(positions)) % len(upper)],)
            model = Event(chord.position, one if is_broken else upper)
            new = struck(passage, model, position, end_before(passage, position, after))
            gain = 0.8 + 0.3 * (n + 1) / len(positions)
            notes += [note._replace(velocity=round(gain * note.velocity)) for note in new.notes]
        return (
            notes_of(
                cut(e, time_of(passage, positions[0]))
                for e in edit.events
                if e.position < positions[0]
            )
            + notes
        )

    return operator


def _rhythm(edit: Edit) -> list[int]:
    """Eighths, with the clip's finer steps in the last beat, and from after the last anchor."""
    passage = edit.passage
    is_fine = passage.target.amount >= BOLD or edit.rng.random() < 0.4
    anchors = [n for n in passage.anchored if n < edit.span.end - passage.beat]
    return [
        n
        for n in edit.positions
        if n > max(anchors, default=n - 1)
        and (passage.strength(n) >= OFFBEAT or (is_fine and n >= edit.span.end - passage.beat))
    ]


LINES: dict[Role, float] = {"melody": 1, "bass": 1, "piano": 1}
TUNES: dict[Role, float] = {**LINES, "chords": 0.6}
GESTURES = (
    Gesture("run up", _run(SCALE_RUN, 1), closing_beats, "fill", {**TUNES, "bass": 3, "melody": 3}),
    Gesture("run down", _run(SCALE_RUN, -1), closing_beats, "fill", TUNES),
    Gesture("arpeggio", _run(ARPEGGIO, 1), closing_beats, "fill", LINES),
    Gesture("turnaround", _run(TURN, -1), closing_beats, "fill", LINES),
    Gesture("new last notes", new_line, closing_beats, "fill", dict.fromkeys(LINES, 0.4)),
    Gesture("chord roll", _struck_chords(is_broken=False), closing_beats, "fill", {"chords": 3}),
    Gesture("broken chord", _struck_chords(is_broken=True), closing_beats, "fill", {"chords": 3}),
    Gesture("stabs", new_rhythm, closing_beats, "fill", {"chords": 0.4}),
)
