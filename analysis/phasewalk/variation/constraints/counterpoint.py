"""The rule against parallel fifths and octaves."""

from collections.abc import Iterator

import numpy as np

from phasewalk.features.voices import outer_voices
from phasewalk.music.table import Table, TickNote, Ticks, from_rows, in_order
from phasewalk.variation.constraints.candidate import Candidate

Parallel = tuple[tuple[int, int], Ticks, Ticks]


def no_new_parallels(candidate: Candidate) -> Iterator[Ticks]:
    """Between the passage's outer voices, and those of the other parts that it is given."""
    if candidate.voices is None or not candidate.passage.clip.is_pitched:
        return
    passage = candidate.passage
    before = _parallels([*passage.notes, *candidate.around], candidate.voices)
    for _, first, second in (
        _parallels([*candidate.notes, *candidate.around], candidate.voices) - before
    ):
        yield from (passage.position(first), passage.position(second))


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
