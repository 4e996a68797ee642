"""Opening files, and rerunning, starring and deleting jobs."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from phasewalk import jobs
from phasewalk.errors import PhasewalkError
from phasewalk.formats.sources import SourceFile, source_file
from phasewalk.history.database import OPEN_STATES
from phasewalk.monitor.actions.base import Actions
from phasewalk.monitor.bench import Bench
from phasewalk.monitor.dialogs import Confirm, OpenFile, Pick
from phasewalk.music.clip import Piece
from phasewalk.osc.client import Client


class JobActions(Actions):
    def action_open(self) -> None:
        def start(piece: Piece, file: SourceFile | None) -> None:
            values = {} if self.bench else dict(self.loose_edits)
            self.submit(jobs.job_for(piece, None, (), values), file=file)

        self.ask_for_piece("Type a path, drop a file here, or pick one below", start)

    def action_partner(self) -> None:
        def start(bench: Bench, piece: Piece, _: SourceFile | None) -> None:
            self.submit(bench.crossed(piece), bench.entry, self.history.file(bench.entry.id))

        def ask(bench: Bench) -> None:
            question = "The second clip: type a path, drop a file here, or pick one below"
            self.ask_for_piece(question, partial(start, bench))

        self.with_job(ask)

    def ask_for_piece(
        self, question: str, then: Callable[[Piece, SourceFile | None], object]
    ) -> None:
        def choose(found: list[tuple[Piece, Path]]) -> None:
            def use(place: int) -> None:
                then(found[place][0], source_file(found[place][1]))

            found = [each for each in found if any(c.notes for c in each[0].clips)] or found
            if len(found) == 1:
                use(0)
            else:
                self.ask(Pick("Which one?", [piece.name for piece, _ in found]), use)

        self.ask(
            OpenFile(question),
            lambda text: self.aside(partial(jobs.pieces_at, _dropped_path(text)), choose),
        )

    def action_filter(self) -> None:
        self.jobs.filter.focus()

    def action_again(self) -> None:
        self.with_job(
            lambda bench: self.submit(bench.again(), bench.entry, self.history.file(bench.entry.id))
        )

    def action_cancel(self) -> None:
        def cancel(bench: Bench) -> None:
            if bench.entry.state not in OPEN_STATES:
                raise PhasewalkError("That job is over. Select one that is queued or running.")
            with Client(bench.entry.port) as client:
                client.send("abort", id=bench.entry.id)

        self.with_job(cancel)

    def action_star(self) -> None:
        def star(bench: Bench) -> None:
            job_id = self.stored(bench)
            self.history.star(job_id, not self.history.entry(job_id).starred)

        self.with_job(star)

    def action_delete(self) -> None:
        def delete(bench: Bench) -> None:
            question = f"Delete job {bench.entry.id} and its takes for good?"
            self.ask(Confirm(question, "Delete"), lambda _: self.history.delete([bench.entry.id]))

        self.with_job(delete)


def _dropped_path(text: str) -> Path:
    """A terminal puts quotes or backslashes into the path of a file that is dropped on it."""
    plain = Path(text.strip("\"'"))
    # If the home folder is unknown or the name too long, reading the file says what is wrong.
    with suppress(RuntimeError, OSError):
        plain = plain.expanduser()
        if plain.exists():
            return plain
    if sys.platform == "win32":
        return plain
    return Path(re.sub(r"\\(.)", r"\1", str(plain)))
