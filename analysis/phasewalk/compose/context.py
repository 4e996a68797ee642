"""All that a new part hears: the steps, the band on them, the changes and the scales."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from phasewalk.features.changes import Changes
from phasewalk.features.chords import ABOVE
from phasewalk.features.rows import shares_of
from phasewalk.features.steps import ON_BEAT, Roll, Steps
from phasewalk.idioms.figures import Bar
from phasewalk.music.key import Key
from phasewalk.music.table import Floats, Ints, Mask

PHRASE_BARS = 4
#: The figures' velocities are written for a band of this mean.
USUAL_VELOCITY = 92.0
#: The major, harmonic minor and melodic minor scales, on each tonic. Shape (36, 12).
SCALES = np.array(
    [
        np.isin(ABOVE[-tonic], steps)
        for steps in ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), (0, 2, 3, 5, 7, 9, 11))
        for tonic in range(12)
    ]
)
#: What it costs a line to hold a pitch class for a step. The order is that of jazz teaching: chord
#: tones, then the band's own extensions, other tensions, avoid notes, and notes outside the scale.
TONE, EXTENSION, TENSION, AVOID, OUTSIDE = 0.0, 0.15, 0.5, 1.2, 5.0
#: More for a semitone or tritone against a note that sounds, and for a class that nobody plays.
RUB, TRITONE, UNHEARD = 0.7, 0.3, 0.4
FORBIDDEN = 1000.0


@dataclass(frozen=True)
class Band:
    """The drums' roll has each hit on the first General MIDI pad of its kind."""

    steps: Steps
    tempo: float
    #: Its mean velocity.
    loudness: float
    drums: Roll
    bass: Roll
    chords: Roll
    melody: Roll

    @property
    def pitched(self) -> tuple[Roll, Roll, Roll]:
        return self.bass, self.chords, self.melody

    @cached_property
    def kicks(self) -> Mask:
        return self.drums.struck[:, 36]

    @cached_property
    def has_floor(self) -> bool:
        """The kick is on nearly every beat."""
        return bool(self.kicks[self.steps.strength >= ON_BEAT].mean() > 0.8)

    @cached_property
    def struck(self) -> Mask:
        """The steps on which any part strikes."""
        return self.drums.onsets | self.bass.onsets | self.chords.onsets | self.melody.onsets

    @cached_property
    def accents(self) -> Floats:
        """How hard the band leans on each step: about 1 for each part that marks it.

        A note marks its step by the time until the next, so an even pulse marks none.
        """
        total = np.zeros(len(self.steps))
        parts = (self.kicks, self.bass.onsets, self.chords.onsets, self.melody.onsets)
        for onsets, weight in zip(parts, (1 - 0.6 * self.has_floor, 1, 1, 0.4), strict=True):
            if len(steps := np.flatnonzero(onsets)):
                gaps = np.append(steps[1:], steps[0] + len(onsets)) - steps
                is_pulse = 2 * len(steps) >= 0.85 * len(onsets)
                total[steps] += weight * (0.3 if is_pulse else 0.4 + 0.2 * gaps.clip(max=3))
        return total

    def per_bar(self, onsets: Mask) -> float:
        """Scaled to a bar of sixteen steps."""
        return 16 * int(np.count_nonzero(onsets)) / len(onsets)

    @cached_property
    def bars(self) -> list[Bar]:
        sizes = np.diff(self.steps.firsts).tolist()
        return list(map(Bar, sizes, self.steps.cells.tolist()))

    @cached_property
    def usual_bar(self) -> Bar:
        return max(dict.fromkeys(self.bars), key=self.bars.count)

    @cached_property
    def phrase_ends(self) -> list[int]:
        """The last bar of each phrase. A loop of one bar has none."""
        ends = {*range(PHRASE_BARS - 1, len(self.bars), PHRASE_BARS), len(self.bars) - 1}
        return sorted(ends - {0})

    @cached_property
    def stops(self) -> Mask:
        """The steps of each break: whole beats in which all but the tune are silent."""
        section = [self.drums.onsets, self.bass.sounds, self.chords.sounds]
        has_beat, opens = self.per_bar(self.drums.onsets) >= 4, self.steps.strength >= ON_BEAT
        is_silent = ~np.logical_or.reduceat(np.any(section, axis=0), np.flatnonzero(opens))
        # Sparse parts leave a beat or two empty and mean nothing by it, and one part alone any.
        least = 2 if has_beat else 3 if self.bass and self.chords else len(opens)
        runs = [list(run) for _, run in groupby(is_silent.tolist())]
        is_break = np.array([each and len(run) >= least for run in runs for each in run])
        return np.asarray(is_break[opens.cumsum() - 1] & (is_break.mean() <= 0.45))


@dataclass(frozen=True)
class Context:
    band: Band
    changes: Changes
    key: Key
    #: The only pitches that may be used, if the user has given a scale. Shape (128,).
    allowed: Mask | None = None
    #: From -1 to 1: up to an octave lower or higher.
    register: float = 0.0
    _: KW_ONLY
    #: For a part that has been played before: a tune's middle pitch, or a bass's lowest.
    level: int = 0
    #: Whether it is a song's contrast, whose tune goes on to new figures.
    is_contrast: bool = False
    #: For a take: the part's own notes, and those of them that accompany its line.
    own: Roll | None = None
    accompaniment: Roll | None = None

    @property
    def steps(self) -> Steps:
        return self.band.steps

    @cached_property
    def sounding(self) -> Mask:
        """The pitch classes of the band. Shape (steps, 12)."""
        rolls = (*self.band.pitched, *filter(None, [self.accompaniment]))
        return np.asarray(np.any([roll.classes for roll in rolls], axis=0))

    @cached_property
    def heard(self) -> Mask:
        """The same, with the part's own line."""
        return self.sounding | self.own.classes if self.own else self.sounding

    @cached_property
    def shares(self) -> Floats:
        """Of the band and the chords together. Shape (12,)."""
        return shares_of(
            self.heard.sum(axis=0) + 0.3 * self.changes.tones[self.changes.at].sum(axis=0)
        )

    @cached_property
    def is_foreign(self) -> Mask:
        """The pitch classes that the band plays from outside the key. Shape (12,)."""
        return np.asarray(~np.isin(np.arange(12), self.key.classes) & self.sounding.any(axis=0))

    @cached_property
    def voiced(self) -> Mask:
        """For each chord: what the band's chord parts hold for much of it. Shape (chords, 12)."""
        held = self.band.chords.classes | (
            self.accompaniment.classes if self.accompaniment else False
        )
        totals = np.add.reduceat(1 * held, self.changes.firsts[:-1])
        return np.asarray((totals > 0) & (3 * totals >= totals.max(axis=1, keepdims=True)))

    @cached_property
    def scales(self) -> Mask:
        """For each chord: the scale nearest to the key that has its notes. Shape (chords, 12)."""
        local = shares_of(np.add.reduceat(1.0 * self.heard, self.changes.firsts[:-1]))
        in_key = np.isin(np.arange(12), self.key.classes)
        tones = self.changes.tones | self.voiced
        evidence = 3 * tones + 4 * np.sqrt(local) + 2 * np.sqrt(self.shares) + 0.2 * in_key
        # The major scales come first, and win a near tie.
        fits = evidence @ SCALES.T + 0.15 * (np.arange(len(SCALES)) < 12)
        return np.asarray(SCALES[fits.argmax(axis=1)] | tones)

    @cached_property
    def costs(self) -> Floats:
        """For a line, summed from the start. Shape (steps + 1, 12)."""
        tones = self.changes.tones
        is_avoided = np.roll(tones | self.voiced, 1, axis=1) | np.roll(
            tones & ~np.eye(12, dtype=bool)[self.changes.roots], -1, axis=1
        ) & (self.changes.chances < 0.3)
        by_chord = np.select(
            [tones, self.voiced, ~self.scales, is_avoided],
            [TONE, EXTENSION, OUTSIDE, AVOID],
            TENSION,
        )
        by_chord = by_chord + UNHEARD * (self.shares == 0)
        sounding = self.sounding
        rubs = RUB * (np.roll(sounding, 1, axis=1) + 0.5 * np.roll(sounding, -1, axis=1))
        costs = by_chord[self.changes.at] + rubs + TRITONE * np.roll(sounding, 6, axis=1)
        return np.vstack([np.zeros(12), costs.cumsum(axis=0)])

    def costs_of(self, starts: Ints, ends: Ints) -> Floats:
        """For notes between these steps: each pitch class's mean cost. Shape (notes, 12)."""
        ends = np.maximum(np.minimum(ends, len(self.steps)), starts + 1)
        return np.asarray((self.costs[ends] - self.costs[starts]) / (ends - starts)[:, None])

    @cached_property
    def moves(self) -> list[int]:
        """The steps on which a new root or bass note comes, and the first."""
        changes = self.changes
        notes = 12 * changes.roots + changes.basses
        is_new = np.append(True, notes[1:] != notes[:-1])
        return list(changes.firsts[:-1][is_new].tolist())

    @property
    def is_static(self) -> bool:
        """Its chords last for two bars or more."""
        return 2 * len(self.moves) <= len(self.band.bars)

    @cached_property
    def pushes(self) -> dict[int, int]:
        """Each chord that comes just ahead of a strong beat, with that beat's step."""
        strong = np.append(np.flatnonzero(self.steps.strength > ON_BEAT), len(self.steps))
        pairs = ((move, int(strong[strong.searchsorted(move)])) for move in self.moves)
        return {move: beat for move, beat in pairs if 0 < beat - move <= 2}

    def degree(self, chord: int, degree: int) -> int:
        """In semitones above the root: the chord's own, or else the scale's."""
        return self._degrees[chord][degree]

    @cached_property
    def _degrees(self) -> list[dict[int, int]]:
        choices = {2: (2, 1), 3: (4, 3, 5, 2), 4: (5, 6), 5: (7, 6, 8), 6: (9, 8), 7: (10, 11)}
        found = []
        for root, tones, scale in zip(
            self.changes.roots.tolist(), self.changes.tones, self.scales, strict=True
        ):
            own, near = tones[ABOVE[root]].tolist(), scale[ABOVE[root]].tolist()
            found.append(
                {1: 0}
                | {
                    degree: min(steps, key=lambda step: (not own[step], not near[step]))
                    for degree, steps in choices.items()
                }
            )
        return found
