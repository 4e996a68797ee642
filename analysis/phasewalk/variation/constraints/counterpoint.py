"""The rules of part writing: no parallel fifths or octaves, and no crossed voices."""

from collections.abc import Iterator

import numpy as np

from phasewalk.features.voices import LAP, outer_voices
from phasewalk.music.table import Ints, Table, TickNote, Ticks, from_rows, in_order
from phasewalk.variation.constraints.candidate import Candidate

Parallel = tuple[tuple[int, int], Ticks, Ticks]


def no_new_parallels(candidate: Candidate) -> Iterator[Ticks]:
    """Between the passage's outer voices, and those of the other parts that it is given."""
    if candidate.voices is None or not candidate.passage.clip.is_pitched:
        return
    passage, around = candidate.passage, {*candidate.around, *candidate.beside}
    before = _parallels([*passage.notes, *around], candidate.voices)
    for _, first, second in _parallels([*candidate.notes, *around], candidate.voices) - before:
        yield from (passage.position(first), passage.position(second))


def no_new_crossings(candidate: Candidate) -> Iterator[Ticks]:
    """A line stays above each voice that it was above throughout, and below likewise."""
    passage = candidate.passage
    is_line = passage.clip.is_pitched and passage.policy.line == "every event"
    if not (is_line and candidate.changed) or passage.target.directions.register:
        return
    own, changed = from_rows(passage.notes), from_rows(candidate.changed)
    for voice in candidate.voices or ():
        sides = set(np.unique(_sides(own, voice))) - {0}
        if len(sides) == 1:
            crosses = (_sides(changed, voice) == -sides.pop()).any(axis=1)
            yield from map(passage.position, changed["start"][crosses].tolist())


def _sides(notes: Table, voice: Table) -> Ints:
    """For each pair that sounds together: 1 if the note is the higher, and -1 if the lower."""
    starts, ends, pitches = (notes[field][:, None] for field in ("start", "end", "pitch"))
    together = (starts < voice["end"] - LAP) & (voice["start"] < ends - LAP)
    return np.asarray(np.sign(pitches - voice["pitch"]) * together)


def _parallels(notes: list[TickNote], others: tuple[Table, ...]) -> set[Parallel]:
    """For each: which two voices, and the onsets of the passage's own two notes."""
    own, found = outer_voices(in_order(from_rows(notes))), set[Parallel]()
    for n, voice in enumerate(own):
        for m, other in enumerate([*others, *own[n + 1 :]]):
            found |= {((n, m), *onsets) for onsets in _between(voice, other)}
    return found


def _between(voice: Table, other: Table) -> list[tuple[Ticks, Ticks]]:
    if len(other) < 2:
        return []
    # Both voices move at once, each from its note before.
    _, ours, theirs = np.intersect1d(voice["start"][1:], other["start"][1:], return_indices=True)
    first, second = (voice["pitch"][ours + n] - other["pitch"][theirs + n] for n in (0, 1))
    is_perfect = np.isin(np.abs(first) % 12, (0, 7)) & (np.abs(first) % 12 == np.abs(second) % 12)
    moves = ours[is_perfect & (voice["pitch"][ours] != voice["pitch"][ours + 1])]
    return list(
        zip(voice["start"][moves].tolist(), voice["start"][moves + 1].tolist(), strict=True)
    )
