"""A piano roll in half blocks: two rows of pitches to each line of text, or one pad."""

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

from phasewalk.features.kit import known_pads
from phasewalk.formats.scores.numbering import printed_number
from phasewalk.monitor.drum_rows import Hits, drum_rows, kit_of
from phasewalk.monitor.names import LONGEST_PAD_NAME, chord_name, pitch_name
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, EARLY, Ints, Table, playing, ticks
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
        self._bars = bars_of(self._clip)
        self._bar_lines = self._bars.lines
        self._gutter = LONGEST_PAD_NAME + 1 if drums else GUTTER
        if drums:
            kit = (source, self._ghost) if len(self._ghost) else (self._clip, self._notes)
            pads = np.union1d(self._ghost["pitch"], self._notes["pitch"]).tolist()
            self._pads = kit_of(pads, known_pads(*kit))
        self.redraw()

    def reveal(self, bar: int) -> None:
        """Scroll to a bar, counted from 0, unless it is in view."""
        edges = self._bar_lines[bar : bar + 2] - ticks(self._clip.start)
        if (
            len(edges) == 2
            and not self._first <= edges[0] <= edges[1] <= self._first + self._span()
        ):
            self._first = int(edges[0])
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
            step, bar = round(direction * self._span() / 2), self._bar_ticks()
            if self._drums and self._span() >= bar:
                # By whole bars, so that the steps keep their columns.
                step = max(abs(step) // bar, 1) * bar * (1 if step > 0 else -1)
            self._first += step
            self.redraw()

    def action_zoom(self, factor: float) -> None:
        if self._source and (factor < 1 or self._span() < ticks(self._clip.length)):
            self._zoom = max(self._zoom * factor, 1 / 64)
            self.redraw()

    def _span(self) -> int:
        """The ticks in view. Drums show as many as leave each step a column of its own."""
        whole, width = max(ticks(self._clip.length), 1), self._width()
        usual = (
            self._system_ticks() * self._most_systems() if self._drums else WIDEST_COLUMN * width
        )
        return max(min(round(min(whole, usual) * self._zoom), whole), 1)

    def _system_ticks(self) -> int:
        """In whole bars, if one fits."""
        most, bar = self.step * self._width(), self._bar_ticks()
        return most // bar * bar or most

    def _width(self) -> int:
        return max(self.size.width - self._gutter, 1)

    def _bar_ticks(self) -> int:
        return int(np.diff(self._bar_lines[:3]).max())

    def _most_systems(self) -> int:
        """How often the pads fit under each other, with a ruler."""
        return max(self.size.height // (1 + len(self._pads)), 1)

    def render_line(self, y: int) -> Strip:
        if self._strips is None:
            self._strips = self._draw() if self._source and self._width() > 1 else []
        return (
            self._strips[y]
            if y < len(self._strips)
            else Strip.blank(self.size.width, self.rich_style)
        )

    def _draw(self) -> list[Strip]:
        span = self._span()
        self._first = max(0, min(self._first, ticks(self._clip.length) - span))
        start = ticks(self._clip.start) + self._first
        if not self._drums:
            return self._pitched_system(start, span, self.size.height)
        count, bar = min(-(-span // self._system_ticks()), self._most_systems()), self._bar_ticks()
        # Several systems hold whole bars, if each has room for one.
        unit = bar if count > 1 and span >= count * bar else 1
        each = -(-span // (count * unit)) * unit
        height = self.size.height // count
        systems = (self._drum_system(start + n * each, each, height) for n in range(count))
        return [strip for system in systems for strip in system]

    def _drum_system(self, start: int, span: int, height: int) -> list[Strip]:
        # A whole number of columns for each step keeps even hits evenly spaced.
        steps, width = max(span // self.step, 1), self._width()
        width = width // steps * steps if steps <= width else width

        def hits(notes: Table, kinds: Ints) -> Hits:
            # A hit a hair before the first beat in view is on that beat.
            times = notes["start"] - start
            is_last = start + span >= ticks(self._clip.end)
            seen = (times >= -EARLY) & (times < span - EARLY * (not is_last))
            columns = ((times[seen] * width + span // 2) // span).clip(0, width - 1)
            return Hits(notes[seen], columns, kinds[seen])

        source = hits(self._ghost, np.full(len(self._ghost), GHOST))
        rows = drum_rows(self._pads, source, hits(self._notes, self._kinds), max(height - 1, 1))
        colours, quiet = self._colours(), self.rich_style + Style(dim=True)
        bars, columns = self._bars_in(start, span, width)
        beats = self._bars.beats() - start
        marks = dict.fromkeys((beats[(beats >= 0) & (beats < span)] * width // span).tolist(), "·")
        # Zoomed out, marks for the beats would hide the hits.
        marks = marks if 2 * len(marks) <= width else {}
        marks |= dict.fromkeys(columns.tolist() if 4 * len(columns) <= width else (), "┊")
        faint = self.rich_style + Style.from_color(colours[GHOST + 1].rich_color)
        strips = [self._ruler(bars, columns, start + span)]
        for name, cells in rows:
            segments = [Segment(f"{name:>{self._gutter - 1}} ", self.rich_style)]
            for column in range(width):
                if column not in cells:
                    segments.append(Segment(marks.get(column, " "), faint))
                    continue
                glyph, kind = cells[column]
                ink = quiet if kind is None else Style.from_color(colours[kind + 1].rich_color)
                segments.append(Segment(glyph, self.rich_style + ink))
            strips.append(Strip(segments).simplify())
        return strips + [Strip.blank(self.size.width, self.rich_style)] * (height - len(strips))

    def _bars_in(self, start: int, span: int, width: int) -> tuple[Ints, Ints]:
        """The bars that start in view, and their columns."""
        lines = self._bar_lines[:-1]
        bars = np.flatnonzero((lines >= start) & (lines < start + span))
        return bars, (lines[bars] - start) * width // span

    def _pitched_system(self, start: int, span: int, height: int) -> list[Strip]:
        width = self._width()
        chords = self.backing.chords if self.backing and height > 6 else []
        lines = max(height - 1 - bool(chords), 1)
        rows, labels = self._rows(lines)
        cells = np.zeros((2 * lines, width), dtype=np.int64)
        bars, columns = self._bars_in(start, span, width)
        cells[:, columns[:: max(1, 4 * len(columns) // width)]] = BAR_LINE

        def paint(notes: Table, kinds: Ints) -> None:
            seen = (notes["start"] < start + span) & (notes["end"] > start)
            lefts = ((notes["start"][seen] - start) * width + span // 3) // span
            rights = ((notes["end"][seen] - start) * width + span // 2) // span
            for pitch, left, right, kind in zip(
                notes["pitch"][seen], lefts, rights, kinds[seen], strict=True
            ):
                cells[rows[pitch], max(left, 0) : max(right, 0)] = kind
                cells[rows[pitch], min(max(left, 0), width - 1)] = kind + (left >= 0)

        if self.backing:
            behind = self.backing.notes[np.isin(self.backing.notes["pitch"], list(rows))]
            paint(behind, np.full(len(behind), BEHIND))
        paint(self._ghost, np.full(len(self._ghost), GHOST))
        # Changed notes last, so that they show where notes share a cell.
        order = np.argsort(self._kinds, kind="stable")
        paint(self._notes[order], self._kinds[order])
        colours, quiet = self._colours(), self.rich_style + Style(dim=True)
        strips = [self._ruler(bars, columns, start + span)]
        if chords:
            named = [
                ((max(t - start, 0) * width) // span, chord_name(name, self.signature))
                for t, name in chords
                if t < start + span
            ]
            text = " " * GUTTER + _labelled(dict(named).items(), width)
            strips.append(Strip([Segment(text, self.rich_style)]))
        for line in range(lines):
            segments = [Segment(f"{labels.get(line, ''):>{GUTTER - 1}} ", quiet)]
            for (upper, lower), run in groupby(
                zip(*cells[2 * line : 2 * line + 2].tolist(), strict=True)
            ):
                style = Style.from_color(colours[upper].rich_color, colours[lower].rich_color)
                # A block, not just a background, so that a note shows without colour too.
                glyph = "▀" if upper != lower else "█" if upper >= SAME else " "
                segments.append(Segment(glyph * len(list(run)), style))
            strips.append(Strip(segments))
        return strips

    def _rows(self, lines: int) -> tuple[dict[int, slice], dict[int, str]]:
        """Each pitch's half rows from the top, and the labels of some lines."""
        used = np.union1d(self._ghost["pitch"], self._notes["pitch"])[::-1].tolist() or [60]
        order = list(range(used[0], used[-1] - 1, -1))
        if self.backing and len(self.backing.notes):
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
        margin = int(lines - tall * len(order) / 2) // 2 * 2
        tops = {pitch: margin + int(n * tall) for n, pitch in enumerate(order)}
        named = [p for p in used if tall == 2 or p % 12 == 0 or p in (used[0], used[-1])]
        rows = {pitch: slice(top, top + max(int(tall), 1)) for pitch, top in tops.items()}
        return rows, {tops[pitch] // 2: pitch_name(pitch, self.signature) for pitch in named}

    def _ruler(self, bars: Ints, columns: Ints, end: int) -> Strip:
        """An arrow says that bars lie beyond the view, which `end`s at that tick."""
        labels = (
            " ".join([str(printed_number(self.numbers, bar + 1)), *self._parents[bar : bar + 1]])
            for bar in bars.tolist()
        )
        text = _labelled(zip(columns.tolist(), labels, strict=True), self._width())
        is_last = end >= ticks(self._clip.start) + self._first + self._span()
        text = text[:-1] + "→" if is_last and end < ticks(self._clip.end) else text
        return Strip([Segment(" " * self._gutter + text, self.rich_style + Style(dim=True))])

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
    return f"{text:<{width}}"[:width]
