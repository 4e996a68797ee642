"""Sieve: keep a clip's motion, and pass it through another scale or another clip's harmony."""

import numpy as np

from phasewalk.music.harmony import classes_between
from phasewalk.music.series import Series
from phasewalk.music.table import Floats, Table
from phasewalk.variation.lines import with_pitches
from phasewalk.variation.method import PITCHED, RHYTHM, Method, Move
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.material import Material


def resieve(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Every note ends up in the new sieve. The strength says how far from the plainest way there.

    Under one harmony a pitch always becomes the same pitch, and pitches keep their order, so the
    figures and chords keep their shape.
    """
    pitches, targets, (strength,) = passage.notes["pitch"], _targets(passage), strengths
    lean, whims = 2.5 * strength * rng.normal(), 2 * strength * rng.normal(size=12)
    # E in C minor is E flat rather than F: a class that the clip already has is spoken for.
    taken = (
        0.6 * np.isin(np.arange(12), passage.reading.heard["pitch"] % 12) * (not passage.partners)
    )
    moved, groups = pitches.copy(), passage.bar * bool(passage.partners)
    for group in np.unique(groups).tolist():
        used, which = np.unique(pitches[groups == group], return_inverse=True)
        options = np.flatnonzero(passage.palette.allowed)
        cost = whims - (0.3 + 2 * passage.amount) * np.log(targets[group])
        costs = 0.5 * (options - used[:, None] - lean) ** 2 + cost[options % 12]
        costs += taken[options % 12] * (options != used[:, None])
        moved[groups == group] = options[_in_order(costs)][which]
    return [with_pitches(passage.notes, moved)]


def _in_order(costs: Floats) -> list[int]:
    """The cheapest column for each row such that none is left of the last, and few are shared."""
    columns = np.arange(costs.shape[1])
    steps = np.select([columns[:, None] < columns, columns[:, None] == columns], [0, 3], np.inf)
    total, came_from = costs[0], []
    for row in costs[1:]:
        came_from.append((total[:, None] + steps).argmin(axis=0))
        total = (total[:, None] + steps).min(axis=0) + row
    chosen = [int(total.argmin())]
    for before in reversed(came_from):
        chosen.append(before[chosen[-1]])
    return chosen[::-1]


def _targets(passage: Passage) -> Floats:
    """For each bar, the weight of each pitch class in the second clips, up to 1."""
    bars = passage.grid.bars.index(passage.bars.lines[:-1])
    weights = np.zeros((len(bars), 12))
    for partner in passage.partners:
        if partner.role != "drums":
            lines = partner.grid.bars.lines
            for row, bar in enumerate((bars % (len(lines) - 1)).tolist()):
                weights[row] += classes_between(partner.heard, lines[bar : bar + 2])[0]
    weights /= np.maximum(weights.max(axis=1, keepdims=True), 1)
    # The rest of the key is there for passing notes, and for bars in which the partner rests.
    return np.asarray(np.maximum(weights, 0.12))


def unchanged(material: Material, rng: np.random.Generator) -> list[Series]:
    """As published, the sieves do all the work."""
    names = [name for component in material.components() for name in material.columns(component)]
    return [{name: material.own[name] for name in names}]


SIEVE = Method(
    "sieve",
    "The same motion through another scale, or a second clip's harmony",
    "how strongly",
    (Move(resieve, PITCHED, RHYTHM),),
    alike_throughout=True,
    partner="harmony",
    published=unchanged,
)
