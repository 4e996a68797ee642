"""Reading a second clip's notes onto the grid of the clip that borrows them."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache

from phasewalk.features.listening import ClipAnalysis, listen
from phasewalk.features.roles import Role
from phasewalk.features.voices import bass_line, skyline
from phasewalk.music.key import Key
from phasewalk.music.table import BEAT, TickNote, Ticks, tick_notes
from phasewalk.variation.editing.events import time_of
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Event
from phasewalk.variation.roles import POLICIES

#: How often the second clip is read at the same place, so that the two phrases run side by side.
SIDE_BY_SIDE = 0.25
#: How many notes before a bar may still be held in it.
LOOK_BACK = 32


@dataclass(frozen=True)
class Donor:
    clip: ClipAnalysis
    key: Key
    #: The notes to borrow, and each one's position on the second clip's own grid.
    notes: list[TickNote]
    positions: list[Ticks]
    #: False if only its rhythm can be used.
    is_alike: bool


@lru_cache(maxsize=8)
def donor_of(partner: ClipAnalysis, role: Role) -> Donor:
    """Remembered, since every passage of a long clip asks for the same."""
    wants_line, gives_line = (POLICIES[each].line == "every event" for each in (role, partner.role))
    is_alike = (role != "drums") == partner.is_pitched and (wants_line or not gives_line)
    notes = partner.heard
    if is_alike and wants_line:
        notes = bass_line(notes) if POLICIES[role].anchors == "roots" else skyline(notes)
    return Donor(
        partner,
        listen([partner]).key.key,
        tick_notes(notes),
        partner.grid.snap(notes["start"]).tolist(),
        is_alike,
    )


def excerpt(edit: Edit, donor: Donor) -> list[Event]:
    """What the donor plays in the span, on the clip's own grid and with its groove."""
    passage, grid = edit.passage, edit.passage.clip.grid
    steps = [n for n in edit.positions if (n - grid.bars.lines[0]) % grid.step == 0]
    #: By step and, for drums, by pad: how far off the nearest notes were, and those notes.
    nearest: dict[tuple[Ticks, int], tuple[Ticks, list[TickNote]]] = {}
    for note in _laid_over(edit, donor) if steps else ():
        after = bisect_right(steps, note.start)
        # Between two steps a note goes late, as in swing.
        step = min(
            reversed(steps[max(after - 1, 0) : after + 1]), key=lambda n: abs(n - note.start)
        )
        slot, late = (step, 0 if donor.clip.is_pitched else note.pitch), step - note.start
        best, notes = nearest.get(slot, (grid.step + 1, []))
        if late == best or abs(late) < abs(best):
            late += time_of(passage, step) - step
            moved = note._replace(start=note.start + late, end=min(note.end + late, edit.span.end))
            nearest[slot] = (
                step - note.start,
                [*notes, moved] if step - note.start == best else [moved],
            )
    return passage.events_of(note for _, notes in nearest.values() for note in notes)


def _laid_over(edit: Edit, donor: Donor) -> list[TickNote]:
    """The donor's bars from some bar on, quantised and in order. A shorter bar repeats."""
    (start, end, _), notes = edit.span, []
    ours, theirs = edit.passage.clip.grid.bars.lines, donor.clip.grid.bars.lines
    offset = 0 if edit.rng.random() < SIDE_BY_SIDE else edit.rng.randrange(len(theirs) - 1)
    for bar in range(
        int(ours.searchsorted(start, "right")) - 1, min(int(ours.searchsorted(end)), len(ours) - 1)
    ):
        first, stop = theirs[(bar + offset) % (len(theirs) - 1) :][:2].tolist()
        low, high = bisect_left(donor.positions, first), bisect_left(donor.positions, stop)
        bar_start, bar_end = ours[bar : bar + 2].tolist()
        for line in range(bar_start, bar_end, stop - first):
            for n in range(max(low - LOOK_BACK, 0), high):
                note, position = donor.notes[n], donor.positions[n] - first + line
                last = position + note.end - note.start
                # A note that is held well into the span is struck afresh there.
                is_held = (
                    position < start <= last - BEAT and line <= start and donor.clip.is_pitched
                )
                if is_held or (n >= low and start <= position < min(end, bar_end)):
                    notes.append(note._replace(start=max(position, start), end=last))
    return sorted(notes)
