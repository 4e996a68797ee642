"""A piano roll in half blocks: two rows of pitches to each line of text."""

from collections.abc import Iterable
from itertools import groupby
from typing import ClassVar

import numpy as np
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from phasewalk.formats.scores.numbering import printed_number
from phasewalk.monitor.names import chord_name, pad_name, pitch_name
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Ints, Table, playing, ticks
from phasewalk.music.take import Part
from phasewalk.variation.insight import Backing

GUTTER = 6
#: The most ticks that one column shows, unless the user zooms out.
WIDEST_COLUMN = BEAT
# What a cell shows. Each kind of note has a brighter twin, one higher, for its attack.
EMPTY, BAR_LINE, BEHIND, GHOST, SAME, CHANGED, BORROWED = 0, 1, 2, 4, 6, 8, 10


class PianoRoll(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "pan(-1)", "Earlier", show=False),
        Binding("right", "pan(1)", "Later", show=False),
        Binding("plus,equals_sign", "zoom(0.5)", "Zoom in", show=False),
        Binding("minus", "zoom(2)", "Zoom out", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._source: Clip | None = None
        #: A score's printed number for each bar.
        self.numbers: tuple[int, ...] = ()
        #: A score's sharps, or with a minus its flats.
        self.signature: int | None = None
        self.backing: Backing | None = None
        #: The ticks in a step of the source's grid.
        self.step = BEAT // 4
        self._first, self._zoom = 0, 1.0
        self._strips: list[Strip] | None = None

    def show(
        self, source: Clip, part: Part | None, drums: bool, parents: tuple[str, ...] = ()
    ) -> None:
        """A take's part over its source, or the source alone."""
        if source is not self._source:
            self._source, self._ghost, self._first, self._zoom = source, playing(source), 0, 1.0
        self._clip, self._drums, self._parents = part.clip if part else source, drums, parents
        self._notes = playing(part.clip) if part else self._ghost
        kinds = (
            [BORROWED if o.parent else CHANGED if o.changed else SAME for o in part.origins]
            if part
            else []
        )
        self._kinds = (
            np.array(kinds, dtype=np.int64)[self._notes["origin"]]
            if part
            else np.full(len(self._notes), SAME)
        )
        self._bar_lines = bars_of(self._clip).lines
        self.redraw()

    def redraw(self) -> None:
        self._strips = None
        self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = None

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.action_pan(0.25)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.action_pan(-0.25)

    def action_pan(self, direction: float) -> None:
        if self._source:
            self._first += round(direction * self._span() / 2)
            self.redraw()

    def action_zoom(self, factor: float) -> None:
        if self._source and (factor < 1 or self._span() < ticks(self._clip.length)):
            self._zoom = max(self._zoom * factor, 1 / 64)
            self.redraw()

    def _span(self) -> int:
        """The ticks in view. Drums show as many as leave each step a column of its own."""
        whole, width = max(ticks(self._clip.length), 1), max(self.size.width - GUTTER, 1)
        usual = (
            self._system_ticks() * self._most_systems() if self._drums else WIDEST_COLUMN * width
        )
        return max(min(round(min(whole, usual) * self._zoom), whole), 1)

    def _system_ticks(self) -> int:
        """In whole bars, if one fits."""
        most, bar = self.step * max(self.size.width - GUTTER, 1), int(np.diff(self._bar_lines)[0])
        return most // bar * bar or most

    def _most_systems(self) -> int:
        """How often the pads fit under each other, two to a line and with a ruler."""
        pads = len(np.union1d(self._ghost["pitch"], self._notes["pitch"]))
        return max(self.size.height // (1 + (pads + 1) // 2), 1)

    def render_line(self, y: int) -> Strip:
        if self._strips is None:
            self._strips = self._draw() if self._source and self.size.width > GUTTER else []
        return (
            self._strips[y]
            if y < len(self._strips)
            else Strip.blank(self.size.width, self.rich_style)
        )

    def _draw(self) -> list[Strip]:
        span = self._span()
        self._first = max(0, min(self._first, ticks(self._clip.length) - span))
        start = ticks(self._clip.start) + self._first
        count = min(-(-span // self._system_ticks()), self._most_systems()) if self._drums else 1
        bar = int(np.diff(self._bar_lines)[0])
        # Several systems hold whole bars, if each has room for one.
        unit = bar if count > 1 and span >= count * bar else 1
        each = -(-span // (count * unit)) * unit
        height = self.size.height // count
        return [s for n in range(count) for s in self._system(start + n * each, each, height)]

    def _system(self, start: int, span: int, height: int) -> list[Strip]:
        width = self.size.width - GUTTER
        # A whole number of columns for each step keeps even hits evenly spaced.
        steps = max(span // self.step, 1)
        width = width // steps * steps if self._drums and steps <= width else width
        chords = self.backing.chords if self.backing and not self._drums and height > 6 else []
        lines = max(height - 1 - bool(chords), 1)
        rows, labels = self._rows(lines)
        cells = np.zeros((2 * lines, width), dtype=np.int64)
        bars = np.flatnonzero((self._bar_lines >= start) & (self._bar_lines < start + span))
        columns = (self._bar_lines[bars] - start) * width // span
        cells[:, columns[:: max(1, 4 * len(columns) // width)]] = BAR_LINE

        def paint(notes: Table, kinds: Ints) -> None:
            seen = (notes["start"] < start + span) & (notes["end"] > start)
            lefts = ((notes["start"][seen] - start) * width + span // 3) // span
            rights = (
                lefts if self._drums else ((notes["end"][seen] - start) * width + span // 2) // span
            )
            for pitch, left, right, kind in zip(
                notes["pitch"][seen], lefts, rights, kinds[seen], strict=True
            ):
                cells[rows[pitch], max(left, 0) : max(right, 0)] = kind
                cells[rows[pitch], min(max(left, 0), width - 1)] = kind + (left >= 0)

        if self.backing and not self._drums:
            behind = self.backing.notes[np.isin(self.backing.notes["pitch"], list(rows))]
            paint(behind, np.full(len(behind), BEHIND))
        paint(self._ghost, np.full(len(self._ghost), GHOST))
        # Changed notes last, so that they show where notes share a cell.
        order = np.argsort(self._kinds, kind="stable")
        paint(self._notes[order], self._kinds[order])
        colours, quiet = self._colours(), self.rich_style + Style(dim=True)
        strips = [Strip([Segment(self._ruler(bars, columns, width), quiet)])]
        if chords:
            named = [
                ((max(t - start, 0) * width) // span, chord_name(name, self.signature))
                for t, name in chords
                if t < start + span
            ]
            strips.append(Strip([Segment(_labelled(dict(named).items(), width), self.rich_style)]))
        for line in range(lines):
            segments = [Segment(f"{labels.get(line, ''):>{GUTTER - 1}} ", quiet)]
            for (upper, lower), run in groupby(
                zip(*cells[2 * line : 2 * line + 2].tolist(), strict=True)
            ):
                style = Style.from_color(colours[upper].rich_color, colours[lower].rich_color)
                # A block, not just a background, so that a note shows without colour too.
                glyph = "▀" if upper != lower else "█" if upper >= SAME else " "
                if self._drums and max(upper, lower) >= GHOST:
                    # Half a column, so that two hits in a row do not run together.
                    glyph = "▌" if min(upper, lower) >= GHOST else "▘" if upper >= GHOST else "▖"
                    style = Style.from_color(
                        colours[max(upper, lower)].rich_color, colours[EMPTY].rich_color
                    )
                segments.append(Segment(glyph * len(list(run)), style))
            strips.append(Strip(segments))
        return strips

    def _rows(self, lines: int) -> tuple[dict[int, slice], dict[int, str]]:
        """Each pitch's half rows from the top, and the labels of some lines."""
        used = np.union1d(self._ghost["pitch"], self._notes["pitch"])[::-1].tolist() or [60]
        order = used if self._drums else list(range(used[0], used[-1] - 1, -1))
        if self.backing and len(self.backing.notes) and not self._drums:
            # Spare rows go to the other parts, from the nearest.
            others = sorted(
                self.backing.notes["pitch"].tolist(), key=lambda p: abs(2 * p - used[0] - used[-1])
            )
            low, high = used[-1], used[0]
            for pitch in others:
                if max(high, pitch) - min(low, pitch) < 2 * lines:
                    low, high = min(low, pitch), max(high, pitch)
            order = list(range(high, low - 1, -1))
        if len(order) > 2 * lines:
            order = used
        tall = min(2 * lines // len(order), 2) or 2 * lines / len(order)
        pace = 4 if self._drums and 4 * len(order) <= 2 * lines + 2 else tall
        margin = int(lines - (pace * (len(order) - 1) + tall) / 2) // 2 * 2
        tops = {pitch: margin + int(n * pace) for n, pitch in enumerate(order)}
        names = {p: pad_name(p) if self._drums else pitch_name(p, self.signature) for p in used}
        named = [
            p for p in used if self._drums or tall == 2 or p % 12 == 0 or p in (used[0], used[-1])
        ]
        rows = {pitch: slice(top, top + max(int(tall), 1)) for pitch, top in tops.items()}
        labels: dict[int, str] = {}
        for pitch in named:
            name, upper = names[pitch], labels.get(tops[pitch] // 2)
            # Two pads may share a line, one in each half.
            is_shared = self._drums and upper and upper != name
            labels[tops[pitch] // 2] = f"{upper:.2}/{name:.2}" if is_shared else name
        return rows, labels

    def _ruler(self, bars: Ints, columns: Ints, width: int) -> str:
        labels = (
            " ".join([str(printed_number(self.numbers, bar + 1)), *self._parents[bar : bar + 1]])
            for bar in bars.tolist()
        )
        return _labelled(zip(columns.tolist(), labels, strict=True), width)

    def _colours(self) -> list[Color]:
        paper, theme = self.background_colors[1], self.app.theme_variables
        ink = Color.parse(theme["foreground"])
        band = paper.blend(Color.parse(theme["secondary"]), 0.3)
        colours = [
            paper,
            paper.blend(ink, 0.05),
            band,
            band,
            paper.blend(ink, 0.17),
            paper.blend(ink, 0.22),
        ]
        for name in ("primary", "warning", "success"):
            bright = Color.parse(theme[f"text-{name}"])
            colours += [paper.blend(bright, 0.62), bright]
        return colours


def _labelled(labels: Iterable[tuple[int, str]], width: int) -> str:
    """A line with each label at its column, unless the one before is in the way."""
    text = ""
    for column, label in labels:
        if column >= len(text):
            text = f"{text:<{column}}{label} "
    return " " * GUTTER + f"{text:<{width}}"[:width]
