"""Stretches of several sources laid end to end, and what becomes of the notes at each seam.

Times are whole ticks, at any resolution.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from phasewalk.music.table import BEAT, EARLY, FAR, Ints

#: What happens to a note that is held across a seam. These are Logic Pro's three choices.
Seam = Literal["split", "shorten", "keep"]
#: In beats. As in Logic Pro, a note that overlaps a seam by no more than this is left alone.
OVERHANG = 1 / 4


class Cut(NamedTuple):
    """A stretch of one source, between two of its bar lines."""

    source: int
    start: int
    end: int
    #: Whether it has the source's first bar, and its last.
    opens: bool
    closes: bool


class Sound(NamedTuple):
    """A note of a source."""

    start: int
    end: int
    #: Equal for notes that cannot sound at once: the pitch, and any channel.
    key: int
    #: A drum's length means nothing, so it is never struck again at a seam.
    is_hit: bool


@dataclass
class Placed:
    """A note of the whole."""

    #: The index of its cut, and its own in that cut's source.
    cut: int
    index: int
    start: int
    end: int
    key: int


def cut_of(source: int, lines: Sequence[int], first: int, stop: int) -> Cut:
    """The bars from `first` up to `stop`, counted from 0. `lines` end with the closing bar line."""
    return Cut(source, lines[first], lines[stop], first == 0, stop == len(lines) - 1)


def without_false_seams(cuts: Iterable[Cut]) -> list[Cut]:
    """Cuts that follow each other in one source are one."""
    joined: list[Cut] = []
    for cut in cuts:
        if joined and (joined[-1].source, joined[-1].end) == (cut.source, cut.start):
            joined[-1] = joined[-1]._replace(end=cut.end, closes=cut.closes)
        else:
            joined.append(cut)
    return joined


def seams_of(cuts: Sequence[Cut], origin: int = 0) -> list[int]:
    """Where each cut starts in the whole, and then where the last ends."""
    return list(accumulate((cut.end - cut.start for cut in cuts), initial=origin))


def splice(
    sources: Sequence[Sequence[Sound]],
    cuts: Sequence[Cut],
    seam: Seam = "split",
    *,
    beat: int = BEAT,
    origin: int = 0,
) -> list[Placed]:
    """The notes of the cuts, with the first cut at `origin`. `beat` is the ticks in a beat.

    >>> held, other = [Sound(0, 8, 60, False)], [Sound(0, 8, 64, False)]
    >>> cuts = [cut_of(0, [0, 4, 8], 0, 1), cut_of(1, [0, 4, 8], 1, 2)]
    >>> [(note.key, note.start, note.end) for note in splice([held, other], cuts, beat=1)]
    [(60, 0, 4), (64, 4, 8)]
    """
    tables = [np.array(sounds, dtype=np.int64).reshape(-1, 4) for sounds in sources]
    seams, overhang = seams_of(cuts, origin), OVERHANG * beat
    placed: list[Placed] = []
    ringing: list[Placed] = []
    for number, cut in enumerate(cuts):
        sounds, at = sources[cut.source], seams[number]
        shift = at - cut.start
        struck, held = _notes_of(tables[cut.source], cut, EARLY * beat // BEAT)
        own = []
        for index in held:
            start, end, key, is_hit = sounds[index]
            tied = next((note for note in ringing if note.key == key), None)
            if tied:
                ringing.remove(tied)
                tied.end = end + shift
                own.append(tied)
            elif seam == "split" and not is_hit and end - cut.start > overhang:
                placed.append(Placed(number, index, at, end + shift, key))
                own.append(placed[-1])
        for index in struck:
            start, end, key, _ = sounds[index]
            if start + shift < origin and not cut.opens:
                # There is no time before the first bar for a note to be early in.
                start, end = origin - shift, max(end, origin - shift + 1)
            placed.append(Placed(number, index, start + shift, end + shift, key))
            own.append(placed[-1])
        for note in ringing:
            if seam != "keep" and note.end - at > overhang:
                note.end = max(at, note.start + 1)
        ringing = [note for note in own if note.end > seams[number + 1]]
    for note in () if cuts[-1].closes else placed:
        note.end = min(note.end, seams[-1])
    return _without_overlaps(placed)


def _notes_of(table: Ints, cut: Cut, early: int) -> tuple[list[int], list[int]]:
    """The indexes of the notes that are struck in the cut, and of those held into it."""
    starts, ends = table[:, 0], table[:, 1]
    first = -FAR if cut.opens else cut.start - early
    stop = FAR if cut.closes else cut.end - early
    struck = np.flatnonzero((starts >= first) & (starts < stop))
    held = np.flatnonzero((starts < first) & (ends > cut.start))
    return struck.tolist(), held.tolist()


def _without_overlaps(placed: list[Placed]) -> list[Placed]:
    """A note ends where a later cut strikes its key. Overlaps within one source are its own."""
    sounding: dict[int, list[Placed]] = defaultdict(list)
    lost = set()
    for note in sorted(placed, key=lambda note: (note.start, note.cut)):
        others = [other for other in sounding[note.key] if other.end > note.start]
        for other in others:
            if other.cut != note.cut:
                other.end = note.start
                if other.end == other.start:
                    lost.add(id(other))
        # Only the last few can matter, and a pile of one pitch must not take quadratic time.
        sounding[note.key] = [*others[-16:], note]
    return [note for note in placed if id(note) not in lost]
