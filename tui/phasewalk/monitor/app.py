"""The monitor, put together."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from phasewalk.monitor.actions.jobs import JobActions
from phasewalk.monitor.actions.takes import TakeActions
from phasewalk.monitor.actions.tuning import TuningActions
from phasewalk.monitor.dialogs import Confirm, Help
from phasewalk.monitor.keys import DIGITS, KEYS, key_list
from phasewalk.monitor.player import Player


class Monitor(TakeActions, TuningActions, JobActions):
    TITLE = "Phasewalk"
    CSS_PATH = "monitor.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*KEYS, *DIGITS]

    def __init__(
        self, port: int, home: Path, out: Path, *, owns_daemon: bool = False, note: str = ""
    ) -> None:
        super().__init__(port, home)
        self.out, self.owns_daemon, self.note = out, owns_daemon, note
        self.player = Player()

    def on_mount(self) -> None:
        if self.note:
            self.notify(self.note, markup=False, timeout=8)

    def on_unmount(self) -> None:
        self.player.close()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key in KEYS:
            yield SystemCommand(key.description, key.tooltip, partial(self.run_action, key.action))
        yield from (c for c in super().get_system_commands(screen) if c.title == "Theme")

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
            self.ask(Confirm(question, "Stop and quit"), lambda _: self.exit())
