"""A drum part as a step sequencer shows it: a named row for each pad."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from phasewalk.features.kit import GHOST_VELOCITY
from phasewalk.monitor.names import pad_names
from phasewalk.music.pads import GENERAL_MIDI, Kind
from phasewalk.music.table import Ints, Table

HIT, SOFT_HIT, ROLL, REMOVED = "■", "▪", "≡", "×"  # noqa: RUF001
#: The kinds from the top row down, with the name of a row that holds all the pads of one.
FAMILIES: dict[Kind, str] = {
    "percussion": "perc",
    "cymbal": "cymbals",
    "ride": "rides",
    "open hat": "open hats",
    "hat": "hats",
    "tom": "toms",
    "snare": "snares",
    "kick": "kicks",
}


class Pad(NamedTuple):
    name: str
    kind: Kind


class Hits(NamedTuple):
    """The hits in view. Each array has an entry for each."""

    notes: Table
    columns: Ints
    #: A number for its colour. Where hits share a cell, the highest shows.
    kinds: Ints


class Row(NamedTuple):
    name: str
    #: By column: the glyph, and its kind. A hit that the take has removed has None.
    cells: dict[int, tuple[str, int | None]]


def kit_of(pads: Sequence[int], known: Mapping[int, Kind]) -> dict[int, Pad]:
    """From the top row down. `known` has the kinds that a rack or the playing shows."""
    names, order = pad_names(pads, known), list(FAMILIES)
    kit = {p: Pad(names[p], known.get(p) or GENERAL_MIDI.get(p, "percussion")) for p in pads}
    return dict(sorted(kit.items(), key=lambda each: (order.index(each[1].kind), -each[0])))


def drum_rows(kit: Mapping[int, Pad], source: Hits, take: Hits, lines: int) -> list[Row]:
    before, after = _struck(source), _struck(take)
    if len(kit) > lines:
        played = {pad for pad, _ in (*before, *after)}
        kit = {pad: own for pad, own in kit.items() if pad in played}
    names = _row_names(kit, lines)
    rows = {name: Row(name, {}) for name in names.values()}
    for pad, column in before:
        rows[names[pad]].cells[column] = REMOVED, None
    # In a shared row, a changed hit shows over the rest.
    for (pad, column), indexes in sorted(after.items(), key=lambda c: take.kinds[c[1]].max()):
        is_soft = take.notes["velocity"][indexes].max() < GHOST_VELOCITY
        is_roll = len(np.unique(take.notes["start"][indexes])) > 1
        glyph = ROLL if is_roll else SOFT_HIT if is_soft else HIT
        rows[names[pad]].cells[column] = glyph, int(take.kinds[indexes].max())
    return list(rows.values())


def _row_names(kit: Mapping[int, Pad], lines: int) -> dict[int, str]:
    """With too few lines, the pads of a kind share a row, and at last the top rows share one."""
    names = {pad: own.name for pad, own in kit.items()}
    for kind, count in Counter(own.kind for own in kit.values()).most_common():
        if count > 1 and len(set(names.values())) > lines:
            names |= {pad: FAMILIES[kind] for pad, own in kit.items() if own.kind == kind}
    rows = list(dict.fromkeys(names.values()))
    shared = rows[: len(rows) - lines + 1] if len(rows) > lines else []
    return {pad: "others" if name in shared else name for pad, name in names.items()}


def _struck(hits: Hits) -> dict[tuple[int, int], list[int]]:
    """The indexes of the hits in each pad and column."""
    cells: dict[tuple[int, int], list[int]] = {}
    pads = hits.notes["pitch"].tolist()
    for index, cell in enumerate(zip(pads, hits.columns.tolist(), strict=True)):
        cells.setdefault(cell, []).append(index)
    return cells
