"""What a band's parts say about each step's chord, for the chord finder. Any may be missing."""

from collections.abc import Sequence

import numpy as np

from phasewalk.features.evidence import one_hot
from phasewalk.features.rows import shares_of
from phasewalk.features.steps import DOWNBEAT, HALF_BAR, ON_BEAT, REST, Roll, Steps
from phasewalk.music.table import Floats, Ints, Mask

PART_VIEWS, PART_SIGNS = 15, 5
#: The key is told from this many bars on each side.
KEY_BARS = 8


def band_evidence(parts: Sequence[Roll], steps: Steps) -> tuple[Floats, Floats]:
    """From the bass, the chords and the tune: views (steps, views, 12) and signs (steps, signs)."""
    strength, count = steps.strength, len(steps)
    views = np.zeros((count, len(parts) * PART_VIEWS, 12), np.float32)
    signs = np.zeros((count, len(parts) * PART_SIGNS), np.float32)
    for n, roll in enumerate(parts):
        if roll:
            views[:, n * PART_VIEWS : (n + 1) * PART_VIEWS] = _views(roll, steps)
            signs[:, n * PART_SIGNS : (n + 1) * PART_SIGNS] = _signs(roll, steps)
    left = steps.firsts[steps.bar + 1] - np.arange(count)
    places = [strength == DOWNBEAT, strength == HALF_BAR, left <= 2, left < steps.place + 1]
    places += [steps.bar % 4 == bar for bar in range(4)]
    return np.asarray(views), np.column_stack([signs, *places])


def _views(roll: Roll, steps: Steps) -> Floats:
    now, low, (last, following) = roll.classes.astype(np.float32), roll.lowest, _struck(roll)
    spans = [_spans(steps.strength >= level) for level in (ON_BEAT, HALF_BAR, DOWNBEAT)]
    totals = [np.add.reduceat(now, firsts) for firsts, _ in spans]
    # The square root lets a passing note count for something beside a held one.
    beat, half, bar = (np.sqrt(shares_of(total)) for total in totals)
    sounding = np.flatnonzero(roll.sounds)
    openings = [
        one_hot(low[sounding[sounding.searchsorted(firsts) % len(sounding)]])
        * total.any(axis=1, keepdims=True)
        for (firsts, _), total in zip(spans[1:], totals[1:], strict=True)
    ]
    running, bars = np.vstack([np.zeros(12), totals[2].cumsum(axis=0)]), np.arange(len(bar))
    around = running[(bars + KEY_BARS).clip(max=len(bar))] - running[(bars - KEY_BARS).clip(min=0)]
    by_bar = [
        *(bar, np.roll(bar, 1, axis=0), np.roll(bar, -1, axis=0), np.sqrt(shares_of(around))),
        *(openings[1], np.roll(openings[1], -1, axis=0), openings[1][bars - bars % KEY_BARS]),
        one_hot(np.minimum.reduceat(low, spans[2][0])),
    ]
    # A low note is likelier to be a root than the foot of a voicing in the middle.
    depth = ((62 - low[last].clip(max=REST)) / 18).clip(0, 1)[:, None]
    views = [now, now[last], now[following], one_hot(low[last]) * depth]
    views += [beat[spans[0][1]], half[spans[1][1]], openings[0][spans[1][1]]]
    return np.stack([*views, *(view[steps.bar] for view in by_bar)], axis=1)


def _signs(roll: Roll, steps: Steps) -> Floats:
    last, following = _struck(roll)
    line = steps.firsts[steps.bar + 1]
    # A push is struck just before the bar line, and not again on it.
    is_pushed = (
        (line - last <= 3) & (last <= np.arange(len(steps))) & (following != line % len(steps))
    )
    size = roll.classes[last].sum(axis=1) / 4
    is_tied = is_pushed & roll.sounds[line % len(steps)]
    return np.column_stack([np.ones(len(steps)), roll.sounds, is_pushed, is_tied, size])


def _struck(roll: Roll) -> tuple[Ints, Ints]:
    """For each step, the last onset and the next, going round the loop."""
    onsets = np.flatnonzero(roll.onsets)
    following = onsets.searchsorted(np.arange(len(roll.onsets)), "right")
    return onsets[following - 1], onsets[following % len(onsets)]


def _spans(opens: Mask) -> tuple[Ints, Ints]:
    """The first step of each span, and each step's span."""
    return np.flatnonzero(opens), np.cumsum(opens) - 1
