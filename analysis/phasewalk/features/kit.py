"""A drum part's kit: what each pad is, which keep the pulse, and which hits are the backbone."""

from dataclasses import dataclass

import numpy as np

from phasewalk.features.grid import Grid
from phasewalk.features.pad_maps import are_slices, kinds_as_played, own_pad_map
from phasewalk.music.clip import Clip
from phasewalk.music.pads import CLAP, GENERAL_MIDI, STANDARD_KIT, Kind
from phasewalk.music.table import Ints, Mask, Table

TIMEKEEPING: tuple[Kind, ...] = ("hat", "open hat", "ride")
#: Below this velocity a kick or snare is a ghost note, unless it is as loud as its pad gets.
GHOST_VELOCITY = 45
#: A hit is loud from this share of its pad's loudest.
LOUD = 0.7
#: A pad with more hits to a beat than this keeps time, whatever it is.
MOST_KICKS = 1.25


@dataclass(frozen=True)
class Kit:
    #: Of the pads that are played.
    kinds: dict[int, Kind]
    #: The pads that keep time.
    pulse: frozenset[int]
    #: The `origin` of each loud kick, snare or other sparing hit that falls on a beat, where
    #: that is a habit of the groove or the kick that opens a bar.
    backbone: frozenset[int]
    #: The pads that are struck on nearly every beat and seldom between, as a house kick is.
    steady: frozenset[int]
    #: The pads that are known to exist, but are not played.
    spare: dict[int, Kind]

    def pads(self, *kinds: Kind, spare: bool = False) -> list[int]:
        known = self.kinds | self.spare if spare else self.kinds
        return [pad for kind in kinds for pad, own in known.items() if own == kind]


def is_programmed(kit: Kit) -> bool:
    """It has a kick on every beat, or a clap for its only snare, as a drum machine may."""
    return bool(kit.steady.intersection(kit.pads("kick"))) or kit.pads("snare") == [CLAP]


def known_pads(clip: Clip, notes: Table) -> dict[int, Kind]:
    """The pads that are known to exist, and those whose kinds are not General MIDI's."""
    if clip.pads or not len(notes):
        return dict(clip.pads or ())
    if are_slices(notes):
        return kinds_as_played(clip, notes)
    if own := own_pad_map(clip, notes):
        return own
    is_standard = clip.percussion and np.isin(notes["pitch"], list(GENERAL_MIDI)).mean() > 0.5
    return STANDARD_KIT if is_standard and clip.pads is None else {}


def find_kit(notes: Table, grid: Grid, known: dict[int, Kind]) -> Kit:
    """`notes` are a drum part's, and must not be empty. `known` are the pads known to exist."""
    bars, velocities = grid.bars, notes["velocity"]
    pads, lane, counts = np.unique(notes["pitch"], return_inverse=True, return_counts=True)
    pulses = bars.pulses[bars.index(notes["start"])]
    # A loosely played hit snaps to a neighbouring step of a fine grid.
    on_beat = bars.beat_phase(notes["start"] + pulses // 8) <= pulses // 4
    on_beat |= bars.beat_phase(grid.snap(notes["start"])) == 0
    beat = bars.phase(notes["start"] + pulses // 2) // pulses
    bar_count = len(np.unique(bars.index(notes["start"])))
    beat_count = bar_count * len(bars.beats()) / len(bars)
    busy = counts > MOST_KICKS * beat_count
    kinds = {
        pad: known.get(pad)
        or GENERAL_MIDI.get(pad)
        or _by_playing(bool(busy[n]), beat[lane == n], on_beat[lane == n])
        for n, pad in enumerate(pads.tolist())
    }
    keeps_time = np.array([kind in TIMEKEEPING for kind in kinds.values()])
    is_named = np.array([kind in ("kick", "snare") for kind in kinds.values()])
    loudest = np.zeros(len(pads))
    np.maximum.at(loudest, lane, velocities)
    loud = velocities >= LOUD * loudest[lane]
    named = is_named[lane] & (loud | (velocities >= GHOST_VELOCITY))
    backbone = on_beat & (named | (loud & ~(busy | keeps_time)[lane]))
    is_kick = np.array([kind == "kick" for kind in kinds.values()])
    _, place = np.unique(lane + len(pads) * beat, return_inverse=True)
    # Half the bars are enough for a pattern of two bars, once it has come twice.
    is_habit = np.bincount(place, backbone)[place] >= min(max(bar_count / 2, 2), bar_count)
    backbone &= is_habit | (is_kick[lane] & (beat == 0))
    on_beats = np.bincount(lane, on_beat)
    steady = (on_beats >= 0.8 * beat_count) & (counts <= 1.35 * on_beats)
    pulse = pads[keeps_time | (busy & ~is_named)]
    spare = {pad: kind for pad, kind in known.items() if pad not in kinds}
    return Kit(
        kinds,
        frozenset(pulse.tolist()),
        frozenset(notes["origin"][backbone].tolist()),
        frozenset(pads[steady].tolist()),
        spare,
    )


def _by_playing(busy: bool, beats: Ints, on_beat: Mask) -> Kind:
    """For a pad that General MIDI does not name. `beats` count from 0 in the bar."""
    if busy:
        return "hat"
    if np.mean(on_beat & (beats % 2 == 1)) > 0.6:
        return "snare"
    return "kick" if np.mean(on_beat & (beats % 2 == 0)) > 0.4 else "percussion"
