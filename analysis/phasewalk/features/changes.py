"""The changes: a band's chords to the sixteenth, heard from whichever parts it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.features.band_evidence import band_evidence
from phasewalk.features.chords import ROOTS, TEMPLATES, best_chords, chord_scores, outputs_for
from phasewalk.features.events import run_starts
from phasewalk.features.steps import HALF_BAR, Roll, Steps
from phasewalk.features.weights import fitted_arrays
from phasewalk.music.symbols import Symbol
from phasewalk.music.table import Floats, Ints, Mask
from phasewalk.prediction.readout import log_softmax

#: In log probability, by a step's strength: what a new root costs where the band strikes a note.
#: Neighbouring steps repeat the same evidence, so these are some times those of a beat.
NEW_ROOT = np.array([4.5, 4.0, 4.0, 3.0, 0.5])
#: A new quality costs this much more, and so does a change on a step that nothing strikes.
NEW_QUALITY, UNSTRUCK = 5.0, 3.0
#: In log probability, for each step: what a bare fifth adds to the chords on its lower note.
POWER_CHORD = 3.0
#: And what a chord loses that lacks the bass's note on a strong beat.
NO_BASS_NOTE = 6.0
#: A chord is taken to have a note that the musicians play this often.
LIKELY = 0.5


@dataclass(frozen=True)
class Changes:
    """Each array but `firsts` has an entry for each chord."""

    #: Each chord's first step, and then the number of steps.
    firsts: Ints
    #: Pitch classes.
    roots: Ints
    basses: Ints
    #: Shape (chords, 12).
    tones: Mask
    #: How likely a chord part is to play each pitch class. Shape (chords, 12).
    chances: Floats
    #: The user wrote them, so they are played as they are.
    are_written: bool = False

    @cached_property
    def at(self) -> Ints:
        """Each step's chord."""
        return np.repeat(np.arange(len(self.roots)), np.diff(self.firsts))

    def symbol(self, chord: int) -> Symbol:
        root = int(self.roots[chord])
        steps = (np.flatnonzero(self.tones[chord]) - root) % 12
        return Symbol(root, int(self.basses[chord]), frozenset(steps.tolist()))


def hear_changes(parts: Sequence[Roll], steps: Steps) -> Floats:
    """From the bass, the chords and the tune: the chord finder's outputs for `find_changes`."""
    return outputs_for(*band_evidence(parts, steps), fitted_arrays("changes"))


def find_changes(
    outputs: Floats, parts: Sequence[Roll], steps: Steps, tilt: Floats | None = None
) -> Changes:
    """`tilt` is added to the log probability of each root, to get another reading.

    It has the shape (steps, 12).
    """
    bass, chords, _ = parts
    outputs, costs = _timed(outputs, parts, steps)
    scores = _scores(outputs, bass, chords, steps)
    if tilt is not None:
        scores = scores + np.tile(tilt, len(TEMPLATES) // 12)
    found, _ = best_chords(scores, costs, costs + NEW_QUALITY)
    # The bass may move under a chord that stays, but only at a bar line.
    firsts = np.union1d(run_starts(found), steps.firsts[:-1])
    lengths, found = np.diff(firsts, append=len(steps))[:, None], found[firsts]
    lowest = np.add.reduceat(log_softmax(outputs[:, :, -2]), firsts) / lengths
    tones = TEMPLATES[found]
    basses = np.where(tones | bool(bass), lowest, lowest - 1).argmax(axis=1)
    basses = ROOTS[found] if tilt is not None or not (bass or chords) else basses
    # A push's chord goes on over the bar line.
    is_pushed = (lengths[:, 0] <= 3) & (found == np.roll(found, -1))
    basses = np.where(is_pushed, np.roll(basses, -1), basses)
    kept = run_starts(12 * found + basses)
    chances = np.add.reduceat(1 / (1 + np.exp(-outputs[:, :, -1])), firsts[kept])
    edges, roots = np.append(firsts[kept], len(steps)), ROOTS[found][kept]
    heard = np.add.reduceat(1 * np.any([roll.classes for roll in parts], axis=0), edges[:-1])
    tones = _as_heard(roots, tones[kept], heard)
    return Changes(edges, roots, basses[kept], tones, chances / np.diff(edges)[:, None])


def _timed(outputs: Floats, parts: Sequence[Roll], steps: Steps) -> tuple[Floats, Floats]:
    """The outputs with empty bars and pushes filled in, and what a new root costs on each step."""
    bass, chords, _ = parts
    is_struck = chords.onsets if chords else bass.onsets
    costs = NEW_ROOT[steps.strength] + np.where(steps.strength >= HALF_BAR, UNSTRUCK, np.inf)
    costs = np.where(is_struck | (steps.place == 0), NEW_ROOT[steps.strength], costs)
    # A bar in which nothing sounds keeps the last chord.
    sounds = np.any([roll.sounds for roll in parts], axis=0)
    is_empty = ~np.logical_or.reduceat(sounds, steps.firsts[:-1])[steps.bar]
    struck = np.flatnonzero(is_struck if is_struck.any() else sounds)
    last = struck[(struck.searchsorted(np.arange(len(steps))) - 1).clip(min=0)]
    outputs = outputs[np.where(is_empty, last, np.arange(len(steps)))]
    for push, line in _pushes(chords or bass, steps):
        outputs[push:line], costs[push], costs[line] = outputs[line], costs[line], np.inf
    return outputs, costs


def _scores(outputs: Floats, bass: Roll, chords: Roll, steps: Steps) -> Floats:
    """Each chord's log probability, with what the parts say outright. Shape (steps, chords)."""
    scores = chord_scores(outputs)
    # A guitar's power chords change faster than the finder expects, and each names its root.
    foot = chords.lowest.clip(max=120)
    is_power = chords.held[np.arange(len(steps)), foot + 7] & (chords.classes.sum(axis=1) == 2)
    # One that lasts a single step is part of a slide.
    is_power &= (foot == np.roll(foot, 1)) | (foot == np.roll(foot, -1))
    scores += POWER_CHORD * is_power[:, None] * (foot[:, None] % 12 == ROOTS)
    if bass and not chords:
        is_firm = (steps.strength >= HALF_BAR)[:, None] & bass.classes
        scores -= NO_BASS_NOTE * (is_firm @ ~TEMPLATES.T)
    return scores


def _pushes(roll: Roll, steps: Steps) -> Iterator[tuple[int, int]]:
    """Each note that is struck just before a bar line and held over it, with that line."""
    onsets, lines = np.flatnonzero(roll.onsets), steps.firsts[1:-1]
    for line in lines[roll.sounds[lines] & ~roll.onsets[lines]].tolist():
        last = int(onsets[onsets.searchsorted(line) - 1])
        if 0 < line - last <= 2:
            yield last, line


def _as_heard(roots: Ints, tones: Mask, heard: Ints) -> Mask:
    """A tone that nobody plays in its chord gives way to its other form, if the band prefers that.

    `heard` counts each chord's pitch classes. The dominant of a minor chord keeps its leading note.
    """
    tones, chords, following = tones.copy(), np.arange(len(roots)), np.roll(roots, -1)
    leads = ((following - roots) % 12 == 5) & np.roll(tones[chords, (roots + 3) % 12], -1)
    # Other chords on the same root say most, by what is played in them and by what they are.
    by_root = np.zeros((12, 12))
    np.add.at(by_root, roots, heard + 2 * tones)
    totals = heard.sum(axis=0) + 8 * (by_root[roots] - 2 * tones)
    # A riff's home chord is minor if it has no third at all, and a flat seventh or second.
    played, home = heard.sum(axis=0), int(np.bincount(roots, heard.sum(axis=1)).argmax())
    if not played[(home + 4) % 12] and played[[(home + 1) % 12, (home + 10) % 12]].any():
        totals[roots == home, (home + 3) % 12] = np.inf
    for own, other in ((4, 3), (3, 4), (11, 10), (10, 11), (8, 7)):
        was, new = (roots + own) % 12, (roots + other) % 12
        is_wrong = tones[chords, was] & (heard[chords, was] == 0) & ~(leads & (own == 4))
        is_wrong &= (totals[chords, new] > 2 * totals[chords, was]) | (own == 8)
        tones[chords[is_wrong], was[is_wrong]] = False
        # A dominant with a major seventh would be another chord.
        tones[chords[is_wrong], new[is_wrong]] = own != 10
    return tones


def written_changes(bars: Sequence[Sequence[Symbol]], steps: Steps) -> Changes:
    """The bars go round. A bar's chords share its beats, the first taking most."""
    firsts, symbols = list[int](), list[Symbol]()
    for bar, (first, size) in enumerate(
        zip(steps.firsts.tolist(), np.diff(steps.firsts).tolist(), strict=False)
    ):
        own, cell = bars[bar % len(bars)], int(steps.cells[bar])
        unit = cell if len(own) <= size // cell else 1
        for n, symbol in enumerate(own):
            start = first + -(-n * (size // unit) // len(own)) * unit
            if symbols[-1:] != [symbol] and start < first + size and firsts[-1:] != [start]:
                firsts.append(start)
                symbols.append(symbol)
    tones = np.array([np.isin(np.arange(12), symbol.classes) for symbol in symbols])
    roots, basses = np.array([symbol[:2] for symbol in symbols]).T
    return Changes(np.array([*firsts, len(steps)]), roots, basses, tones, 1.0 * tones, True)
