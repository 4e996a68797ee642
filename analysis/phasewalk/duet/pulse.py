"""Finding the beat in playing that has no clock.

Many guesses at the tempo, the feel and the first note's place each follow the onsets as a
phase-locked loop does. The one that writes them most plainly, with the least error, wins.
"""

from collections.abc import Sequence

import numpy as np

from phasewalk.duet.messages import Seconds
from phasewalk.duet.timeline import Timeline

PERIODS = 60 / np.geomspace(52, 190, 66)
#: For each feel: the places in a beat, and what a note costs on each, in log probability.
PLACES = np.array(
    [
        (0, 1 / 4, 1 / 2, 3 / 4, 1 / 3, 2 / 3, 1),
        (0, 0.29, 1 / 2, 0.79, 1 / 3, 2 / 3, 1),
        (0, 0.3, 0.59, 0.8, 1 / 3, 2 / 3, 1),
        (0, 1 / 3, 2 / 3, 5 / 6, 1 / 2, 1 / 6, 1),
    ]
)
COSTS = np.array(
    [
        (0, 1.7, 0.7, 1.4, 3.2, 3.2, 0),
        (0, 1.9, 0.7, 1.5, 4, 4, 0),
        (0, 4, 0.8, 4, 3, 3, 0),
        (0, 1.5, 0.8, 4, 4, 4, 0),
    ]
)
FEEL_COSTS = np.array([0, 4.0, 3.0, 2.0])
#: What opening on each place costs, besides.
OPENING_COSTS = np.array([0, 2.0, 1.0, 2.0])
#: What a gap of one beat costs. Without it, the fastest tempo would always win.
BEAT_COST = 0.9
#: A player's timing error in seconds, and how it grows with the gap.
ERROR, ERROR_GROWTH = 0.018, 0.03
#: An error costs at most this, since a note may be an ornament. So does sharing a place.
STRAY = 5.0
#: The shares of each error by which the phase and the tempo follow.
PHASE_GAIN, TEMPO_GAIN = 0.45, 0.08
#: In beats: how soon an onset loses half its say in the tempo that follows the phrase.
HALF_LIFE = 4


def find_pulse(
    onsets: Sequence[Seconds], accents: Sequence[float], expected: Seconds, doubt: float
) -> Timeline:
    """Beat 0 is the last one at or before the first onset.

    `accents` are round 1, and higher for a note that is likely to be on a beat. The period is
    `expected`, give or take `doubt` octaves.

    >>> round(60 / find_pulse([0, 0.6, 0.9, 1.2, 1.8, 2.4], [1] * 6, 0.5, 0.6).period)
    100
    """
    guesses = np.meshgrid(np.append(PERIODS, expected), range(len(PLACES)), range(4))
    period, feel, opening = (each.ravel() for each in guesses)
    places, costs, rows = PLACES[feel], COSTS[feel], np.arange(len(feel))
    total = np.log2(period / expected) ** 2 / (2 * doubt**2) + FEEL_COSTS[feel]
    total += OPENING_COSTS[opening] + accents[0] * costs[rows, opening]
    beat, time = places[rows, opening], np.full(len(feel), onsets[0])
    path = [(time, beat)]
    for onset, accent in zip(onsets[1:], accents[1:], strict=True):
        gap = onset - time
        options = np.floor(beat + gap / period)[:, None] + places
        steps = options - beat[:, None]
        errors = gap[:, None] - steps * period[:, None]
        spread = (ERROR + ERROR_GROWTH * gap)[:, None]
        each = np.minimum((errors / spread) ** 2 / 2, STRAY + np.abs(errors) / spread / 4)
        each += accent * costs + np.where(
            steps > 1e-6, BEAT_COST * np.log2(1 + steps.clip(0, 4)), STRAY
        )
        best = np.where(steps < -1e-6, np.inf, each).argmin(axis=1)
        error, step = errors[rows, best], steps[rows, best]
        total += each[rows, best]
        beat, time = options[rows, best], onset - (1 - PHASE_GAIN) * error
        period = period + TEMPO_GAIN * error / np.maximum(step, 1)
        path.append((time, beat))
    winner, times, beats = int(total.argmin()), list[float](), list[float]()
    for time, beat in path:
        if not times or (time[winner] > times[-1] and beat[winner] > beats[-1] + 1e-6):
            times.append(float(time[winner]))
            beats.append(float(beat[winner]))
    if beats[-1] - beats[0] < 2:
        return Timeline(times, beats, float(period[winner]))
    # The beat goes on along a line through the last onsets, which no one late note can bend.
    weights = 0.5 ** ((beats[-1] - np.array(beats)) / HALF_LIFE).clip(max=8)
    slope, zero = np.polyfit(beats, times, 1, w=np.sqrt(weights)).tolist()
    after = max(zero + slope * (beats[-1] + 1), times[-1] + slope / 2)
    return Timeline([*times, after], [*beats, beats[-1] + 1], slope)
