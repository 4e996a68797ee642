"""What every take keeps, enforced on a draft whatever method made it."""

import numpy as np

from phasewalk.music.events import TOGETHER
from phasewalk.music.harmony import clash_time
from phasewalk.music.table import BEAT, FAR, Floats, Mask, Table, in_order, joined
from phasewalk.variation.method import LINES
from phasewalk.variation.passage import Passage

#: A note is dropped rather than cut shorter than this.
SHORTEST = BEAT // 16


def guarded(passage: Passage, draft: Table, *, own_harmony: bool) -> Table | None:
    """The draft made valid, in order, or None if nothing of it can be used.

    A draft that brings its `own_harmony` may clash within itself as it likes.
    """
    draft = valid(passage, _in_scale(passage, draft))
    if own_harmony:
        # The passage before may end just as this one begins, and is then no company.
        free = not (passage.backdrop["end"] > passage.start).any()
    else:
        free = len(passage.backdrop) == 0 and not passage.derive(_polyphonic)
    if passage.role != "drums" and not free:
        draft = _without_new_clashes(passage, draft)
    return draft if len(draft) and _keeps_lock(passage, draft) else None


def _without_new_clashes(passage: Passage, draft: Table) -> Table:
    allowed = passage.derive(_source_clashes)
    for _ in range(3):
        clashes = _clashes(passage, draft)
        if clashes.sum() <= allowed.sum():
            return draft
        # A clash may come from a note that rings on from the cell before.
        worse, touched = clashes > allowed, np.zeros(len(allowed), dtype=bool)
        touched[passage.cell_of(draft[passage.reading.changed(draft)])] = True
        worse |= np.roll(worse & ~touched, -1)
        draft = valid(passage, restored(passage, draft, worse))
    return draft[:0]


def _in_scale(passage: Passage, draft: Table) -> Table:
    """A note that moved in time has changed, so it too must lie in the palette."""
    stray = ~passage.palette.allowed[draft["pitch"].clip(0, 127)] | (draft["pitch"] >> 7 != 0)
    if passage.role == "drums":
        stray &= draft["parent"] == 0  # A partner brings its own pads.
    if not stray.any():
        return draft
    stray &= passage.reading.changed(draft)
    if passage.locked("pitch"):
        return restored(
            passage,
            draft,
            np.isin(np.arange(len(passage.cell_lines)), passage.cell_of(draft[stray])),
        )
    members, draft = np.flatnonzero(passage.palette.allowed), draft.copy()
    draft["pitch"][stray] = members[np.abs(draft["pitch"][stray, None] - members).argmin(axis=1)]
    return draft


def _keeps_lock(passage: Passage, draft: Table) -> bool:
    def times(notes: Table) -> list[tuple[int, int]]:
        return sorted(zip(notes["start"].tolist(), notes["end"].tolist(), strict=True))

    if passage.locked("rhythm"):
        return times(draft) == times(passage.notes)
    if passage.locked("pitch"):
        # Pads are voices of their own, so hits on two of them may pass each other.
        order = np.sort if passage.role == "drums" else np.asarray
        after, before = (
            in_order(joined([t, passage.around]))["pitch"] for t in (draft, passage.notes)
        )
        return np.array_equal(order(after), order(before))
    return True


def restored(passage: Passage, draft: Table, cells: Mask) -> Table:
    """The draft with the source back in the given cells."""
    cell = passage.cell_of(draft)
    kept, cell = draft[~cells[cell]], cell[~cells[cell]]
    # A note that the draft lengthened or added stops where the source comes back.
    entries = passage.onsets[passage.lines.searchsorted(passage.cell_lines)]
    returns = np.concatenate([np.where(cells, entries, FAR), [FAR]])
    limit = np.minimum.accumulate(returns[::-1])[::-1][cell + 1]
    models = passage.reading.table.take(np.where(kept["parent"] == 0, kept["origin"], 0))
    as_before = (kept["parent"] == 0) & (kept["end"] <= models["end"]) & (models["start"] < limit)
    kept["end"] = np.where(as_before, kept["end"], np.minimum(kept["end"], limit))
    return joined([kept, passage.notes[cells[passage.cell]]])


def valid(passage: Passage, draft: Table) -> Table:
    """Keep changed notes inside the passage, and off other notes of their pitch."""
    reading, draft = passage.reading, draft.copy()
    changed = reading.changed(draft)
    draft["velocity"] = np.minimum(np.maximum(draft["velocity"], 0), 127)
    models = reading.table.take(np.where(draft["parent"] == 0, draft["origin"], 0))
    in_place = (draft["parent"] == 0) & (draft["start"] == models["start"])
    early = max((reading.scope or (reading.start,))[0], passage.start - passage.grid.step // 2)
    draft["start"] = np.where(in_place, draft["start"], np.maximum(draft["start"], early))
    limit = np.where(in_place, np.maximum(models["end"], passage.end), passage.end)
    if passage.role in LINES and len(reading.fixed):
        # A line makes way for its own notes that may not change.
        entry = reading.entries[reading.entries.searchsorted(draft["start"], "right")]
        limit = np.minimum(limit, np.where(in_place, np.maximum(entry, models["end"]), entry))
    draft["end"] = np.minimum(draft["end"], limit)
    least = np.minimum(models["end"] - models["start"], SHORTEST)
    draft = draft[~changed | (draft["end"] - draft["start"] >= least)]
    while _settle_overlaps(passage, draft):
        draft = draft[draft["end"] > draft["start"]]
    return in_order(draft)


def _settle_overlaps(passage: Passage, draft: Table) -> bool:
    """Mend the new overlaps of one pitch in place, and say if there were any.

    A note that only changed pitch gets its pitch back. Any other is cut short, or cut to nothing.
    """
    notes = joined([draft, passage.around])
    order = np.lexsort((notes["start"], notes["pitch"]))
    # Lay the pitches end to end in time, to find overlaps on all of them at once.
    offset = notes["pitch"][order] * FAR
    reach = np.maximum.accumulate(notes["end"][order] + offset)
    late = np.flatnonzero(notes["start"][order[1:]] + offset[1:] < reach[:-1]) + 1
    if len(late) == 0:
        return False
    changed = np.append(passage.reading.changed(draft), np.zeros(len(passage.around), dtype=bool))
    mended: set[int] = set()
    for place in late.tolist():
        second = int(order[place])
        same_pitch = order[np.searchsorted(offset, offset[place]) : place]
        for first in same_pitch[notes["end"][same_pitch] > notes["start"][second]].tolist():
            if (changed[first] or changed[second]) and not mended & {first, second}:
                if changed[first] and _cut_short(passage, draft, first, notes["start"][second]):
                    mended.add(first)
                else:
                    loser = second if changed[second] else first
                    _withdraw(passage, draft, loser)
                    mended.add(loser)
    return bool(mended)


def _cut_short(passage: Passage, draft: Table, index: int, end: int) -> bool:
    start, _, old_end, *_ = draft[index].tolist()
    sliver = 0 if passage.locked("rhythm") else TOGETHER
    # A new pitch is not worth a new rhythm, beyond the sliver by which legato notes overlap.
    if end - start < SHORTEST or (
        _only_repitched(passage, draft, index) and old_end - end > sliver
    ):
        return False
    draft["end"][index] = end
    return True


def _withdraw(passage: Passage, draft: Table, index: int) -> None:
    if _only_repitched(passage, draft, index):
        draft[index] = passage.reading.table[draft["origin"][index]]
    else:
        draft["end"][index] = draft["start"][index]


def _only_repitched(passage: Passage, draft: Table, index: int) -> bool:
    start, pitch, _, _, parent, origin = draft[index].tolist()
    model = passage.reading.table[origin if parent == 0 else 0]
    way_back = passage.palette.allowed[model["pitch"]] or passage.locked("rhythm")
    return bool(parent == 0 and start == model["start"] and pitch != model["pitch"] and way_back)


def _polyphonic(passage: Passage) -> bool:
    ringing = passage.reading.ringing(passage.notes)
    held = np.maximum.accumulate(ringing["end"])[:-1] - ringing["start"][1:]
    return bool((held > TOGETHER).any())


def _source_clashes(passage: Passage) -> Floats:
    return _clashes(passage, passage.notes)


def _clashes(passage: Passage, notes: Table) -> Floats:
    heard = joined([passage.reading.ringing(notes), passage.backdrop])
    edges = np.concatenate([[passage.start - BEAT], passage.cell_lines[1:], [FAR]])
    return clash_time(heard, edges)
