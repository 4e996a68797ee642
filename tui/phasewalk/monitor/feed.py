"""Follows a daemon's jobs."""

from dataclasses import dataclass

from phasewalk.osc.client import POLL_SECONDS, Client
from phasewalk.osc.codec import text_of
from phasewalk.osc.protocol import STATES

#: Unanswered polls after which the daemon counts as gone.
PATIENCE = 5


@dataclass(frozen=True)
class JobRow:
    #: Unique even across restarts of the daemon.
    key: str
    id: int
    source: str
    method: str
    remark: str
    state: str
    notes: int
    takes: int
    milliseconds: int


class Feed:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._boot: int | None = None
        self._revision = self._silent = 0
        self.devices = 0

    @property
    def connected(self) -> bool:
        return self._boot is not None and self._silent < PATIENCE

    def poll(self) -> list[JobRow]:
        """The jobs that have changed. Takes a fifth of a second."""
        self._client.send("watch", revision=self._revision)
        self._silent += 1
        rows = []
        for packet in self._client.listen(POLL_SECONDS):
            if packet.name == "welcome":
                self._silent, self.devices = 0, packet["devices"]
                if packet["boot"] != self._boot:
                    self._boot, self._revision = packet["boot"], 0
            # After a lost message the rest are skipped, and the next poll asks for them again.
            elif packet.name == "job" and packet["after"] == self._revision:
                self._revision = packet["revision"]
                source, method, remark = text_of(packet.rows).split("\n")
                counts = packet["notes"], packet["takes"], packet["milliseconds"]
                key, state = f"{self._boot}-{packet['id']}", STATES[packet["state"]]
                rows.append(JobRow(key, packet["id"], source, method, remark, state, *counts))
        return rows
