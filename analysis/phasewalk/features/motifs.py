"""Motifs: runs of notes that come back, in any voice and at any pitch."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phasewalk.features.repeats import moves_of, numbered
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table

#: In moves, which are one fewer than the notes. A motif is found at one of these, and then grown.
SEED_SIZES, LONGEST = (12, 7, 5, 4), 31
#: A repeat is no motif if the same moves in a random order would give it this often.
CHANCE = 0.002
#: An entry may have one other interval for each this many moves, as a fugue's answer does.
MOVES_FOR_A_SLIP = 5
#: No motif runs across a longer silence.
LONGEST_REST = 2 * BEAT
#: In twelfths of a beat: the notes of a broken chord are no further apart.
QUICK = 6


class Motif(NamedTuple):
    #: Each entry's notes, in order of time.
    entries: list[Table]


def find_motifs(voices: Sequence[Table], prominence: Floats, most: int) -> list[Motif]:
    """Those that cover most of the tune come first. No two share a note.

    `prominence` has a weight for each note of the voices in turn, which is 0 outside the tune.
    """
    notes = np.concatenate(voices)
    moves = moves_of(notes[["start", "pitch"]].tolist())
    if len(moves) < 2 * SEED_SIZES[-1]:
        return []
    gaps, steps = np.array(moves).T
    free = notes["start"][1:] - notes["end"][:-1] <= LONGEST_REST
    free[np.cumsum([len(voice) for voice in voices])[:-1] - 1] = False
    kinds, found = np.array(numbered(moves)), list[Motif]()
    for seed, seeds in _repeats(kinds, steps, prominence):
        firsts = _apart([n for n in seeds if free[n : n + seed].all()], seed, notes)
        if len(firsts) < 2:
            continue
        first, size = _grown(firsts, seed, gaps, steps, free)
        if _is_texture(tuple(kinds[first : first + size].tolist())):
            continue
        if _is_figuration(notes["pitch"][first : first + size + 1], gaps[first : first + size]):
            continue
        doubled = _entries(first, size, gaps, steps, free)
        firsts = _apart(doubled, size, notes)
        for n in doubled:
            free[max(n - 1, 0) : n + size + 1] = False
        entries = [notes[n : n + size + 1] for n in firsts]
        found.append(Motif(sorted(entries, key=lambda entry: int(entry["start"][0]))))
        if len(found) == most:
            break
    return found


def _repeats(kinds: Ints, steps: Ints, prominence: Floats) -> list[tuple[int, list[int]]]:
    """Each run's size and where it starts, for runs that are neither a texture nor chance."""
    starts, listed = defaultdict[tuple[int, ...], list[int]](list), kinds.tolist()
    for size in SEED_SIZES:
        for first in range(len(listed) - size + 1):
            starts[tuple(listed[first : first + size])].append(first)
    # Rhythms repeat in any metrical music, so only the intervals count against chance.
    # Each of 15 intervals is counted once more, since a short piece says little about their odds.
    counts = Counter(steps.tolist())
    surprise = np.append(
        0, np.cumsum([math.log((len(steps) + 15) / (counts[n] + 1)) for n in steps.tolist()])
    )

    def is_motif(run: tuple[int, ...], at: list[int]) -> bool:
        nats = surprise[at[0] + len(run)] - surprise[at[0]]
        expected = len(at) * math.log(len(steps)) - math.lgamma(len(at) + 1) - (len(at) - 1) * nats
        return not _is_texture(run) and expected < math.log(CHANCE)

    weights = prominence.tolist()

    def weight(size: int, at: list[int]) -> float:
        """A run must be in the tune twice, or in half of its entries."""
        entries = (weights[first : first + size + 1] for first in at)
        tuneful = [max(entry) for entry in entries if entry.count(0) <= size // MOVES_FOR_A_SLIP]
        return size * (sum(tuneful) - 0.5) if len(tuneful) >= min(2, len(at) / 2) else 0

    runs = [(len(run), at) for run, at in starts.items() if len(at) > 1 and is_motif(run, at)]
    weighed = sorted(((weight(*run), run) for run in runs), key=lambda pair: -pair[0])
    return [run for heft, run in weighed if heft]


def _is_figuration(pitches: Ints, gaps: Ints) -> bool:
    """Quick, even notes that leap to and fro among a few pitches, or rock between two."""
    usual, count = Counter(gaps.tolist()).most_common(1)[0]
    is_even = usual <= QUICK and count >= 0.7 * len(gaps)
    leaps = np.mean(np.abs(np.diff(pitches)) > 2)
    used = len(set(pitches.tolist()))
    is_broken_chord = is_even and leaps >= 0.7 and used <= 0.8 * len(pitches)
    return bool(is_broken_chord or (used <= 2 and usual <= QUICK))


def _is_texture(run: tuple[int, ...]) -> bool:
    """A trill, a scale or an Alberti bass repeats within itself."""
    lags = (lag for lag in (1, 2, 3, 4) if 2 * lag <= len(run) + 1)
    return len(set(run)) <= 2 or any(run[lag:] == run[:-lag] for lag in lags)


def _apart(firsts: list[int], size: int, notes: Table) -> list[int]:
    """Without those that overlap an earlier one, or only double it in another voice."""
    kept, onsets = list[int](), set[int]()
    for first in firsts:
        if (not kept or first > kept[-1] + size) and int(notes["start"][first]) not in onsets:
            kept.append(first)
            onsets.add(int(notes["start"][first]))
    return kept


def _grown(firsts: list[int], size: int, gaps: Ints, steps: Ints, free: Mask) -> tuple[int, int]:
    """The first entry's start and size, as far to each side as the entries agree."""
    at, room = np.array(firsts), min(LONGEST, int(np.diff(firsts).min()) - 1)

    def agree(places: Ints) -> bool:
        if places[0] < 0 or places[-1] >= len(gaps) or not free[places].all():
            return False
        slips = np.abs(steps[places] - steps[places[0]])
        return bool(np.ptp(gaps[places]) == 0 and slips.max() <= 1 and 3 * slips.sum() <= len(at))

    while size < room and agree(at - 1):
        at, size = at - 1, size + 1
    while size < room and agree(at + size):
        size += 1
    return int(at[0]), size


def _entries(first: int, size: int, gaps: Ints, steps: Ints, free: Mask) -> list[int]:
    rhythms, intervals, usable = (
        np.lib.stride_tricks.sliding_window_view(values, size) for values in (gaps, steps, free)
    )
    fits = np.flatnonzero((rhythms == rhythms[first]).all(axis=1) & usable.all(axis=1))
    slips = np.abs(intervals[fits] - intervals[first])
    near = (slips.max(axis=1) <= 1) & (slips.sum(axis=1) <= size // MOVES_FOR_A_SLIP)
    return list(fits[near].tolist())
