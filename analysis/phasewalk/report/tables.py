"""Records as CSV, by piece, by chord or by note."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

from phasewalk.report.analysis import Record, Row
from phasewalk.report.chord_table import ChordRow, chord_rows

ORIGIN = ("version", "input", "parameters")
PIECE_HEADING = (
    *("source", "name", "error", "notes", "bars", "metres", "key", "confidence", "lowest"),
    *("highest", "sections", "surprise", "distance", *ORIGIN),
)
NOTE_HEADING = ("source", "name", *Row._fields, *ORIGIN)
CHORD_HEADING = ("source", "name", *ChordRow._fields, *ORIGIN)


def piece_row(record: Record) -> list[object]:
    lowest, highest = record.get("range") or (None, None)
    cells = {**record, **record.get("tonal", {}), "lowest": lowest, "highest": highest}
    # With "time", so that a spreadsheet does not take 3/4 for a date.
    cells["metres"] = ", ".join(f"{metre} time" for metre in record.get("metres", ()))
    cells["sections"] = "".join(section["label"] for section in record.get("sections", ()))
    cells["parameters"] = json.dumps(record.get("parameters", {}))
    return [cells.get(name) for name in PIECE_HEADING]


def note_rows(record: Record) -> list[list[object]]:
    return _with_origin(record, record["rows"])


def harmony_rows(record: Record) -> list[list[object]]:
    return _with_origin(record, chord_rows(record))


def _with_origin(record: Record, cells: Iterable[Sequence[object]]) -> list[list[object]]:
    """The version, hash and parameters stand in each piece's first row."""
    rows = [[record["source"], record["name"], *row, "", "", ""] for row in cells]
    for first in rows[:1]:
        first[-3:] = record["version"], record["input"], json.dumps(record["parameters"])
    return rows


def encode_rows(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8", "replace")


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip(" \t\r\n")[:1] in tuple("=+-@")
    return f"'{cell}" if risky else cell
