"""Morphs: two clips' differences are put in one order, and each take has more of them."""

from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from phasewalk.features.roles import ROLES
from phasewalk.music.looping import loop_lengths
from phasewalk.music.pads import Kind
from phasewalk.music.table import BEAT, TickNote, Ticks, tick_notes, ticks
from phasewalk.parameters import TAKES
from phasewalk.variation.gesture import ONCE, Edit, Gesture
from phasewalk.variation.passage import Passage, per_passage
from phasewalk.variation.planning.placements import whole

#: The order in which pads change. Hi-hats choke each other, so they change as one.
LANES: dict[Kind, int] = {
    "percussion": 0, "cymbal": 0, "tom": 0, "hat": 1, "open hat": 1, "ride": 1,
    "snare": 2, "kick": 3,
}  # fmt: skip


class Difference(NamedTuple):
    #: Differences with the same `figure` are one change of pattern, made in several bars.
    figure: tuple[int, ...]
    ours: list[TickNote]
    theirs: list[TickNote]


def morphed(edit: Edit) -> list[TickNote]:
    passage, differences = edit.passage, _differences(edit.passage)
    made = differences[: _cuts(passage)[min(edit.take, len(_cuts(passage)) - 1)]]
    gone = {note for difference in made for note in difference.ours}
    notes = [n for n in passage.notes if n not in gone] + [n for d in made for n in d.theirs]
    return _apart(notes) if passage.clip.is_pitched else notes


@per_passage
def _cuts(passage: Passage) -> list[int]:
    """How many differences each take has: evenly more, and whole figures if there are enough."""
    differences, takes = _differences(passage), passage.settings[TAKES]
    totals = list(accumulate(len(d.ours) + len(d.theirs) for d in differences))
    ends = range(1, len(differences))
    figures = [n for n in ends if differences[n].figure != differences[n - 1].figure]
    options, cuts = figures if len(figures) >= 2 * takes else [*ends, len(differences)], list[int]()
    for take in range(1, takes + 1):
        # Enough are left for the later takes.
        free = options[: max(len(options) - 1 - (takes - take), 1)]
        if not differences or not free:
            break
        cuts.append(min(free, key=lambda n: abs(totals[n - 1] - totals[-1] * take / (takes + 1))))
        options = options[options.index(cuts[-1]) + 1 :]
    return cuts or [0]


@per_passage
def _differences(passage: Passage) -> list[Difference]:
    """A groove changes a drum at a time. Pitches change from the end, so that keys do not mix."""
    (partner,) = passage.partners
    if partner.is_pitched != passage.clip.is_pitched:
        return []
    kinds = {} if partner.is_pitched else partner.kit.kinds | passage.clip.kit.kinds
    slots: dict[tuple[int, Ticks], tuple[list[TickNote], list[TickNote]]] = defaultdict(
        lambda: ([], [])
    )
    for side, notes in enumerate((passage.notes, _side_by_side(passage))):
        for note in notes:
            lane = LANES[kinds[note.pitch]] if kinds else 0
            slots[lane, passage.position(note.start)][side].append(note)
    found = []
    for (lane, position), (ours, theirs) in slots.items():
        if sorted(note.pitch for note in ours) != sorted(note.pitch for note in theirs):
            bar = max((b.start for b in passage.bars if b.start <= position), default=position)
            place = position - bar
            figure = (lane, -(place % passage.beat), -place) if kinds else (-(position // BEAT),)
            found.append((figure, -position, Difference(figure, ours, theirs)))
    return [difference for *_, difference in sorted(found, key=lambda each: each[:2])]


def _side_by_side(passage: Passage) -> list[TickNote]:
    """The second clip's notes in the passage, as it would loop beside the clip."""
    (partner,) = passage.partners
    length, notes = max(ticks(loop_lengths([partner.clip])[0]), 1), list[TickNote]()
    first = (passage.start - passage.clip.start) // length
    for lap in range(first, (passage.end - 1 - passage.clip.start) // length + 1):
        shift = passage.clip.start - partner.start + lap * length
        edges = np.array([passage.start - passage.step // 2, passage.end - passage.step // 2])
        rows = partner.heard[slice(*partner.heard["start"].searchsorted(edges - shift))]
        notes += (
            note._replace(start=max(note.start + shift, passage.start), end=note.end + shift)
            for note in tick_notes(rows)
        )
    return notes


def _apart(notes: list[TickNote]) -> list[TickNote]:
    """The clip's notes stop where the second clip's begin."""
    entry = min((note.start for note in notes if note.parent), default=None)
    return [
        note._replace(end=entry)
        if entry and not note.parent and note.start < entry < note.end
        else note
        for note in notes
    ]


GESTURES = (Gesture("morph", morphed, whole, "morph", dict.fromkeys(ROLES, 1), effort=ONCE),)
