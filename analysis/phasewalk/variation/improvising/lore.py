"""What a passage teaches: its events, its moves at every degree, and two networks trained on it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.harmony import CLASHES, SIGNATURES, shift_to_c
from phasewalk.music.table import Floats, Ints, Table
from phasewalk.prediction.readout import Readout, ridge
from phasewalk.prediction.reservoir import Reservoir, Singles, reservoir
from phasewalk.variation.passage import Passage

Chord = tuple[int, ...]
#: A move is carried by up to this many steps of the scale.
FURTHEST = 7
#: Gaps of more steps than this count alike.
LONGEST_GAP = 64
#: Events that a network hears before the loop that it is trained on, as if it had been playing.
WARM_UP = 12


@dataclass(frozen=True, eq=False)
class Events:
    """The notes on each grid line that has any."""

    notes: list[Table]
    lines: Ints
    #: In steps of the grid: from the bar line, and to the next event round the loop.
    places: Ints
    gaps: Ints


@dataclass(frozen=True, eq=False)
class Moves:
    """Each event at each degree that it can be carried to. The first are the events as they are."""

    chords: list[Chord]
    #: For each move: its event, its pitches note by note, and by how many degrees it was carried.
    event: Ints
    pitches: list[Chord]
    degrees: Ints
    #: The numbers of the chord that it leaves, or -1 if that cannot be carried, and arrives at.
    leaves: Ints
    arrives: Ints
    #: For each event, a number that events with the same chord share.
    kinds: Ints


@dataclass(frozen=True, eq=False)
class Network:
    """A reservoir with a readout that knows the loop, and its state before each event."""

    reservoir: Reservoir
    readout: Readout
    states: Singles

    def hear(self, states: Singles, symbols: Ints, also: int = 0) -> Singles:
        drives = self.reservoir.inputs[symbols]
        return self.reservoir.step(states, drives + self.reservoir.inputs[also] if also else drives)


def places_of(passage: Passage, lines: Ints) -> Ints:
    return passage.grid.bars.phase(lines) // passage.grid.step


def place_count(passage: Passage) -> int:
    return int(np.diff(passage.grid.bars.lines).max()) // passage.grid.step + 1


def events_of(passage: Passage) -> Events:
    on = passage.lines[passage.event]
    firsts = run_starts(on)
    lines, step = on[firsts], passage.grid.step
    gaps = np.diff(lines, append=lines[0] + passage.end - passage.start) // step
    groups = [np.sort(group, order="pitch") for group in np.split(passage.notes, firsts[1:])]
    return Events(groups, lines, places_of(passage, lines), gaps.clip(min=1))


def moves_of(passage: Passage) -> Moves:
    own = [_in_palette(passage, notes["pitch"]) for notes in passage.derive(events_of).notes]
    numbers: dict[Chord, int] = {}

    def number(pitches: Chord | None) -> int:
        chord = tuple(sorted(set(pitches or ())))
        return numbers.setdefault(chord, len(numbers)) if chord else -1

    kinds, ladder = np.array([number(pitches) for pitches in own]), _ladder(passage)
    rungs, allowed = {pitch: n for n, pitch in enumerate(ladder)}, passage.palette.allowed

    def carried(pitches: Chord, by: int) -> Chord | None:
        steps = [rungs.get(pitch, -99) + by for pitch in pitches]
        if not all(0 <= step < len(ladder) and allowed[ladder[step]] for step in steps):
            return None
        new = tuple(ladder[step] for step in steps)
        return new if _clashes(new) <= _clashes(pitches) else None

    rows, spelt = [], []
    for by in sorted(range(-FURTHEST, FURTHEST + 1), key=abs) if ladder else [0]:
        versions = {pitches: carried(pitches, by) if by else pitches for pitches in own}
        named = {pitches: number(version) for pitches, version in versions.items()}
        for event, pitches in enumerate(own):
            if version := versions[pitches]:
                rows.append((event, by, named[own[event - 1]], named[pitches]))
                spelt.append(version)
    events, degrees, leaves, arrives = np.array(rows).T
    return Moves(list(numbers), events, spelt, degrees, leaves, arrives, kinds)


def gap_network(passage: Passage) -> Network:
    """Hears where each event falls in the bar, and tells the gap after it."""
    events = passage.derive(events_of)
    gaps = np.eye(LONGEST_GAP + 1)[events.gaps.clip(max=LONGEST_GAP)]
    return _trained(place_count(passage), [events.places], gaps)


def chord_network(passage: Passage) -> Network:
    """Hears the chord before and the place in the bar, and tells the chord that goes there."""
    places, kinds = passage.derive(events_of).places, passage.derive(moves_of).kinds
    count = int(kinds.max()) + 1
    inputs = [np.roll(kinds, 1), count + places]
    return _trained(count + place_count(passage), inputs, np.eye(count)[kinds])


def _trained(symbols: int, inputs: list[Ints], targets: Floats) -> Network:
    network = reservoir(200, symbols, radius=0.8, leak=0.6, gain=0.5)
    drives = np.sum([network.inputs[each] for each in inputs], axis=0)
    states = network.run(drives.take(np.arange(-WARM_UP, len(drives)), axis=0, mode="wrap"))
    heard = states[WARM_UP:]
    # In proportion to the states' mean square length, whatever the clip.
    penalty = 0.01 * float(heard.var(axis=0).sum()) + 1e-3
    return Network(network, ridge(heard, targets, penalty), states[WARM_UP - 1 : -1])


def _ladder(passage: Passage) -> list[int]:
    """The pitches of the scale along which moves are carried. Pads have none."""
    if passage.role == "drums":
        return []
    pitches, palette = np.arange(128), passage.palette
    if palette.imposed:
        return list(pitches[palette.allowed].tolist())
    return list(pitches[SIGNATURES[-shift_to_c(palette.shares) % 12, pitches % 12]].tolist())


def _in_palette(passage: Passage, pitches: Ints) -> Chord:
    if passage.palette.imposed and not passage.locked("pitch"):
        members = np.flatnonzero(passage.palette.allowed)
        pitches = members[np.abs(pitches[:, None] - members).argmin(axis=1)]
    return tuple(pitches.tolist())


def _clashes(pitches: Chord) -> int:
    return sum(CLASHES[a % 12, b % 12] for a, b in combinations(set(pitches), 2))
