"""One parameter's row in the editor, made from its declaration."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from phasewalk.errors import PhasewalkError
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.parameters import Choice, Flag, Integer, Number, Parameter, Value, shown

NAME_WIDTH = 21


class Field(Widget, can_focus=True):
    """Draws its own row: a widget for each piece would double the time to the first screen."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Step", key_display="←→"),
        Binding("right", "step(1)", show=False),
        Binding("shift+left", "step(-5)", show=False),
        Binding("shift+right", "step(5)", show=False),
        Binding("enter", "edit", "Type"),
        Binding("backspace,delete", "default", "Default", show=False),
        Binding("escape", "close", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]

    @dataclass
    class Changed(Message):
        parameter: Parameter[Any]
        value: Value

    def __init__(self, parameter: Parameter[Any], value: Value) -> None:
        super().__init__()
        self.parameter, self.value, self.edited = parameter, value, False

    @property
    def steps(self) -> bool:
        return isinstance(self.parameter, Number | Integer | Choice | Flag)

    def render(self) -> Content:
        mark = "◆" if self.parameter.name in PANEL_PARAMETERS else " "
        name = Content(f"{mark} {self.parameter.name}").truncate(NAME_WIDTH, pad=True)
        room = max(self.size.width - NAME_WIDTH - 2 * self.steps, 1)
        style = "bold $text-warning" if self.edited else ""
        value = Content.styled(shown(self.value), style).truncate(room, ellipsis=True)
        value = value.pad_left((room - value.cell_length) // 2).truncate(room, pad=True)
        less, more = (Content.styled(arrow * self.steps, "$text-disabled") for arrow in "◀▶")
        return name + less + value + more

    def set(self, value: Value, *, edited: bool) -> None:
        if (value, edited) != (self.value, self.edited):
            self.value, self.edited = value, edited
            self.refresh()

    def _change(self, value: Value) -> None:
        if value != self.value:
            self.set(value, edited=True)
            self.post_message(self.Changed(self.parameter, value))

    def action_step(self, steps: int) -> None:
        parameter, value = self.parameter, self.value
        if isinstance(parameter, Choice):
            place = parameter.choices.index(str(value)) + (1 if steps > 0 else -1)
            self._change(parameter.choices[place % len(parameter.choices)])
        elif isinstance(parameter, Flag):
            self._change(not value)
        elif isinstance(parameter, Number | Integer):
            span = parameter.high - parameter.low
            step = 1 if isinstance(parameter, Integer) or span > 16 else 0.05 if span <= 1 else 0.25
            stepped = float(str(value)) + steps * step
            self._change(parameter.parse(min(max(stepped, parameter.low), parameter.high)))

    def action_default(self) -> None:
        self._change(self.parameter.default)

    async def on_click(self, event: events.Click) -> None:
        if self.children or event.x < NAME_WIDTH:
            return
        if self.steps and event.x in (NAME_WIDTH, self.size.width - 1):
            self.action_step(-1 if event.x == NAME_WIDTH else 1)
        else:
            await self.action_edit()

    async def action_edit(self) -> None:
        if not self.children:
            box = Input(shown(self.value), compact=True)
            box.styles.margin = (0, 0, 0, NAME_WIDTH)
            await self.mount(box, Static(markup=False))
            box.focus()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            value = self.parameter.parse(event.value)
        except PhasewalkError:
            self.query_one(Static).update(f"Use {self.parameter.allowed}.")
            self.add_class("refused")
            return
        self.action_close()
        self._change(value)

    def on_input_blurred(self) -> None:
        self._close()

    def action_close(self) -> None:
        self.focus()
        self._close()

    def _close(self) -> None:
        self.remove_class("refused")
        self.remove_children()
