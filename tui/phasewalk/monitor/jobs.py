"""The list of jobs, live and past."""

import time
from datetime import datetime

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widgets import Button, DataTable, Input

from phasewalk.errors import counted, one_line
from phasewalk.history.database import Entry

#: Rows fetched at first, and again each time that the cursor reaches the last.
PAGE = 100
STATE_STYLES = {"running": "yellow", "done": "green", "failed": "bold red"}
COLUMNS = (
    ("", 1),
    ("Job", 5),
    ("Source", 22),
    ("Method", 9),
    ("State", 10),
    ("Took", 7),
    ("When", 6),
)
ACTIONS = ("Open", "Again", "Cancel", "Star", "Delete")


class JobsPane(Vertical):
    class Selected(Message):
        """Another job is under the cursor, or that one has changed state."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.limit, self.words = PAGE, ""
        #: While this is set, the cursor stays with the newest job.
        self.following = True
        #: A job to put the cursor on as soon as it is listed.
        self.awaited: int | None = None
        self.table: DataTable[Text] = DataTable(cursor_type="row", cursor_foreground_priority="css")
        self.filter = Input(placeholder="/ Filter", compact=True, id="filter")

    def compose(self) -> ComposeResult:
        with Horizontal(classes="buttons"):
            yield self.filter
            for label in ACTIONS:
                yield Button(label, action=f"app.{label.lower()}", compact=True)
        yield self.table

    def on_mount(self) -> None:
        for number, (label, width) in enumerate(COLUMNS):
            self.table.add_column(label, width=width, key=str(number))

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.table.cursor_row] if self.entries else None

    def show(self, entries: list[Entry]) -> None:
        before, row, old = self.entry, self.table.cursor_row, self.entries
        self.entries, ids = entries, [entry.id for entry in entries]
        if ids == [entry.id for entry in old]:
            for entry in (new for new, was in zip(entries, old, strict=True) if new != was):
                for number, cell in enumerate(_cells(entry)):
                    self.table.update_cell(str(entry.id), str(number), cell)
        else:
            self.table.clear()
            for entry in entries:
                self.table.add_row(*_cells(entry), key=str(entry.id))
        if self.awaited in ids:
            row, self.awaited = ids.index(self.awaited or 0), None
        elif before and before.id in ids and not (row == 0 and self.following):
            row = ids.index(before.id)
        self.table.move_cursor(row=min(row, max(len(ids) - 1, 0)))
        self.post_message(self.Selected())

    def on_data_table_row_highlighted(self) -> None:
        if self.table.cursor_row + 1 >= self.limit:
            self.limit *= 2
        self.post_message(self.Selected())

    def on_input_changed(self, event: Input.Changed) -> None:
        self.words, self.limit = event.value, PAGE

    def on_input_submitted(self) -> None:
        self.table.focus()


def _cells(entry: Entry) -> tuple[Text, ...]:
    state = entry.state
    if state == "running":
        state = f"{'█' * round(5 * entry.progress):░<5} {entry.progress:.0%}"
    elif state == "done":
        state = counted(len(entry.takes), "take")
    took = f"{entry.seconds:.1f} s" if entry.seconds >= 1 else f"{entry.seconds * 1000:.0f} ms"
    when = datetime.fromtimestamp(entry.created)
    # Text objects, because the table would read a clip's name as markup.
    return (
        Text("★" if entry.starred else "", "yellow"),
        Text(str(entry.id), justify="right"),
        Text(one_line(entry.source) or "(no name)", overflow="ellipsis", no_wrap=True),
        Text(one_line(entry.method)),
        Text(state, STATE_STYLES.get(entry.state, "dim")),
        Text(took if entry.seconds else "", justify="right"),
        Text(f"{when:%H:%M}" if time.time() - entry.created < 86_400 else f"{when:%d %b}"),
    )
