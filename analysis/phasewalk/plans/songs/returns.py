"""What changes in the sections that play the whole loop, as it goes round and as they return."""

from itertools import pairwise

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.music.table import Table
from phasewalk.parameters import AMOUNT, DIRECTIONS, DRAFTS, LOCK, SEED, TAKES
from phasewalk.plans.songs.loops import Loop
from phasewalk.plans.songs.sheet import Sheet
from phasewalk.plans.songs.table import Row

#: The order in which parts are picked to vary.
ORDER = ("lead", "piano", "drums", "bass", "chords", "extra")
#: What a groove may do where the user has named no method: its kick and snare stay.
CYMBAL_GESTURES = "open ride density top"


def is_to_vary(loop: Loop, row: Row) -> bool:
    """A short loop that hardly comes round in its section stays, unless that is made again."""
    is_asked = any(loop.settings[each] for each in (AMOUNT, *DIRECTIONS))
    comes_round = row.entry.bars >= 2 * loop.bars - loop.bars // 2
    return is_asked and (comes_round or loop.bars > PHRASE_BARS or row.tries > 0)


def variations(loop: Loop, row: Row, feel: str) -> dict[int, Table]:
    """A take of the tune. A later return varies one more part, which hears that take."""
    values = {p.name: loop.settings.values[p.name] for p in (AMOUNT, LOCK, DRAFTS, *DIRECTIONS)}
    # Each redo plays the next take, since another seed could give the same one again.
    values |= {SEED.name: row.first_seed, TAKES.name: min(row.tries + 1, TAKES.high)}
    method = str(loop.settings.values["method"])
    order = sorted(loop.free, key=lambda part: ORDER.index(loop.layers[part]))
    tables = dict[int, Table]()
    for part in order[: 2 if row.time or row.tries else 1]:
        band = loop.playing(tables) if loop.parts[part].is_pitched else loop
        gestures = CYMBAL_GESTURES if loop.layers[part] == "drums" and method == "auto" else ""
        made = band.takes([part], method, gestures, feel=feel, **values)
        tables |= made[row.tries % len(made)] if made else {}
    return tables


def play_variations(sheet: Sheet, tables: dict[int, Table]) -> None:
    """Drums change for the section's second half, and other parts in each second lap."""
    loop = sheet.loop
    laps = list(pairwise([*range(0, sheet.bars, loop.bars), sheet.bars]))
    for part, notes in tables.items():
        if len(laps) == 1:
            # A lap that is a whole section still opens as the loop does.
            places = [(sheet.bars // 2, sheet.bars)]
        else:
            places = laps[len(laps) // 2 :] if loop.layers[part] == "drums" else laps[1::2]
        for first, stop in places:
            sheet.put(part, notes, loop.edge(first), loop.edge(stop))
