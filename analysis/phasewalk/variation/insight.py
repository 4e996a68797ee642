"""What the engine sees in a clip, and how a take of it measures, for showing to people."""

from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.features.roles import Role
from phasewalk.features.voices import skyline
from phasewalk.music.clip import Clip
from phasewalk.music.table import Floats, playing
from phasewalk.variation.measures import likeness

#: Longer clips are shown and measured by their opening.
MOST_NOTES, MOST_BARS = 1500, 64


@dataclass(frozen=True)
class Insight:
    clip: ClipAnalysis
    grid: str
    #: The skyline's pitches or, for drums, each event's greatest velocity.
    series: Floats
    #: Its arc, then its details from the slowest.
    bands: Floats


def insight_into(source: Clip, role: Role | None) -> Insight:
    clip = analyse_clip(source, role)
    notes, grid = clip.heard[:MOST_NOTES].copy(), clip.grid
    if not clip.is_pitched:
        notes["pitch"] = notes["velocity"]
    series = skyline(notes)["pitch"].astype(np.float64) if len(notes) else np.zeros(1)
    name = f"{grid.name}, swing {grid.swing:.0%}" if grid.swing > 0.52 else grid.name
    return Insight(clip, name, series, loop_bands(series, max(1, len(series).bit_length() - 3)))


def compared(source: ClipAnalysis, take: Clip) -> dict[str, float]:
    """Motion, harmony and leap, over the bars that the two share. Empty where they do not apply."""
    lines = source.grid.bars.lines[: MOST_BARS + 1]
    own, other = (t[t["start"] < lines[-1]][:MOST_NOTES] for t in (source.heard, playing(take)))
    return likeness(own, other, lines) if source.is_pitched and len(own) and len(other) else {}
