"""The chord finder: a chord for each beat, from templates and a path that seldom changes chord."""

from dataclasses import dataclass

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.features.harmony import classes_between
from phasewalk.music.bars import Bars
from phasewalk.music.chord import CHORDS
from phasewalk.music.key import Key
from phasewalk.music.table import Floats, Ints, Table

#: Whether each pitch class is in each of `CHORDS`. Shape (chords, 12).
TEMPLATES = np.array([np.isin(np.arange(12), chord.classes) for chord in CHORDS])
ROOTS = np.array([chord.root for chord in CHORDS])
#: A note is looked at as a bass for this many beats at most, which bounds the memory.
LONGEST_BASS = 32
#: Beside the share of a beat that a chord explains: for its root in the bass, for each of its notes
#: that is absent, for each note that it has, and for each of them outside the key.
ROOT_IN_BASS, ABSENT, SIZE, CHROMATIC = 0.2, 0.06, 0.06, 0.03
#: What a change of chord costs at a bar line, in the middle of a bar, and on any other beat.
CHANGE_COSTS = (0.05, 0.25, 0.35)


@dataclass(frozen=True)
class Progression:
    """Each array but `edges` has one entry for each felt beat."""

    #: The tick at which each beat starts, and then the end of the last.
    edges: Ints
    #: Indexes into `CHORDS`.
    chords: Ints
    #: The lowest pitch, or -1 in a rest.
    basses: Ints
    #: From 0 to 1: the share of the chord that is played, times the share of the notes in it.
    confidence: Floats
    #: Ticks for which each pitch class sounds. Shape (beats, 12).
    sounding: Floats


def find_chords(notes: Table, bars: Bars, key: Key) -> Progression:
    """`notes` are all the pitched notes that sound together, with times in ticks."""
    edges = np.append(bars.beats(), bars.lines[-1])
    sounding, basses = classes_between(notes, edges), _basses(notes, edges)
    firsts = np.column_stack([edges[:-1], edges[:-1] + np.diff(edges) // 4]).ravel()
    salience = sounding + 4 * classes_between(notes, np.append(firsts, edges[-1]))[::2]
    shares = salience / np.maximum(salience.sum(axis=1, keepdims=True), 1)
    heard = sounding.any(axis=1, keepdims=True)
    outside = (TEMPLATES & ~np.isin(np.arange(12), key.classes)).sum(axis=1)
    scores = shares @ TEMPLATES.T - ABSENT * ((sounding == 0) @ TEMPLATES.T.astype(np.float64))
    scores += ROOT_IN_BASS * (basses[:, None] % 12 == ROOTS)
    scores = (scores - SIZE * TEMPLATES.sum(axis=1)) * heard - CHROMATIC * outside
    place = np.where(bars.phase(edges[:-1]) == 0, 0, 2 - np.isin(edges[:-1], bars.halves()))
    chords = _best_path(scores, np.array(CHANGE_COSTS)[place])
    return Progression(edges, chords, basses, _confidence(sounding, chords), sounding)


def _basses(notes: Table, edges: Ints) -> Ints:
    """The lowest pitch that sounds for over an eighth of each beat."""
    first = (edges.searchsorted(notes["start"], "right") - 1).clip(0, len(edges) - 2)
    counts = (edges[:-1].searchsorted(notes["end"]) - first).clip(0, LONGEST_BASS)
    note = np.repeat(np.arange(len(notes)), counts)
    beat = first[note] + np.arange(len(note)) - np.repeat(counts.cumsum() - counts, counts)
    held = np.minimum(notes["end"][note], edges[beat + 1])
    held = 8 * (held - np.maximum(notes["start"][note], edges[beat])) > np.diff(edges)[beat]
    lowest = np.full(len(edges) - 1, 128)
    np.minimum.at(lowest, beat[held], notes["pitch"][note[held]])
    return np.where(lowest < 128, lowest, -1)


def _best_path(scores: Floats, change_costs: Floats) -> Ints:
    """Viterbi's algorithm, in linear time for each beat because every change costs the same."""
    total, leaders, changed = scores[0], [], []
    for row, cost in zip(scores[1:], change_costs[1:].tolist(), strict=True):
        leaders.append(leader := int(total.argmax()))
        changed.append(total < total[leader] - cost)
        total = np.maximum(total, total[leader] - cost) + row
    path = [int(total.argmax())]
    for leader, was_change in zip(reversed(leaders), reversed(changed), strict=True):
        path.append(leader if was_change[path[-1]] else path[-1])
    return np.array(path[::-1])


def _confidence(sounding: Floats, chords: Ints) -> Floats:
    firsts = run_starts(chords)
    totals, members = np.add.reduceat(sounding, firsts), TEMPLATES[chords[firsts]]
    explained = (totals * members).sum(axis=1) / np.maximum(totals.sum(axis=1), 1)
    # A seventh is plain enough without its fifth.
    played = np.minimum(((totals > 0) & members).sum(axis=1) / 3, 1)
    return np.repeat(explained * played, np.diff(firsts, append=len(chords)))
