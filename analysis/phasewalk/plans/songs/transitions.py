"""What leads from one section into the next: fills, stops, pickups and crashes."""

from typing import NamedTuple

import numpy as np

from phasewalk.music.table import BEAT, EARLY, Table
from phasewalk.plans.songs.loops import Loop
from phasewalk.plans.songs.sheet import Sheet
from phasewalk.plans.songs.table import Row

#: This many snare hits in a row, a sixteenth apart or less, are a roll.
ROLL = 4
#: The amounts of a fill on the drums, and of one on a pitched part.
DRUM_FILL, PITCHED_FILL = 0.4, 0.25
#: Where rolls are ruled out, this many fills are made, to find one that has none.
FILLS_TRIED = 4
#: A pickup lies within this time of the loop's end, and this long after the note before it.
PICKUP, BREATH = 2 * BEAT, 3 * BEAT // 2


class Manner(NamedTuple):
    """How a song's transitions are played."""

    feel: str
    is_club: bool
    #: Whether fills may have rolls, and whether a build's drums roll for bars on end.
    may_roll: bool
    has_risers: bool


def has_roll(loop: Loop, part: int, notes: Table) -> bool:
    starts = np.unique(loop.in_layers(part, notes, ["snare"])["start"])
    spans = starts[ROLL - 1 :] - starts[: 1 - ROLL]
    return bool((spans < ROLL * BEAT // 4 - EARLY).any())


def fill(sheet: Sheet, seed: int, manner: Manner) -> None:
    """With no drums, the bass or the tune leads on."""
    loop, feel, may_roll = sheet.loop, manner.feel, manner.may_roll
    if drums := loop.free_in("drums"):
        part, amount = drums[0], DRUM_FILL
        gestures = "fill flow-fill roll" if may_roll else "fill break"
    elif (line := _line_to_fill(sheet)) is not None:
        part, amount, gestures = line, PITCHED_FILL, ""
    else:
        return
    count = 1 if may_roll else FILLS_TRIED
    takes = loop.takes([part], "fill", gestures, seed=seed, feel=feel, amount=amount, takes=count)
    for take in takes:
        if may_roll or not has_roll(loop, part, take[part]):
            sheet.close_with(part, take[part])
            return


def _line_to_fill(sheet: Sheet) -> int | None:
    """One that plays in the last bar. Its fill fits only the chord that the loop ends on."""
    loop, last_bar = sheet.loop, sheet.loop.edge(sheet.bars - 1)
    if sheet.bars % loop.bars:
        return None
    parts = (*loop.free_in("bass"), *loop.free)
    return next((part for part in parts if (sheet.parts[part]["start"] >= last_bar).any()), None)


def close_build(sheet: Sheet, row: Row, manner: Manner) -> None:
    """The band stops short. Drums play on if they roll, or if a drummer has a fill to play."""
    has_fill = manner.may_roll and row.ends_in_fill and not manner.has_risers
    if has_fill:
        fill(sheet, row.seed, manner)
    drums_go_on = has_fill or manner.has_risers
    gap = BEAT // 2 if drums_go_on and not manner.is_club else BEAT
    for part, layer in enumerate(sheet.loop.layers):
        if not (layer == "drums" and drums_go_on):
            sheet.rest(part, sheet.end - gap, sheet.end)


def pick_up(sheet: Sheet) -> None:
    """The tune's own pickup, if it has one, leads into the loop."""
    loop = sheet.loop
    if "lead" not in loop.layers:
        return
    part = loop.layers.index("lead")
    notes = loop.heard[part]
    is_late = notes["start"] >= loop.parts[part].end - PICKUP + EARLY
    before, pickup = notes[~is_late], notes[is_late]
    if len(pickup) and pickup["start"].min() - before["start"].max(initial=0) >= BREATH:
        sheet.put(part, pickup, sheet.end - PICKUP, sheet.end, sheet.end)


def open_with_crash(sheet: Sheet) -> None:
    """On the first kit that plays from the section's first beat."""
    for part in sheet.loop.free_in("drums"):
        if (sheet.parts[part]["start"] < BEAT).any():
            sheet.crash(part, 0)
            return
