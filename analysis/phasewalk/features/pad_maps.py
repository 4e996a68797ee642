"""Drum keys that do not follow General MIDI, told by how each is played."""

import numpy as np

from phasewalk.features.names import name_of
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.pads import GENERAL_MIDI, Kind
from phasewalk.music.table import BEAT, Table

#: A habit of the groove holds in this share of the bars.
HABIT = 0.75
#: With this many hits to a beat, a key keeps time.
BUSY = 1.5
#: A sampler lays its slices on neighbouring keys, and a break is cut into at least this many.
LEAST_SLICES = 6


def kinds_as_played(clip: Clip, notes: Table) -> dict[int, Kind]:
    """Each key's kind, from its place in the bar alone. `notes` must not be empty."""
    bars = bars_of(clip)
    near = notes["start"] + BEAT // 8
    bar = bars.index(near)
    beat, off = np.divmod(bars.phase(near), bars.pulses[bar])
    on_beat, played = off <= BEAT // 4, len(np.unique(bar))
    beats = played * int(np.diff(bars.lines)[0] // bars.pulses[0] or 1)
    kinds: dict[int, Kind] = {}
    for key in np.unique(notes["pitch"]).tolist():
        own = notes["pitch"] == key
        opens = len(np.unique(bar[own & on_beat & (beat == 0)]))
        backs = own & on_beat & (beat > 0) & ((beat % 2 == 1) | (own.sum() <= played))
        is_backbeat = 2 * backs.sum() > own.sum() and len(np.unique(bar[backs])) >= HABIT * played
        kinds[key] = (
            "hat"
            if own.sum() >= BUSY * beats
            else "kick"
            if opens >= HABIT * played
            else "snare"
            if is_backbeat
            else "percussion"
        )
    return kinds


def own_pad_map(clip: Clip, notes: Table) -> dict[int, Kind] | None:
    """The kinds of a drum part's keys, if its name or playing shows General MIDI to be wrong."""
    keys, named = np.unique(notes["pitch"]).tolist(), name_of(clip).kinds
    usual = {GENERAL_MIDI.get(key) for key in keys}
    if len(named) == 1 and named[0] not in usual and (len(keys) <= 2 or usual == {None}):
        # General MIDI's percussion has no kind of its own, and an open hat is a hat.
        agrees = usual == {None} and clip.percussion if named[0] == "percussion" else False
        if not agrees and not (named[0] == "hat" and "open hat" in usual):
            return dict.fromkeys(keys, named[0])
    if {"kick", "snare"} <= usual and (len(keys) == 2 or usual & {"hat", "ride", "open hat"}):
        return None
    played = kinds_as_played(clip, notes)
    found = set(played.values())
    if not {"kick", "snare"} <= found:
        return None
    # Any General MIDI pad can play a backbeat, but only its kicks open the bar under one.
    has_no_kick = "kick" not in usual and not (clip.percussion and usual <= {"snare", None, "hat"})
    has_no_kick |= "kick" not in usual and "snare" not in usual
    is_snare_busy = any(GENERAL_MIDI.get(k) == "snare" and played[k] == "hat" for k in keys)
    return played if has_no_kick or (is_snare_busy and "hat" not in usual) else None


def are_slices(notes: Table) -> bool:
    """Whether one key at a time plays, from a row of neighbouring keys and often in order."""
    keys = np.unique(notes["pitch"])
    return bool(
        len(keys) >= max(LEAST_SLICES, 0.75 * (np.ptp(keys) + 1))
        and (np.diff(notes["start"]) > 0).all()
        and np.mean(np.diff(notes["pitch"]) == 1) >= 0.25
    )
