"""Which bars are the loop, for a take that goes round it: a song, or a longer take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from phasewalk.music.bars import Bars, bars_of
from phasewalk.music.form import LOOP_SECTIONS, is_contrast
from phasewalk.music.looping import from_beat, loop_lengths
from phasewalk.music.table import BEAT, EARLY, Ints, Table, Ticks, joined, shifted, table_of, ticks
from phasewalk.preparation.stem import Layout, Stem, is_own, muted, with_table

PHRASE_BARS, LONGEST_LOOP = 4, 16


@dataclass(frozen=True)
class Loop:
    """A stretch of the longest clips."""

    #: Its bars, counted from 0, and how many the clips have.
    first: int
    stop: int
    of: int
    #: In beats from the clips' start.
    start: float
    length: float
    #: The bar before it leads in.
    has_pickup: bool = False
    #: The indexes of the clips that play only in bars that a song has no room for.
    left_out: tuple[int, ...] = ()

    @property
    def is_whole(self) -> bool:
        return (self.first, self.stop) == (0, self.of)

    @property
    def words(self) -> str:
        bars = (
            f"bars {self.first + 1}-{self.stop}"
            if self.stop - self.first > 1
            else f"bar {self.stop}"
        )
        return bars + (", after a pickup" if self.has_pickup else "")


def find_loop(stems: Sequence[Stem], *, is_song: bool, most_bars: int = 0) -> Loop:
    """Without empty opening bars or a pickup. Of more than `most_bars`, the fullest stretch."""
    lengths = loop_lengths([stem.clip for stem in stems])
    longest = [s for s, length in zip(stems, lengths, strict=True) if length == max(lengths)]
    clip = replace(longest[0].clip, length=max(lengths))
    bars, start = bars_of(clip), ticks(clip.start)
    parts = [s.heard["start"] - ticks(s.clip.start) + start for s in longest if len(s.heard)]
    first, stop, has_pickup = 0, len(bars), False
    # A loop in Live is as the user has set it.
    if parts and len(longest) == len(stems) and not any(stem.clip.loops for stem in stems):
        is_sure = is_song or len(parts) > 1
        first, stop, has_pickup = _played(parts, bars, is_lone=len(parts) == 1, is_sure=is_sure)
    left_out = list[int]()
    if parts and 0 < most_bars < stop - first:
        best = _fullest(parts, bars, first, stop, most_bars)
        skipped = int(bars.lines[best]) - start
        if best != first and all(skipped % ticks(n) == 0 for n in lengths if n < max(lengths)):
            first, stop, has_pickup = best, best + most_bars, False
        edges = bars.lines[[first, first + most_bars]] - EARLY
        for stem, onsets in zip((s for s in longest if len(s.heard)), parts, strict=True):
            left_out += () if np.ptp(onsets.searchsorted(edges)) else stem.members
    if not first:
        return Loop(0, len(bars), len(bars), 0.0, max(lengths), False, tuple(left_out))
    begin, end = ((int(bars.lines[bar]) - start) / BEAT for bar in (first, stop))
    length = min(end, max(lengths)) - begin
    return Loop(first, stop, len(bars), begin, length, has_pickup, tuple(left_out))


def _is_phrase(bars: int) -> bool:
    return bars in (1, 2) or (bars > 0 and bars % PHRASE_BARS == 0)


def _played(
    parts: list[Ints], bars: Bars, *, is_lone: bool, is_sure: bool
) -> tuple[int, int, bool]:
    """`parts` are each part's onsets. Unless `is_sure`, a whole phrase is left as it is."""
    entries = [int(bars.index(onsets[:1] + EARLY)[0]) for onsets in parts]
    first, count, sizes = min(entries), len(bars), np.diff(bars.lines)
    sounding = 1 + max(int(bars.index(onsets[-1:])[0]) for onsets in parts)
    opening = min(int(onsets[0]) for onsets in parts) + EARLY - int(bars.lines[first])
    is_short = sounding > first + 1 and 4 * sizes[first] <= 3 * sizes[first + 1 :].min()
    is_light = 2 * opening >= sizes[first] or (
        not is_lone and 2 * entries.count(first) <= len(parts)
    )
    # Some programs end a file at its last note, and others fill it out with silent bars.
    ends = (count, sounding) if sounding - first > PHRASE_BARS else (count,)
    is_odd = any(_is_phrase(end - first - 1) and not _is_phrase(end - first) for end in ends)
    # The length of a whole piece says nothing of its first bar.
    is_odd |= count > LONGEST_LOOP and 2 * opening >= sizes[first]
    has_pickup = bool(is_short or (is_light and is_odd))
    if has_pickup:
        first += 1
    elif _is_phrase(count) and not is_sure:
        first = 0
    elif is_lone:
        # A tune may open with a rest, which then fills out its phrase.
        first = next((n for n in range(first, -1, -1) if _is_phrase(count - n)), first)
    stop = next((n for n in range(sounding, count) if _is_phrase(n - first)), count)
    return first, stop, has_pickup


def _fullest(parts: list[Ints], bars: Bars, first: int, stop: int, size: int) -> int:
    """The first bar of the earliest stretch in which most parts play."""
    starts = np.arange(first, stop - size + 1, min(PHRASE_BARS, size))
    counts = np.zeros((2, len(starts)))
    for onsets in parts:
        played = np.unique(bars.index(onsets + EARLY))
        inside = played.searchsorted(starts + size) - played.searchsorted(starts)
        counts += np.array([inside > 0, inside])
    if counts[0, 0] == counts[0].max():
        return first
    return int(starts[np.lexsort((-counts[1], -counts[0]))[0]])


def cut_to(loop: Loop, stem: Stem) -> Stem:
    """The loop alone, moved to the clip's start. Its pickup leads into each lap that has room."""
    if loop.is_whole or stem.clip.length <= loop.length:
        return stem
    clip = from_beat(stem.clip, loop.start, loop.length)
    start, end, clean = ticks(clip.start), ticks(clip.end), table_of(clip)
    if (is_early := (clean["start"] < start) & (clean["start"] >= start - EARLY)).any():
        clean["start"][is_early] = start
        clean["end"] = np.maximum(clean["end"], clean["start"] + 1)
        clip = with_table(clip, clean)
    is_inside, heard = (clean["start"] >= start) & (clean["start"] < end), stem.heard["origin"]
    pickup = shifted(clean[heard][clean["start"][heard] < start], -start)
    opening = clean[heard][is_inside[heard]][:1]

    def undo(take: Table, layout: Layout) -> Table:
        take = take[~is_own(take) | np.isin(take["origin"], np.flatnonzero(is_inside))]
        if not (loop.has_pickup and len(pickup) and len(opening)):
            return np.asarray(take)
        downbeats = np.append(layout.laps[1:], layout.end)
        if layout.sections:
            # Only where the part comes in with the notes that the pickup was written for.
            is_opening = (take["origin"] == opening["origin"]) & (take["pitch"] == opening["pitch"])
            entries = take["start"][is_opening] - (opening["start"] - start)
            downbeats = np.intersect1d(layout.laps[1:], entries)
        elif (layout.end - start) % (end - start):
            downbeats = downbeats[:-1]
        for downbeat in downbeats.tolist():
            take = _led_into(take, pickup, downbeat)
        return take

    return stem.cleaned(clip, undo)


def _led_into(take: Table, pickup: Table, downbeat: Ticks) -> Table:
    """`pickup` has its times from the downbeat. A part that plays there leads in by itself."""
    first = downbeat + int(pickup["start"][0])
    if ((take["start"] >= first - EARLY) & (take["start"] < downbeat - EARLY)).any():
        return take
    take["end"][(take["start"] < first) & (take["end"] > first)] = first
    return joined([take, shifted(pickup, downbeat)])


def with_one_shots_apart(stems: Sequence[Stem]) -> list[Stem]:
    """If no clip has Loop on, the longest are the loop."""
    own = [stem.clip for stem in stems if not stem.is_band]
    looping = [clip.length for clip in own if clip.loops and not clip.once]
    length = max(looping or [clip.length for clip in own])
    return [
        _as_one_shot(stem, length)
        if stem.clip.once
        and len(stem.heard)
        and not stem.is_band
        and (looping or stem.clip.length < length)
        else stem
        for stem in stems
    ]


def _as_one_shot(stem: Stem, length: float) -> Stem:
    """A clip with Loop off plays once as its scene is launched, so as each drop begins.

    Drums do so in each contrast too, since they fit any chords.
    """
    notes = stem.heard.copy()
    notes["end"] = notes["end"].clip(max=ticks(stem.clip.end))

    def undo(take: Table, layout: Layout) -> Table:
        shots = [take[:0] if layout.sections else notes[notes["start"] < layout.end]]
        for section in layout.sections:
            if section.name in LOOP_SECTIONS or (is_contrast(section.name) and not stem.is_pitched):
                fits = notes["start"] < ticks(stem.clip.start + section.length)
                shot = notes[fits]
                shot["end"] = shot["end"].clip(max=ticks(stem.clip.start + section.length))
                shots.append(shifted(shot, ticks(section.start)))
        return joined(shots)

    silent = replace(muted(stem.clip, np.ones(len(stem.table), bool)), length=length, loops=True)
    return stem.cleaned(silent, undo)
