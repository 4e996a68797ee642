"""Mending a candidate: small corrections that are always made, and restoring the source."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from phasewalk.features.events import TOGETHER
from phasewalk.music.table import BEAT, FAR, TickNote, Ticks, ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.constraints.harmony import is_in_palette
from phasewalk.variation.passage import HALF_BAR, Passage, per_passage
from phasewalk.variation.statements import repeats_of

#: A changed note is dropped, and not cut shorter than this.
SHORTEST = BEAT // 16


def tidied(candidate: Candidate) -> list[TickNote]:
    """In order, with each changed note on the grid, inside the passage and in the palette."""
    passage = candidate.passage
    placed = (_placed(candidate, note) for note in candidate.changed)
    notes = list(passage.originals.intersection(candidate.notes))
    struck = {(note.start, note.pitch) for note in notes}
    for note in placed:
        if note and (note.start, note.pitch) not in struck:
            struck.add((note.start, note.pitch))
            notes.append(note)
    notes.sort()
    return notes if passage.target.lock == "rhythm" else _separated(candidate, notes)


def restored(candidate: Candidate, faults: Iterable[Ticks]) -> list[TickNote]:
    """As it was before in each half bar that holds a fault, and in a tune's repeats of those."""
    passage, edges = candidate.passage, _half_bars(candidate.passage)
    if passage.policy.repeats_by == "figure":
        faults = [repeat for position in set(faults) for repeat in repeats_of(passage, position)]
    faulty = {bisect_right(edges, position) for position in faults}

    def is_faulty(note: TickNote) -> bool:
        return bisect_right(edges, passage.position(note.start)) in faulty

    # A held note that goes would leave a hole where the notes that it replaced were.
    for note in filter(is_faulty, candidate.changed):
        if note.end - note.start > 2 * passage.beat:
            first, last = (bisect_right(edges, t) for t in (note.start, note.end - passage.beat))
            faulty.update(range(first + 1, last + 1))
    kept = [note for note in candidate.notes if not is_faulty(note)]
    return kept + list(filter(is_faulty, candidate.before or passage.notes))


@per_passage
def _half_bars(passage: Passage) -> list[Ticks]:
    return [position for position, step in passage.steps.items() if step.strength >= HALF_BAR]


@per_passage
def _source_onsets(passage: Passage) -> frozenset[Ticks]:
    return frozenset(note.start for note in passage.notes)


def _placed(candidate: Candidate, note: TickNote) -> TickNote | None:
    passage, model = candidate.passage, candidate.model(note)
    start, pitch, end, velocity, parent, origin = note
    if start not in _source_onsets(passage) and not (parent and passage.keeps_borrowed):
        # The notes of a spread chord follow their step.
        steps = (passage.steps.get(passage.position(start - late)) for late in (0, TOGETHER))
        step = next(filter(None, steps), None)
        if step is None:
            return None
        if not step.time <= start <= step.time + TOGETHER:
            start, end = step.time, end + step.time - start
    end = min(end, max(model.end, passage.end) if model else passage.end)
    bends = passage.clip.clip.bends
    if (bend := bisect_right(bends, start, key=lambda span: ticks(span[0]))) < len(bends):
        end = min(end, ticks(bends[bend][0]))
    keeps_pitch = passage.target.lock == "pitch" or not passage.clip.is_pitched
    if not (keeps_pitch or is_in_palette(passage, note)):
        pitch = passage.palette.nearest(pitch)
    if not (model and model.velocity == velocity):
        velocity = min(max(velocity, 1), 127)
    if end - start < _shortest(passage, note):
        return None
    return TickNote(start, pitch, end, velocity, parent, origin)


def _shortest(passage: Passage, note: TickNote) -> Ticks:
    model = passage.by_origin.get(note.origin) if note.parent == 0 else None
    return min(model.end - model.start, SHORTEST) if model else 1


def _separated(candidate: Candidate, notes: list[TickNote]) -> list[TickNote]:
    """End notes where a new one of their pitch begins or, in a line, where any new one does."""
    passage = candidate.passage
    is_line, originals = passage.policy.line == "every event", passage.originals
    around, heard = set(candidate.around), _heard_around(passage)
    #: The next onset of each pitch, and whether that note has changed.
    following: dict[int, tuple[Ticks, bool]] = {}
    #: The later onsets of the line, the nearest last, and whether each is new.
    entries: list[tuple[Ticks, bool]] = []
    # In a texture, only a pitch that has a changed note can need cutting.
    pitches = {n.pitch for n in (*notes, *around) if is_line or n not in originals}
    result = [note for note in notes if note.pitch not in pitches]
    for note in sorted([n for n in (*notes, *around) if n.pitch in pitches], reverse=True):
        is_changed = note not in originals and note not in around
        model = candidate.model(note) if is_changed else note
        if note not in around:
            onset, is_next_changed = following.get(note.pitch, (FAR, False))
            end = min(note.end, onset) if is_changed or is_next_changed else note.end
            for entry, is_new in reversed(entries):
                if entry >= end:
                    break
                overlapped = model is not None and model.end > entry and not is_new
                if entry > note.start + TOGETHER and not overlapped:
                    end = entry
            if end < note.end and end - note.start < _shortest(passage, note):
                if is_changed:
                    continue
                # An unchanged note is never dropped, so the overlap is left for the constraints.
                end = note.end
            result.append(note._replace(end=end) if end < note.end else note)
        following[note.pitch] = note.start, is_changed
        if is_line and (note not in around or note.origin in heard):
            entries.append((note.start, model is None))
    return sorted(result)


@per_passage
def _heard_around(passage: Passage) -> frozenset[int]:
    """The `origin` of each note round the passage that is not muted or outside the loop."""
    origins = [note.origin for note in passage.around]
    unheard = passage.clip.unheard["origin"]
    return frozenset(origins).difference(unheard[np.isin(unheard, origins)].tolist())
