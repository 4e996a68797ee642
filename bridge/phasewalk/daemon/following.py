"""Which stored take is playing in Live."""

from typing import NamedTuple

#: Older requests are forgotten, and the monitor no longer follows their takes.
MOST_REMEMBERED = 4096


class Playing(NamedTuple):
    #: The job's number in the history.
    id: int
    #: From 1, or 0 for the source.
    take: int


class Following:
    def __init__(self) -> None:
        self.latest: Playing | None = None
        self._stored: dict[tuple[int, int], int] = {}
        self._by_device: dict[int, Playing] = {}

    def remember(self, token: int, request: int, job_id: int | None) -> None:
        if job_id is not None:
            self._stored[token, request] = job_id
        if len(self._stored) > MOST_REMEMBERED:
            oldest = next(iter(self._stored))
            del self._stored[oldest]
            self._by_device.pop(oldest[0], None)

    def report(self, token: int, request: int, take: int) -> None:
        """Each device repeats its report, so only a change counts."""
        if job_id := self._stored.get((token, request)):
            if self._by_device.get(token) != (job_id, take):
                self.latest = Playing(job_id, take)
            self._by_device[token] = Playing(job_id, take)
