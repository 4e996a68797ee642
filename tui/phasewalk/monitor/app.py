"""The monitor, put together."""

from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from phasewalk.monitor.actions import jobs, takes, tuning
from phasewalk.monitor.actions.base import ask
from phasewalk.monitor.dialogs import Confirm, Help
from phasewalk.monitor.keys import DIGITS, KEYS, key_list
from phasewalk.monitor.workbench import Workbench

if TYPE_CHECKING:
    from phasewalk.monitor.ports import Ports


class Monitor(Workbench):
    TITLE = "Phasewalk"
    CSS_PATH = "monitor.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*KEYS, *DIGITS]

    action_open = jobs.action_open
    action_partner = jobs.action_partner
    action_filter = jobs.action_filter
    action_again = jobs.action_again
    action_add = jobs.action_add
    action_like = jobs.action_like
    action_arrange = jobs.action_arrange
    action_cancel = jobs.action_cancel
    action_star = jobs.action_star
    action_delete = jobs.action_delete
    action_take = takes.action_take
    action_turn = takes.action_turn
    action_part = takes.action_part
    action_listen = takes.action_listen
    action_solo = takes.action_solo
    action_figures = takes.action_figures
    action_comp = takes.action_comp
    action_stop_audio = takes.action_stop_audio
    action_save = takes.action_save
    action_further = takes.action_further
    action_send = takes.action_send
    action_tab = tuning.action_tab
    action_apply = tuning.action_apply
    action_reset = tuning.action_reset
    action_save_preset = tuning.action_save_preset
    action_load_preset = tuning.action_load_preset

    def __init__(
        self, port: int, home: Path, out: Path, *, owns_daemon: bool = False, note: str = ""
    ) -> None:
        super().__init__(port, home, out)
        self.owns_daemon, self.note = owns_daemon, note

    def on_mount(self) -> None:
        if self.note:
            self.notify(self.note, markup=False, timeout=8)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key in KEYS:
            yield SystemCommand(key.description, key.tooltip, partial(self.run_action, key.action))
        yield from (c for c in super().get_system_commands(screen) if c.title == "Theme")

    @cached_property
    def ports(self) -> "Ports":
        from phasewalk.monitor.ports import Ports

        return Ports(self)

    def action_loop(self) -> None:
        self.safely(self.ports.loop)

    def action_jam(self) -> None:
        self.safely(self.ports.jam)

    def on_unmount(self) -> None:
        if "ports" in vars(self):
            self.ports.stop()

    def action_help(self) -> None:
        self.push_screen(Help(key_list()))

    def action_help_quit(self) -> None:
        """Ctrl-C quits, as in every other command. Textual would only say how to."""
        self.call_later(self.action_quit)

    async def action_quit(self) -> None:
        if not (self.owns_daemon and self.health.devices):
            self.exit()
        elif not isinstance(self.screen, Confirm):
            question = "A device in Live is using this monitor's daemon. Quitting stops it."
            ask(self, Confirm(question, "Stop and quit"), lambda _: self.exit())
