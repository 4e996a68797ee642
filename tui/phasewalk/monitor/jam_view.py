"""A duet as it happens: a roll of the last seconds, what each answer did, and its settings."""

import math
from itertools import groupby
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.color import Color
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Footer, Static

from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.settings import TUNABLE
from phasewalk.errors import one_line
from phasewalk.monitor.fields import Field
from phasewalk.monitor.names import pitch_name
from phasewalk.monitor.roll import GUTTER
from phasewalk.parameters import Settings
from phasewalk.ports.session import Session

SECONDS, FRAME, LINES = 16, 0.1, 3
LEGEND = "Blue is you, and orange the answer."


class LiveRoll(Widget):
    """Two pitches to a line, or more if they do not fit. Now is at the right."""

    def __init__(self) -> None:
        super().__init__()
        self._strips: list[Strip] = []

    def show(self, log: Log, now: float) -> None:
        width, rows = self.size.width - GUTTER, 2 * self.size.height
        notes = [
            (track, note)
            for track, recent in enumerate(log.recent, 1)
            for note in recent.copy()
            if note.end > now - SECONDS
        ]
        if width < 1 or not rows:
            return
        pitches = [note.pitch for _, note in notes] or [60]
        each = math.ceil((max(pitches) - min(pitches) + 1) / rows)
        top = min(max(pitches) + (rows * each - max(pitches) + min(pitches) - 1) // 2, 127)
        cells = [[0] * width for _ in range(rows)]
        for track, note in notes:
            left, right = (
                int(width * (1 + (t - now) / SECONDS)) for t in (note.start, min(note.end, now))
            )
            left = min(max(left, 0), width - 1)
            right = min(max(right, left + 1), width)
            cells[(top - note.pitch) // each][left:right] = [track] * (right - left)
        theme = self.app.theme_variables
        inks = [Color.parse(theme[name]) for name in ("text-primary", "text-warning")]
        colours = [colour.rich_color for colour in (self.background_colors[1], *inks)]
        labels = {(top - c) // each // 2: pitch_name(c) for c in range(0, 128, 12)}
        self._strips = []
        for line in range(rows // 2):
            label = f"{labels.get(line, ''):>{GUTTER - 1}} "
            segments = [Segment(label, self.rich_style + Style(dim=True))]
            for (upper, lower), run in groupby(zip(*cells[2 * line : 2 * line + 2], strict=True)):
                glyph = "▀" if upper != lower else "█" if upper else " "
                style = Style.from_color(colours[upper], colours[lower])
                segments.append(Segment(glyph * len(list(run)), style))
            self._strips.append(Strip(segments))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return (
            self._strips[y]
            if y < len(self._strips)
            else Strip.blank(self.size.width, self.rich_style)
        )


class Setting(Field):
    """The device's panel has no say in a duet, so there is no mark for that."""

    def render(self) -> Content:
        row = super().render()
        return Content(" ") + row[1:]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # With no box to close, escape is the screen's.
        return action != "close" or bool(self.children)


class JamScreen(ModalScreen[None]):
    """It closes when the session ends."""

    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q", "dismiss", "End and save")]
    DEFAULT_CSS = """
    JamScreen {
        background: $background;
        #turn { height: 1; padding: 0 1; background: $primary-muted; text-wrap: nowrap; }
        Horizontal, LiveRoll { height: 1fr; }
        LiveRoll { width: 1fr; border: round $panel-lighten-2; }
        Vertical { width: 35; }
        #meaning { padding: 1; color: $text-muted; }
        #answers { height: 3; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """

    def __init__(self, duet: Duet, session: Session) -> None:
        super().__init__()
        self.duet, self.session, self.roll = duet, session, LiveRoll()
        self.turn, self.answers = (
            Static(id="turn", markup=False),
            Static(id="answers", markup=False),
        )
        self.meaning = Static(LEGEND, id="meaning", markup=False)

    def compose(self) -> ComposeResult:
        yield self.turn
        with Horizontal():
            yield self.roll
            with Vertical():
                yield from (Setting(p, self.session.settings[p]) for p in TUNABLE)
                yield self.meaning
        yield from (self.answers, Footer(compact=True))

    def on_mount(self) -> None:
        self.set_interval(FRAME, self._show)

    def on_field_changed(self, event: Field.Changed) -> None:
        event.stop()
        values = {**self.session.settings.values, event.parameter.name: event.value}
        self.session.settings = Settings(values)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Field):
            self.meaning.update(f"{event.widget.parameter.help}\n\n{LEGEND}")

    def _show(self) -> None:
        duet, session = self.duet, self.session
        if session.has_ended and self.is_current:
            self.dismiss()
            return
        turn = "Answering" if duet.reply else "Listening" if duet.phrase else "Your turn"
        tempo = f"{60 / duet.period(session.now):.0f} BPM"
        tempo += " by MIDI clock" * duet.clock.has_tempo(session.now)
        ports = f"{session.input.name if session.input else ''} → {session.output.name}"
        self.turn.update(one_line(f"{turn} │ {tempo} │ {ports}"), layout=False)
        lines = list(duet.log.lines.copy())[-LINES:]
        self.answers.update(
            "\n".join(f"{number:>3}  {text}" for number, text in lines), layout=False
        )
        self.roll.show(duet.log, session.now)
