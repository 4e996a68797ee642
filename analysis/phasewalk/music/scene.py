"""A scene: clips that sound together, each looping at its own length."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.bars import Bars, bars_of
from phasewalk.music.clip import MAX_NOTES, Clip
from phasewalk.music.looping import loop_lengths, played_round, repeated
from phasewalk.music.table import BEAT, Ints, Ticks, ticks

#: Loops of three and four bars meet again after twelve. A scene follows them this far, in
#: lengths of its longest loop, and otherwise lasts as long as that loop.
MOST_CYCLES = 8


@dataclass(frozen=True, eq=False)
class Scene:
    """Its timeline is that of the longest clip, in ticks."""

    clips: tuple[Clip, ...]
    start: Ticks
    end: Ticks
    bars: Bars
    #: For each clip and each time that it plays: the ticks from its own times to the scene's.
    offsets: tuple[Ints, ...]


def scene_of(clips: Sequence[Clip]) -> Scene:
    """
    >>> drums, chords = Clip((), 4), Clip((), 16)
    >>> [(offsets // BEAT).tolist() for offsets in scene_of([drums, chords]).offsets]
    [[0, 4, 8, 12], [0]]
    """
    lengths = [max(ticks(length), 1) for length in loop_lengths(clips)]
    longest, period = clips[lengths.index(max(lengths))], max(lengths)
    start, cycle = ticks(longest.start), math.lcm(*set(lengths))
    length = cycle if cycle <= MOST_CYCLES * period else period
    # A host launches its loops together. Any other clip keeps its place on the timeline.
    firsts = [
        start - ticks(clip.start) if clip.loops else (start - ticks(clip.start)) // own * own
        for clip, own in zip(clips, lengths, strict=True)
    ]
    counts = [
        -((ticks(clip.start) + first - start - length) // own)
        for clip, first, own in zip(clips, firsts, lengths, strict=True)
    ]
    notes = sum(count * max(len(c.notes), 1) for c, count in zip(clips, counts, strict=True))
    if max(counts) > 1 and notes > MAX_NOTES:
        raise PhasewalkError(
            f"With its short loops repeated, the scene has over {MAX_NOTES:,} notes. "
            "Use clips that are nearer in length."
        )
    offsets = tuple(
        first + own * np.arange(count)
        for first, own, count in zip(firsts, lengths, counts, strict=True)
    )
    if length > period:
        longest = played_round(replace(longest, notes=()), period / BEAT, length / BEAT)
    return Scene(tuple(clips), start, start + length, bars_of(longest), offsets)


def written_out(clips: Sequence[Clip]) -> list[Clip]:
    """For a file or for audio: each shorter clip repeated to the length of the longest."""
    lengths = loop_lengths(clips)
    return [
        clip if own == max(lengths) else repeated(clip, own, max(lengths))[0]
        for clip, own in zip(clips, lengths, strict=True)
    ]
