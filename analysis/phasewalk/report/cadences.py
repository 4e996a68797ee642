"""Cadences: the chord changes on which a phrase comes to rest."""

from typing import NamedTuple

import numpy as np

from phasewalk.features.voices import top_line
from phasewalk.music.key import Key
from phasewalk.music.table import BEAT, Ints, Table, Ticks
from phasewalk.report.numerals import Sonority

#: A phrase ends on a note this many times as long as those round it, counting the rest after it.
LONG, NEIGHBOURS = 2.0, 8


class PhraseEnd(NamedTuple):
    """A note of the top line."""

    start: Ticks
    pitch: int
    #: The other voices may move on under it, until their own fermata or the last onset of all.
    settled: Ticks
    #: Whether a fermata or the end of the piece marks it, and not only its length.
    is_certain: bool


def phrase_ends(notes: Table, fermatas: Ints) -> list[PhraseEnd]:
    """The top line's last note, its fermatas and its long notes."""
    line = top_line(notes)
    gaps = np.diff(line["start"], append=line["end"][-1])
    padded = np.pad(gaps, NEIGHBOURS, mode="reflect" if len(gaps) > 1 else "edge")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1), axis=1)
    marks = np.append(fermatas, notes["start"][-1])
    above = (line["start"].searchsorted(marks, "right") - 1).clip(min=0)
    settled, is_certain = line["start"].copy(), np.isin(np.arange(len(line)), above)
    np.maximum.at(settled, above, marks)
    starts, pitches = line["start"].copy(), line["pitch"].copy()
    # The top line may lack a fermata's own note, where the next phrase starts far above it.
    for n, time in zip(above, fermatas, strict=False):
        if line["end"][n] <= time:
            starts[n], pitches[n] = time, highest_in(notes, time, time + 1)
    # One or two fermatas do not mark every phrase.
    is_long = (gaps >= LONG * usual) & (gaps >= BEAT) & (len(fermatas) <= 2)
    return [
        PhraseEnd(int(starts[n]), int(pitches[n]), int(settled[n]), bool(is_certain[n]))
        for n in np.flatnonzero(is_certain | is_long)
    ]


def highest_in(notes: Table, start: Ticks, stop: Ticks) -> int:
    return int(notes["pitch"][(notes["start"] < stop) & (notes["end"] > start)].max(initial=0))


def cadence_of(before: Sonority, now: Sonority, top: int, key: Key) -> str | None:
    """`before` has the last root that was not `now`'s, and `top` is the tune's pitch."""
    last, root = ((each.chord.root - key.tonic) % 12 for each in (before, now))
    on_roots = [each.bass == each.chord.root for each in (before, now)]
    is_dominant = last == 7 and before.chord.quality in ("", "7", "sus4")
    if not on_roots[1]:
        return None
    if root == 0 and (is_dominant or (last == 11 and "dim" in before.chord.quality)):
        is_perfect = is_dominant and all(on_roots) and top % 12 == key.tonic
        return "perfect authentic" if is_perfect else "imperfect authentic"
    if root == 0 and last == 5 and all(on_roots):
        return "plagal"
    if root in (8, 9) and is_dominant and all(on_roots):
        return "deceptive"
    return "half" if root == 7 and now.chord.quality == "" else None
