"""Moving events in time: where the clip's feel lets them land, and what moves with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table, during
from phasewalk.variation.method import LINES
from phasewalk.variation.passage import Passage

#: A step that the clip hardly uses is a slip or an ornament, not a place for new notes.
RARE_STEP = 0.06
#: A slot is at home as often as the clip plays there in the bar. To that come this share of how
#: often it does in the beat, and a little for any slot.
IN_BEAT, ANYWHERE = 0.25, 0.1


@dataclass(frozen=True)
class Slots:
    """The metric sieve: the grid lines on which a new note may start."""

    lines: Ints
    #: When the clip would play each, with its groove.
    times: Ints
    #: How much at home a note is there.
    weights: Floats
    #: How loud the clip plays that step of the beat, over its mean.
    accents: Floats


def slots_of(passage: Passage) -> Slots:
    grid, bars = passage.grid, passage.bars
    lines = np.unique(grid.snap(np.arange(bars.lines[0], passage.end, grid.step)))
    lines = lines[(lines >= passage.start) & (lines + grid.step // 2 < passage.end)]
    in_bar, in_beat = bars.phase(lines) // grid.step, bars.beat_phase(lines) // grid.step
    played_in_beat = bars.beat_phase(passage.lines) // grid.step

    def rate(places: Ints, played: Ints) -> Floats:
        counts = np.bincount(played, minlength=places.max(initial=0) + 1)
        return np.asarray(counts[places] / np.bincount(places)[places])

    beat_rate = rate(in_beat, played_in_beat)
    usual = beat_rate >= RARE_STEP * beat_rate.max(initial=0)
    # Eighths are safe unless the clip swings them, and then it uses other steps instead.
    straight = usual[in_beat * grid.step == BEAT // 2].any() or not usual[in_beat > 0].any()
    usual |= (in_beat == 0) | (straight & (in_beat * grid.step % (BEAT // 2) == 0))
    if passage.role in LINES:
        fixed = during(passage.reading.fixed, passage.start, passage.end)
        taken = (lines[:, None] >= grid.snap(fixed["start"])) & (lines[:, None] < fixed["end"])
        usual &= ~taken.any(axis=1)
    weights = rate(in_bar, bars.phase(passage.lines) // grid.step) + IN_BEAT * beat_rate + ANYWHERE

    velocities, step = passage.notes["velocity"], played_in_beat[passage.event]
    mean, size = max(velocities.mean(), 1), in_beat.max(initial=0) + 1
    # One imagined note of mean velocity keeps a step with no notes at the mean.
    accents = (np.bincount(step, velocities, size) + mean) / (np.bincount(step, None, size) + 1)
    times = np.maximum(lines + grid.lean(lines), passage.reading.start)
    return Slots(lines[usual], times[usual], weights[usual], accents[in_beat[usual]] / mean)


def anchors(passage: Passage) -> Mask:
    """Events that stay put: downbeats, entries after a long gap, and notes sharing a grid line."""
    lines, gaps = passage.lines, passage.gaps
    pinned: Mask = passage.bars.phase(lines) == 0
    pinned |= (gaps == 0) | (np.roll(gaps, 1) == 0) | (lines >= passage.end)
    if len(lines) > 8:
        pinned |= np.roll(gaps, 1) > 2 * BEAT
    if passage.role == "bass" and len(lines) > 4:
        pinned[passage.event[passage.grounding]] = True
    return pinned


def tied_to(passage: Passage) -> Ints:
    """For each note, the event that it lasts until, or -1 if it stops short of one."""
    notes, onsets = passage.notes, np.append(passage.onsets, passage.end)
    slack = np.minimum((notes["end"] - notes["start"]) // 3, BEAT // 4)
    event = np.minimum(np.searchsorted(onsets, notes["end"] - slack), len(onsets) - 1)
    return np.where(
        (np.abs(onsets[event] - notes["end"]) <= slack) & (event > passage.event), event, -1
    )


def retimed(passage: Passage, notes: Table, onsets: Ints) -> Table:
    """The passage's notes with their events at new onsets. Legato stays legato."""
    moves = np.append(onsets - passage.onsets, 0)
    tied, own = passage.derive(tied_to), moves[passage.event]
    draft = notes.copy()
    draft["start"] += own
    draft["end"] += np.where(tied >= 0, moves[tied], own)
    # A note that ended before the next event still does.
    was_next = np.append(passage.onsets[1:], passage.end)[passage.event]
    now_next = np.append(onsets[1:], passage.end)[passage.event]
    short = notes["end"] <= was_next
    draft["end"] = np.where(short, np.minimum(draft["end"], now_next), draft["end"])
    least = np.minimum(notes["end"] - notes["start"], passage.grid.step // 2)
    draft["end"] = np.maximum(draft["end"], draft["start"] + least)
    return draft


def fitted_onsets(passage: Passage, wanted: Floats) -> Ints:
    """Put each event on a slot near where it is wanted, in order and inside its bar.

    `wanted` and the result have the shape (drafts, events). Dynamic programming chooses between
    the slots on either side of the wish and where the event already is, at a cost of the distance
    in steps plus the strangeness of a new slot.
    """
    slots, pinned = passage.derive(slots_of), passage.derive(anchors)
    if len(slots.lines) == 0:
        return np.tile(passage.onsets, (len(wanted), 1))
    above = np.searchsorted(slots.lines, wanted)
    near: Ints = np.stack([above - 1, above], axis=2).clip(0, len(slots.lines) - 1)
    home = passage.lines[:, None]
    barred = pinned[:, None] | (slots.lines[near] == home)
    barred |= passage.bars.index(slots.lines)[near] != passage.bars.index(home)

    def options(staying: Ints | float, moving: Floats | Ints) -> Floats:
        return np.concatenate([np.broadcast_to(staying, (*wanted.shape, 1)), moving], axis=2)

    lines = options(home, slots.lines[near])
    cost = options(0.0, np.where(barred, np.inf, -0.5 * np.log(np.minimum(slots.weights, 1))[near]))
    cost += np.abs(lines - wanted[..., None]) / passage.grid.step
    out_of_order = np.where(lines[:, :-1, :, None] < lines[:, 1:, None, :], 0, np.inf)
    out_of_order[:, :, 0, 0] = 0
    times = options(passage.onsets[:, None], slots.times[near])
    picks = cheapest_path(cost, out_of_order)[..., None]
    return np.take_along_axis(times, picks, axis=2)[..., 0].astype(np.int64)


def log_gaps(passage: Passage) -> Floats:
    """The rhythm as a series. Whatever is done to logarithms, the gaps stay positive."""
    return np.log(np.maximum(passage.gaps, passage.grid.step))


def with_gaps(passage: Passage, gaps: Floats, drafts: Sequence[Table] = ()) -> list[Table]:
    """Give the passage, or each draft, a row of `log_gaps`, stretched to fit between anchors."""
    drafts = drafts or [passage.notes] * len(gaps)
    lines = np.append(passage.lines, passage.lines[-1] + max(passage.gaps[-1], 1))
    pins = np.flatnonzero(np.concatenate([[True], passage.derive(anchors)[1:], [True]]))
    elapsed = np.pad(np.cumsum(np.exp(gaps), axis=1), ((0, 0), (1, 0)))
    wanted = np.array([np.interp(row[:-1], row[pins], lines[pins]) for row in elapsed])
    onsets = fitted_onsets(passage, wanted)
    return [retimed(passage, draft, row) for draft, row in zip(drafts, onsets, strict=True)]
