"""The daemon: gathers requests from their parts, queues them for workers, and serves replies."""

import queue
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

from phasewalk.daemon.ledger import Entry, Ledger
from phasewalk.daemon.work import Order, Outcome
from phasewalk.daemon.workers import Worker
from phasewalk.errors import PhasewalkError
from phasewalk.osc.codec import BadPacket, Packet, decode, encode, text_rows
from phasewalk.osc.payloads import job_from
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import BIG, MESSAGES, REQUEST, VERSION, WINDOW
from phasewalk.variation.settings import METHOD

WORKERS = 2
#: Requests that may be half received, or waiting for a worker, at once.
MOST_OPEN = 64
#: Twice what the largest clip and partner need.
MOST_PARTS = 4096
#: Finished requests are remembered, so that a late copy of one does not run it again.
MOST_REMEMBERED = 1024
FORGET_SECONDS = 30.0
DEVICE_SECONDS = 10.0


class Sender(NamedTuple):
    token: int
    port: int
    job: int


@dataclass
class Exchange:
    """One request, from its first part to its reply."""

    parts: dict[int, Packet] = field(default_factory=dict)
    total: int = WINDOW
    accepted: bool = False
    outcome: Outcome | None = None
    heard: float = field(default_factory=time.monotonic)


class Daemon:
    """Serves from when it is entered until it is left. Port 0 picks a free port."""

    def __init__(self, port: int, workers: int = WORKERS) -> None:
        try:
            self._port = Port(port)
        except OSError:
            raise PhasewalkError(
                f"Port {port} is in use, perhaps by another Phasewalk daemon. "
                "Stop that program, or choose another port with --port and on the device."
            ) from None
        self.port = self._port.number
        self.workers = [Worker() for _ in range(workers)]
        self._boot = secrets.randbelow(BIG)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._exchanges: dict[Sender, Exchange] = {}
        self._devices: dict[int, float] = {}
        self._ledger = Ledger()
        self._queue: queue.Queue[tuple[Sender, Entry, Order, float] | None] = queue.Queue()
        self._threads = [threading.Thread(target=self._listen, daemon=True)] + [
            threading.Thread(target=self._feed, args=(w,), daemon=True) for w in self.workers
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for worker in self.workers:
            worker.stop()
            self._queue.put(None)
        for thread in self._threads:
            thread.join()
        self._port.close()

    def _listen(self) -> None:
        swept = time.monotonic()
        while not self._closing.is_set():
            datagram = self._port.receive(0.25)
            with self._lock:
                if datagram:
                    self._receive(datagram)
                if time.monotonic() - swept > 1:
                    self._forget(swept := time.monotonic())

    def _receive(self, datagram: bytes) -> None:
        try:
            packet = decode(datagram)
        except BadPacket as error:
            if all(name in error.values for name in Sender._fields):
                self._refuse(Sender(*(error.values[name] for name in Sender._fields)), str(error))
            return
        if packet.name in ("hello", "watch"):
            self._welcome(packet)
        elif "port" in packet.values:
            sender = Sender(packet["token"], packet["port"], packet["job"])
            if MESSAGES[packet.name].header == REQUEST:
                self._gather(sender, packet)
            elif packet.name == "poll":
                self._answer(sender, packet["round"], [part for (part,) in packet.rows])
            elif (exchange := self._exchanges.get(sender)) and exchange.outcome:
                exchange.outcome = Outcome("The reply was already collected. Send a new request.")

    def _welcome(self, packet: Packet) -> None:
        token = packet["token"]
        if packet.values.get("device") and (token in self._devices or len(self._devices) < 1024):
            self._devices[token] = time.monotonic()
        state = {"version": VERSION, "boot": self._boot, "devices": len(self._devices)}
        answers = [Packet("welcome", {"token": token, **state})]
        if packet.name == "watch":
            answers += islice(self._ledger.since(packet["revision"], token), WINDOW)
        self._port.send(packet["port"], map(encode, answers))

    def _gather(self, sender: Sender, packet: Packet) -> None:
        exchange = self._exchanges.get(sender)
        if exchange is None:
            if sum(known.outcome is None for known in self._exchanges.values()) >= MOST_OPEN:
                self._refuse(sender, "The daemon has too many jobs waiting. Try again shortly.")
                return
            exchange = self._exchanges[sender] = Exchange(total=packet["parts"])
        exchange.heard = time.monotonic()
        if exchange.accepted:
            return
        if packet["parts"] > MOST_PARTS:
            self._refuse(sender, f"The request has over {MOST_PARTS:,} parts. Send a shorter clip.")
        elif packet["parts"] != exchange.total or packet["part"] >= exchange.total:
            self._refuse(sender, "The request's parts are misnumbered. Count them from 0.")
        else:
            exchange.parts[packet["part"]] = packet
            if len(exchange.parts) == exchange.total:
                self._accept(sender, exchange)

    def _accept(self, sender: Sender, exchange: Exchange) -> None:
        try:
            job = job_from([exchange.parts[n] for n in range(exchange.total)])
        except PhasewalkError as error:
            self._refuse(sender, str(error))
            return
        exchange.accepted, exchange.parts = True, {}
        clips = [job.clips[index] for index in job.varied]
        entry = self._ledger.open(
            ", ".join(dict.fromkeys(clip.name for clip in clips)),
            str(job.values.get(METHOD.name, METHOD.default)),
            sum(len(clip.notes) for clip in clips),
        )
        order = Order(job, {"token": sender.token, "job": sender.job})
        self._queue.put((sender, entry, order, time.monotonic()))

    def _refuse(self, sender: Sender, reason: str) -> None:
        exchange = self._exchanges.setdefault(sender, Exchange())
        if not exchange.accepted:
            exchange.accepted, exchange.parts, exchange.outcome = True, {}, Outcome(reason)
            self._answer(sender)
            self._trim()

    def _answer(self, sender: Sender, poll: int = 0, wanted: list[int] | None = None) -> None:
        exchange = self._exchanges.get(sender, Exchange())
        exchange.heard, outcome = time.monotonic(), exchange.outcome
        header = {"token": sender.token, "job": sender.job, "round": poll}
        if outcome and outcome.reply:
            parts = (wanted or range(WINDOW))[:WINDOW]
            self._port.send(
                sender.port, [outcome.reply[n] for n in parts if n < len(outcome.reply)]
            )
            return
        if outcome:
            packet = Packet("failed", header, text_rows(outcome.remark))
        elif exchange.accepted:
            packet = Packet("working", header)
        else:
            missing = ((n,) for n in range(exchange.total) if n not in exchange.parts)
            packet = Packet("missing", header, list(islice(missing, WINDOW)))
        self._port.send(sender.port, [encode(packet)])

    def _feed(self, worker: Worker) -> None:
        # A worker that died while starting is replaced by its first order.
        with suppress(EOFError, OSError):
            worker.warm_up()
        while (waiting := self._queue.get()) and not self._closing.is_set():
            sender, entry, order, arrived = waiting
            with self._lock:
                self._ledger.record(replace(entry, state="running"))
            outcome = worker.carry_out(order)
            with self._lock:
                self._ledger.record(
                    replace(
                        entry,
                        state="done" if outcome.reply else "failed",
                        takes=outcome.takes,
                        seconds=time.monotonic() - arrived,
                        remark=outcome.remark,
                    )
                )
                self._exchanges[sender].outcome = outcome
                self._answer(sender)
                self._trim()

    def _trim(self) -> None:
        if len(self._exchanges) > MOST_REMEMBERED:
            finished = (sender for sender, known in self._exchanges.items() if known.outcome)
            del self._exchanges[next(finished)]

    def _forget(self, now: float) -> None:
        self._devices = {
            t: seen for t, seen in self._devices.items() if now - seen < DEVICE_SECONDS
        }
        self._exchanges = {
            sender: known
            for sender, known in self._exchanges.items()
            if now - known.heard < FORGET_SECONDS or (known.accepted and not known.outcome)
        }
