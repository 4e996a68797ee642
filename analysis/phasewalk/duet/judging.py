"""Check: what makes one draft of an answer worse than another. Each cost is 0 at best."""

from itertools import groupby, pairwise
from statistics import fmean

from phasewalk.duet.developments import EARLY, Notes, events_of
from phasewalk.duet.likeness import echo, shared_figures
from phasewalk.duet.scales import Scale
from phasewalk.music.table import BEAT

#: An answer that shares more of its notes with the call than this is heard as an echo.
ECHO = 0.6
#: How much chance has to say beside the costs.
CHANCE = 0.8


def distance_cost(call: Notes, answer: Notes, amount: float, *, pitched: bool) -> float:
    """It should be as far from the call as the amount says, and as busy."""
    same, figures = echo(call, answer), shared_figures(call, answer, pitched=pitched)
    most = ECHO + (0 if pitched else 0.2) + 0.4 * max(0.5 - amount, 0)
    aim = (1 - amount) * (0.6 if pitched else 1.3)
    density = abs(len(answer) - len(call)) / max(len(call), 6)
    return (
        10 * max(same - most, 0)
        + 2 * abs(2 * amount - 1) * abs(same - aim)
        + 2.5 * abs(figures - (0.95 - 0.65 * amount))
        + 4 * max(density - 0.15, 0)
    )


def pitch_cost(call: Notes, answer: Notes, scale: Scale) -> float:
    """It should be in the key, in the call's register, and as smooth and consonant as the call."""
    pitches = [note.pitch for note in call]
    low, high = min(pitches), max(pitches)
    own = [note.pitch for note in answer]
    beyond = max(max(own) - high - 3, 0) + max(low - min(own) - (3 if low > 40 else 0), 0)
    known = scale.safe | {pitch % 12 for pitch in pitches}
    worse = (
        weight * max(measure(answer) - measure(call), 0)
        for weight, measure in ((0.25, _widest_leap), (4, _dissonance), (3, _repeated))
    )
    return (
        0.3 * beyond
        + 0.08 * abs(fmean(own) - fmean(pitches))
        + 8 * fmean(pitch % 12 not in known for pitch in own)
        + 4 * max(_non_chord_share(answer, scale) - _non_chord_share(call, scale), -0.05)
        + sum(worse)
    )


def _widest_leap(notes: Notes) -> float:
    """A tritone counts as wider than it is, and an octave as narrower."""
    tops = [event[-1].pitch for event in events_of(notes)]
    leaps = (abs(b - a) for a, b in pairwise(tops))
    return max([5, *({6: 10, 12: 8}.get(leap, leap) for leap in leaps)])


def _repeated(notes: Notes) -> float:
    tops = [event[-1].pitch for event in events_of(notes)]
    return sum(a == b for a, b in pairwise(tops)) / len(tops)


def _dissonance(notes: Notes) -> float:
    """The share of the events that have a semitone, a tritone or a minor ninth."""
    return fmean(
        any(b.pitch - a.pitch in (1, 6, 13, 18) for a in event for b in event)
        for event in events_of(notes)
    )


def _non_chord_share(notes: Notes, scale: Scale) -> float:
    """The share of the sound that no plain triad of the key explains, taking two beats at a time.

    The tonic, subdominant and dominant explain a little more than the others.
    """
    triads = [(scale.triad(n), 1.0 if n in (0, 3, 4) else 0.88) for n in range(7)]
    triads = [(t, worth) for t, worth in triads if (t[2] - t[0]) % 12 == 7] or triads
    explained = total = 0.0
    for _, some in groupby(sorted(notes), lambda note: (note.start + EARLY) // (2 * BEAT)):
        weights = [0.0] * 12
        for note in some:
            is_on_beat = (note.start + EARLY) % BEAT <= 2 * EARLY
            weights[note.pitch % 12] += min(note.end - note.start, 2 * BEAT) * (1 + is_on_beat)
        explained += max(worth * sum(weights[c] for c in triad) for triad, worth in triads)
        total += sum(weights)
    return 1 - explained / max(total, 1)
