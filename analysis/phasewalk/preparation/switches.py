"""Keyswitches are silenced for the engine. Afterwards each note gets the one that it had."""

from dataclasses import replace

import numpy as np

from phasewalk.music.table import BEAT, EARLY, Table, from_rows, joined, tick_notes, ticks
from phasewalk.preparation.stem import Layout, Stem, is_own, models_of, muted

#: An instrument must get a switch at least this long before a note that has been moved.
LEAD = BEAT // 24


def without_keyswitches(stem: Stem) -> Stem:
    if not (keys := stem.verdict.keyswitches):
        return stem
    source = stem.table
    is_switch = np.isin(source["pitch"], keys)
    switches = stem.heard[np.isin(stem.heard["pitch"], keys)]

    def undo(take: Table, layout: Layout) -> Table:
        carried = is_own(take) & is_switch[take["origin"] * is_own(take)]
        if not layout.sections and np.isin(switches["origin"], take["origin"][carried]).all():
            return take
        notes = take[~carried]
        return joined([notes, _chased(notes, source, switches, layout)])

    clean = replace(stem, verdict=stem.verdict._replace(keyswitches=()))
    listed = ", ".join(map(str, keys))
    return clean.cleaned(muted(stem.clip, is_switch), undo).noting(f"keyswitches on {listed}")


def _chased(notes: Table, source: Table, switches: Table, layout: Layout) -> Table:
    """A switch before each note whose own is not in force. Each section starts afresh."""
    notes = notes[np.argsort(notes["start"], kind="stable")]
    zero = int(layout.laps[0])
    starts = np.array([zero + ticks(section.start) for section in layout.sections] or [zero])
    floors = starts[(starts.searchsorted(notes["start"], "right") - 1).clip(min=0)]
    ceilings = np.append(starts, layout.end)[starts.searchsorted(floors, "right")]
    # An outro plays the loop's bars in another order. Elsewhere a note's place in the lap counts.
    outros = [
        tick
        for tick, section in zip(starts, layout.sections, strict=False)
        if section.name == "outro"
    ]
    places = layout.in_loop(notes["start"]) + layout.skipped
    origins = models_of(notes, source)["start"]
    is_pickup = is_own(notes) & (origins < zero + layout.skipped - EARLY)
    models = np.where(np.isin(floors, outros) | is_pickup, origins, places)
    rows = tick_notes(switches)
    # Before its first switch, a loop has the last.
    due = (switches["start"].searchsorted(models + LEAD, "right") - 1) % len(switches)
    chased, in_force, released = list[list[int]](), None, 0
    for start, was, number, floor, ceiling in zip(
        *(each.tolist() for each in (notes["start"], models, due, floors, ceilings)), strict=True
    ):
        switch = rows[number]
        lead, is_held = was - switch.start, switch.start <= was < switch.end - LEAD
        if (switch.start, floor) == in_force and not (is_held and released <= start):
            continue
        lead = lead if 0 <= lead <= BEAT else LEAD
        struck = max(start - lead, floor)
        held = (
            switch.end - was + start if is_held else struck + min(switch.end - switch.start, BEAT)
        )
        in_force, released = (switch.start, floor), min(held, ceiling)
        for earlier in chased[-4:]:
            earlier[2] = min(earlier[2], max(struck, earlier[0] + 1))
        together = (row for row in rows if row.start == switch.start)
        chased += ([struck, row.pitch, released, *row[3:]] for row in together)
    return from_rows(chased)
