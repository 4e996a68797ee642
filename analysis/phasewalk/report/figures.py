"""A record's figures, as SVG."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phasewalk.report.analysis import Record, rows_of
from phasewalk.report.estimates import LEAST_VALUES, STATE, bands, recurrences
from phasewalk.report.text import pitch_name, provenance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, ACCENT, FAINT = "#27496d", "#e0532f", "#9aa7b3"
WIDE, SQUARE = (11, 3.2), (5, 4.6)
#: With more marks than this, a figure holds them as one picture.
MOST_MARKS = 3000


class Picture(NamedTuple):
    name: str
    title: str
    reading: str
    svg: str


def pictures(record: Record) -> list[Picture]:
    """Those that the piece is long enough for."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    made = []
    for name, title, reading, draw, size, least in FIGURES:
        if len(record["line"]) >= least:
            figure, file = Figure(size, layout="constrained"), io.StringIO()
            axes = figure.subplots()
            axes.spines[["top", "right"]].set_visible(False)
            draw(axes, record)
            metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
                described = {**metadata, "Description": provenance(record)}
                figure.savefig(file, format="svg", dpi=160, metadata=described)
            made.append(Picture(name, title, reading, file.getvalue()))
    return made


def _in_bars(axes: "Axes", record: Record) -> None:
    rows = rows_of(record)
    firsts = [row for n, row in enumerate(rows) if n == 0 or row.bar != rows[n - 1].bar]
    shown = firsts[:: len(firsts) // 20 + 1]
    axes.set_xticks([row.start for row in shown], [row.bar for row in shown], parse_math=False)
    axes.set(xlabel="Bar", xlim=(rows[0].start, max(row.start + row.duration for row in rows)))


def _roll(axes: "Axes", record: Record) -> None:
    rows = rows_of(record)
    starts, lengths, pitches = np.array([(row.start, row.duration, row.pitch) for row in rows]).T
    colours = [FAINT if row.surprise is None else INK for row in rows]
    width = float(np.clip(150 / (np.ptp(pitches) + 4), 1, 7))
    ends = starts + np.maximum(lengths * 0.93, np.ptp(starts) / 1500)
    many = len(starts) > MOST_MARKS
    axes.hlines(pitches, starts, ends, colours, linewidth=width, rasterized=many)
    for section in record["sections"]:
        axes.axvline(section["start"], color=ACCENT, linewidth=0.8)
        where: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "va": "bottom"}
        axes.text(section["start"], 1, f" {section['label']}", color=ACCENT, **where)
    marks = range(int(pitches.min()) // 12 * 12, int(pitches.max()) + 12, 12)
    axes.set_yticks(marks, [pitch_name(pitch) for pitch in marks])
    _in_bars(axes, record)


def _surprise(axes: "Axes", record: Record) -> None:
    pitched = [row for row in rows_of(record) if row.surprise is not None]
    starts, bits = np.array([(row.start, row.surprise) for row in pitched]).T
    axes.scatter(starts, bits, 6, FAINT, linewidths=0, rasterized=len(bits) > MOST_MARKS)
    runs = np.array_split(np.arange(len(bits)), min(len(bits) // 6 + 1, 120))
    axes.plot(
        [starts[run].mean() for run in runs], [bits[run].mean() for run in runs], color=ACCENT
    )
    axes.set(ylabel="Bits", ylim=(0, None))
    _in_bars(axes, record)


def _portrait(axes: "Axes", record: Record) -> None:
    line = record["line"]
    axes.plot(line[:-1], line[1:], ".-", color=INK, linewidth=0.5, alpha=0.6)
    axes.set(xlabel="Pitch", ylabel="Next pitch", aspect="equal")


def _recurrence(axes: "Axes", record: Record) -> None:
    alike = recurrences(np.array(record["line"], float), STATE)[-1]
    axes.imshow(alike, "Blues", origin="lower", interpolation="none", vmin=0, vmax=1)
    axes.set(xlabel="Note", ylabel="Note")
    if not alike.any():
        axes.text(0.5, 0.5, "No three pitches recur", ha="center", transform=axes.transAxes)


def _bands(axes: "Axes", record: Record) -> None:
    floor, middles = 0.0, []
    for n, band in enumerate(bands(np.array(record["line"], float))[::-1]):
        axes.step(np.arange(len(band)), band - band.min() + floor, color=ACCENT if n == 4 else INK)
        middles.append(floor - band.min())
        floor += np.ptp(band) + 2
    axes.set_yticks(middles, ["2 notes", "4", "8", "16", "Arc"])
    axes.set(xlabel="Note", xlim=(0, len(record["line"])))


Drawer = Callable[["Axes", Record], None]
FIGURES: tuple[tuple[str, str, str, Drawer, tuple[float, float], int], ...] = (
    (
        "roll",
        "Piano roll and sections",
        "Each stroke is a note, and drums are grey. Sections that share a letter sound alike.",
        *(_roll, WIDE, 0),
    ),
    (
        "surprise",
        "Surprise",
        "The higher a dot, the less the notes before it foretold it. The line sinks in repeats.",
        *(_surprise, WIDE, 2),
    ),
    (
        "portrait",
        "Lag-space portrait",
        "Each pitch of the top line against the next. Steps hug the diagonal; figures make loops.",
        *(_portrait, SQUARE, 3),
    ),
    (
        "recurrence",
        "Recurrence plot",
        "A dot joins two places with the same three pitches. A diagonal line is a repeat.",
        *(_recurrence, SQUARE, 8),
    ),
    (
        "bands",
        "Wavelet bands",
        "The top line split by time scale: its slow arc above, and ever quicker detail below.",
        *(_bands, WIDE, LEAST_VALUES),
    ),
)
