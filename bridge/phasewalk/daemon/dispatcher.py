"""The queue: hands jobs to workers, and stores each outcome before anyone hears of it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from phasewalk.compose.methods import partner_use
from phasewalk.daemon.log import LOG
from phasewalk.daemon.work import Order, Outcome
from phasewalk.daemon.workers import CANCELLED, Worker
from phasewalk.errors import PhasewalkError
from phasewalk.history.database import History
from phasewalk.parameters import BARS, DRAFTS, RAW, SONG, STYLE, TAKES
from phasewalk.variation.adding import is_adding
from phasewalk.variation.job import Job
from phasewalk.variation.settings import METHOD, resolve

#: Notes times takes, at the usual number of drafts, that take about a third of a second.
SHORT_JOB = 2500


@dataclass(eq=False)
class Ticket:
    order: Order
    #: Its number in the history, or None for a preview, which is not stored.
    id: int | None
    finished: Callable[[Outcome], None]
    arrived: float = field(default_factory=time.monotonic)
    progress: float = 0.0
    cancelled: bool = False
    long: bool = False
    #: Its client has gone quiet. It runs only while no other job needs the worker.
    unattended: bool = False


class Dispatcher:
    def __init__(self, history: History, workers: int) -> None:
        self._history, self._closing = history, False
        self._changed = threading.Condition()
        self._waiting: list[Ticket] = []
        self.workers = [Worker(history.path.parent) for _ in range(workers)]
        self._starting = set(self.workers)
        # The first worker of several takes only short jobs, so that those never wait for long ones.
        self._threads = [
            threading.Thread(target=self._feed, args=(worker, n > 0 or workers == 1), daemon=True)
            for n, worker in enumerate(self.workers)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def ready(self) -> bool:
        """The workers have started, so a job will not wait for that."""
        return not self._starting

    def submit(self, ticket: Ticket) -> None:
        ticket.long = _is_long(ticket.order.job)
        with self._changed:
            self._waiting.append(ticket)
            self._changed.notify_all()

    def cancel(self, ticket: Ticket) -> None:
        with self._changed:
            ticket.cancelled, waiting = True, ticket in self._waiting
            if waiting:
                self._waiting.remove(ticket)
        if waiting:
            self._finish(ticket, Outcome(CANCELLED))

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        for worker in self.workers:
            worker.stop()
        for thread in self._threads:
            thread.join()

    def _feed(self, worker: Worker, takes_long: bool) -> None:
        while True:
            worker.warm_up()
            self._starting.discard(worker)
            ticket = self._next(takes_long)
            if ticket is None:
                return
            outcome = worker.carry_out(
                ticket.order,
                partial(self._advance, ticket),
                partial(self._must_stop, ticket, takes_long),
            )
            with self._changed:
                if outcome.remark == CANCELLED and not ticket.cancelled:
                    self._waiting.append(ticket)
                    self._changed.notify_all()
                    continue
            if outcome.reply or not self._closing:
                self._finish(ticket, outcome)

    def _suited(self, takes_long: bool) -> list[Ticket]:
        return [ticket for ticket in self._waiting if takes_long or not ticket.long]

    def _must_stop(self, ticket: Ticket, takes_long: bool) -> bool:
        with self._changed:
            wanted = any(not other.unattended for other in self._suited(takes_long))
            return ticket.cancelled or (ticket.unattended and wanted)

    def _next(self, takes_long: bool) -> Ticket | None:
        with self._changed:
            while not self._closing:
                if suited := self._suited(takes_long):
                    ticket = min(suited, key=lambda ticket: ticket.unattended)
                    self._waiting.remove(ticket)
                    return ticket
                self._changed.wait()
        return None

    def _advance(self, ticket: Ticket, share: float) -> None:
        ticket.progress = share
        # If the history cannot be written, the end of the job will say so.
        with suppress(PhasewalkError):
            if ticket.id is not None:
                self._history.advance(ticket.id, share)

    def _finish(self, ticket: Ticket, outcome: Outcome) -> None:
        if outcome.trace:
            LOG.error("Job %s hit a bug.\n%s", ticket.id, outcome.trace)
        if ticket.id is not None:
            state = "done" if outcome.reply else "cancelled" if ticket.cancelled else "failed"
            seconds = time.monotonic() - ticket.arrived
            try:
                self._history.finish(
                    ticket.id, state, seconds, outcome.remark, outcome.packed, outcome.summary
                )
            except PhasewalkError as error:
                outcome = Outcome(str(error))
        ticket.finished(outcome)


def _is_long(job: Job) -> bool:
    try:
        settings = resolve(job.values)
    except PhasewalkError:
        return False
    notes = sum(len(clip.notes) for clip in (*job.clips, *job.partner_clips))
    # Hearing a note costs about a tenth of varying it once.
    notes += sum(len(clip.notes) for clip in job.band) // (10 * settings[TAKES])
    # A new part is as long as the band.
    timed = (*job.clips, *job.band) if is_adding(job) else job.clips
    beats = max((clip.length for clip in timed), default=1)
    # Each time round a repeated loop costs about as much as a passage of 64 notes.
    laps = settings[BARS] * 4 / max(beats, 1)
    work = max(notes, beats, laps * max(notes, 64)) * settings[TAKES]
    styled = bool(job.partners) or settings[STYLE] != STYLE.default
    learns = styled and partner_use(settings[METHOD]) == "manner"
    return (
        learns
        or settings[RAW]
        or settings[SONG]
        or work * settings[DRAFTS] / DRAFTS.default > SHORT_JOB
    )
