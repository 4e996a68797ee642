"""Check: what every take keeps. Each candidate of every method passes through `enforced`."""

from collections.abc import Callable, Iterable

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.constraints.clashes import no_new_clashes
from phasewalk.variation.constraints.counterpoint import no_new_crossings, no_new_parallels
from phasewalk.variation.constraints.harmony import (
    in_chord,
    in_palette,
    no_new_mud,
    only_in_passing,
)
from phasewalk.variation.constraints.leaps import no_wild_leaps
from phasewalk.variation.constraints.mending import restored, tidied
from phasewalk.variation.constraints.structure import (
    anchors_stay,
    lock_holds,
    no_choked_hats,
    no_overlaps,
    only_chosen_pads,
    shared_hits_stay,
)

#: Gives the positions at which a candidate breaks a promise.
Constraint = Callable[[Candidate], Iterable[Ticks]]
CONSTRAINTS: tuple[Constraint, ...] = (
    in_palette,
    in_chord,
    only_in_passing,
    no_new_mud,
    no_wild_leaps,
    anchors_stay,
    shared_hits_stay,
    no_overlaps,
    lock_holds,
    only_chosen_pads,
    no_choked_hats,
    no_new_clashes,
    no_new_parallels,
    no_new_crossings,
)
#: Restoring the source in one place can break a promise in the next.
MOST_REPAIRS = 4


def faults_of(candidate: Candidate) -> list[Ticks]:
    return [position for constraint in CONSTRAINTS for position in constraint(candidate)]


def enforced(candidate: Candidate) -> tuple[list[TickNote], int] | None:
    """The notes made valid and in order, and in how many rounds the source had to be put back.

    None if they cannot be mended.
    """
    for repairs in range(MOST_REPAIRS):
        candidate = candidate.with_notes(tidied(candidate))
        if not (faults := faults_of(candidate)):
            return (candidate.notes, repairs) if candidate.notes else None
        candidate = candidate.with_notes(restored(candidate, faults))
    return None
