"""Repeating or cutting clips to another length."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip, Metre, Span
from phasewalk.music.table import BEAT, ticks

MOST_NOTES = 200_000


def period_of(clips: Sequence[Clip]) -> float:
    """The beats after which a piece comes round again.

    A loop in Live says so itself. A file may stop at its last note, or just past its last bar line,
    so it comes round after whole bars.
    """
    first = clips[0]
    if first.loops:
        return first.length
    lines = bars_of(replace(first, start=0, length=first.end) if first.start > 0 else first).lines
    last_onset = max(
        (n.start for c in clips for n in c.notes if n.start < c.end), default=first.start
    )
    only_tails = ticks(last_onset) < lines[-2] and ticks(first.end) - lines[-2] < BEAT
    return float(lines[-2 if only_tails else -1]) / BEAT - first.start


def resized(clip: Clip, bars: int, period: float) -> tuple[Clip, list[int]]:
    """The clip played round for this many bars, and each note's index in the original."""
    metres = _metres(clip, bars, period)
    reach = replace(
        clip, length=bars * max(4 * m.numerator / m.denominator for m in metres), metres=metres
    )
    lines = bars_of(reach).lines
    # A clip that starts in the middle of a bar ends there too.
    end = float(lines[min(bars, len(lines) - 1)] - lines[0]) / BEAT + clip.start
    offsets = (period * np.arange(-(-ticks(end - clip.start) // max(ticks(period), 1)))).tolist()
    if len(offsets) * len(clip.notes) > MOST_NOTES:
        raise PhasewalkError(f"That many bars would hold over {MOST_NOTES:,} notes. Ask for fewer.")
    notes, origins = [], []
    for index, note in enumerate(clip.notes):
        inside = ticks(clip.start) <= ticks(note.start) < ticks(clip.end)
        if not inside and not ticks(clip.start) <= ticks(note.start) < ticks(end):
            notes.append(note)
            origins.append(index)
        for offset in offsets if inside else ():
            # A note stops where the loop comes round, as it does in Live.
            stop = min(end, clip.start + offset + period)
            if ticks(note.start + offset) < ticks(stop):
                whole = ticks(note.end + offset) <= ticks(stop)
                duration = note.duration if whole else stop - note.start - offset
                notes.append(replace(note, start=note.start + offset, duration=duration))
                origins.append(index)

    def again(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple((a + by, min(b, clip.start + period) + by) for by in offsets for a, b in spans)

    kept = tuple(metre for n, metre in enumerate(metres) if n == 0 or metre.start < end)
    grown = replace(clip, notes=tuple(notes), length=end - clip.start, metres=kept)
    return replace(grown, pedal=again(clip.pedal), bends=again(clip.bends)), origins


def _metres(clip: Clip, bars: int, period: float) -> tuple[Metre, ...]:
    within = [m for n, m in enumerate(clip.metres) if n == 0 or m.start < clip.start + period]
    if len(within) == 1:
        return tuple(within)
    rounds = bars // len(within) + 1
    return tuple(replace(m, start=m.start + n * period) for n in range(rounds) for m in within)
