"""What a clip is for, judged from its notes and its name."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from phasewalk.features.events import event_numbers, octave_leaders, run_starts
from phasewalk.features.keyswitches import PIANO_LOW, keyswitches
from phasewalk.features.names import Named, name_of
from phasewalk.features.pad_maps import are_slices, kinds_as_played
from phasewalk.features.strums import strum_starts
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Ints, Table, in_order, playing

Role = Literal["melody", "bass", "chords", "piano", "drums"]
ROLES: tuple[Role, ...] = get_args(Role)
PITCHED_ROLES: tuple[Role, ...] = tuple(role for role in ROLES if role != "drums")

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
#: General MIDI's hand drums, shakers and bells.
PERCUSSION = range(60, 88)
#: The keys on which samplers play a sample as it is: C3 in Live, and C5 in FL Studio's terms.
SAMPLER_ROOTS = (60, 72)


class Verdict(NamedTuple):
    role: Role
    #: It may be drums after all, so new pitches could strike the wrong pad.
    may_be_drums: bool = False
    #: The pitches that pick an articulation.
    keyswitches: tuple[int, ...] = ()


def detect_role(clip: Clip, told: Role | None = None) -> Verdict:
    """`told` is the role that the user has given it."""
    if told == "drums" or (clip.percussion and not told):
        return Verdict("drums")
    notes, name = playing(clip), name_of(clip)
    if len(notes) == 0:
        return Verdict(told or "melody")
    is_switch = keyswitches(notes)
    switches, notes_played = tuple(np.unique(notes["pitch"][is_switch]).tolist()), notes[~is_switch]
    if told:
        return Verdict(told, False, switches)
    evidence = max(_kit_evidence(clip, notes, name), _sampler_evidence(clip, notes, name))
    if evidence >= SURELY_DRUMS:
        return Verdict("drums")
    notes_played["start"] = strum_starts(notes_played, clip.tempo)
    role = _pitched_role(in_order(notes_played), name)
    return Verdict(role, evidence >= MAYBE_DRUMS and not name.is_pitched, switches)


def _kit_evidence(clip: Clip, notes: Table, name: Named) -> float:
    evidence, pitches = drum_evidence(notes), notes["pitch"]
    is_percussion = (pitches >= PERCUSSION.start) & (pitches < PERCUSSION.stop)
    if is_percussion.any() and not name.is_pitched:
        kit, others = notes[~is_percussion], notes[is_percussion]
        # A shaker or two congas over a kit are no tune.
        if (
            len(np.unique(others["pitch"])) <= 5
            and np.isin(kit["pitch"], (35, 36)).any()
            and np.median(others["end"] - others["start"]) <= BEAT // 2
        ):
            evidence = max(evidence, drum_evidence(kit))
    return evidence / 3 if _is_bass_line(clip, notes, name) else evidence


def _sampler_evidence(clip: Clip, notes: Table, name: Named) -> float:
    """For drums on any keys: one drum to a track, a pad map of the user's own, or slices."""
    if name.is_pitched:
        return 0
    keys, counts = np.unique(notes["pitch"], return_counts=True)
    # A producer may pitch a few hats or toms, but most hits lie on each drum's own key.
    is_named = np.sort(counts)[::-1][: len(name.kinds)].sum() >= 0.6 * len(notes)
    # Whatever the name says, a part with no key that keeps coming back follows chords.
    bars = bars_of(clip).index(notes["start"])
    busiest = np.unique(bars[notes["pitch"] == keys[counts.argmax()]])
    is_steady = 4 * len(busiest) >= 3 * len(np.unique(bars))
    if is_named or (is_steady and (name.is_kit or len(keys) <= 3 * len(name.kinds))):
        return SURELY_DRUMS
    if are_slices(notes):
        rising = np.mean(np.diff(notes["pitch"]) == 1)
        is_plain = name.may_be_slices or (keys[0] == 36 and rising >= 0.5)
        return SURELY_DRUMS if is_plain else MAYBE_DRUMS * (keys[0] % 12 == 0)
    lengths = notes["end"] - notes["start"]
    are_hits = np.median(lengths) <= BEAT // 2 and np.ptp(lengths) <= BEAT // 16
    if len(keys) == 1:
        is_drum = keys[0] in SAMPLER_ROOTS and are_hits and len(notes) >= 4
        return SURELY_DRUMS if is_drum else MAYBE_DRUMS * bool(np.median(lengths) <= BEAT // 4)
    if len(keys) > 6 or not are_hits:
        return 0
    kinds = list(kinds_as_played(clip, notes).values())
    if kinds.count("kick") != 1 or "snare" not in kinds:
        return 0
    # Two notes alone may be a bass, and hats over them hardly.
    return SURELY_DRUMS if kinds.count("hat") == 1 else MAYBE_DRUMS * (len(keys) <= 3)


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


def _is_bass_line(clip: Clip, notes: Table, name: Named) -> bool:
    """For a single line on kit pitches: its name says so, or each pitch rests for whole bars."""
    if (
        len(run_starts(event_numbers(notes["start"]))) < len(notes)
        or notes["pitch"].min() < PIANO_LOW
    ):
        return False
    bars = bars_of(clip).index(notes["start"])
    played = len(np.unique(bars))
    most = max(len(np.unique(bars[notes["pitch"] == p])) for p in np.unique(notes["pitch"]))
    return name.is_bass or (played >= 4 and 2 * most <= played)


def _pitched_role(notes: Table, name: Named) -> Role:
    # A line doubled in octaves is still a line.
    single = notes[octave_leaders(notes) == np.arange(len(notes))]
    events = event_numbers(single["start"])
    sizes = np.bincount(events)[events]
    onsets = single["start"][run_starts(events)]
    following = np.append(onsets[1:], single["end"].max())[events]
    is_held_over = single["end"] - following > 0.25 * BEAT
    is_thin = np.mean(sizes > 1) < 0.3 and not _is_under_long_notes(single)
    # Notes that overlap to slide are still a line.
    if name.is_bass and np.mean(sizes > 1) < 0.3 and np.median(notes["pitch"]) < BASS_CEILING + 12:
        return "bass"
    if is_thin and (is_held_over.mean() < 0.2 or np.ptp(single["pitch"]) < 22):
        return "bass" if np.median(notes["pitch"]) < BASS_CEILING else "melody"
    if len(onsets) >= 8 and np.median(np.diff(onsets)) <= BEAT and _has_tune(single, events):
        return "piano"
    # Voices that keep their own time are a keyboard texture. Block chords move as one, over a bass
    # that may be held.
    is_upper = single["pitch"] >= np.percentile(single["pitch"], 30)
    is_comping = np.mean(sizes[is_upper] > 2) >= 0.95 and is_held_over[is_upper].mean() < 0.05
    is_blocks = np.mean(sizes > 1) >= 0.85 and is_held_over.mean() < 0.12
    return "chords" if is_comping or is_blocks else "piano"


def _is_under_long_notes(notes: Table) -> bool:
    """Whether most notes are struck under a few long ones, which are then a tune."""
    lengths = notes["end"] - notes["start"]
    is_long = (lengths > 3 * np.median(lengths)) & (notes["pitch"] > np.median(notes["pitch"]))
    ringing = np.maximum.accumulate(notes["end"] * is_long)
    return 2 * int(np.count_nonzero(ringing[:-1] - notes["start"][1:] > 0.25 * BEAT)) >= len(notes)


def _has_tune(notes: Table, events: Ints) -> bool:
    """Whether the top notes of a busy texture go their own way."""
    firsts, order = run_starts(events), np.lexsort((notes["pitch"], events))
    lasts = np.append(firsts[1:], len(notes)) - 1
    pitches, lengths = notes["pitch"][order], (notes["end"] - notes["start"])[order]
    tops, gaps = pitches[lasts], pitches[lasts] - pitches[lasts - 1]
    moves = np.mean(np.diff(tops) != 0)
    # They are often struck alone, or held for another length than the chord.
    is_alone = (firsts == lasts) & (tops > np.median(pitches))
    is_apart = is_alone | ((firsts < lasts) & (lengths[lasts] > 1.5 * lengths[lasts - 1]))
    # Or they come and go far above a chord that is struck again and again.
    is_clear = (gaps >= 7) & (tops >= np.percentile(tops, 30) + 7) & (firsts < lasts)
    return bool(
        is_apart.mean() >= 0.3
        or (is_clear.mean() >= 0.25 and len(np.unique(tops[is_clear])) >= 4)
        or (np.mean(gaps >= 5) >= 0.7 and moves >= 0.7)
        # Two hands that lie far apart are no chord, even when they strike together.
        or (np.mean(tops - pitches[firsts] > 31) >= 0.5 and moves >= 0.6)
    )
