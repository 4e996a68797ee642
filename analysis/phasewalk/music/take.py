"""Takes, and the way back from the engine's rounded view to exact notes."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT, NO_ORIGIN, Table, rounded, ticks


class Origin(Struct, frozen=True):
    """Where a note of a take came from."""

    #: 0 for the clip that was varied, and from 1 for the clips that it was crossed with.
    parent: int
    #: The note's index in that parent, or None for a wholly new note.
    index: int | None
    changed: bool


class Part(Struct, frozen=True):
    """One clip of a take, with an origin for each of its notes."""

    clip: Clip
    origins: tuple[Origin, ...]


class Take(Struct, frozen=True):
    """One result, with a part for each clip of the source."""

    parts: tuple[Part, ...]
    method: str
    seed: int
    #: The share of the varied notes that differ from the source, from 0 to 1.
    change: float
    #: JSON that records how the take was made.
    recipe: str


def realise(
    table: Table, source: Clip, partners: Sequence[Clip] = (), end: int | None = None
) -> Part:
    """Turn rounded rows into notes, copying from its parent each field that a row left alone.

    The clip ends at the tick `end`, if one is given.
    """
    length = source.length if end in (None, ticks(source.end)) else (end or 0) / BEAT - source.start
    parents = (source, *partners)
    notes, origins = [], []
    for start, pitch, stop, velocity, parent, index in table.tolist():
        if index == NO_ORIGIN:
            notes.append(Note(pitch, start / BEAT, (stop - start) / BEAT, velocity))
            origins.append(Origin(0, None, changed=True))
            continue
        model = parents[parent].notes[index]
        note = _edited(model, start, pitch, stop, velocity)
        notes.append(note)
        origins.append(Origin(parent, index, changed=parent != 0 or note is not model))
    _part_touching_notes(notes, origins)
    return Part(replace(source, notes=tuple(notes), length=length), tuple(origins))


def _edited(model: Note, start: int, pitch: int, end: int, velocity: int) -> Note:
    old_start, _, old_end, old_velocity = old = rounded(model)
    if (start, pitch, end, velocity) == old:
        return model
    onset = model.start if start == old_start else start / BEAT
    return replace(
        model,
        pitch=pitch,
        start=onset,
        duration=model.duration if (start, end) == (old_start, old_end) else end / BEAT - onset,
        velocity=model.velocity if velocity == old_velocity else velocity,
    )


def _part_touching_notes(notes: list[Note], origins: list[Origin]) -> None:
    """Notes that touch in ticks can overlap by a sliver in beats: the changed one gives way."""
    latest: dict[int, int] = {}
    for index in sorted(range(len(notes)), key=lambda i: notes[i].start):
        note = notes[index]
        before = latest.get(note.pitch)
        latest[note.pitch] = index
        if before is None:
            continue
        first = notes[before]
        sliver = first.end - note.start
        if not 1e-9 < sliver < min(1 / BEAT, first.duration, note.duration):
            continue
        if origins[before].changed:
            notes[before] = replace(first, duration=note.start - first.start)
        elif origins[index].changed:
            notes[index] = replace(note, start=first.end, duration=note.duration - sliver)
