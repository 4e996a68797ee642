"""What the engine sees in a clip, and how a take of it measures, for showing to people."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.clip import Clip
from phasewalk.music.events import skyline
from phasewalk.music.grid import Grid
from phasewalk.music.table import BEAT, Floats, playing
from phasewalk.variation.lines import bands_of
from phasewalk.variation.measures import Gauge, batch_of
from phasewalk.variation.reading import Reading, read

#: Longer clips are shown and measured by their opening.
MOST_NOTES, MOST_BARS = 1500, 64
GRIDS = {2: "1/8", 3: "1/8 triplets", 4: "1/16", 6: "1/16 triplets", 8: "1/32", 12: "1/32 triplets"}


@dataclass(frozen=True)
class Insight:
    reading: Reading
    grid: str
    #: The top line's pitches or, for drums, each attack's velocity.
    series: Floats
    #: Its arc, then its details from the slowest.
    bands: Floats


def insight_into(clip: Clip, role: str) -> Insight:
    reading = read(clip, role)
    notes, grid = reading.heard[:MOST_NOTES].copy(), reading.grid
    if role == "drums":
        notes["pitch"] = notes["velocity"]
    series = skyline(notes).astype(np.float64) if len(notes) else np.zeros(1)
    name = grid_name(grid) + f", swing {swing_of(grid):.0%}" * (swing_of(grid) > 0.52)
    return Insight(reading, name, series, bands_of(series))


def grid_name(grid: Grid) -> str:
    return GRIDS[BEAT // grid.step]


def swing_of(grid: Grid) -> float:
    """The share of a pair of steps that the first takes: 0.5 is straight."""
    late = int(grid.groove[1] - grid.groove[0]) if BEAT // grid.step in (2, 4) else 0
    return 0.5 + late / grid.step / 2


def compared(source: Reading, take: Clip) -> dict[str, float]:
    """Motion, harmony and leap, over the bars that the two share. Empty where they do not apply."""
    lines = source.grid.bars.lines[: MOST_BARS + 1]
    own, other = (t[t["start"] < lines[-1]][:MOST_NOTES] for t in (source.heard, playing(take)))
    if source.role == "drums" or not (len(own) and len(other)):
        return {}
    found = Gauge(own, source.grid, lines, drums=False).measure(batch_of([other]))
    return {name: float(getattr(found, name)[0]) for name in ("motion", "harmony", "leap")}
