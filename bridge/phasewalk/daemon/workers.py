"""Warm worker processes. One that dies or hangs fails only its own job, and is replaced."""

import multiprocessing
import threading
from collections.abc import Callable
from pathlib import Path

from phasewalk.daemon.log import LOG
from phasewalk.daemon.work import Order, Outcome, serve_orders
from phasewalk.processes import run_worker, spawning
from phasewalk.variation.job import Progress

#: A worker that reports nothing for this long has hung.
SILENT_SECONDS = 120.0
#: How often a running job is checked for cancellation.
CHECK_SECONDS = 0.05
CANCELLED = "The job was cancelled."
HUNG = "The job hung and was stopped. Try a shorter clip."


class Worker:
    """One process. One thread gives it orders; any thread may stop it."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._stopped = False
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = (f"{serve_orders.__module__}:{serve_orders.__name__}", theirs, self._home)
        self.process = context.Process(target=run_worker, args=arguments, daemon=True)
        with spawning():
            self.process.start()
        theirs.close()
        self.warm = False

    def warm_up(self) -> bool:
        """Wait until the process is ready, or has died."""
        try:
            if not self.warm and self._pipe.poll(SILENT_SECONDS):
                self.warm = self._pipe.recv() is None
        except (EOFError, OSError):
            return False
        return self.warm

    def carry_out(self, order: Order, progress: Progress, cancelled: Callable[[], bool]) -> Outcome:
        if not self.process.is_alive():
            self._replace()
        try:
            if not self.warm_up():
                raise EOFError
            self._pipe.send(order)
            progress(0.0)
            # Counted and not timed, so that a computer that slept does not wake to a hung job.
            silent = 0.0
            while silent < SILENT_SECONDS and not cancelled():
                silent += CHECK_SECONDS
                if self._pipe.poll(CHECK_SECONDS):
                    news, silent = self._pipe.recv(), 0.0
                    if isinstance(news, Outcome):
                        return news
                    progress(news)
            reason = CANCELLED if silent < SILENT_SECONDS else HUNG
        except (EOFError, OSError):
            reason = "The worker stopped in the middle of the job. Try again."
        if reason != CANCELLED and not self._stopped:
            LOG.error("%s Exit code: %s", reason, self.process.exitcode)
        self._replace()
        return Outcome(reason)

    def _replace(self) -> None:
        with self._lock:
            if not self._stopped:
                self._end()
                self._pipe.close()
                self._start()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end()

    def _end(self) -> None:
        self.process.kill()
        self.process.join()
