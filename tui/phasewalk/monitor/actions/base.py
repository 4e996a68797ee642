"""What the actions share: asking, and running or storing a job."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from phasewalk.errors import PhasewalkError
from phasewalk.formats.sources import SourceFile
from phasewalk.history.database import Entry
from phasewalk.monitor.bench import Bench, Sourced
from phasewalk.monitor.dialogs import Dialog
from phasewalk.monitor.workbench import Finished, Workbench
from phasewalk.music.take import Take
from phasewalk.osc.client import Client
from phasewalk.store.home import HOME_VARIABLE
from phasewalk.variation.job import Job

ELSEWHERE = (
    "The job is not in this history. "
    f"Unless you deleted it, give the monitor the same {HOME_VARIABLE} as the daemon."
)


def ask(app: Workbench, dialog: Dialog[Any], then: Callable[[Any], object]) -> None:
    app.push_screen(dialog, lambda answer: None if answer is None else app.safely(then, answer))


def with_job(app: Workbench, action: Callable[[Bench], object]) -> None:
    if app.bench:
        app.safely(action, app.bench)
    else:
        app.tell("No job is selected. Press o to open a file.")


def with_take(app: Workbench, action: Callable[[Bench, Take], object]) -> None:
    if app.bench and app.takes.take:
        app.safely(action, app.bench, app.takes.take)
    else:
        app.tell("No take is on show. Choose one with 1 to 9.")


def stored(app: Workbench, bench: Bench) -> int:
    """Acting on a preview or a comp stores it, as a job that is then selected."""
    job_id = bench.keep_preview(app.history)
    if job_id != bench.entry.id:
        app.tried[job_id] = app.edited_names()
        bench.become(app.history.entry(job_id))
        app.select(job_id)
    return job_id


def submit(
    app: Workbench, job: Job, asker: Entry | None = None, file: SourceFile | None = None
) -> None:
    """Run a job through the daemon. It counts as asked by whoever asked for `asker`."""
    tried = app.edited_names() & job.values.keys()

    def run() -> None:
        failure = None
        with Client(app.port) as client:
            app.trying[client.token] = tried
            try:
                client.vary(job)
            except PhasewalkError as error:
                failure = error
        # A job that failed can be tuned until it works, so it too needs its asker and file.
        asked = (asker.token, asker.request) if asker else (0, 0)
        if job_id := app.history.find(client.token, client.request):
            app.tried[job_id] = tried
            app.history.hand_over(job_id, *asked)
            if file:
                app.history.attach(job_id, file)
            app.post_message(Finished(partial(app.select, job_id)))
        app.trying.pop(client.token, None)
        if failure or not job_id:
            raise failure or PhasewalkError(ELSEWHERE)

    app.aside(run)


def submit_made(app: Workbench, bench: Bench, make: Callable[[SourceFile | None], Sourced]) -> None:
    """Run a job that `make` builds from the bench's file."""

    def start(made: Sourced) -> None:
        job, file = made
        # A device must not put takes of other clips beside the clip that it sent.
        is_same = job.varied == bench.job.varied and job.clips == bench.job.clips
        submit(app, job, entry if is_same else dataclasses.replace(entry, request=0), file)

    entry = bench.entry
    app.aside(partial(make, app.history.file(entry.id)), start)
