"""What a clip is for, judged from its notes."""

from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from phasewalk.features.events import event_numbers, octave_leaders, run_starts
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Mask, Table, playing

Role = Literal["melody", "bass", "chords", "piano", "drums"]
ROLES: tuple[Role, ...] = get_args(Role)

PIANO_LOW, PIANO_HIGH = 21, 108
#: General MIDI's kicks, snares and clap.
KICKS_AND_SNARES = (35, 36, 37, 38, 39, 40)
#: General MIDI's hi-hats and ride, and the hi-hat edges of electronic kits.
TIMEKEEPERS = (22, 26, 42, 44, 46, 51)
#: The pads that carry nearly every groove.
CORE_KIT = (36, 37, 38, 40, *TIMEKEEPERS)
#: The evidence from which a clip is drums, and from which it might be.
SURELY_DRUMS, MAYBE_DRUMS = 1.5, 0.95
#: A line whose middle pitch is below this (G below middle C) is a bass.
BASS_CEILING = 55


class Verdict(NamedTuple):
    role: Role
    #: It may be drums after all, so new pitches could strike the wrong pad.
    may_be_drums: bool = False


def detect_role(clip: Clip) -> Verdict:
    notes = playing(clip)
    if clip.percussion:
        return Verdict("drums")
    if len(notes) == 0:
        return Verdict("melody")
    evidence = drum_evidence(notes)
    if evidence >= SURELY_DRUMS:
        return Verdict("drums")
    return Verdict(_pitched_role(notes[~keyswitches(notes)]), evidence >= MAYBE_DRUMS)


def drum_evidence(notes: Table) -> float:
    """From 0 to 3: kit pads, struck like triggers, in stacks that would be mud as harmony."""
    pitches = notes["pitch"]
    # No instrument plays this low, and keyswitches come with a part that has a tune.
    too_low = pitches < PIANO_LOW
    if too_low.mean() >= 0.25 and len(np.unique(pitches[~too_low])) <= 4:
        return 3.0
    lengths = notes["end"] - notes["start"]
    typical = np.median(lengths)
    events = event_numbers(notes["start"])
    firsts = run_starts(events)
    stacked = events[1:] == events[:-1]
    muddy = stacked & np.isin(np.abs(np.diff(pitches)), (1, 2, 6, 8, 10, 11, 13, 14, 15))
    mud = min(1.0, 5 * np.count_nonzero(muddy & (pitches[1:] < 60)) / len(firsts))
    # A trigger's length ignores the rhythm; a played note's length follows it.
    clipped = typical <= 0.4 * BEAT and len(notes) >= 4
    trigger = np.mean(np.abs(lengths - typical) <= 0.15 * typical) if clipped else 0.0
    accents = min(1.0, notes["velocity"].std() / 15)
    in_kit = np.mean((pitches < 60) & ((pitches >= 35) | np.isin(pitches, TIMEKEEPERS)))
    core = np.isin(pitches, CORE_KIT).mean()
    short = 1.0 if typical <= 0.55 * BEAT else 0.4
    return float(in_kit**2 * (core + short * mud + trigger * (0.5 + 0.5 * accents)))


def keyswitches(notes: Table) -> Mask:
    """A few notes far outside the part's range, which pick an articulation and do not sound."""
    pitches = notes["pitch"]
    used = np.unique(pitches).tolist()
    found = np.zeros(len(notes), dtype=bool)
    for below, above in pairwise(used):
        gap = above - below
        under, over = pitches <= below, pitches >= above
        if (gap >= 19 and below < 36 and under.mean() <= 0.25) or (
            gap >= 7 and below < PIANO_LOW <= above
        ):
            found |= under
        elif gap >= (7 if above > PIANO_HIGH else 19) and above > 84 and over.mean() <= 0.25:
            found |= over
    return found if not found.all() else ~found


def _pitched_role(notes: Table) -> Role:
    # A line doubled in octaves is still a line.
    single = notes[octave_leaders(notes) == np.arange(len(notes))]
    events = event_numbers(single["start"])
    in_chords = np.mean(np.bincount(events)[events] > 1)
    onsets = single["start"][run_starts(events)]
    following = np.append(onsets[1:], single["end"].max())[events]
    held_over = np.mean(single["end"] - following > 0.25 * BEAT)
    # A few long notes over a running figure are a tune with its accompaniment.
    is_long = single["end"] - single["start"] > 3 * np.median(single["end"] - single["start"])
    ringing = np.maximum.accumulate(
        single["end"] * (is_long & (single["pitch"] > np.median(single["pitch"])))
    )
    is_covered = (
        np.mean(ringing[:-1] - single["start"][1:] > 0.25 * BEAT) >= 0.5
        if len(single) > 1
        else False
    )
    if in_chords < 0.3 and not is_covered and (held_over < 0.2 or np.ptp(single["pitch"]) < 22):
        return "bass" if np.median(notes["pitch"]) < BASS_CEILING else "melody"
    # A tune lies well above the chords, and moves at nearly every attack.
    lasts = np.append(run_starts(events)[1:], len(single)) - 1
    pitches = single["pitch"][np.lexsort((single["pitch"], events))]
    is_above = np.mean(pitches[lasts] - pitches[lasts - 1] >= 5) >= 0.7
    is_busy = len(onsets) >= 8 and np.median(np.diff(onsets)) <= BEAT
    # Or it is often struck alone, or held for another length than they are.
    lengths = (single["end"] - single["start"])[np.lexsort((single["pitch"], events))]
    is_alone = (np.bincount(events) == 1) & (pitches[lasts] > np.median(pitches))
    is_apart = is_alone | ((np.bincount(events) > 1) & (lengths[lasts] > 1.5 * lengths[lasts - 1]))
    if is_busy and (
        is_apart.mean() >= 0.3 or (is_above and np.mean(np.diff(pitches[lasts]) != 0) >= 0.7)
    ):
        return "piano"
    # Voices that keep their own time are a keyboard texture. Block chords move as one, over a bass
    # that may be held.
    is_upper = single["pitch"] >= np.percentile(single["pitch"], 30)
    blocks = np.mean(np.bincount(events)[events][is_upper] > 2) >= 0.95
    held_above = np.mean((single["end"] - following > 0.25 * BEAT)[is_upper])
    # Two hands that lie far apart are no chord, even when they strike together.
    if (
        is_busy
        and np.mean(pitches[lasts] - pitches[run_starts(events)] > 31) >= 0.5
        and np.mean(np.diff(pitches[lasts]) != 0) >= 0.6
    ):
        return "piano"
    return (
        "chords"
        if (in_chords >= 0.85 and held_over < 0.12) or (blocks and held_above < 0.05)
        else "piano"
    )
