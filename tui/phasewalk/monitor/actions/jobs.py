"""Opening files, and rerunning, starring and deleting jobs."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from phasewalk import jobs
from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import detect_role
from phasewalk.formats.sources import SourceFile, flaws_in, flaws_remark, source_file
from phasewalk.history.database import OPEN_STATES
from phasewalk.monitor.actions.base import ask, stored, submit, submit_made, with_job, with_take
from phasewalk.monitor.bench import Bench, asking_for
from phasewalk.monitor.dialogs import Confirm, OpenFile, Pick
from phasewalk.monitor.workbench import Workbench
from phasewalk.music.clip import Piece
from phasewalk.osc.client import Client
from phasewalk.parameters import ADDED_ROLES, FEEL
from phasewalk.pieces import pieces_at
from phasewalk.store.idioms import load_idioms
from phasewalk.variation.adding import is_adding
from phasewalk.variation.job import Job


def action_open(app: Workbench) -> None:
    def start(piece: Piece, file: SourceFile | None) -> None:
        values = {} if app.bench else dict(app.loose_edits)
        submit(app, jobs.job_for(piece, None, (), values), file=file)

    _ask_for_piece(app, "Type a path, drop a file here, or pick one below", start)


def action_partner(app: Workbench) -> None:
    def start(bench: Bench, piece: Piece, _: SourceFile | None) -> None:
        _submit_from(app, bench, bench.crossed(piece))

    def pick(bench: Bench) -> None:
        if is_adding(bench.job):
            raise PhasewalkError("A new part uses no second clip. Press v to vary a take first.")
        question = "The second clip: type a path, drop a file here, or pick one below"
        _ask_for_piece(app, question, partial(start, bench))

    with_job(app, pick)


def _submit_from(app: Workbench, bench: Bench, job: Job) -> None:
    submit(app, job, bench.entry, app.history.file(bench.entry.id))


def _ask_for_piece(
    app: Workbench, question: str, then: Callable[[Piece, SourceFile | None], object]
) -> None:
    def choose(found: list[tuple[Piece, Path]]) -> None:
        def use(place: int) -> None:
            piece, path = found[place]
            if remark := flaws_remark(path.name, flaws_in(piece)):
                app.tell(remark)
            then(piece, source_file(path))

        found = [each for each in found if any(c.notes for c in each[0].clips)] or found
        if len(found) == 1:
            use(0)
        else:
            ask(app, Pick("Which one?", [piece.name for piece, _ in found]), use)

    ask(
        app,
        OpenFile(question),
        lambda text: app.aside(partial(pieces_at, _dropped_path(text)), choose),
    )


def action_filter(app: Workbench) -> None:
    app.jobs.filter.focus()


def action_again(app: Workbench) -> None:
    with_job(app, lambda bench: _submit_from(app, bench, bench.again()))


def action_like(app: Workbench) -> None:
    with_take(app, lambda bench, take: _submit_from(app, bench, bench.like(take)))


def action_arrange(app: Workbench) -> None:
    with_job(app, lambda bench: submit_made(app, bench, partial(bench.arranged, app.takes.take)))


def action_add(app: Workbench) -> None:
    def pick_feel(place: int) -> None:
        role, feels = ADDED_ROLES[place], [FEEL.default, *load_idioms()]
        first = next((n for n, name in enumerate(feels) if FEEL.reader(name) == feel), 0)
        ask(app, Pick("In which feel? auto guesses.", feels, first), lambda n: add(role, feels[n]))

    def add(role: str, feel: str) -> None:
        if bench:
            submit_made(app, bench, partial(bench.with_part, role, feel, take))
        else:
            submit(app, asking_for(role, feel, Job((), (), (), {}, jobs.NOTHING.name)))

    # Noted now, because a new job may take the bench while the user picks.
    bench, take, feel = app.bench, app.takes.take, FEEL.reader(str(app.values()[FEEL.name]))
    played = {detect_role(clip).role for clip in (bench.job.band if bench else ())}
    played.update(bench.result.roles if bench and bench.result else ())
    lacking = next((n for n, role in enumerate(ADDED_ROLES) if role not in played), 0)
    ask(app, Pick("Write which part?", ADDED_ROLES, lacking), pick_feel)


def action_cancel(app: Workbench) -> None:
    def cancel(bench: Bench) -> None:
        if bench.entry.state not in OPEN_STATES:
            raise PhasewalkError("That job is over. Select one that is queued or running.")
        with Client(bench.entry.port) as client:
            client.send("abort", id=bench.entry.id)

    with_job(app, cancel)


def action_star(app: Workbench) -> None:
    def star(bench: Bench) -> None:
        job_id = stored(app, bench)
        app.history.star(job_id, not app.history.entry(job_id).starred)

    with_job(app, star)


def action_delete(app: Workbench) -> None:
    def delete(bench: Bench) -> None:
        question = f"Delete job {bench.entry.id} and its takes for good?"
        ask(app, Confirm(question, "Delete"), lambda _: app.history.delete([bench.entry.id]))

    with_job(app, delete)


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
