"""Sieve: keep a clip's motion, and pass it through another scale or another clip's harmony."""

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.series import Series
from phasewalk.music.table import Floats, Table, with_column
from phasewalk.variation.guards import valid
from phasewalk.variation.method import Method
from phasewalk.variation.parameters import AMOUNT, SEED
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.material import Material

#: So that even a low amount comes to a take that differs.
BOLDER_EACH_TRY = 0.02
#: What it costs for two pitches to become one: as much as moving one by two or three semitones.
MERGE = 3.0
#: At full strength: how far a take leans up or down, in semitones, and how much it favours classes.
LEAN, WHIM = 2.5, 2
#: E in C minor is E flat rather than F: a class that the clip already has is spoken for.
SPOKEN_FOR = 0.6
#: How much the second clip's main notes count, at amounts of 0 and 1.
PULL = (0.3, 2.3)
#: The rest of the key is there for passing notes, and for bars in which the partner rests.
REST_OF_KEY = 0.12


def resieve(passage: Passage, take: int, _: set[object]) -> Table | None:
    """Every note ends up in the new sieve: in the first take, by the plainest way there.

    Under one harmony a pitch always becomes the same pitch, and pitches keep their order, so the
    figures and chords keep their shape.
    """
    if passage.role == "drums" or passage.locked("pitch"):
        return None
    pitches, targets = passage.notes["pitch"], passage.derive(_targets)
    # Every passage and part draws the same luck, so that the whole piece leans one way.
    rng = np.random.default_rng([passage.settings[SEED], take])
    strength = passage.settings[AMOUNT] * (take > 0) + take * BOLDER_EACH_TRY
    lean, whims = LEAN * strength * rng.normal(), WHIM * strength * rng.normal(size=12)
    taken = SPOKEN_FOR * (passage.reading.shares > 0) * (not passage.partners)
    options = np.flatnonzero(passage.palette.allowed)
    steps = np.select([options[:, None] < options, options[:, None] == options], [0, MERGE], np.inf)
    moved, groups = pitches.copy(), passage.bar * bool(passage.partners)
    for group in np.unique(groups).tolist():
        used, which = np.unique(pitches[groups == group], return_inverse=True)
        cost = whims - np.interp(passage.amount, (0, 1), PULL) * np.log(targets[group])
        costs = 0.5 * (options - used[:, None] - lean) ** 2 + cost[options % 12]
        costs += taken[options % 12] * (options != used[:, None])
        moved[groups == group] = options[cheapest_path(costs, steps)][which]
    return valid(passage, with_column(passage.notes, "pitch", moved)[0])


def _targets(passage: Passage) -> Floats:
    """For each bar, the weight of each pitch class in the second clips, up to 1."""
    bars = passage.grid.bars.index(passage.bars.lines[:-1])
    weights = np.zeros((len(bars), 12))
    for partner in passage.partners:
        if partner.role != "drums":
            weights += partner.bar_classes[bars % len(partner.grid.bars)]
    weights /= np.maximum(weights.max(axis=1, keepdims=True), 1)
    return np.asarray(np.maximum(weights, REST_OF_KEY))


def unchanged(material: Material, rng: np.random.Generator) -> list[Series]:
    """As published, the sieves do all the work."""
    names = [name for component in material.components() for name in material.columns(component)]
    return [{name: material.own[name] for name in names}]


SIEVE = Method(
    "sieve",
    "The same motion through another scale, or a second clip's harmony",
    "how strongly",
    maker=resieve,
    # A try is cheap, and often lands on the same pitches as an earlier one.
    spare_tries=14,
    partner="harmony",
    published=unchanged,
)
