"""Every chord of a piece, in a table by bar."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from phasewalk.report.analysis import Record
from phasewalk.report.harmonies import DOUBTFUL
from phasewalk.report.text import numerals_of, pitch_name

HEADING = ("Bar", "Beat", "Key", "Numeral", "Chord", "Sure", "Remarks")
READING = (
    f"Sure is the chance that an analyst would write the whole numeral, and ? marks one under "
    f"{DOUBTFUL:.0%}. A numeral in brackets is held from the bar before."
)


class ChordRow(NamedTuple):
    bar: str
    metre_beat: float
    start: float
    key: str
    numeral: str
    symbol: str
    confidence: float
    #: Whether the chord began before this row's bar.
    held: bool
    cadence: str
    pedal: str
    non_chord_notes: str


def chord_rows(record: Record) -> Iterator[ChordRow]:
    """A row for each chord, and for each bar that opens on a held one. Repeats are left out."""
    chords, cadences = (record["tonal"].get(name, []) for name in ("chords", "cadences"))
    starts, numerals, last_bar = _starts(chords), numerals_of(record), None
    foreign, pedals = record["non_chord_notes"], record["pedals"]
    foreign_starts, cadence_starts, pedal_starts = map(_starts, (foreign, cadences, pedals))
    for bar, opening, closing in record["first_playing"] if chords else ():
        first, stop = max(bisect_right(starts, opening) - 1, 0), bisect_left(starts, closing)
        for n in range(first, stop):
            chord, held = chords[n], starts[n] < opening
            start = max(starts[n], opening)
            end = min(starts[n + 1], closing) if n + 1 < len(starts) else closing
            own = foreign[bisect_left(foreign_starts, start) : bisect_left(foreign_starts, end)]
            # A repeat sign in the middle of a bar does not start a new one.
            if held and bar == last_bar and not own:
                continue
            closes = cadences[bisect_left(cadence_starts, start) : bisect_left(cadence_starts, end)]
            begun = bisect_left(pedal_starts, end)
            is_over_pedal = begun and pedals[begun - 1]["end"] > start
            last_bar = bar
            yield ChordRow(
                bar=bar,
                metre_beat=1.0 if held else chord["metre_beat"],
                start=start,
                key=chord["key"],
                numeral=numerals[n],
                symbol=chord["symbol"],
                confidence=chord["confidence"],
                held=held,
                cadence=closes[0]["cadence"] if closes else "",
                pedal=pedals[begun - 1]["pedal"] if is_over_pedal else "",
                non_chord_notes=_by_kind(own, chord["key"]),
            )


def chord_cells(record: Record) -> Iterator[tuple[str, ...]]:
    """The text under `HEADING`. A bar, a key or a pedal is named only where it changes."""
    last = None
    for row in chord_rows(record):
        numeral = row.numeral + "?" * (row.confidence < DOUBTFUL)
        remarks = [
            f"{row.cadence} cadence" if row.cadence else "",
            f"{row.pedal} pedal" if row.pedal and (not last or last.bar != row.bar) else "",
            row.non_chord_notes,
        ]
        yield (
            "" if last and last.bar == row.bar else row.bar,
            "" if row.held else f"{row.metre_beat:.3g}",
            "" if last and last.key == row.key else row.key,
            f"({numeral})" if row.held else numeral,
            "" if row.held else row.symbol,
            "" if row.held else f"{row.confidence:.0%}",
            "; ".join(filter(None, remarks)),
        )
        last = row


def _starts(entries: list[Record]) -> list[float]:
    return [entry["start"] for entry in entries]


def _by_kind(notes: list[Record], key: str) -> str:
    """Such as "passing D5 F5; suspension C5"."""
    kinds: dict[str, dict[str, None]] = {}
    for note in notes:
        kinds.setdefault(note["kind"], {})[pitch_name(note["pitch"], key)] = None
    return "; ".join(f"{kind} {' '.join(names)}" for kind, names in kinds.items())
