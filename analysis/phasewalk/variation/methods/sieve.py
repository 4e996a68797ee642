"""Sieve: keep a clip's motion, and pass it through another scale or another clip's harmony."""

import numpy as np

from phasewalk.music.harmony import classes_between
from phasewalk.music.series import Series
from phasewalk.music.table import Floats, Ints, Mask, Table
from phasewalk.variation.lines import with_pitches
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCHED, Method, Move
from phasewalk.variation.parameters import AMOUNT
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.material import Material


def resieve(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Every note ends up in the new sieve. The stronger, the more it is drawn to its main notes.

    Within a bar one pitch always becomes the same pitch, and pitches keep their order, so the
    figures and chords keep their shape.
    """
    pitches, targets = passage.notes["pitch"], passage.derive(_targets)
    drafts = []
    for strength in strengths:
        lean, whims = rng.normal(0, 0.3 + 1.2 * strength), rng.normal(0, 0.2 + strength, 12)
        moved = pitches.copy()
        for bar in np.unique(passage.bar).tolist():
            used, which = np.unique(pitches[passage.bar == bar], return_inverse=True)
            cost = whims - (1 + 2 * strength) * np.log(np.maximum(targets[bar], 1e-9)) / 2
            allowed = passage.palette.allowed & (targets[bar] > 0)[np.arange(128) % 12]
            moved[passage.bar == bar] = _mapped(used, allowed, cost, lean)[which]
        drafts.append(with_pitches(passage.notes, moved))
    return drafts


def _mapped(used: Ints, allowed: Mask, cost: Floats, lean: float) -> Ints:
    """A new pitch for each of the rising pitches: near it, in order, and apart where possible."""
    options = np.flatnonzero(allowed)
    if len(options) == 0:
        return used
    costs = 0.5 * (options - used[:, None] - lean) ** 2 + cost[options % 12]
    steps = np.where(
        options[:, None] < options, 0, np.where(options[:, None] == options, 6, np.inf)
    )
    total, came_from = costs[0], []
    for row in costs[1:]:
        came_from.append((total[:, None] + steps).argmin(axis=0))
        total = (total[:, None] + steps).min(axis=0) + row
    chosen = [int(total.argmin())]
    for before in reversed(came_from):
        chosen.append(before[chosen[-1]])
    return options[chosen[::-1]]


def _targets(passage: Passage) -> Floats:
    """For each bar, the weight of each pitch class: 1 at most, and 0 outside the sieve."""
    bars = passage.grid.bars.index(passage.bars.lines[:-1])
    weights = np.zeros((len(bars), 12))
    for partner in passage.partners:
        if partner.role != "drums":
            lines = partner.grid.bars.lines
            for row, bar in enumerate((bars % (len(lines) - 1)).tolist()):
                weights[row] += classes_between(partner.heard, lines[bar : bar + 2])[0]
    weights /= np.maximum(weights.max(axis=1, keepdims=True), 1)
    # The rest of the key is there for passing notes, and for bars in which the partner rests.
    key = np.isin(np.arange(12), np.flatnonzero(passage.palette.allowed) % 12)
    return np.asarray(np.maximum(weights, 0.12 * key))


def faithfulness(passage: Passage, measures: Measures) -> float:
    return measures.motion - abs(measures.change - 0.7 * passage.settings[AMOUNT])


def unchanged(material: Material, rng: np.random.Generator) -> list[Series]:
    """As published, the sieves do all the work."""
    names = [name for component in material.components() for name in material.columns(component)]
    return [{name: material.own[name] for name in names}]


SIEVE = Method(
    "sieve",
    "The same motion through another scale, or a second clip's harmony",
    "how strongly",
    (Move(resieve, PITCHED),),
    merit=faithfulness,
    partner="harmony",
    published=unchanged,
)
