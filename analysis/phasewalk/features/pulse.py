"""The pulse of music that was played with no click, and so ignores its file's beats."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.table import BEAT, Floats, Ints

#: Fewer attacks than this can fit any pulse.
LEAST_ATTACKS = 12
#: Only the opening is searched for a pulse, which bounds the time.
MOST_ATTACKS = 256
#: Playing with a click keeps to the same places in each beat by at least this, from 0 to 1.
WITH_CLICK = 0.45
#: An attack that comes this near to whole beats after another recurs.
RECURS = BEAT // 16
#: Gaps that are whole steps by at least this, from -1 to 1, have a pulse.
STEADY = 0.75
#: The lengths in ticks that a player's shortest usual step may have.
STEPS = BEAT * np.geomspace(0.14, 1.45, 600)
#: How much of each step's error the pulse takes up, so that it follows a drifting player.
FOLLOWING = 0.15


@dataclass(frozen=True)
class Pulse:
    #: The attacks as they were played, and where each belongs on a grid, in ticks.
    played: Ints
    meant: Ints

    @property
    def pace(self) -> float:
        """The player's tempo as a share of the file's."""
        return float(np.ptp(self.meant) / np.ptp(self.played))

    def to_grid(self, times: Ints) -> Ints:
        return _mapped(times, self.played, self.meant)

    def from_grid(self, times: Ints) -> Ints:
        return _mapped(times, self.meant, self.played)


def ignores_the_beat(attacks: Ints) -> bool:
    """Whether the attacks, in ticks, fall all over the beat and on none of its divisions."""
    if len(attacks) < LEAST_ATTACKS:
        return False
    # Any tempo fits some fine division, so one counts only if notes come nearly that fast.
    shortest = np.percentile(np.diff(attacks), 10)
    divisions = [1, 2, 3, 4, 6, *(n for n in (5, 7, 8, 12, 16, 24) if n * shortest < 2.2 * BEAT)]
    turns = 2 * np.pi * (attacks % BEAT) / BEAT
    fit = np.abs(np.exp(1j * np.outer(divisions, turns)).mean(axis=1)).max()
    # Few attacks fit something by chance.
    return bool(fit < max(WITH_CLICK, 1.9 / np.sqrt(len(attacks))))


def comes_round_with_the_beat(attacks: Ints) -> bool:
    """Whether attacks recur whole beats apart, as a loose player's do with a click."""
    chance = min(2 * RECURS * len(attacks) / np.ptp(attacks), 1)
    shares = []
    for lag in (BEAT, 2 * BEAT, 3 * BEAT, 4 * BEAT):
        due = attacks[attacks + lag <= attacks[-1]] + lag
        found = attacks.searchsorted(due + RECURS) > attacks.searchsorted(due - RECURS)
        shares.append(found.sum() / max(len(found), LEAST_ATTACKS))
    return bool(np.mean(shares) - chance >= 0.15 * (1 - chance))


def find_pulse(attacks: Ints, downbeat: int) -> Pulse | None:
    """The first attack is put on the tick `downbeat`. None if the playing has no steady pulse."""
    gaps = np.diff(attacks)
    fits = np.cos(2 * np.pi * gaps[:MOST_ATTACKS] / STEPS[:, None]).mean(axis=1)
    is_peak = (fits >= STEADY) & (fits >= np.roll(fits, 1)) & (fits >= np.roll(fits, -1))
    is_peak &= 1.2 * np.percentile(gaps, 10) >= STEPS
    if not is_peak.any():
        return None
    step = float(STEPS[is_peak][-1])
    # The note value that brings the player's tempo nearest to the file's.
    value = round(BEAT * 2.0 ** round(np.log2(step / BEAT)))
    played, meant = [int(attacks[0])], [downbeat]
    for attack in attacks[1:].tolist():
        if count := round((attack - played[-1]) / step):
            step += FOLLOWING * ((attack - played[-1]) / count - step)
            played.append(attack)
            meant.append(meant[-1] + count * value)
    return Pulse(np.array(played), np.array(meant))


def _mapped(times: Ints, old: Ints, new: Ints) -> Ints:
    """Linear between the attacks, and at the mean pace outside them."""
    outside: Floats = (times - times.clip(old[0], old[-1])) * (np.ptp(new) / np.ptp(old))
    return np.asarray(np.rint(np.interp(times, old, new) + outside), np.int64)
