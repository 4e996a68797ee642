"""The pitch classes and places in the bar that are used, in Xenakis's notation."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.music.table import Ints
from phasewalk.report.subject import Subject

#: A sieve leaves out what is rarer than this.
RARE = 0.015


def sieves_over_time(subject: Subject) -> list[dict[str, Any]]:
    """The pitch classes in use, from each bar in which they change."""
    notes, ruler = subject.pitched, subject.ruler
    bars = ruler.struck_in(notes["start"])
    firsts, found = run_starts(bars), list[dict[str, Any]]()
    for first, stop in pairwise([*firsts.tolist(), len(notes)]):
        sieve = sieve_of(notes["pitch"][first:stop] % 12, 12)
        if not found or found[-1]["sieve"] != sieve:
            found.append({"bar": ruler.numbers[bars[first]], "sieve": sieve})
    return found


def sieve_of(residues: Ints, modulus: int) -> str:
    counts = np.bincount(residues % modulus, minlength=modulus)
    return _formula(tuple((counts >= max(RARE * len(residues), 1)).tolist()))


@lru_cache(maxsize=4096)
def _formula(members: tuple[bool, ...]) -> str:
    """With the widest classes first, so 16@0|16@8 is 8@0."""
    modulus, left, terms = len(members), np.array(members), []
    for period in (n for n in range(1, modulus + 1) if modulus % n == 0):
        for shift in range(period):
            if all(members[shift::period]) and left[shift::period].any():
                left[shift::period] = False
                terms.append(f"{period}@{shift}")
    return "|".join(terms)
