"""Parallel fifths and octaves, and crossed voices."""

import numpy as np

from phasewalk.features.voices import LAP, outer_voices
from phasewalk.music.table import Ints, Table, TickNote, Ticks, from_rows, in_order


def parallels(notes: list[TickNote], source: list[TickNote], others: list[Table]) -> set[Ticks]:
    """The onsets of those between outer voices that the source does not have."""
    voices = _voices_of(others)

    def found(rows: list[TickNote]) -> set[tuple[int, int, Ticks, Ticks]]:
        own = outer_voices(in_order(from_rows(rows))) if rows else []
        return {
            (n, m, *onsets)
            for n, voice in enumerate(own)
            for m, other in enumerate([*voices, *own[n + 1 :]])
            for onsets in _between(voice, other)
        }

    if not (new := found(notes)):
        return set()
    return {onset for each in new - found(source) for onset in each[2:]}


def _voices_of(parts: list[Table]) -> list[Table]:
    return [voice for part in parts if len(part) for voice in outer_voices(part)]


def _between(voice: Table, other: Table) -> list[tuple[Ticks, Ticks]]:
    """Where both voices move at once, each from its note before."""
    _, ours, theirs = np.intersect1d(voice["start"][1:], other["start"][1:], return_indices=True)
    first, second = (np.abs(voice["pitch"][ours + n] - other["pitch"][theirs + n]) for n in (0, 1))
    is_perfect = (first % 12 == second % 12) & ((first % 12 == 0) | (first % 12 == 7))
    moves = ours[is_perfect & (voice["pitch"][ours] != voice["pitch"][ours + 1])]
    starts = voice["start"]
    return list(zip(starts[moves].tolist(), starts[moves + 1].tolist(), strict=True))


def crossings(new: list[TickNote], source: list[TickNote], others: list[Table]) -> set[Ticks]:
    """The onsets of new notes that pass a voice which the source stays above or below."""
    own, changed, found = from_rows(source), from_rows(new), set[Ticks]()
    for voice in _voices_of(others):
        was, now = _sides(own, voice), _sides(changed, voice)
        # Where the source crosses a voice, each note keeps to the side that it had there.
        crosses = was.max(initial=0) > 0 > was.min()
        sides = np.sign(was.sum(axis=0) if crosses else was.sum())
        found.update(changed["start"][(now * sides < 0).any(axis=1)].tolist())
    return found


def _sides(notes: Table, voice: Table) -> Ints:
    """For each pair that sounds together: 1 if the note is the higher, and -1 if the lower."""
    starts, ends, pitches = (notes[field][:, None] for field in ("start", "end", "pitch"))
    together = (starts < voice["end"] - LAP) & (voice["start"] < ends - LAP)
    return np.asarray(np.sign(pitches - voice["pitch"]) * together)
