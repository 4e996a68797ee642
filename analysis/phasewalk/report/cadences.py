"""Cadences: the chord changes on which a phrase comes to rest."""

import numpy as np

from phasewalk.features.voices import top_line
from phasewalk.music.key import Key
from phasewalk.music.table import BEAT, Ints, Table, Ticks
from phasewalk.report.numerals import Sonority

#: A phrase ends on a note this many times as long as those round it, counting the rest after it.
LONG, NEIGHBOURS = 2.0, 8


def phrase_ends(notes: Table, fermatas: Ints) -> dict[Ticks, int]:
    """The top line's pitch on each: its last note, its fermatas, and its long notes."""
    line = top_line(notes)
    gaps = np.diff(line["start"], append=line["end"][-1])
    padded = np.pad(gaps, NEIGHBOURS, mode="reflect" if len(gaps) > 1 else "edge")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1), axis=1)
    is_end = np.isin(line["start"], fermatas)
    # One or two fermatas do not mark every phrase.
    if len(fermatas) <= 2:
        is_end |= (gaps >= LONG * usual) & (gaps >= BEAT)
    is_end[-1] = True
    return dict(line[is_end][["start", "pitch"]].tolist())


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
