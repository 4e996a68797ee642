"""Keyswitches: notes outside a part's range, which pick an articulation and do not sound."""

from itertools import pairwise

import numpy as np

from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Mask, Table, playing

PIANO_LOW, PIANO_HIGH = 21, 108
#: Libraries put their switches on neighbouring keys, within an octave.
WIDEST_BANK = 11
#: A switch is a tap of up to this length, struck no earlier than `LONGEST_LEAD` before its note.
TAP, LONGEST_LEAD = BEAT // 4, BEAT // 2


def keyswitches(notes: Table) -> Mask:
    """`notes` are a pitched part's, in order."""
    pitches = notes["pitch"]
    found = np.zeros(len(notes), dtype=bool)
    for below, above in pairwise(np.unique(pitches).tolist()):
        if (gap := above - below) < 7:
            continue
        under, over = pitches <= below, pitches >= above
        if (gap >= 19 and below < 36 and under.mean() <= 0.25) or below < PIANO_LOW <= above:
            found |= under
        elif gap >= (7 if above > PIANO_HIGH else 19) and above > 84 and over.mean() <= 0.25:
            found |= over
        elif gap > 12:
            fewer = under if under.mean() < 0.5 else over
            found |= fewer & _act_as_switches(notes[fewer], notes[~fewer])
    return found if not found.all() else ~found


def switch_keys(clip: Clip) -> frozenset[int]:
    notes = playing(clip)
    return frozenset(() if clip.percussion else notes["pitch"][keyswitches(notes)].tolist())


def _act_as_switches(taps: Table, played: Table) -> bool:
    """Short notes on a bank of keys, each just ahead of a played note, and never two at once."""
    keys, lengths = np.unique(taps["pitch"]), taps["end"] - taps["start"]
    following = played["start"].searchsorted(taps["start"]).clip(max=len(played) - 1)
    leads = played["start"][following] - taps["start"]
    # A tap for the first note may lie at the loop's end.
    is_led = ((leads >= 0) & (leads <= LONGEST_LEAD)) | (taps["start"] > played["start"][-1])
    return bool(
        len(keys) > 1
        and np.ptp(keys) <= min(WIDEST_BANK, 2 * len(keys))
        and lengths.max() <= TAP
        and is_led.all()
        and np.diff(taps["start"]).min() > 0
        # A key that is struck twice running switches nothing, and is more likely music.
        and np.mean(np.diff(taps["pitch"]) != 0) >= 0.5
        and lengths.max() < np.median(played["end"] - played["start"])
    )
