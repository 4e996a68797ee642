"""From ticks to steps: the steps of a passage, and a clip's notes on them."""

from dataclasses import replace

import numpy as np

from phasewalk.compose.tones import Tone, Tones
from phasewalk.features.events import event_numbers, run_starts
from phasewalk.features.steps import Steps, steps_for
from phasewalk.music.bars import Bars
from phasewalk.music.table import BEAT, EARLY, Floats, Ints, Table

#: A note this near to a step shows how early or late the clip plays that place in the beat.
FEEL = BEAT // 14
#: In steps: a note this near to one is on it, in a clip of sixteenths and in a finer one.
COARSE_SNAP, FINE_SNAP = 0.45, 0.22


def timed_steps(bars: Bars, own: Ints, band: Ints) -> Steps:
    """The band's steps, unless the clip divides the beat otherwise, with the clip's own timing."""
    steps = steps_for(bars, np.concatenate([own, band]))
    if len(band) and np.count_nonzero(bars.beat_phase(own + EARLY) > 2 * EARLY) > 1:
        alone = steps_for(bars, own)
        if not np.array_equal(alone.cells, steps.cells) and _strays(alone, own) < _strays(
            steps, own
        ):
            steps = alone
    cells, nearest = steps.cells[steps.bar], steps.nearest(own)
    places = steps.place % cells
    # Sixteenths swing alike.
    places = np.append(np.where((places == 3) & (cells == 4), 1, places), 0)
    late, offsets = own - steps.times[nearest], np.zeros(places.max() + 1, np.int64)
    for place in range(len(offsets)):
        some = np.sort(late[(places[nearest] == place) & (np.abs(late) < FEEL)])
        offsets[place] = some[len(some) // 2] if len(some) else 0
    return replace(steps, times=steps.times + offsets[places])


def _strays(steps: Steps, onsets: Ints) -> int:
    return int(np.count_nonzero(np.abs(onsets - steps.times[steps.nearest(onsets)]) > FEEL))


def places_of(steps: Steps, times: Ints) -> Floats:
    """In steps. Before and after the passage, they are sixteenths."""
    inside = times.clip(steps.times[0], steps.times[-1])
    places = np.interp(inside, steps.times, np.arange(len(steps.times)))
    return np.asarray((places + (times - inside) / (BEAT / 4)).round(4))


def tones_of(rows: Table, steps: Steps, *, is_coarse: bool, is_inside: bool) -> Tones:
    """Notes that are struck together share a step. On a fine grid, that may lie between two."""
    if not len(rows):
        return []
    events, starts = event_numbers(rows["start"]), places_of(steps, rows["start"])
    places = starts[run_starts(events)]
    whole = places.round()
    is_near = np.abs(places - whole) <= (COARSE_SNAP if is_coarse else FINE_SNAP)
    is_near[1:] &= whole[1:] != whole[:-1]
    places = np.where(is_near, whole, places.round(2))[events]
    places = places.clip(0, len(steps) - 0.01) if is_inside else places
    lengths = (places_of(steps, rows["end"]) - starts).round(3).clip(min=0.01)
    fields = places, rows["pitch"], lengths, rows["velocity"], rows["origin"]
    return sorted(map(Tone, *(field.tolist() for field in fields)))
