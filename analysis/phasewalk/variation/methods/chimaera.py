"""Chimaera: a cross between the clip and its partners, brought to the clip's key and register."""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

import numpy as np

from phasewalk.music.events import event_numbers, run_starts, skyline
from phasewalk.music.roles import ROLES
from phasewalk.music.table import FAR, Floats, Table, joined
from phasewalk.variation.donors import borrowed, donors_of, excerpt
from phasewalk.variation.idioms import Idiom, idioms, presence
from phasewalk.variation.lines import Line, reshaped
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCH, PITCHED, RHYTHM, Method, Move
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.flows import cross
from phasewalk.variation.published.parameters import ALIGN, CROSS, FLOW, LEVELS, WAVELET
from phasewalk.variation.rhythm import log_gaps, with_gaps

#: Many splices come out the same, or lose a parent.
TRIES_PER_DRAFT = 3
#: From this share of the idioms each, both parents are plainly there.
PLAINLY_PRESENT = 0.25
#: At 0 the amount would be a share of the time, and at 1 a share of the notes.
ROOM_FOR_SPARSE, MOST_BUSIER = 2 / 3, 6
#: How often the partner starts from its first bar, so that the two phrases run side by side.
SIDE_BY_SIDE = 0.25
#: How ragged the runs of borrowed segments are, beside a wave of height 1.
RAGGED = 0.3
#: Some borrowed notes happen to be the clip's own, so the change falls a little short of the share.
CHANGE, HARMONY_WEIGHT = 0.95, 0.3


class Loan(NamedTuple):
    """A segment of the passage, and whose notes it gets: from how many bars on, in which key."""

    segment: int
    donor: int
    offset: int
    key: int


def splice(passage: Passage, strengths: Floats, rng: np.random.Generator) -> Iterator[Table]:
    """Take the amount's share of the segments from the partners, so that both parents are heard."""
    ours, theirs = passage.reading.idioms, passage.derive(_partners_idioms)
    grids = [passage.grid, *(partner.grid for partner in passage.partners)]
    edges, borrow = passage.derive(_segment_edges), passage.derive(_borrower)
    tries = (_loans(passage, rng) for _ in range(TRIES_PER_DRAFT * len(strengths)))
    tried: dict[tuple[Loan, ...], tuple[float, Table]] = {}
    for loans in (loans for loans in tries if loans not in tried):
        draft = _assembled(passage, edges, {loan.segment: borrow(loan) for loan in loans})
        heard = presence(idioms(draft, grids, passage.role == "drums"), ours, theirs)
        tried[loans] = heard, draft
        if heard >= PLAINLY_PRESENT:
            yield draft
    yield from (draft for _, draft in sorted(tried.values(), key=lambda pair: -pair[0]))


def _loans(passage: Passage, rng: np.random.Generator) -> tuple[Loan, ...]:
    donors, quota = passage.derive(donors_of), passage.derive(_quota)
    offset = int(rng.integers(64)) * (rng.random() < 1 - SIDE_BY_SIDE)
    key, turn = int(rng.integers(6)), int(rng.integers(len(donors)))
    segments = _segments_to_give(len(passage.derive(_segment_edges)) - 1, quota, rng)
    lenders = [(turn + n * len(donors) // quota) % len(donors) for n in range(quota)]
    return tuple(
        Loan(s, d, offset % len(donors[d].reading.grid.bars), key % len(donors[d].shifts))
        for s, d in zip(segments, lenders, strict=True)
    )


def _quota(passage: Passage) -> int:
    count, amount = len(passage.derive(_segment_edges)) - 1, passage.amount
    # A bar of a busy clip outweighs a bar of a sparse one, so the sparse one gets more room.
    busier = np.mean([np.log(partner.pace / passage.reading.pace) for partner in passage.partners])
    weight = float(np.exp(busier).clip(1 / MOST_BUSIER, MOST_BUSIER)) ** ROOM_FOR_SPARSE
    share = amount / (amount + (1 - amount) * weight)
    return min(max(round(share * count), 1), count if amount == 1 else max(count - 1, 1))


def _segments_to_give(count: int, quota: int, rng: np.random.Generator) -> list[int]:
    """In runs, since a phrase says more than its bars apart. The clip's opening is given last."""
    waves = (1, 1, 2, max(count // 4, 1))[rng.integers(4)]
    cost = np.cos(2 * np.pi * (waves * np.arange(count) / count + rng.random()))
    cost += rng.normal(0, RAGGED, count)
    cost[0] = np.inf
    return sorted(np.argsort(cost)[:quota].tolist())


def blend(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Keep the clip's rhythm, and mix its contour with a partner's."""
    donors = [donor for donor in passage.derive(donors_of) if donor.reading.role != "drums"]
    if not donors:
        return []

    def shape(line: Line) -> Floats:
        ours, contours = line.pitches - line.pitches.mean(), []
        for mix in strengths:
            donor = donors[rng.integers(len(donors))]
            bars, heard = donor.reading.grid.bars, donor.reading.heard
            start = bars.lines[rng.integers(len(bars))] - bars.lines[0]
            times = (line.times - passage.grid.bars.lines[0] + start) % np.ptp(bars.lines)
            onsets = donor.reading.grid.snap(
                heard["start"][run_starts(event_numbers(heard["start"]))]
            )
            theirs = skyline(heard)[
                np.searchsorted(onsets - bars.lines[0], times, side="right") - 1
            ]
            mixed = (1 - mix) * ours + mix * (theirs - theirs.mean())
            # Mixing two contours flattens them, so the mix gets its spread back.
            wanted = (1 - mix) * ours.std() + mix * theirs.std()
            contours.append(line.pitches.mean() + mixed * wanted / max(mixed.std(), 0.1))
        return np.array(contours)

    return reshaped(passage, len(strengths), shape)


def blend_gaps(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Keep the clip's pitches, and mix its rhythm with a partner's."""
    ours, donors, rhythms = log_gaps(passage), passage.derive(donors_of), []
    for mix in strengths:
        lines = np.unique(donors[rng.integers(len(donors))].notes["start"])
        theirs = np.log(np.diff(lines)) if len(lines) > 1 else np.zeros(1)
        borrowed = theirs[(rng.integers(len(theirs)) + np.arange(len(ours))) % len(theirs)]
        rhythms.append((1 - mix) * ours + mix * borrowed)
    return with_gaps(passage, np.array(rhythms))


def balance(passage: Passage, measures: Measures) -> Floats:
    return HARMONY_WEIGHT * measures.harmony - np.abs(measures.change - CHANGE * passage.amount)


def _segment_edges(passage: Passage) -> list[int]:
    """Bars; in a short clip half bars, or beats."""
    bars = passage.bars
    for starts in (bars.lines[:-1], bars.halves(), bars.beats()):
        inside = starts[(starts > passage.start) & (starts < passage.end)].tolist()
        if len(inside) >= 3:
            break
    return [passage.start, *inside, passage.end]


def _borrower(passage: Passage) -> Callable[[Loan], Table]:
    edges, donors = passage.derive(_segment_edges), passage.derive(donors_of)

    @cache
    def borrow(loan: Loan) -> Table:
        donor, (start, end) = donors[loan.donor], edges[loan.segment : loan.segment + 2]
        return borrowed(passage, donor, start, end, loan.offset, donor.shifts[loan.key])

    return borrow


def _partners_idioms(passage: Passage) -> set[Idiom]:
    return reduce(or_, (partner.idioms for partner in passage.partners))


def _assembled(passage: Passage, edges: list[int], theirs: dict[int, Table]) -> Table:
    """The clip's own segments go in whole runs, so that only a seam cuts a note."""
    lines, pieces = passage.lines[passage.event], list(theirs.values())
    seams = [-FAR, *edges[1:-1], FAR]
    for before, after in pairwise([-1, *sorted(theirs), len(edges) - 1]):
        if after > before + 1:
            start, end = seams[before + 1], seams[after]
            pieces.append(excerpt(passage.notes, lines, start, end, passage.role != "drums"))
    return joined(pieces)


CHIMAERA = Method(
    "chimaera",
    "A cross with a second clip",
    "the second clip's share",
    (
        Move(splice, ROLES, ranked=True),
        Move(blend, PITCHED, RHYTHM, last_resort=True),
        Move(blend_gaps, PITCHED, PITCH, last_resort=True),
    ),
    merit=balance,
    partner="notes",
    published=cross,
    published_parameters=(CROSS, ALIGN, *FLOW, WAVELET, LEVELS),
)
