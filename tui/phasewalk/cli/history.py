"""`history` and its subcommands."""

import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from phasewalk import api
from phasewalk.cli.options import DEFAULT_OUT, FormatOption, Json, Out
from phasewalk.errors import PhasewalkError, counted, one_line
from phasewalk.formats.saving import Format
from phasewalk.history.database import History
from phasewalk.history.export import (
    NOTES_ONLY,
    exact,
    export_source,
    lacks_its_file,
    piece_of,
    replayed,
)
from phasewalk.music.clip import Piece
from phasewalk.music.take import Take
from phasewalk.store.home import data_folder
from phasewalk.variation.job import Job

app = App(name="history", help="List, export, replay and delete past jobs.")
Id = Annotated[int, Parameter(name="ID", help="The job's number.")]


@app.default
def list_jobs(
    *,
    last: Annotated[
        int | None, Parameter(help="Only this many. Default: 20, or all with --json.")
    ] = None,
    find: Annotated[str, Parameter(help="Words in the source, method or state.")] = "",
    as_json: Json = False,
) -> None:
    with History(data_folder()) as history:
        limit = min(last, 2**31) if last is not None else -1 if as_json else 20
        entries = history.entries(limit, find)[::-1]
    if as_json:
        keys = ("id", "state", "source", "method", "notes", "seconds", "remark", "takes")
        records = [
            {key: getattr(entry, key) for key in keys}
            | {
                "starred": bool(entry.starred),
                "time": datetime.fromtimestamp(entry.created, UTC).isoformat(),
            }
            for entry in entries
        ]
        print(json.dumps(records, indent=2))
        return
    for entry in entries:
        outcome = counted(len(entry.takes), "take") if entry.takes else entry.state
        when = f"{datetime.fromtimestamp(entry.created):%Y-%m-%d %H:%M}"
        line = f"{entry.id:>5}{' *'[entry.starred]} {when}  "
        line += f"{entry.method:<12}{outcome:<10}{entry.source}"
        print(one_line(f"{line}: {entry.remark}" if entry.state == "failed" else line))
    if not entries and find:
        print("No job matches. Try fewer words.")
    elif not entries:
        print("No jobs. The daemon records each clip that the device or `phasewalk send` gives it.")


@app.command
def export(job_id: Id, /, *, out: Out = DEFAULT_OUT, format: FormatOption = None) -> None:
    """Write a job's source and takes as files."""
    with History(data_folder()) as history:
        (job, result), file = history.music(job_id), history.file(job_id)
    piece = piece_of(job, file)
    if file or any(clip.notes for clip in piece.clips):
        print(export_source(piece, file, out, format))
    elif not result:
        raise PhasewalkError(f"Job {job_id} has no notes and no takes. Pick one that has.")
    _write_takes(job, piece, result.takes if result else (), out, format)


@app.command
def replay(job_id: Id, /, *, out: Out = DEFAULT_OUT, format: FormatOption = None) -> None:
    """Run a job's recipe again, with no daemon, and write the takes."""
    with History(data_folder()) as history:
        (job, stored), file = history.music(job_id), history.file(job_id)
    result = replayed(job, stored)
    _write_takes(job, piece_of(job, file), result.takes, out, format)
    if stored and [take.parts for take in result.takes] != [take.parts for take in stored.takes]:
        print("These differ from the stored takes, which `phasewalk history export` writes.")


def _write_takes(
    job: Job, piece: Piece, takes: Sequence[Take], out: Path, format: Format | None
) -> None:
    for take in takes:
        print(api.save(piece, exact(take, job, piece), out, format))
    if lacks_its_file(job, piece):
        print(NOTES_ONLY, file=sys.stderr)


@app.command
def delete(
    *job_ids: Id,
    unstarred: Annotated[bool, Parameter(help="Delete every job that has no star.")] = False,
) -> None:
    """Delete jobs for good."""
    if not (job_ids or unstarred):
        raise PhasewalkError("No job was named. Give its number, or --unstarred.")
    with History(data_folder()) as history:
        chosen = [history.entry(job_id).id for job_id in job_ids]
        chosen += [entry.id for entry in history.entries() if unstarred and not entry.starred]
        history.delete(chosen)
    print(f"Deleted {counted(len(set(chosen)), 'job')}.")
