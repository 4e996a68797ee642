"""A score cut down to some of its bars, which keep their numbers."""

from bisect import bisect_right
from collections.abc import Container, Sequence
from fractions import Fraction
from typing import Any

from music21 import spanner, stream, tie

from phasewalk.formats.scores.layout import Staff, layout_of
from phasewalk.formats.scores.piece import SLIVER
from phasewalk.formats.scores.resizing import STANDING
from phasewalk.formats.scores.sounding import sounds_of, starts_of


def keep_bars(score: stream.Score, downbeats: Sequence[float], kept: Container[int]) -> None:
    """The score is changed. `kept` are indexes of `downbeats`, and a bar may be two measures."""
    layout = layout_of(score)
    once = range(len(layout.bars))
    starts = starts_of(layout, once)
    stays = [bisect_right(downbeats, start + SLIVER) - 1 in kept for start in starts[:-1]]
    for sound in (sound for part in layout.parts for sound in sounds_of(part, once, starts)):
        left = [head for head in sound.heads if stays[head.bar]]
        if 0 < len(left) < len(sound.heads):
            left[0].member.tie = tie.Tie("start")
            left[-1].member.tie = tie.Tie("stop") if len(left) > 1 else None
    for staff in layout.staves:
        _keep_measures(staff, [stays[bar] for bar, _ in staff.places])
    present = {id(element) for element in score.recurse()}
    for holder in (score, *score.recurse(streamsOnly=True)):
        for line in list(holder.getElementsByClass(spanner.Spanner)):
            if any(id(end) not in present for end in line.getSpannedElements()):
                holder.remove(line)


def _keep_measures(staff: Staff, stays: Sequence[bool]) -> None:
    """The clefs and signatures of what is cut move to the next measure that stays."""
    staff.part.remove(staff.measures)
    time, carried = Fraction(), dict[type, Any]()
    for measure, does_stay in zip(staff.measures, stays, strict=True):
        if does_stay:
            for kind, sign in carried.items():
                if not measure.getElementsByClass(kind).getElementsByOffset(0):
                    measure.insert(0, sign)
            carried = {}
            staff.part.insert(time, measure)
            time += Fraction(measure.quarterLength)
        else:
            for kind in STANDING:
                if signs := list(measure.recurse().getElementsByClass(kind)):
                    carried[kind] = signs[-1]
