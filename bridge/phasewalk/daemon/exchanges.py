"""Requests from their first part to their reply, over a network that loses and repeats things."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from phasewalk.daemon.dispatcher import Ticket
from phasewalk.daemon.work import Outcome
from phasewalk.errors import PhasewalkError
from phasewalk.osc.codec import Packet, encode, text_rows
from phasewalk.osc.protocol import WINDOW

#: Requests that may be half received, or waiting for a worker, at once.
MOST_OPEN = 64
#: Twice what the largest clip and partner need, and what all half-received requests may hold.
MOST_PARTS, MOST_HELD_PARTS = 4096, 12_000
#: Finished requests are remembered, so that a late copy of one does not run it again.
MOST_REMEMBERED = 1024
#: Replies that nobody has collected. About 50 MB.
MOST_HELD_DATAGRAMS = 50_000
#: Seconds of a client's silence after which its job gives way to others, and is forgotten.
UNATTENDED_SECONDS, FORGET_SECONDS = 3, 30
COLLECTED = Outcome("That reply is gone. Send a new request.")
BUSY = "The daemon has too many jobs waiting. Try again shortly."


class Sender(NamedTuple):
    token: int
    port: int
    job: int


@dataclass
class Exchange:
    parts: dict[int, Packet] = field(default_factory=dict)
    total: int = WINDOW
    ticket: Ticket | None = None
    outcome: Outcome | None = None
    #: Seconds since the client last spoke of it, not counting any for which the daemon stalled.
    silent: int = 0
    #: A client that never polls is waiting in silence, and has not gone.
    polled: bool = False

    def count_silence(self, seconds: int) -> None:
        self.silent = seconds
        if self.ticket:
            self.ticket.unattended = seconds >= UNATTENDED_SECONDS


class Exchanges:
    """The caller keeps threads apart."""

    def __init__(self) -> None:
        self.open: dict[Sender, Exchange] = {}
        self._closed: dict[Sender, Exchange] = {}
        self._held = 0

    def gather(self, sender: Sender, packet: Packet) -> list[Packet] | None:
        """The whole request, the one time that this part completes it."""
        if sender in self._closed:
            return None
        if sender not in self.open and len(self.open) >= MOST_OPEN:
            raise PhasewalkError(BUSY)
        exchange = self.open.setdefault(sender, Exchange(total=packet["parts"]))
        exchange.count_silence(0)
        if exchange.ticket:
            return None
        if packet["parts"] > MOST_PARTS:
            raise PhasewalkError(f"The request has over {MOST_PARTS:,} parts. Send a shorter clip.")
        if packet["parts"] != exchange.total or packet["part"] >= exchange.total:
            raise PhasewalkError("The request's parts are misnumbered. Count them from 0.")
        if sum(len(other.parts) for other in self.open.values()) >= MOST_HELD_PARTS:
            raise PhasewalkError(BUSY)
        exchange.parts[packet["part"]] = packet
        if len(exchange.parts) < exchange.total:
            return None
        parts, exchange.parts = exchange.parts, {}
        return [parts[n] for n in range(exchange.total)]

    def ticket(self, sender: Sender) -> Ticket | None:
        return self.open[sender].ticket if sender in self.open else None

    def is_closed(self, sender: Sender) -> bool:
        return sender in self._closed

    def is_collected(self, sender: Sender) -> bool:
        return self.is_closed(sender) and self._closed[sender].outcome is COLLECTED

    def close(self, sender: Sender, outcome: Outcome) -> None:
        self.open.pop(sender, None)
        self._drop(sender)
        self._closed[sender] = Exchange(outcome=Outcome(outcome.remark, outcome.reply))
        self._held += len(outcome.reply)
        while len(self._closed) > MOST_REMEMBERED:
            self._drop(next(iter(self._closed)))
        for older in list(self._closed)[:-1] if self._held > MOST_HELD_DATAGRAMS else ():
            if self._held > MOST_HELD_DATAGRAMS:
                self.release(older)

    def release(self, sender: Sender) -> None:
        if (exchange := self._closed.get(sender)) and exchange.outcome and exchange.outcome.reply:
            self._held -= len(exchange.outcome.reply)
            exchange.outcome = COLLECTED

    def _drop(self, sender: Sender) -> None:
        self.release(sender)
        self._closed.pop(sender, None)

    def answer(self, sender: Sender, poll: int = 0, wanted: Sequence[int] = ()) -> list[bytes]:
        exchange = self._closed.get(sender) or self.open.get(sender) or Exchange()
        exchange.count_silence(0)
        exchange.polled, outcome = True, exchange.outcome
        header = {"token": sender.token, "job": sender.job, "round": poll}
        if outcome and outcome.reply:
            return [
                outcome.reply[n]
                for n in (wanted or range(WINDOW))[:WINDOW]
                if n < len(outcome.reply)
            ]
        if outcome:
            packet = Packet("failed", header, text_rows(outcome.remark))
        elif exchange.ticket:
            packet = Packet("working", header | {"progress": int(1000 * exchange.ticket.progress)})
        else:
            missing = ((n,) for n in range(exchange.total) if n not in exchange.parts)
            packet = Packet("missing", header, list(islice(missing, WINDOW)))
        return [encode(packet)]

    def pass_a_second(self) -> list[Ticket]:
        """Forget what no client has asked about for long, and give the jobs that must now stop."""
        abandoned = []
        for sender, exchange in [*self.open.items(), *self._closed.items()]:
            exchange.count_silence(exchange.silent + 1)
            if exchange.silent < FORGET_SECONDS:
                continue
            if not exchange.ticket:
                self.open.pop(sender, None)
                self._drop(sender)
            elif exchange.polled:
                abandoned.append(exchange.ticket)
        return abandoned
