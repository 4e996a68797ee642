"""Promises about pitch: the key, the register, the pads and the chords."""

from collections.abc import Iterator

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.passage import HALF_BAR, Passage


def is_in_palette(passage: Passage, note: TickNote) -> bool:
    """Borrowed drums bring their own pads."""
    return note.pitch in passage.palette.members or (
        note.parent > 0 and not passage.clip.is_pitched
    )


def in_palette(candidate: Candidate) -> Iterator[Ticks]:
    """A changed note lies in the scale and the register, or on a known pad."""
    passage = candidate.passage
    return (passage.position(n.start) for n in candidate.changed if not is_in_palette(passage, n))


def in_chord(candidate: Candidate) -> Iterator[Ticks]:
    """Where the chord is sure, a new note that is long or on a strong beat belongs to it."""
    passage = candidate.passage
    for note in candidate.changed:
        position, model = passage.position(note.start), candidate.model(note)
        harmony = passage.harmony(position, note.end)
        is_new = model is None or model.pitch != note.pitch
        is_exposed = passage.strength(position) >= HALF_BAR or note.end - note.start > passage.beat
        fits = note.pitch % 12 in harmony.chord or note.pitch % 12 in harmony.sounding
        if harmony.is_sure and is_new and is_exposed and not fits:
            yield position
