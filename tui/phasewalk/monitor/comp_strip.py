"""A line in which the user picks a take for each bar."""

from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from phasewalk.formats.scores.numbering import printed_number
from phasewalk.variation.comping import Picks

LABEL = "Bar:take "


class CompStrip(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", "Bar", key_display="←→"),
        Binding("right", "move(1)", show=False),
        Binding("up", "step(1)", show=False),
        Binding("down", "step(-1)", show=False),
        Binding("0", "pick(0)", "Pick", key_display="0-9"),
        *(Binding(str(number), f"pick({number})", show=False) for number in range(1, 10)),
    ]

    @dataclass
    class Picked(Message):
        bar: int
        number: int

    class Moved(Message):
        """The cursor is on another bar."""

    def __init__(self) -> None:
        super().__init__()
        self.picks: Picks = ()
        #: The bar under the cursor, from 0, and how many takes there are to pick from.
        self.bar = self.count = 0
        self._numbers: tuple[int, ...] = ()
        self.display = False

    def show(self, picks: Picks, count: int, numbers: tuple[int, ...]) -> None:
        """`numbers` are a score's printed number for each bar."""
        self.picks, self.count, self._numbers = picks, count, numbers
        self.bar = min(self.bar, max(len(picks) - 1, 0))
        self.display = bool(picks)
        self.refresh()

    def action_move(self, step: int) -> None:
        self.bar = (self.bar + step) % len(self.picks)
        self.refresh()
        self.post_message(self.Moved())

    def action_pick(self, number: int) -> None:
        if number <= self.count:
            self.post_message(self.Picked(self.bar, number))
            self.action_move(int(self.bar + 1 < len(self.picks)))

    def action_step(self, step: int) -> None:
        self.post_message(self.Picked(self.bar, (self.picks[self.bar] + step) % (self.count + 1)))

    def action_click_bar(self, bar: int) -> None:
        self.bar = bar
        self.focus()
        self.action_step(1)

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def render(self) -> Content:
        last = printed_number(self._numbers, len(self.picks))
        each = len(f" {last}:{self.count} ")
        room = max((self.size.width - len(LABEL) - 1) // each, 1)
        first = self.bar // room * room
        text = f"[dim]{LABEL}[/]"
        for bar, number in enumerate(self.picks[first : first + room], first):
            cell = f" {printed_number(self._numbers, bar + 1)}:[bold]{number or 'S'}[/] "
            cell = f"[reverse]{cell}[/]" if bar == self.bar and self.has_focus else cell
            text += f"[@click=click_bar({bar})]{cell}[/]"
        return Content.from_markup(text + "…" * (first + room < len(self.picks)))
