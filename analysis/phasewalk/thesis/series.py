"""A clip as series of numbers, in the thesis's three representations, and back to notes.

The components are `pitch`, `interval` (from the pitch before), `gap` (to the next onset),
`duration` and `velocity`. Times are in beats.
"""

import numpy as np

from phasewalk.features.events import event_onsets, run_starts
from phasewalk.features.voices import skyline
from phasewalk.music.checks import check_clip
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Floats, Ints, Table, playing, ticks

Series = dict[str, Floats]
COMPONENTS = ("pitch", "interval", "gap", "duration", "velocity")
#: In the variable-rate representation, this follows a component's name for how long it holds.
HELD = "_held"


def event_list(clip: Clip) -> Series:
    """One value for each note that plays (eq. 2.5). The notes of a chord go upwards, 0 apart."""
    check_clip(clip)
    return _components(playing(clip), ticks(clip.end))


def variable_rate(clip: Clip) -> Series:
    """The top line, with each component as values and how long each holds (eq. 2.6).

    Pitch and interval have a value for every attack. The others have one for every change.
    """
    check_clip(clip)
    line, series = _components(_skyline(clip), ticks(clip.end)), {}
    for name, values in line.items():
        changes = np.append(True, np.diff(values) != 0) | (name in ("pitch", "interval"))
        series[name] = values[changes]
        series[name + HELD] = np.add.reduceat(line["gap"], np.flatnonzero(changes))
    return series


def constant_rate(clip: Clip, step: float) -> Series:
    """The top line sampled every `step` beats from its first note (eq. 2.2).

    A held note repeats. In a rest the velocity is 0, and the other components hold.
    """
    check_clip(clip)
    notes = _skyline(clip)
    latest, sounding = _sampled(notes, ticks(clip.end), ticks(step))
    series = {name: values[latest] for name, values in _components(notes, ticks(clip.end)).items()}
    series["interval"] = np.diff(series["pitch"], prepend=series["pitch"][0])
    series["velocity"] = series["velocity"] * sounding
    return series


def attacks(clip: Clip, step: float) -> Ints:
    """The samples of `constant_rate` on which a note begins."""
    return run_starts(_sampled(_skyline(clip), ticks(clip.end), ticks(step))[0])


def events_from_variable(series: Series) -> Series:
    """A note for each pitch, with the duration and velocity that hold when it begins."""
    gaps = series["pitch" + HELD]
    onsets, events = np.cumsum(gaps) - gaps, {"pitch": series["pitch"], "gap": gaps}
    for name in ("duration", "velocity"):
        ends = np.cumsum(series[name + HELD])
        index = np.searchsorted(ends, onsets % max(ends[-1], 1e-6) + 1e-9, side="right")
        events[name] = series[name][np.minimum(index, len(ends) - 1)]
    return events


def events_from_constant(series: Series, step: float, strikes: Ints) -> Series:
    """A note wherever the pitch changes, a rest ends, or `strikes` has an attack."""
    pitch, sounding = series["pitch"], series["velocity"] > 0
    edges = np.append(True, (np.diff(pitch) != 0) | np.diff(sounding))
    edges[strikes] = True
    starts = np.flatnonzero(edges)
    lengths = np.diff(starts, append=len(pitch))[sounding[starts]]
    starts = starts[sounding[starts]]
    return {
        "pitch": pitch[starts],
        "gap": np.diff(starts, append=len(pitch)) * step,
        "duration": lengths * step,
        "velocity": series["velocity"][starts],
    }


def _components(notes: Table, end: int) -> Series:
    pitch = notes["pitch"].astype(np.float64)
    return {
        "pitch": pitch,
        "interval": np.diff(pitch, prepend=pitch[:1]),
        "gap": np.diff(notes["start"], append=end) / BEAT,
        "duration": (notes["end"] - notes["start"]) / BEAT,
        "velocity": notes["velocity"].astype(np.float64),
    }


def _skyline(clip: Clip) -> Table:
    notes = playing(clip)
    line = skyline(notes)
    line["start"] = event_onsets(notes)
    return line


def _sampled(notes: Table, end: int, step: int) -> tuple[Ints, Floats]:
    """For each sample, the latest note by its middle, and 1 if that sounds in it."""
    middles = np.arange(notes["start"][0], end, step) + step // 2
    latest = np.searchsorted(notes["start"], middles, side="right") - 1
    struck = np.append(True, np.diff(latest) != 0)
    return latest, (struck | (notes["end"][latest] > middles)).astype(np.float64)
