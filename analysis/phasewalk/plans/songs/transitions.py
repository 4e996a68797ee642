"""What leads from one section into the next: fills, stops, pickups and crashes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from phasewalk.music.table import BEAT, EARLY, Table, Ticks
from phasewalk.plans.songs.loops import Loop
from phasewalk.plans.songs.sheet import Sheet
from phasewalk.plans.songs.table import Row

#: This many snare hits in a row, a sixteenth apart or less, are a roll.
ROLL = 4
#: The amounts of a fill on the drums, and of one on a pitched part.
DRUM_FILL, PITCHED_FILL = 0.4, 0.25
#: This many fills are made, to find one with no roll or one at a line's own pace.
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
    loop = sheet.loop
    fills = partial(loop.takes, seed=seed, feel=manner.feel)
    if drums := loop.free_in("drums"):
        part = drums[0]
        if manner.may_roll:
            takes = fills([part], "fill", "fill flow-fill roll", amount=DRUM_FILL)
        else:
            takes = fills([part], "fill", "fill break", amount=DRUM_FILL, takes=FILLS_TRIED)
            takes = [take for take in takes if not has_roll(loop, part, take[part])]
    elif (line := _line_to_fill(sheet)) is not None:
        part, quickest = line, min(_shortest_gap(loop.heard[line]), BEAT // 2) - EARLY
        takes = fills([part], "fill", amount=PITCHED_FILL, takes=FILLS_TRIED)
        takes = [take for take in takes if _shortest_gap(take[part]) >= quickest]
    else:
        return
    if takes:
        sheet.close_with(part, takes[0][part])


def _shortest_gap(notes: Table) -> Ticks:
    gaps = np.diff(np.unique(notes["start"]))
    return int(gaps[gaps > EARLY].min(initial=BEAT))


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
