"""Events: notes that are struck together."""

import numpy as np

from phasewalk.music.table import BEAT, Ints, Table

#: Onsets this close are heard as one attack.
TOGETHER = round(0.07 * BEAT)


def event_numbers(starts: Ints) -> Ints:
    """The event of each onset, counted from 0. `starts` must be sorted."""
    opens = starts[1:] - starts[:-1] > TOGETHER
    if (opens | (starts[1:] == starts[:-1])).all():
        return np.concatenate([np.zeros(min(len(starts), 1), np.int64), opens.cumsum()])
    # In a spread chord, an event ends by the time since its own first note.
    numbers, number, opened = [], -1, 0
    for start in starts.tolist():
        if number < 0 or start - opened > TOGETHER:
            number, opened = number + 1, start
        numbers.append(number)
    return np.array(numbers, dtype=np.int64)


def run_starts(values: Ints) -> Ints:
    """The index at which each run of equal values begins."""
    begins = np.ones(len(values), dtype=bool)
    begins[1:] = values[1:] != values[:-1]
    return begins.nonzero()[0]


def event_onsets(notes: Table) -> Ints:
    """When each event begins. `notes` must be in order."""
    starts: Ints = notes["start"]
    return starts[run_starts(event_numbers(starts))]


def octave_leaders(notes: Table) -> Ints:
    """For each note, the highest note that is struck and held with it in octaves, or itself."""
    highest: dict[tuple[int, int], int] = {}
    keys = list(
        zip(event_numbers(notes["start"]).tolist(), (notes["pitch"] % 12).tolist(), strict=True)
    )
    for index in np.argsort(notes["pitch"], kind="stable").tolist():
        highest[keys[index]] = index
    leaders = np.array([highest[key] for key in keys], dtype=np.int64)
    lengths = notes["end"] - notes["start"]
    alike = np.abs(lengths - lengths[leaders]) <= lengths[leaders] // 3
    return np.where(alike, leaders, np.arange(len(notes)))
