"""The grid positions on which a passage's new notes may start, and how usual each is."""

import numpy as np

from phasewalk.features.events import TOGETHER
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table, Ticks, spans_in_ticks
from phasewalk.variation.passage import DOWNBEAT, HALF_BAR, OFFBEAT, ON_BEAT, SUBDIVISION, Step
from phasewalk.variation.roles import POLICIES

#: A place in the beat that is used less than this, beside the most used, is a slip or an ornament.
RARE = 0.12
#: From this many notes, a part can be told to keep between the beats.
OFFBEAT_NOTES = 6
#: A step is weighted by how often the clip plays at its place in the bar. To that come this share
#: of how often it plays at that place in the beat, and a little for any step.
IN_BEAT, ANYWHERE = 0.25, 0.02


def steps_of(
    clip: ClipAnalysis,
    notes: Table,
    start: Ticks,
    end: Ticks,
    earliest: Ticks,
    with_part: Ints,
    *,
    must_move: bool,
    is_open: bool,
) -> dict[Ticks, Step]:
    """`with_part` are the onsets of the part that this one plays with, such as the kick's.

    `must_move` allows sixteenths in any straight part, and `is_open` all of the clip's own grid.
    """
    grid, bars = clip.fine_grid, clip.grid.bars
    first = int(grid.snap(np.array(start + grid.step // 2 - 1)))
    positions = np.arange(first, end - grid.step // 2, grid.step)
    played = grid.snap(notes["start"])
    in_beat, played_in_beat = (bars.beat_phase(each) // grid.step for each in (positions, played))
    struck = np.isin(positions, played)
    beat_rate = _rate(in_beat, struck)
    weights = _rate(bars.phase(positions) // grid.step, struck) + IN_BEAT * beat_rate + ANYWHERE
    if len(with_part):
        # A bass that plays on the kick stays on it, and one that plays between stays between.
        weights *= 0.2 + _rate(np.isin(positions, grid.snap(with_part)).astype(np.int64), struck)

    usual = (beat_rate > 0) & (beat_rate >= RARE * beat_rate.max(initial=0))
    phase = in_beat * grid.step
    # Sixteenths are safe unless the clip is in triplets or swings its eighths onto another step.
    is_straight = usual[phase == BEAT // 2].any() or not usual[phase > 0].any()
    # A line that has none is not given them, unless it could not move otherwise.
    finest = BEAT // 4 if must_move or not clip.is_pitched else BEAT // 2
    usual |= (phase == 0) | (is_straight & (phase % finest == 0))

    if (
        clip.is_pitched
        and POLICIES[clip.role].repeats_by == "rhythm"
        and len(played) >= OFFBEAT_NOTES
    ):
        # A part that keeps off the kick, or with none to hear off the beat, is never put on it.
        taken = np.isin(positions, grid.snap(with_part)) if len(with_part) else phase == 0
        usual &= ~taken | struck | (struck[taken].sum() >= RARE * len(played))
        # Nor is a bar line struck that the part mostly anticipates and holds over.
        is_tied = bars.index(played) < bars.index(notes["end"] - BEAT // 2)
        is_tied &= notes["end"] - notes["start"] < 4 * BEAT
        if (
            2 * len(np.unique(played[is_tied])) >= len(np.unique(bars.index(played)))
            and not must_move
        ):
            usual &= struck | (bars.phase(positions) > 0)
    if is_open:
        usual |= (positions - bars.lines[0]) % clip.grid.step == 0
    if len(bars) > 1:
        # Nothing goes before the first note, where a score with a pickup has no measure.
        usual &= positions >= grid.snap(clip.heard["start"][:1])

    velocities, size = notes["velocity"], len(grid.groove)
    mean = max(velocities.mean(), 1)
    # One imagined note of mean velocity keeps a place with no notes at the mean.
    totals = np.bincount(played_in_beat, velocities, size) + mean
    accents = totals / (np.bincount(played_in_beat, None, size) + 1) / mean
    times = np.maximum(positions + grid.offset(positions), earliest)
    # No new note starts under a bend. The notes of a spread chord start just after their step.
    bent, centred = spans_in_ticks(clip.clip.bends).T
    usual &= bent.searchsorted(times + TOGETHER, "right") <= centred.searchsorted(times, "right")
    columns = times, _strengths(clip, positions), weights, accents[in_beat]
    rows = zip(*(column[usual].tolist() for column in columns), strict=True)
    return dict(zip(positions[usual].tolist(), map(Step._make, rows), strict=True))


def _rate(places: Ints, struck: Mask) -> Floats:
    """For each step, the share of the steps at the same place that the clip plays on."""
    return np.asarray(np.bincount(places, struck)[places] / np.bincount(places)[places])


def _strengths(clip: ClipAnalysis, positions: Ints) -> Ints:
    bars = clip.grid.bars
    bar = bars.index(positions)
    length, pulse, phase = (
        bars.lines[bar + 1] - bars.lines[bar],
        bars.pulses[bar],
        bars.phase(positions),
    )
    in_beat = phase % pulse
    return np.select(
        [
            phase == 0,
            (2 * phase == length) & (in_beat == 0),
            in_beat == 0,
            (in_beat % (BEAT // 2) == 0) | (3 * in_beat % pulse == 0),
        ],
        [DOWNBEAT, HALF_BAR, ON_BEAT, OFFBEAT],
        SUBDIVISION,
    )
