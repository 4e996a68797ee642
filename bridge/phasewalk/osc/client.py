"""A client of the daemon."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Self

from phasewalk.errors import NoDaemonError, PhasewalkError
from phasewalk.osc.codec import BadPacket, Packet, Row, decode, encode, numbered, text_of
from phasewalk.osc.payloads import request_of, result_from
from phasewalk.osc.port import Port, port_is_free
from phasewalk.osc.protocol import BIG, DEFAULT_PORT, VERSION, WINDOW
from phasewalk.variation.job import Job, Result

POLL_SECONDS = 0.2
#: Polls in a row that may go unanswered: if the daemon's port is free, and if it may have stalled.
PATIENCE, LONG_PATIENCE = 12, 150
DELIVERY_PATIENCE = 40
QUICK_SECONDS = 0.5


class Client:
    def __init__(self, daemon_port: int = DEFAULT_PORT) -> None:
        self.daemon_port = daemon_port
        self._port = Port()
        self.token = 1 + secrets.randbelow(BIG)
        self._identity = {"token": self.token, "port": self._port.number}
        #: The number of the latest request.
        self.request = 0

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
                if (packet := decode(datagram))["token"] == self.token:
                    yield packet

    def find(self, tries: int = PATIENCE, *, ready: bool = False) -> Packet | None:
        """The daemon's welcome, if there is one. It is not `ready` until its workers are warm."""
        for _ in range(tries):
            self.send("hello" if ready else "watch", version=VERSION, device=0)
            for packet in self.listen(POLL_SECONDS):
                if packet.name == "welcome":
                    return packet
        return None

    def vary(
        self, job: Job, *, keep: bool = True, wanted: Callable[[], bool] = lambda: True
    ) -> Result:
        """Unless the job is kept, it is a preview and stays out of the history.

        If a slow job is no longer `wanted`, it is cancelled.
        """
        self.request = number = self.request + 1
        request = numbered(request_of(job, keep), {**self._identity, "job": number})
        try:
            reply = self._exchange(number, request, wanted)
        except (KeyboardInterrupt, NoDaemonError):
            self.send("cancel", job=number)
            raise
        self.send("done", job=number)
        return result_from(reply, job)

    def deliver(self, job_id: int, take: int, clip: int, device: int) -> None:
        """Have a device collect a stored take."""
        self.request = number = self.request + 1
        for _ in range(DELIVERY_PATIENCE):
            self.send("deliver", job=number, id=job_id, take=take, clip=clip, device=device)
            for packet in self.listen(POLL_SECONDS):
                if packet.values.get("job") == number and packet.name == "failed":
                    raise PhasewalkError(text_of(packet.rows))
                if packet.values.get("job") == number and packet.name == "delivered":
                    return
        raise PhasewalkError("The device did not collect the take. Check that Live is not busy.")

    def _exchange(
        self, number: int, request: list[bytes], still_wanted: Callable[[], bool]
    ) -> list[Packet]:
        self._port.send(self.daemon_port, request[:WINDOW])
        reply: dict[int, Packet] = {}
        total, silent, started = WINDOW, 0, time.monotonic()
        for poll in count():
            wanted = set(islice((n for n in range(total) if n not in reply), WINDOW))
            if not wanted:
                break
            if silent == LONG_PATIENCE or (silent == PATIENCE and port_is_free(self.daemon_port)):
                raise NoDaemonError(self.daemon_port)
            # Cancelling costs the daemon a warm worker, which a quick job is not worth.
            if time.monotonic() - started > QUICK_SECONDS and not still_wanted():
                self.send("cancel", job=number)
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
        return [reply[n] for n in range(total)]
