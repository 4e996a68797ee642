"""Repeating or cutting clips to another length."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import MAX_NOTES, Clip, Span
from phasewalk.music.table import BEAT, ticks

T = TypeVar("T")


def loop_lengths(clips: Sequence[Clip]) -> list[float]:
    """The beats after which each clip comes round again.

    A loop in Live says so itself. A file may stop at its last note, or just past its last bar line,
    so its clips come round together, after whole bars.
    """
    together: dict[tuple[float, float], list[Clip]] = defaultdict(list)
    for clip in clips:
        if not clip.loops:
            together[clip.start, clip.length].append(clip)
    whole = {region: _whole_bars(group) for region, group in together.items()}
    return [clip.length if clip.loops else whole[clip.start, clip.length] for clip in clips]


def _whole_bars(clips: Sequence[Clip]) -> float:
    first = clips[0]
    lines = bars_of(replace(first, start=0, length=first.end) if first.start > 0 else first).lines
    last_onset = max(
        (n.start for c in clips for n in c.notes if n.start < c.end), default=first.start
    )
    only_tails = ticks(last_onset) < lines[-2] and ticks(first.end) - lines[-2] < BEAT
    return float(lines[-2 if only_tails else -1]) / BEAT - first.start


def meant_length(clip: Clip) -> float:
    """The whole bars that a file's clip is meant to last, wherever a program ended it.

    >>> from phasewalk.music.clip import Note
    >>> [meant_length(Clip((Note(60, 12, 3.5),), end)) for end in (15.5, 17, 20, 32)]
    [16.0, 16.0, 16.0, 32.0]
    """
    notes = [note for note in clip.notes if note.start < clip.end]
    if not notes:
        return clip.length
    lines: list[int] = bars_of(clip).lines.tolist()

    def bars_to(time: float, share: float) -> int:
        """Less a last bar that is entered by no more than a beat, or this share of it."""
        count = min(max(bisect_left(lines, ticks(time)), 1), len(lines) - 1)
        over, bar = ticks(time) - lines[count - 1], lines[count] - lines[count - 1]
        return count - (over < bar and over <= max(BEAT, share * bar))

    struck = min(bisect_right(lines, ticks(max(note.start for note in notes))), len(lines) - 1)
    release = max(note.end for note in notes)
    sounding = max(struck, bars_to(release, 0))
    written = max(struck, bars_to(clip.end, 0.5))
    # Silent bars and ringing notes count only as far as they fill out a phrase.
    phrase = written - written % 4 if written > 3 else min(written, 2)
    count = phrase if phrase >= min(sounding, written) else max(sounding, written)
    return float(lines[count]) / BEAT


def laps_of(period: float, length: float, restarts: Sequence[float] = ()) -> list[Span]:
    """Where each time round begins and ends. The loop begins again at each of `restarts`.

    >>> laps_of(4, 14, [0, 6])
    [(0, 4), (4, 6), (6, 10), (10, 14)]
    """
    edges = pairwise([*(restarts or [0]), length])
    return [(a + by, min(a + by + period, b)) for a, b in edges for by in _offsets(period, b - a)]


def played_round(clip: Clip, period: float, length: float, restarts: Sequence[float] = ()) -> Clip:
    """The clip at another length, with all but its notes repeating every `period` beats."""
    laps = [(by, clip.start + stop) for by, stop in laps_of(period, length, restarts)]

    def again(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        repeats = ((a + by, min(b + by, stop)) for by, stop in laps for a, b in spans)
        return tuple((a, b) for a, b in repeats if a < b)

    def changes(items: Sequence[T], start_of: Callable[[T], float]) -> list[tuple[T, float]]:
        within = [
            item for n, item in enumerate(items) if n == 0 or start_of(item) < clip.start + period
        ]
        repeats = [(item, start_of(item) + by, stop) for by, stop in laps for item in within]
        later = [
            (item, start) for item, start, stop in repeats[1:] if len(within) > 1 and start < stop
        ]
        return [repeat[:2] for repeat in repeats[:1]] + later

    return replace(
        clip,
        length=length,
        metres=tuple(
            replace(m, start=start) for m, start in changes(clip.metres, lambda m: m.start)
        ),
        tempos=tuple((start, t[1]) for t, start in changes(clip.tempos, lambda t: t[0])),
        pedal=again(clip.pedal),
        bends=again(clip.bends),
    )


def from_beat(clip: Clip, skipped: float, length: float) -> Clip:
    """The `length` beats after the first `skipped`, moved to the clip's start.

    Every note keeps its index, so some then lie outside the clip.
    """

    def holding(items: Sequence[T], start_of: Callable[[T], float]) -> list[tuple[T, float]]:
        first = max(bisect_right(items, clip.start + skipped, key=start_of) - 1, 0)
        return [(item, max(start_of(item) - skipped, clip.start)) for item in items[first:]]

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        earlier = ((max(a - skipped, clip.start), b - skipped) for a, b in spans)
        return tuple((a, b) for a, b in earlier if a < b)

    return replace(
        clip,
        notes=tuple(replace(note, start=note.start - skipped) for note in clip.notes),
        length=length,
        metres=tuple(replace(m, start=at) for m, at in holding(clip.metres, lambda m: m.start)),
        tempos=tuple((at, tempo[1]) for tempo, at in holding(clip.tempos, lambda t: t[0])),
        pedal=moved(clip.pedal),
        bends=moved(clip.bends),
    )


def repeated_sources(
    clips: Sequence[Clip], period: float, skipped: float
) -> list[tuple[Clip, float]]:
    """From a take's `period` and `skipped`: what it repeats of each clip, and how often."""
    if not period:
        return [(clip, 0.0) for clip in clips]
    return [
        (from_beat(clip, skipped, period), period) if ticks(own) > ticks(period) else (clip, own)
        for clip, own in zip(clips, loop_lengths(clips), strict=True)
    ]


def resized(clip: Clip, bars: int, period: float) -> tuple[Clip, list[int]]:
    """The clip played round for this many bars, and each note's index in the original."""
    longest = bars * max(4 * m.numerator / m.denominator for m in clip.metres)
    lines = bars_of(played_round(Clip((), 0, clip.start, clip.metres), period, longest)).lines
    # A clip that starts in the middle of a bar ends there too.
    length = float(lines[min(bars, len(lines) - 1)] - lines[0]) / BEAT
    return repeated(clip, period, length)


def repeated(clip: Clip, period: float, length: float) -> tuple[Clip, list[int]]:
    """The same, for `length` beats."""
    end, offsets = clip.start + length, _offsets(period, length)
    if len(offsets) * len(clip.notes) > MAX_NOTES:
        raise PhasewalkError(f"That many bars would hold over {MAX_NOTES:,} notes. Ask for fewer.")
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
    chosen = set(clip.selection)
    # If the selection is cut off, -1 keeps it from meaning every note.
    selection = tuple(n for n, origin in enumerate(origins) if origin in chosen)
    if chosen and not selection:
        selection = (-1,)
    return replace(
        played_round(clip, period, length), notes=tuple(notes), selection=selection
    ), origins


def _offsets(period: float, length: float) -> list[float]:
    count = -(-ticks(length) // max(ticks(period), 1))
    if count > MAX_NOTES:
        raise PhasewalkError("The loop is too short to repeat for that many bars. Ask for fewer.")
    return [period * lap for lap in range(max(count, 1))]
