"""Rotate: turn a series in its lag space, which keeps its shape and changes its values."""

import numpy as np

from phasewalk.dynamics.rotation import tilt
from phasewalk.music.roles import ROLES
from phasewalk.music.table import Floats, Mask, Table, among, joined, shifted, with_column
from phasewalk.variation.drums import kit_of, with_pads_swapped
from phasewalk.variation.lines import Line, reshaped
from phasewalk.variation.method import ALONGSIDE, PITCH, PITCHED, RHYTHM, TUNEFUL, Method, Move
from phasewalk.variation.parameters import Choice, Integer
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.parameters import ABOUT, ANGLES, KIND, PLANES
from phasewalk.variation.published.turns import turn
from phasewalk.variation.rhythm import log_gaps, slots_of, with_gaps
from phasewalk.variation.voicing import heights, revoiced

WHAT = Choice(
    "rotate.what",
    "any",
    "What turns. With any, it is pitch or rhythm, as suits the clip.",
    ("any", "pitch", "rhythm", "length", "velocity"),
)
LONGEST_LAG = Integer(
    "rotate.lag", 4, "How many notes back a note may borrow its shape from.", 1, 16
)
#: In slots. Mostly even, which keeps strong hits on strong steps.
LANE_TURNS = (-6, -4, -4, -3, -2, -2, -1, 1, 2, 2, 3, 4, 4, 6)
#: In semitones. Chords of one height have no shape to turn, so each is lifted or lowered too.
LIFT = 4
#: Even lengths or velocities have no shape either, and borrow this much of one from the beat.
BEAT_LENGTH, BEAT_VELOCITY = 0.3, 12
#: A note keeps this share of its length at least, or it would be a click.
SHORTEST = 0.25


def turned(passage: Passage, series: Floats, strengths: Floats, rng: np.random.Generator) -> Floats:
    """A row for each strength. At 1 it is a quarter turn, which leaves nothing of the present."""
    lags = rng.integers(1, passage.settings[LONGEST_LAG] + 1, len(strengths))
    return tilt(series, strengths * np.pi / 2, lag=lags, towards=rng.normal(size=(len(lags), 2)))


def turn_pitches(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.settings[WHAT] not in ("any", "pitch"):
        return []

    def shape(line: Line) -> Floats:
        # About each bar's own centre, so that the arc of the phrase survives.
        return line.centres + turned(passage, line.pitches - line.centres, strengths, rng)

    return reshaped(passage, len(strengths), shape)


def turn_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.settings[WHAT] not in ("any", "pitch"):
        return []
    wanted = turned(passage, passage.derive(heights), strengths, rng)
    return revoiced(passage, wanted + LIFT * strengths[:, None] * rng.normal(size=wanted.shape))


def turn_rhythm(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.settings[WHAT] not in ("any", "rhythm") or _is_even(passage):
        return []
    return with_gaps(passage, turned(passage, log_gaps(passage), strengths, rng))


def turn_both(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.settings[WHAT] != "any" or _is_even(passage):
        return []
    drafts = turn_pitches(passage, ALONGSIDE * strengths, rng)
    return with_gaps(passage, turned(passage, log_gaps(passage), strengths, rng), drafts)


def turn_lanes(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Start some pads' patterns from another place in each bar, over the same backbone."""
    kit, slots, notes = passage.derive(kit_of), passage.derive(slots_of), passage.notes
    if passage.settings[WHAT] not in ("any", "rhythm") or len(slots.lines) == 0:
        return []
    slot = np.minimum(np.searchsorted(slots.lines, kit.line), len(slots.lines) - 1)
    loose = ~kit.backbone & (slots.lines[slot] == kit.line)
    slot_bar = passage.bars.index(slots.lines)
    first, count = np.searchsorted(slot_bar, slot_bar[slot]), np.bincount(slot_bar)[slot_bar[slot]]
    luck = rng.random((len(strengths), len(kit.pads)))
    turning = luck <= np.maximum(strengths, luck.min(axis=1))[:, None]
    turns = (rng.choice(LANE_TURNS, luck.shape) * turning)[:, kit.lane]
    landings = first + (slot - first + turns) % count
    own, arrivals = kit.line * 128 + notes["pitch"], slots.lines[landings] * 128 + notes["pitch"]
    # A hit that lands where its pad already plays leaves that note as it was.
    moving = loose & ~among(arrivals, own)
    return [
        joined(
            [
                notes[~loose | among(own, arrived[loose])],
                shifted(notes[moves], (slots.times[landing] - notes["start"])[moves]),
            ]
        )
        for landing, arrived, moves in zip(landings, arrivals, moving, strict=True)
    ]


def turn_pads(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if passage.settings[WHAT] not in ("any", "pitch"):
        return []
    return [with_pads_swapped(passage, strength, rng) for strength in strengths]


def turn_lengths(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Turn the articulation: the share of its gap for which each event sounds."""
    if not _asked_for(passage, "length"):
        return []
    notes, event = passage.notes, passage.event
    gaps = np.maximum(np.diff(passage.onsets, append=passage.end), 1)
    lengths = notes["end"] - notes["start"]
    held = np.minimum(np.bincount(event, lengths) / np.bincount(event) / gaps, 1)
    shape = np.log(held * np.sqrt(gaps)) + BEAT_LENGTH * _on_beat(passage)
    factors = np.minimum(np.exp(turned(passage, shape, strengths, rng) - shape), 1 / held)
    ends = notes["start"] + np.ceil(lengths * np.maximum(factors, SHORTEST)[:, event])
    return with_column(notes, "end", ends)


def turn_velocities(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    if not _asked_for(passage, "velocity"):
        return []
    notes, event = passage.notes, passage.event
    levels = np.bincount(event, notes["velocity"]) / np.bincount(event)
    shape = levels + BEAT_VELOCITY * _on_beat(passage)
    louder = np.round(turned(passage, shape, strengths, rng) - shape)[:, event]
    velocities = np.where(louder, np.clip(notes["velocity"] + louder, 1, 127), notes["velocity"])
    return with_column(notes, "velocity", velocities)


def _on_beat(passage: Passage) -> Mask:
    return np.asarray(passage.bars.beat_phase(passage.lines) == 0)


def _is_even(passage: Passage) -> bool:
    """An even rhythm has no shape to turn."""
    return bool(np.ptp(log_gaps(passage)) == 0)


def _asked_for(passage: Passage, what: str) -> bool:
    """Lengths and velocities turn on request, or when a lock leaves little else."""
    choice = passage.settings[WHAT]
    return choice == what or (choice == "any" and not passage.locked("none"))


ROTATE = Method(
    "rotate",
    "Relatives of the same shape, in pitch, rhythm, length or velocity",
    "how much changes",
    (
        Move(turn_pitches, TUNEFUL, RHYTHM),
        Move(turn_voicings, ("chords",), RHYTHM),
        Move(turn_both, TUNEFUL),
        Move(turn_rhythm, PITCHED, PITCH),
        Move(turn_lanes, ("drums",), PITCH),
        Move(turn_pitches, ("chords",), RHYTHM, last_resort=True),
        Move(turn_pads, ("drums",), RHYTHM, last_resort=True),
        Move(turn_lengths, PITCHED, PITCH, last_resort=True),
        Move(turn_velocities, ROLES, PITCH + RHYTHM, last_resort=True),
    ),
    (WHAT, LONGEST_LAG),
    published=turn,
    published_parameters=(KIND, ANGLES, PLANES, ABOUT),
)
