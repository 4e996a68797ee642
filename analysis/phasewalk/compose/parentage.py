"""How much of a cross can be heard to come from each of its parents."""

from bisect import bisect
from itertools import pairwise

from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tones, events_of
from phasewalk.features.repeats import INTERVAL_EDGES


def cells_of(tones: Tones, *, is_pitched: bool) -> list[object]:
    """For each three events in a row: their gaps, and their top line's moves or their pads."""

    def move(a: Tones, b: Tones) -> object:
        gap = round(b[0].step - a[0].step, 1)
        if is_pitched:
            return gap, bisect(INTERVAL_EDGES, b[-1].pitch - a[-1].pitch)
        return gap, tuple(tone.pitch for tone in b)

    return list(pairwise(move(a, b) for a, b in pairwise(events_of(tones))))


def blend(passage: Passage, tones: Tones) -> float:
    """1 if each parent alone has its share of the cells, as the amount asks. 0 if one has none."""
    is_pitched = passage.clip.is_pitched
    ours = {*cells_of(passage.notes, is_pitched=is_pitched)}
    theirs = {cell for own, _ in passage.donors for cell in cells_of(own, is_pitched=is_pitched)}
    cells = cells_of(tones, is_pitched=is_pitched)
    wanted = ((ours - theirs, 1 - passage.amount), (theirs - ours, passage.amount))
    return min(
        sum(cell in own for cell in cells) / max(share * len(cells), 1)
        for own, share in wanted
        if share
    )
