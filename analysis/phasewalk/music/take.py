"""Takes, and the way back from the engine's rounded view to exact notes."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from phasewalk.music.clip import Clip, Note
from phasewalk.music.form import Section
from phasewalk.music.looping import played_round
from phasewalk.music.table import BEAT, NO_ORIGIN, Table, rounded, ticks


class Origin(Struct, frozen=True):
    """Where a note of a take came from."""

    #: 0 for the clip that was varied, and from 1 for the clips that it was crossed with.
    parent: int
    #: The note's index in that parent, or None for a wholly new note.
    index: int | None
    #: False for that very note, and for its plain repeats in a longer take.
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
    #: The beats after which the longest source was repeated to fill the take, or 0 if none was.
    period: float = 0.0
    #: What it did, in a few words, such as "ghost notes, fill in bar 4".
    idea: str = ""
    #: A song's sections. Its source's loop begins again with each.
    sections: tuple[Section, ...] = ()
    #: The beats before the source's loop, such as an empty bar, which a repeating take leaves out.
    skipped: float = 0.0


def unchanged(clip: Clip) -> Part:
    return Part(clip, tuple(Origin(0, index, False) for index in range(len(clip.notes))))


def realise(
    table: Table,
    changed: Sequence[bool],
    source: Clip,
    partners: Sequence[Clip],
    end: int,
    period: float,
    sections: Sequence[Section] = (),
) -> Part:
    """Turn rounded rows into notes, copying from its parent each field that a row left alone.

    The clip ends at the tick `end`, and repeats its source every `period` beats if that is not 0.
    """
    parents, notes, origins = (source, *partners), [], []
    for (start, pitch, stop, velocity, parent, index), new in zip(
        table.tolist(), changed, strict=True
    ):
        if index == NO_ORIGIN:
            notes.append(Note(pitch, start / BEAT, (stop - start) / BEAT, velocity))
        elif not (new or period):
            notes.append(source.notes[index])
        else:
            notes.append(_edited(parents[parent].notes[index], start, pitch, stop, velocity))
        origins.append(Origin(parent, None if index == NO_ORIGIN else index, new))
    _separate_touching_notes(notes, source)
    length = source.length if end == ticks(source.end) else end / BEAT - source.start
    restarts = [section.start for section in sections]
    clip = (
        played_round(source, period, length, restarts) if period else replace(source, length=length)
    )
    return Part(replace(clip, notes=tuple(notes), selection=()), tuple(origins))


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


def _separate_touching_notes(notes: list[Note], source: Clip) -> None:
    """Notes that touch in ticks can overlap by a sliver in beats: the changed one gives way."""
    latest: dict[int, tuple[float, int]] = {}
    exact = set(map(id, source.notes))
    for start, index in sorted([(note.start, n) for n, note in enumerate(notes)]):
        note = notes[index]
        end, before = latest.get(note.pitch, (-math.inf, 0))
        if start + note.duration > end:
            latest[note.pitch] = start + note.duration, index
        if end - start <= 1e-9:
            continue
        first = notes[before]
        sliver = first.end - start
        if not 1e-9 < sliver < min(1 / BEAT, first.duration, note.duration):
            continue
        if id(first) not in exact:
            notes[before] = replace(first, duration=start - first.start)
        elif id(note) not in exact:
            notes[index] = replace(note, start=first.end, duration=note.duration - sliver)
