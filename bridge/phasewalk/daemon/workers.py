"""Warm worker processes. One that dies or hangs fails only its own job, and is replaced."""

import multiprocessing
import threading

from phasewalk.daemon.work import Order, Outcome, serve_orders

#: Far longer than the largest request takes with the default settings.
JOB_SECONDS = 300.0


class Worker:
    """One process. One thread gives it orders; any thread may stop it."""

    def __init__(self) -> None:
        self._stopped = False
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve_orders, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self._warm = False

    def warm_up(self) -> None:
        """Wait until the process is ready. Raises EOFError or OSError if it has died."""
        if not self._warm:
            self._pipe.recv()
            self._warm = True

    def carry_out(self, order: Order) -> Outcome:
        if not self.process.is_alive():
            self._replace()
        try:
            self.warm_up()
            self._pipe.send(order)
            if self._pipe.poll(JOB_SECONDS):
                outcome: Outcome = self._pipe.recv()
                return outcome
            reason = f"The job ran for {JOB_SECONDS:g} s and was stopped. Ask for fewer takes."
        except (EOFError, OSError):
            reason = "The worker stopped in the middle of the job. Try again."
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
