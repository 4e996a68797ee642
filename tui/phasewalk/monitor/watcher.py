"""Follows the daemon and the history, away from the screen's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message

from phasewalk.errors import PhasewalkError
from phasewalk.history.database import Entry, History
from phasewalk.osc.client import Client
from phasewalk.osc.codec import text_of
from phasewalk.osc.protocol import VERSION

LOOK_SECONDS = 0.1
#: Looks between questions to the daemon, and unanswered questions after which it counts as gone.
LOOKS_PER_QUESTION, PATIENCE = 4, 3


@dataclass
class Health(Message):
    connected: bool = False
    same_version: bool = True
    #: Each connected device's token and track.
    devices: tuple[tuple[int, str], ...] = ()
    open_jobs: int = 0
    workers: int = 0
    tuned: int = 0


@dataclass
class Jobs(Message):
    entries: list[Entry]
    problem: str = ""


@dataclass
class Playing(Message):
    """Live has begun to play this take of this job. Take 0 is the source."""

    job_id: int
    take: int


def watch(
    port: int,
    home: Path,
    query: Callable[[], tuple[int, str]],
    post: Callable[[Message], object],
    stopped: Callable[[], bool],
) -> None:
    """Post the health, the take that plays, and the jobs that `query` asks for, on any change.

    `query` gives how many jobs, and the words that they must have.
    """
    health, shown, silent, looks = None, None, 0, 0
    devices: dict[int, str] = {}
    playing = None
    with Client(port) as client, History(home) as history:
        while not stopped():
            try:
                if (wanted := (query(), history.revision())) != shown:
                    shown = wanted
                    post(Jobs(history.entries(*wanted[0])))
            except PhasewalkError as error:
                post(Jobs([], str(error)))
            now = health
            if looks % LOOKS_PER_QUESTION == 0:
                now, silent = Health() if silent >= PATIENCE else health, silent + 1
                client.send("watch")
            client.send("follow")
            for packet in client.listen(LOOK_SECONDS):
                if packet.name == "following" and playing != (packet["id"], packet["take"]):
                    playing = packet["id"], packet["take"]
                    post(Playing(*playing))
                elif packet.name == "device":
                    devices[packet["device"]] = text_of(packet.rows)
                elif packet.name == "welcome":
                    load = packet["open"], packet["workers"], packet["tuned"]
                    now = Health(True, packet["version"] == VERSION, tuple(devices.items()), *load)
                    devices, silent = {}, 0
            if now and now != health:
                post(health := now)
            looks += 1
