"""What the actions share: asking, and running or storing a job."""

from collections.abc import Callable
from functools import partial
from typing import Any

from phasewalk.errors import PhasewalkError
from phasewalk.formats.sources import SourceFile
from phasewalk.history.database import Entry
from phasewalk.monitor.bench import Bench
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


class Actions(Workbench):
    def ask(self, dialog: Dialog[Any], then: Callable[[Any], object]) -> None:
        self.push_screen(
            dialog, lambda answer: None if answer is None else self.safely(then, answer)
        )

    def with_job(self, action: Callable[[Bench], object]) -> None:
        if self.bench:
            self.safely(action, self.bench)
        else:
            self.tell("No job is selected. Press o to open a file.")

    def with_take(self, action: Callable[[Bench, Take], object]) -> None:
        if self.bench and self.takes.take:
            self.safely(action, self.bench, self.takes.take)
        else:
            self.tell("No take is on show. Choose one with 1 to 9.")

    def stored(self, bench: Bench) -> int:
        """Acting on a preview stores it, as a job that is then selected."""
        job_id = bench.keep_preview(self.history)
        if job_id != bench.entry.id:
            self.tried[job_id] = self.edited_names()
            bench.become(self.history.entry(job_id))
            self.select(job_id)
        return job_id

    def submit(self, job: Job, asker: Entry | None = None, file: SourceFile | None = None) -> None:
        """Run a job through the daemon. It counts as asked by whoever asked for `asker`."""
        tried = self.edited_names() & job.values.keys()

        def run() -> None:
            failure = None
            with Client(self.port) as client:
                try:
                    client.vary(job)
                except PhasewalkError as error:
                    failure = error
            # A job that failed can be tuned until it works, so it too needs its asker and file.
            asked = (asker.token, asker.request) if asker else (0, 0)
            if job_id := self.history.find(client.token, client.request):
                self.history.hand_over(job_id, *asked)
                if file:
                    self.history.attach(job_id, file)
                self.post_message(Finished(partial(select, job_id)))
            if failure or not job_id:
                raise failure or PhasewalkError(ELSEWHERE)

        def select(job_id: int) -> None:
            self.tried[job_id] = tried
            self.select(job_id)

        self.aside(run)
