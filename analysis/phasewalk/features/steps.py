"""A band on a step sequencer's grid: sixteenths, or eighth triplets if it shuffles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.music.bars import Bars
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table

#: A step's strength: between the eighths, an offbeat, a beat, the middle of a bar, a downbeat.
WEAK, OFFBEAT, ON_BEAT, HALF_BAR, DOWNBEAT = range(5)
#: Above any pitch: the lowest note of a rest.
REST = 128


@dataclass(frozen=True)
class Steps:
    """`times` has an entry for each step and for the end."""

    #: In ticks, with the band's groove.
    times: Ints
    #: Each bar's first step, and then the number of steps.
    firsts: Ints
    #: The steps in each bar's felt beat: 4, 3 in a shuffle, or 6 in compound time.
    cells: Ints

    def __len__(self) -> int:
        return int(self.firsts[-1])

    @cached_property
    def bar(self) -> Ints:
        return np.repeat(np.arange(len(self.cells)), np.diff(self.firsts))

    @cached_property
    def place(self) -> Ints:
        """Steps since the bar line."""
        return np.asarray(np.arange(len(self)) - self.firsts[self.bar])

    @cached_property
    def strength(self) -> Ints:
        cell, size = self.cells[self.bar], np.diff(self.firsts)[self.bar]
        in_beat, beats = self.place % cell, size // cell
        # Five beats are three and two.
        is_half = (self.place == (beats + 1) // 2 * cell) & (beats != 3)
        return np.select(
            [self.place == 0, is_half, in_beat == 0, in_beat % 2 == 0],
            [DOWNBEAT, HALF_BAR, ON_BEAT, OFFBEAT],
            WEAK,
        )

    def nearest(self, times: Ints) -> Ints:
        return np.asarray(((self.times[1:] + self.times[:-1]) // 2).searchsorted(times))

    def ticks(self, steps: Floats) -> Ints:
        """Of steps that need not be whole."""
        return np.rint(np.interp(steps, np.arange(len(self.times)), self.times)).astype(np.int64)


@dataclass(frozen=True)
class Roll:
    """Some notes by step and pitch. Both arrays have the shape (steps, 128)."""

    held: Mask
    struck: Mask

    @cached_property
    def onsets(self) -> Mask:
        return np.asarray(self.struck.any(axis=1))

    @cached_property
    def sounds(self) -> Mask:
        return np.asarray(self.held.any(axis=1))

    @cached_property
    def classes(self) -> Mask:
        """Shape (steps, 12)."""
        return np.asarray(self.held[:, :120].reshape(-1, 10, 12).any(axis=1))

    @cached_property
    def lowest(self) -> Ints:
        return np.where(self.sounds, self.held.argmax(axis=1), REST)

    @cached_property
    def highest(self) -> Ints:
        """-1 in a rest."""
        return np.where(self.sounds, 127 - self.held[:, ::-1].argmax(axis=1), -1)

    @cached_property
    def count(self) -> int:
        """Of its onsets."""
        return int(np.count_nonzero(self.onsets))

    def __bool__(self) -> bool:
        return self.count > 0

    def level(self, share: float, *, of_tops: bool = False) -> int:
        """The pitch that its lowest notes, or its highest, lie under for this share of the time."""
        pitches = np.sort((self.highest if of_tops else self.lowest)[self.sounds])
        return int(pitches[int(share * len(pitches))]) if len(pitches) else REST


def steps_for(bars: Bars, onsets: Ints, swing: float = 0.5) -> Steps:
    """`onsets` are the band's. `swing` is for a band that has no sixteenths of its own."""
    pulses = bars.pulses[bars.index(onsets)]
    shares = bars.beat_phase(onsets)[pulses == BEAT] / BEAT
    # Swung sixteenths lie near the first triplet, so it is the second that tells a shuffle.
    shuffled, straight = (int(np.sum(np.abs(shares - at) < 0.065)) for at in (0.645, 0.5))
    step = np.where((bars.pulses == BEAT) & (shuffled > max(straight, 1)), BEAT // 3, BEAT // 4)
    counts = np.maximum(np.diff(bars.lines) // step, 1)
    firsts, bar = np.append(0, counts.cumsum()), np.repeat(np.arange(len(bars)), counts)
    place = np.arange(firsts[-1]) - firsts[bar]
    grid = np.append(bars.lines[bar] + place * step[bar], bars.lines[-1])
    cells = np.maximum(bars.pulses // step, 1)
    in_beat = np.append(place % cells[bar], 0)
    # A swung step may be more than half a step late.
    at = grid.searchsorted(onsets + int(0.4 * step.min()), "right").clip(1) - 1
    groove = np.zeros(in_beat.max() + 1, np.int64)
    is_odd = (np.arange(len(groove)) % 2 == 1) & (cells[0] == 4)
    for number in range(len(groove)):
        own = is_odd[in_beat[at]] if is_odd[number] else in_beat[at] == number
        offsets = np.sort((onsets - grid[at])[own])
        late = round((swing - 0.5) * BEAT / 2) * is_odd[number]
        groove[number] = offsets[len(offsets) // 2] if len(offsets) else late
    # A band that plays behind the beat as a whole has no groove to pass on.
    times = grid + (groove - groove[0]).clip(-BEAT // 16, BEAT // 8)[in_beat]
    return Steps(times, firsts, cells)


def roll_of(notes: Table, steps: Steps) -> Roll:
    starts = steps.nearest(notes["start"]) % len(steps)
    ends = np.maximum(
        steps.nearest(notes["end"] - notes["start"] + steps.times[starts]), starts + 1
    )
    return roll_from(starts, ends, notes["pitch"], len(steps))


def roll_from(starts: Ints, ends: Ints, pitches: Ints, count: int) -> Roll:
    changes, struck = np.zeros((count + 1, 128), np.int16), np.zeros((count, 128), bool)
    np.add.at(changes, (starts, pitches), 1)
    np.add.at(changes, (ends.clip(max=count), pitches), -1)
    struck[starts, pitches] = True
    return Roll(changes[:-1].cumsum(axis=0, dtype=np.int16) > 0, struck)
