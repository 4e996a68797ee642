"""A client of the daemon."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Self

from phasewalk.errors import PhasewalkError
from phasewalk.osc.codec import BadPacket, Packet, Row, decode, encode, numbered, text_of
from phasewalk.osc.payloads import request_of, result_from
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import BIG, DEFAULT_PORT, VERSION, WINDOW
from phasewalk.variation.job import Job, Result

POLL_SECONDS = 0.2
#: Polls in a row that may go unanswered.
PATIENCE = 12


class NoDaemonError(PhasewalkError):
    def __init__(self, port: int) -> None:
        super().__init__(
            f"No daemon answers on port {port}. "
            "Start one with `phasewalk serve`, or give its port with --port."
        )


class Client:
    def __init__(self, daemon_port: int = DEFAULT_PORT) -> None:
        self.daemon_port = daemon_port
        self._port = Port()
        self._identity = {"token": 1 + secrets.randbelow(BIG), "port": self._port.number}
        self._jobs = count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._port.close()

    def send(self, name: str, rows: Sequence[Row] = (), **values: int) -> None:
        packet = Packet(name, {**self._identity, **values}, rows)
        self._port.send(self.daemon_port, [encode(packet)])

    def listen(self, seconds: float) -> Iterator[Packet]:
        """What the daemon sends this client in that time."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and (datagram := self._port.receive(left)):
            with suppress(BadPacket):
                if (packet := decode(datagram))["token"] == self._identity["token"]:
                    yield packet

    def hello(self, tries: int = PATIENCE) -> Packet | None:
        """The daemon's welcome, if there is a daemon."""
        for _ in range(tries):
            self.send("hello", version=VERSION, device=0)
            for packet in self.listen(POLL_SECONDS):
                if packet.name == "welcome":
                    return packet
        return None

    def vary(self, job: Job) -> Result:
        number = next(self._jobs)
        request = numbered(request_of(job), {**self._identity, "job": number})
        self._port.send(self.daemon_port, request[:WINDOW])
        reply: dict[int, Packet] = {}
        total, silent = WINDOW, 0
        for poll in count():
            wanted = set(islice((n for n in range(total) if n not in reply), WINDOW))
            if not wanted:
                break
            if silent == PATIENCE:
                raise NoDaemonError(self.daemon_port)
            self.send("poll", [(n,) for n in sorted(wanted)], job=number, round=poll)
            silent += 1
            for packet in self.listen(POLL_SECONDS):
                if packet.values.get("job") != number:
                    continue
                silent = 0
                if packet.name == "failed":
                    raise PhasewalkError(text_of(packet.rows))
                if packet.name == "missing" and packet["round"] == poll:
                    # The daemon may have restarted, and its next reply need not match the last.
                    reply, total = {}, WINDOW
                    again = [request[n] for (n,) in packet.rows if n < len(request)]
                    self._port.send(self.daemon_port, again)
                    break
                if "parts" in packet.values:
                    reply[packet["part"]], total = packet, packet["parts"]
                    if all(n in reply or n >= total for n in wanted):
                        break
        self.send("done", job=number)
        return result_from([reply[n] for n in range(total)], job)
