"""One parameter's row in the editor, made from its declaration."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from phasewalk.errors import PhasewalkError
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.variation.parameters import Choice, Flag, Integer, Number, Parameter, Value, shown


class Arrow(Static):
    def __init__(self, direction: int) -> None:
        super().__init__("◀" if direction < 0 else "▶")
        self.direction = direction

    async def on_click(self, event: events.Click) -> None:
        event.stop()
        await self.query_ancestor(Field).run_action(f"step({self.direction})")


class Field(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Less", key_display="←"),
        Binding("right", "step(1)", "More", key_display="→"),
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
        self.parameter, self.value = parameter, value
        self.display_value = Static(shown(value), classes="value", markup=False)
        self.problem = Static(classes="problem", markup=False)

    def compose(self) -> ComposeResult:
        with Horizontal():
            mark = "◆" if self.parameter.name in PANEL_PARAMETERS else " "
            yield Static(f"{mark} {self.parameter.name}", classes="name")
            steps = isinstance(self.parameter, Number | Integer | Choice | Flag)
            yield from (Arrow(-1), self.display_value, Arrow(1)) if steps else (self.display_value,)
        yield self.problem

    def set(self, value: Value, *, edited: bool) -> None:
        if value != self.value:
            self.value = value
            self.display_value.update(shown(value), layout=False)
        self.set_class(edited, "edited")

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
        if event.widget is self.display_value:
            await self.action_edit()

    async def action_edit(self) -> None:
        if not self.has_class("editing"):
            self.add_class("editing")
            box = Input(shown(self.value), compact=True)
            await self.query_one(Horizontal).mount(box)
            box.focus()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            value = self.parameter.parse(event.value)
        except PhasewalkError:
            self.problem.update(f"Use {self.parameter.allowed}.")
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
        self.remove_class("editing", "refused")
        self.query(Input).remove()
