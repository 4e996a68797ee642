"""Pitch classes over time: how long each sounds, and which pairs clash."""

import numpy as np

from phasewalk.music.table import Floats, Ints, Table

#: Whether two pitch classes make a semitone, a tritone or a major seventh. Shape (12, 12).
CLASHES = np.array([[(a - b) % 12 in (1, 6, 11) for b in range(12)] for a in range(12)])
#: For each pitch class, those that it clashes with.
CLASHING = tuple(tuple(np.flatnonzero(row).tolist()) for row in CLASHES)


def class_shares(notes: Table) -> Floats:
    """Each pitch class's share of the notes' total length. All zero for no notes."""
    lengths = np.bincount(notes["pitch"] % 12, notes["end"] - notes["start"], minlength=12)
    shares: Floats = lengths / max(lengths.sum(), 1)
    return shares


def classes_between(notes: Table, edges: Ints) -> Floats:
    """Ticks for which each pitch class sounds between successive edges. Shape (edges - 1, 12)."""
    changes = np.concatenate([notes["start"], notes["end"]])
    places = edges.searchsorted(changes) * 12 + np.tile(notes["pitch"] % 12, 2)
    signs, size = np.repeat([1, -1], len(notes)), 12 * (len(edges) + 1)
    # By each edge, a class has sounded for the time since each start less that since each end.
    counts, times = (
        np.bincount(places, weights, size).reshape(-1, 12)[:-1].cumsum(axis=0)
        for weights in (signs, signs * changes)
    )
    so_far: Floats = counts * edges[:, None] - times
    return so_far[1:] - so_far[:-1]


def under_pedal(notes: Table, pedal: Ints) -> Table:
    """The notes as they sound: one released while the pedal is down rings until it lifts."""
    if len(pedal) == 0:
        return notes
    press = np.searchsorted(pedal[:, 0], notes["end"], side="right") - 1
    ringing = notes.copy()
    ringing["end"] = np.maximum(notes["end"], np.where(press >= 0, pedal[press, 1], notes["end"]))
    return ringing
