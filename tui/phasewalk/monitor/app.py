"""The monitor: the daemon's jobs as they arrive."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Button, DataTable, Footer, Static
from textual.worker import get_current_worker

from phasewalk.errors import counted
from phasewalk.monitor.feed import Feed, JobRow
from phasewalk.osc.client import Client

COLUMNS = ("Job", "Source", "Notes", "Method", "State", "Takes", "Time")
STATE_STYLES = {"queued": "dim", "running": "yellow", "done": "green", "failed": "bold red"}


class Polled(Message):
    def __init__(self, rows: list[JobRow], connected: bool, devices: int) -> None:
        super().__init__()
        self.rows, self.connected, self.devices = rows, connected, devices


class ConfirmQuit(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(False)", "Keep running")]

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static("A device in Live is using this monitor's daemon. Quitting stops it.")
            with Horizontal():
                yield Button("Keep running", id="stay", variant="primary")
                yield Button("Stop and quit", id="stop", variant="error")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "stop")


class Monitor(App[None]):
    TITLE = "Phasewalk"
    CSS_PATH = "monitor.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [("q", "quit", "Quit")]

    def __init__(self, port: int, *, owns_daemon: bool = False, note: str = "") -> None:
        super().__init__()
        self.port, self.owns_daemon, self.devices = port, owns_daemon, 0
        self.jobs: dict[str, JobRow] = {}
        self.table: DataTable[Text] = DataTable(cursor_type="row", zebra_stripes=True)
        self.health = Static("Phasewalk", id="health", markup=False)
        self.note = note
        waiting = "No jobs yet. Press Vary on the device in Live, or run: phasewalk send FILE.mid"
        self.detail = Static(waiting, id="detail", markup=False)

    def compose(self) -> ComposeResult:
        yield self.health
        yield self.table
        yield self.detail
        yield Footer()

    def on_mount(self) -> None:
        for column in COLUMNS:
            self.table.add_column(column, key=column)
        self.follow_daemon()

    @work(thread=True)
    def follow_daemon(self) -> None:
        with Client(self.port) as client:
            feed = Feed(client)
            while not get_current_worker().is_cancelled:
                self.post_message(Polled(feed.poll(), feed.connected, feed.devices))

    def on_polled(self, event: Polled) -> None:
        self.devices = event.devices
        health = f"daemon on port {self.port}, {counted(event.devices, 'device')}"
        if not event.connected:
            health = f"no daemon on port {self.port}. Run: phasewalk serve"
        if self.health.content != (line := f"Phasewalk: {health}"):
            self.health.update(line)
            self.health.set_class(not event.connected, "lost")
        following = self.table.cursor_row >= self.table.row_count - 1
        for job in event.rows:
            self._show(job)
        if event.rows:
            if following:
                self.table.move_cursor(row=self.table.row_count - 1)
            self.on_data_table_row_highlighted()

    def _show(self, job: JobRow) -> None:
        finished = job.state in ("done", "failed")
        # Text objects, because the table would read a clip's name as markup.
        cells = (
            Text(str(job.id), justify="right"),
            Text(job.source or "(no name)"),
            Text(f"{job.notes:,}", justify="right"),
            Text(job.method),
            Text(job.state, STATE_STYLES[job.state]),
            Text(str(job.takes or ""), justify="right"),
            Text(f"{job.milliseconds:,} ms" if finished else "", justify="right"),
        )
        cells[1].truncate(24, overflow="ellipsis")
        if job.key in self.jobs:
            for column, cell in zip(COLUMNS, cells, strict=True):
                self.table.update_cell(job.key, column, cell, update_width=True)
        else:
            self.table.add_row(*cells, key=job.key)
        self.jobs[job.key] = job

    def on_data_table_row_highlighted(self) -> None:
        job = list(self.jobs.values())[self.table.cursor_row]
        self.detail.update(f"{job.source}: {job.remark}" if job.remark else self.note or job.source)

    async def action_quit(self) -> None:
        if not (self.owns_daemon and self.devices):
            self.exit()
        elif not isinstance(self.screen, ConfirmQuit):
            self.push_screen(ConfirmQuit(), lambda stop: self.exit() if stop else None)
