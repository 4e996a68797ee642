"""The pitch sieve of each note in a passage: its bar's harmony, less what would clash or cross."""

import numpy as np

from phasewalk.dynamics.sieves import RowSieves
from phasewalk.music.events import TOGETHER
from phasewalk.music.harmony import CLASHES, classes_between
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table, among, joined
from phasewalk.variation.method import LINES
from phasewalk.variation.parameters import HARMONY_PULL
from phasewalk.variation.passage import Passage
from phasewalk.variation.reading import RARE

#: What a passing note may borrow from the whole piece's pitch classes, and from its key.
PIECE_WEIGHT, KEY_WEIGHT = 0.25, 0.01
#: A note this short, off the beat, is heard as passing.
PASSING_LENGTH = 0.6 * BEAT
#: A voice that moves further than a sixth is heard as another voice.
FURTHEST_IN_TEXTURE = 9


def bar_harmony(passage: Passage) -> Floats:
    """Each bar's pitch-class shares, over everything that is heard. Shape (bars, 12)."""
    lengths = classes_between(joined([passage.notes, passage.backdrop]), passage.bars.lines)
    return np.asarray(lengths / np.maximum(lengths.sum(axis=1, keepdims=True), 1))


def passing_harmony(passage: Passage) -> Floats:
    """What a passing note adds to each bar's harmony. Shape (bars, 12)."""
    shares, bars = passage.palette.shares, passage.derive(bar_harmony)
    extra = np.where(shares >= RARE, PIECE_WEIGHT * shares, KEY_WEIGHT * (shares == 0))
    # F natural cannot pass through a bar that has F sharp and G in its place.
    present = bars > 0
    altered = np.roll(present, 1, axis=1) & np.roll(present, 2, axis=1)
    altered |= np.roll(present, -1, axis=1) & np.roll(present, -2, axis=1)
    return np.asarray(extra * ~altered)


def overlaps(notes: Table, others: Table) -> Ints:
    """For how many ticks each note sounds with each of the others."""
    both = np.minimum(notes["end"][:, None], others["end"])
    return np.asarray(np.maximum(both - np.maximum(notes["start"][:, None], others["start"]), 0))


def note_sieves(passage: Passage) -> RowSieves:
    """Where each note may move while all the others stay. Its own pitch is always a member."""
    notes, own = passage.notes, passage.notes["pitch"]
    lowest, highest = np.flatnonzero(passage.palette.allowed)[[0, -1]].tolist()
    pitches = np.arange(min(lowest, own.min()), max(highest, own.max()) + 1)
    weights = _weights(passage)[:, pitches % 12] * passage.palette.allowed[pitches]
    weights *= _room(passage, pitches) & ~passage.grounding[:, None]
    for follower in np.flatnonzero(passage.leaders != np.arange(len(notes))).tolist():
        leader = passage.leaders[follower]
        doubled = pitches - (own[leader] - own[follower])
        weights[leader] *= among(doubled, pitches[weights[follower] > 0])
    rows = np.arange(len(notes))
    weights[rows, own - pitches[0]] = np.maximum(weights[rows, own - pitches[0]], RARE)
    pulls = np.where(weights > 0, weights ** passage.settings[HARMONY_PULL], 0)
    return RowSieves(pulls, int(pitches[0]))


def _weights(passage: Passage) -> Floats:
    bars = passage.derive(bar_harmony)
    notes = passage.notes
    off_beat = (passage.bars.beat_phase(passage.lines) != 0)[passage.event]
    passing = off_beat & (notes["end"] - notes["start"] <= PASSING_LENGTH)
    passing |= ((bars > 0).sum(axis=1) < 3)[passage.bar]
    extra = passage.derive(passing_harmony)[passage.bar] * passing[:, None]
    extra += KEY_WEIGHT * passage.palette.imposed
    return np.asarray(bars[passage.bar] + extra)


def _room(passage: Passage, pitches: Ints) -> Mask:
    """For each note, the pitches that clash no more than its own does and keep its place."""
    notes, own = passage.notes, passage.notes["pitch"]
    apart = passage.leaders[:, None] != passage.leaders
    ringing = passage.reading.ringing(notes)
    others = joined([ringing, passage.backdrop])
    together = overlaps(ringing, others)
    together[:, : len(notes)] *= apart
    together[together <= TOGETHER] = 0
    clash = together.astype(np.float64) @ CLASHES[others["pitch"] % 12]
    room: Mask = clash[:, pitches % 12] <= clash[np.arange(len(own)), own % 12, None]

    held = (overlaps(notes, notes) > TOGETHER) & apart
    if passage.role in LINES:
        # A line may leap past a note of its own that still rings, but not strike it again.
        room &= held.astype(np.float64) @ (own[:, None] == pitches) == 0
        held &= passage.event[:, None] == passage.event
    floor = np.where(held & (own < own[:, None]), own, -1).max(axis=1)
    ceiling = np.where(held & (own > own[:, None]), own, 128).min(axis=1)
    # A part above, or below, all that it is heard with stays there.
    heard_with, theirs = together[:, len(notes) :] > 0, passage.backdrop["pitch"]
    top = np.where(heard_with, theirs, -1).max(axis=1, initial=-1)
    bottom = np.where(heard_with, theirs, 128).min(axis=1, initial=128)
    floor = np.where(own > top, np.maximum(floor, top), floor)
    ceiling = np.where(own < bottom, np.minimum(ceiling, bottom), ceiling)
    if passage.role in ("piano", "chords"):
        room &= _own_layer(passage, pitches)
    return np.asarray(room & (pitches > floor[:, None]) & (pitches < ceiling[:, None]))


def _own_layer(passage: Passage, pitches: Ints) -> Mask:
    """In each bar the tune stays over its accompaniment, and that stays over its bass."""
    own, bar, tune = passage.notes["pitch"], passage.bar, passage.tune
    lowest, under = np.full(len(passage.bars), 127), np.full(len(passage.bars), -1)
    np.minimum.at(lowest, bar, own)
    np.maximum.at(under, bar[~tune], own[~tune])
    floor = np.where(tune, np.maximum(np.minimum(own, under[bar] + 1), lowest[bar]), lowest[bar])
    ceiling = np.where(tune, 127, under[bar] + 2)
    near = np.abs(pitches - own[:, None]) <= FURTHEST_IN_TEXTURE
    return np.asarray(near & (pitches >= floor[:, None]) & (pitches <= ceiling[:, None]))
