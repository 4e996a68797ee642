"""Non-chord notes, named by how their voice reaches and leaves them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phasewalk.features.voices import separated
from phasewalk.music.table import BEAT, EARLY, Table, TickNote, Ticks, tick_notes, ticks
from phasewalk.report.harmonies import DOUBTFUL, Entry, classes_of
from phasewalk.report.subject import Subject

#: A voice does not lead from one note to the next across a longer rest.
LONGEST_REST = BEAT // 2


class Heard(NamedTuple):
    """A note, and the chords that it meets."""

    note: TickNote
    #: The index of the chord at its start, and of the last that it sounds in.
    first: int
    last: int
    is_on_beat: bool


def non_chord_notes(subject: Subject, chords: list[Entry]) -> list[Entry]:
    """Only those that move as one of the textbook kinds does, under a chord not in doubt."""
    starts = [ticks(chord["start"]) for chord in chords]
    classes = [classes_of(chord) for chord in chords]
    found = set[tuple[Ticks, int, int, Ticks, str]]()
    for part in (part for part in subject.parts if part.clip.is_pitched):
        for voice in separated(part.notes):
            for (note, *_), chord, kind in _named(_heard(voice, starts, subject), classes):
                if chords[chord]["confidence"] >= DOUBTFUL:
                    time = max(note.start, starts[chord])
                    found.add((time, note.pitch, note.parent, note.start, kind))
    listed = sorted(found)
    places = subject.ruler.places(np.array([time for time, *_ in listed], np.int64))
    return [
        place
        | {"start": time / BEAT, "onset": onset / BEAT, "pitch": pitch, "kind": kind}
        | {"part": subject.parts[part].name}
        for place, (time, pitch, part, onset, kind) in zip(places, listed, strict=True)
    ]


def _heard(voice: Table, starts: list[Ticks], subject: Subject) -> list[Heard]:
    onsets = voice["start"] + EARLY
    firsts, lasts = (
        (np.searchsorted(starts, times, "right") - 1).clip(min=0).tolist()
        for times in (onsets, np.maximum(voice["end"] - BEAT // 4, onsets))
    )
    on_beats = (subject.ruler.bars.beat_phase(onsets) < 3 * EARLY // 2).tolist()
    return list(map(Heard, tick_notes(voice), firsts, lasts, on_beats))


def _named(voice: list[Heard], classes: list[set[int]]) -> Iterator[tuple[Heard, int, str]]:
    """Each non-chord note, with the index of the chord that it is foreign to, and its kind."""

    def fits(heard: Heard, chord: int) -> bool:
        return heard.note.pitch % 12 in classes[chord]

    for n in range(1, len(voice) - 1):
        before, now, after = voice[n - 1 : n + 2]
        if fits(now, now.last) or after.note.start - now.note.end > LONGEST_REST:
            continue
        into, out = now.note.pitch - before.note.pitch, after.note.pitch - now.note.pitch
        is_joined = now.note.start - before.note.end <= LONGEST_REST
        is_held = now.first < now.last and fits(now, now.last - 1)
        is_restruck = is_joined and into == 0 and now.is_on_beat and fits(before, before.last)
        resolves = fits(after, after.first)
        if is_held or is_restruck:
            if resolves and out in (-1, -2) and after.first == now.last:
                yield now, now.last, "suspension"
        elif now.first == now.last and is_joined:
            is_prepared = fits(before, before.last)
            # Two passing notes may fill a fourth.
            if _is_step(into) and _is_step(out) and into * out > 0:
                if is_prepared or resolves:
                    yield now, now.first, "passing"
            elif resolves and (kind := _ornament(now, after, into, out, is_prepared)):
                yield now, now.first, kind


def _ornament(now: Heard, after: Heard, into: int, out: int, is_prepared: bool) -> str | None:
    """`into` and `out` are the semitones to the note and from it."""
    is_same_chord = after.first == now.first
    if abs(into) > 2 and _is_step(out) and now.is_on_beat and is_same_chord:
        return "appoggiatura"
    if not (is_prepared and _is_step(into)):
        return None
    if out == -into:
        return "neighbour"
    if now.is_on_beat or is_same_chord:
        return None
    return "escape" if into > 0 and out in (-3, -4) else None


def _is_step(semitones: int) -> bool:
    return abs(semitones) in (1, 2)
