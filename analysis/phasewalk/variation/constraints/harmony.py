"""Promises about pitch: the key, the register, the pads and the chords."""

from collections.abc import Iterable, Iterator

from phasewalk.features.voices import LAP
from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.editing.voicings import LOW, MIDDLE
from phasewalk.variation.manners import chromatic_approaches, octaves_above
from phasewalk.variation.passage import HALF_BAR, ON_BEAT, Passage, per_passage


def is_in_palette(passage: Passage, note: TickNote) -> bool:
    """Borrowed drums bring their own pads. A bass may leap an octave, or approach by a semitone."""
    return (
        note.pitch in passage.palette.members
        or (note.parent > 0 and (passage.keeps_borrowed or not passage.clip.is_pitched))
        or (passage.position(note.start), note.pitch) in chromatic_approaches(passage)
        or (passage.position(note.start), note.pitch) in octaves_above(passage)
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


def only_in_passing(candidate: Candidate) -> Iterator[Ticks]:
    """A note outside its beat's scale is not made long, or moved onto a beat."""
    passage = candidate.passage
    for note in candidate.changed if passage.clip.is_pitched else ():
        position, model = passage.position(note.start), candidate.model(note)
        harmony = passage.harmony(position, note.end)
        is_exposed = (
            passage.strength(position) >= ON_BEAT or 2 * (note.end - note.start) > passage.beat
        )
        was_so = (
            model is not None and (model.pitch - note.pitch) % 12 == 0 and model.end >= note.end
        )
        if is_exposed and not was_so and note.pitch % 12 not in harmony.scale | harmony.chord:
            yield position


def no_new_mud(candidate: Candidate) -> Iterator[Ticks]:
    """In a texture, no new second sounds below middle C, and no new third an octave lower."""
    passage = candidate.passage
    if (
        passage.policy.line == "every event"
        or not passage.clip.is_pitched
        or passage.palette.imposed
    ):
        return
    for note in (note for note in candidate.changed if note.pitch < MIDDLE and not note.parent):
        if (pairs := _close_pairs(note, candidate.notes)) and pairs - _own_close_pairs(passage):
            yield passage.position(note.start)


def _close_pairs(note: TickNote, notes: Iterable[TickNote]) -> set[frozenset[int]]:
    start, pitch, end = note[:3]
    return {
        frozenset((pitch, other.pitch))
        for other in notes
        if 0 < abs(other.pitch - pitch) <= 4
        and min(other.end, end) - max(other.start, start) > LAP
        and max(other.pitch, pitch) < (MIDDLE if abs(other.pitch - pitch) <= 2 else LOW)
    }


@per_passage
def _own_close_pairs(passage: Passage) -> set[frozenset[int]]:
    low = [note for note in passage.notes if note.pitch < MIDDLE]
    return {pair for note in low for pair in _close_pairs(note, low)}
