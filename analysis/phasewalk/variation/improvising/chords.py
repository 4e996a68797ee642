"""Chords for a rhythm: walks along the clip's moves that arrive where the clip carries on."""

from itertools import pairwise

import numpy as np

from phasewalk.music.harmony import classes_between, shift_to_c
from phasewalk.music.table import Floats, Ints, Mask, joined
from phasewalk.prediction.readout import drawn
from phasewalk.variation.drums import kit_of
from phasewalk.variation.improvising.lore import (
    chord_network,
    events_of,
    moves_of,
    place_count,
    places_of,
)
from phasewalk.variation.improvising.spans import Span
from phasewalk.variation.parameters import HARMONY_PULL, Number
from phasewalk.variation.passage import Passage

CARRY = Number(
    "improvise.carry",
    0.5,
    "How readily the clip's moves are carried to other degrees of the scale.",
    0,
    1,
)
DRAFTS, DRAFTS_IN_STYLE = 16, 4
#: Multiplies the network's scores. More would play the clip back.
TRUST = 1.5
#: This many events before a span ends, the walk starts to steer for the chord after it.
LOOK_AHEAD = 4
#: A style's notes are heard after this many of the clip's own.
PRIMER = 12
#: A style knows which steps are good, so with one this is the `daring` of every try.
DARING_IN_STYLE = 0.5
#: Powers that sharpen the style's chances, and nearly undo the clip's own liking for a top note.
STYLE_POWER, UNDONE = 1.2, 0.8
#: The odds of a move, for each degree further that it is carried.
FADE = 0.7
#: Added to a chord's share of a place in the bar, so that it may go elsewhere too.
ELSEWHERE, ELSEWHERE_IN_GROOVE = 0.3, 0.1


def walks(
    passage: Passage, span: Span, lines: Ints, before: int, daring: float, rng: np.random.Generator
) -> Ints:
    """Rows of moves, one for each line, after the move `before`.

    `daring` is the odds of a step that the clip has at no degree, against one that it has.
    """
    moves, network = passage.derive(moves_of), passage.derive(chord_network)
    places, kinds = places_of(passage, lines), moves.kinds[moves.event]
    count = DRAFTS_IN_STYLE if passage.style else DRAFTS
    listener = Listener(passage, span, count) if passage.style else None
    daring = DARING_IN_STYLE if listener else daring
    plain = passage.derive(_pulls) * _harmony(passage, span)[moves.arrives]
    homeward = _ways_home(passage, span, daring)
    states, last = np.tile(network.states[span.first], (count, 1)), np.full(count, before)
    belonging, first_place, path = passage.derive(_place_counts), int(moves.kinds.max()) + 1, []
    for n, place in enumerate(places.tolist()):
        states = network.hear(states, kinds[last], place + first_place)
        odds = np.exp(TRUST * network.readout(states).clip(-3, 3))
        odds = (odds * belonging[place])[:, kinds] * plain
        if listener:
            odds = listener.steered(odds)
        odds *= (moves.leaves == moves.arrives[last, None]) + daring
        if (left := len(lines) - 1 - n) < LOOK_AHEAD:
            odds *= homeward[left]
        last = drawn((odds + 1e-30) * _allowed(passage, span, int(lines[n]), n), rng)
        path.append(last)
        if listener:
            listener.hear(last)
    return np.column_stack(path)


def strange_steps(passage: Passage, span: Span, paths: Ints, before: int) -> Ints:
    """How many steps of each path, with those into it and out of it, the clip has at no degree."""
    moves, ends = passage.derive(moves_of), np.ones((len(paths), 1), np.int64)
    chords = moves.arrives[np.hstack([before * ends, paths, span.stop % len(moves.kinds) * ends])]
    known = passage.derive(_steps)
    return np.array([sum(step not in known for step in pairwise(row)) for row in chords.tolist()])


def _steps(passage: Passage) -> set[tuple[int, int]]:
    moves = passage.derive(moves_of)
    return set(zip(moves.leaves.tolist(), moves.arrives.tolist(), strict=True))


class Listener:
    """A style, following the top note of each walk in the style's own key."""

    def __init__(self, passage: Passage, span: Span, count: int) -> None:
        assert passage.style
        moves, self.model = passage.derive(moves_of), passage.style.model
        tops = np.array([max(pitches) for pitches in moves.pitches])
        self.tops = (tops + shift_to_c(passage.palette.shares)).clip(0, 127)
        self.deaf = passage.role == "drums"
        primer = self.tops[np.arange(span.first - PRIMER, span.first) % len(moves.kinds)]
        network = self.model.experts.network
        self.pasts = np.tile(primer, (count, 1))
        self.states = np.tile(network.run(network.inputs[primer])[-1], (count, 1))

    def steered(self, odds: Floats) -> Floats:
        """The style picks the top note, and the clip picks among the moves that have it."""
        if self.deaf:
            return odds
        totals = np.array([np.bincount(self.tops, row, 128) for row in odds]) + 1e-30
        chances = self.model.next_chances(self.pasts, self.states)
        return np.asarray(odds * (chances**STYLE_POWER / totals**UNDONE)[:, self.tops])

    def hear(self, moves: Ints) -> None:
        network = self.model.experts.network
        self.pasts = np.column_stack([self.pasts[:, 1:], self.tops[moves]])
        self.states = network.step(self.states, network.inputs[self.tops[moves]])


def _pulls(passage: Passage) -> Floats:
    degrees = np.abs(passage.derive(moves_of).degrees)
    return np.where(degrees, 2 * passage.settings[CARRY] ** 2 * FADE**degrees, 1)


def _place_counts(passage: Passage) -> Floats:
    """How much each chord belongs at each place in the bar. A groove is stricter about it."""
    kinds = passage.derive(moves_of).kinds
    counts = np.zeros((place_count(passage), kinds.max() + 1))
    np.add.at(counts, (passage.derive(events_of).places, kinds), 1)
    counts /= counts.sum(axis=1, keepdims=True).clip(min=1)
    return np.asarray(counts + (ELSEWHERE_IN_GROOVE if passage.role == "drums" else ELSEWHERE))


def _classes(passage: Passage) -> Floats:
    chords = passage.derive(moves_of).chords
    return np.array([np.bincount(np.array(c) % 12, minlength=12) / len(c) for c in chords])


def _harmony(passage: Passage, span: Span) -> Floats:
    """How well each chord agrees with what sounded here, since the song around it still will."""
    heard = joined([passage.notes, passage.backdrop])
    (lengths,) = classes_between(heard, np.array([span.start, span.end]))
    fit = passage.derive(_classes) @ np.log(lengths / max(lengths.max(), 1) + 0.1)
    return np.asarray(np.exp(fit * passage.settings[HARMONY_PULL] * (passage.role != "drums")))


def _ways_home(passage: Passage, span: Span, daring: float) -> list[Floats]:
    """For each number of events still to come: whether a move can lead to the next span."""
    moves, ways = passage.derive(moves_of), []
    good = moves.arrives == moves.arrives[span.stop % len(moves.kinds)]
    for _ in range(LOOK_AHEAD):
        # The spare last place takes the moves that leave no chord.
        leads = np.zeros(len(moves.chords) + 1, dtype=bool)
        leads[moves.leaves[good]] = True
        good = leads[moves.arrives]
        ways.append(good.astype(np.float64) + daring)
    return ways


def _allowed(passage: Passage, span: Span, line: int, number: int) -> Mask:
    events, moves = passage.derive(events_of), passage.derive(moves_of)
    allowed = np.ones(len(moves.event), dtype=bool)
    if passage.locked("rhythm"):
        sizes = passage.derive(_sizes)
        allowed &= sizes == sizes[span.first + number]
    if passage.role == "drums":
        allowed &= passage.derive(_backbone_keepers).get(line, True)
    # A loop opens as it did, so that whatever came before still leads to it.
    if line == events.lines[0] and span.stop > 1:
        allowed &= moves.arrives == moves.arrives[0]
    return allowed


def _backbone_keepers(passage: Passage) -> dict[int, Mask]:
    """For each line of a groove's backbone, the moves that strike its pads."""
    backbone, keepers = passage.derive(kit_of).backbone, {}
    lines, pads = passage.lines[passage.event][backbone], passage.notes["pitch"][backbone]
    struck = np.zeros((len(passage.derive(moves_of).pitches), 128), dtype=bool)
    for row, pitches in zip(struck, passage.derive(moves_of).pitches, strict=True):
        row[list(pitches)] = True
    for line in np.unique(lines).tolist():
        keepers[line] = np.asarray(struck[:, pads[lines == line]].all(axis=1))
    return keepers


def _sizes(passage: Passage) -> Ints:
    return np.array([len(pitches) for pitches in passage.derive(moves_of).pitches])
