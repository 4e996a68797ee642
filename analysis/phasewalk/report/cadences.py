"""Cadences: the chord changes on which a phrase comes to rest, at a fermata or at the end."""

from typing import NamedTuple

import numpy as np

from phasewalk.features.voices import top_line
from phasewalk.music.key import Key
from phasewalk.music.table import Ints, Table, Ticks
from phasewalk.report.numerals import Sonority


class PhraseEnd(NamedTuple):
    """A note of the top line."""

    start: Ticks
    pitch: int
    #: The other voices may move on under it, until their own fermata or the last onset of all.
    settled: Ticks


def phrase_ends(notes: Table, fermatas: Ints) -> list[PhraseEnd]:
    """The top line's last note and its fermatas."""
    line = top_line(notes)
    marks = np.append(fermatas, notes["start"][-1])
    above = (line["start"].searchsorted(marks, "right") - 1).clip(min=0)
    settled = line["start"].copy()
    np.maximum.at(settled, above, marks)
    starts, pitches = line["start"].copy(), line["pitch"].copy()
    # The top line may lack a fermata's own note, where the next phrase starts far above it.
    for n, time in zip(above, fermatas, strict=False):
        if line["end"][n] <= time:
            starts[n], pitches[n] = time, highest_in(notes, time, time + 1)
    return [PhraseEnd(int(starts[n]), int(pitches[n]), int(settled[n])) for n in np.unique(above)]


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
