"""A UDP port on loopback."""

import socket
from collections.abc import Iterable
from contextlib import suppress

from phasewalk.osc.protocol import HOST

#: Room for the windows of many clients at once.
BUFFER_BYTES = 1 << 21


class Port:
    def __init__(self, number: int = 0) -> None:
        """Listen on this port, or on a free one for 0. Raises OSError if it is taken."""
        self._inbox = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._inbox.bind((HOST, number))
        except OSError:
            self._inbox.close()
            raise
        self._inbox.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        self.number: int = self._inbox.getsockname()[1]
        # On Windows, sending to a closed port makes that socket's next receive fail.
        self._outbox = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._outbox.bind((HOST, 0))

    def send(self, port: int, datagrams: Iterable[bytes]) -> None:
        for datagram in datagrams:
            # A datagram that cannot be sent is a lost one, and will be asked for again.
            with suppress(OSError):
                self._outbox.sendto(datagram, (HOST, port))

    def receive(self, seconds: float) -> bytes | None:
        self._inbox.settimeout(max(seconds, 0.001))
        try:
            return self._inbox.recv(65536)
        except TimeoutError:
            return None

    def close(self) -> None:
        self._inbox.close()
        self._outbox.close()


def port_is_free(number: int) -> bool:
    try:
        Port(number).close()
    except OSError:
        return False
    return True
