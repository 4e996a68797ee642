"""Slow work that a duet or a loop hands to its driver."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from phasewalk.variation.job import Progress

T = TypeVar("T")


class UnwantedError(Exception):
    """Ends a task that has been dropped."""


class Task(Generic[T]):
    """Slow work, which whoever drives the machine runs: at once, or in another thread.

    The work is given a function to call now and then, which ends it if it is no longer wanted.
    """

    def __init__(self, work: Callable[[Progress], T], *, is_tentative: bool) -> None:
        self.work, self.is_tentative, self.is_wanted = work, is_tentative, True
        self.result: T | None = None

    def run(self) -> None:
        with suppress(UnwantedError):
            self._check(0)
            self.result = self.work(self._check)

    def _check(self, _: float) -> None:
        if not self.is_wanted:
            raise UnwantedError
