"""The daemon: what it does with each message."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from phasewalk.daemon.dispatcher import Dispatcher, Ticket
from phasewalk.daemon.exchanges import Exchanges, Sender
from phasewalk.daemon.following import Following
from phasewalk.daemon.log import LOG
from phasewalk.daemon.work import BUG, Order, Outcome
from phasewalk.daemon.workers import CANCELLED
from phasewalk.errors import PhasewalkError
from phasewalk.history.database import History
from phasewalk.jobs import with_parts_to_add
from phasewalk.osc.codec import BadPacket, Packet, Row, decode, encode, numbered, text_of
from phasewalk.osc.payloads import check_size_of_takes, job_from, offer_of
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import BIG, FIRST_OFFER, MESSAGES, REQUEST, VERSION, WINDOW
from phasewalk.parameters import ADD, TASTE
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_tuned, save_tuned
from phasewalk.store.taste import record_verdict, taste_value
from phasewalk.variation.adding import is_adding
from phasewalk.variation.settings import resolve, with_seed

WORKERS = 2
SWEEP_SECONDS = 1.0
#: A device that has not said hello for this long has gone.
DEVICE_SECONDS = 7.0
MOST_DEVICES = 256


class Device(NamedTuple):
    port: int
    name: list[Row]
    seen: float


class Daemon:
    """Serves until it is closed. Port 0 picks a free port."""

    def __init__(self, port: int, home: Path | None = None, workers: int = WORKERS) -> None:
        self.home = home or data_folder()
        with ExitStack() as parts:
            try:
                self._port = Port(port)
            except OSError:
                raise PhasewalkError(
                    f"Port {port} is in use, perhaps by another Phasewalk daemon. "
                    "Stop that program, or choose another port with --port and on the device."
                ) from None
            parts.callback(self._port.close)
            self.port = self._port.number
            self._history = parts.enter_context(History(self.home))
            self._history.abandon(self.port)
            parts.callback(self._abandon)
            self.dispatcher = Dispatcher(self._history, workers)
            parts.callback(self.dispatcher.close)
            self._parts = parts.pop_all()
        #: Set when a client asks it to stop, or it is closed.
        self.stopping = threading.Event()
        self._lock, self._exchanges = threading.RLock(), Exchanges()
        self._devices: dict[int, Device] = {}
        self._following = Following()
        #: Takes on their way to devices, by the monitor's request that sent them.
        self._offers: dict[Sender, Sender] = {}
        self._offer_numbers = count(int(time.time()))
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._listener.join()

    def _abandon(self) -> None:
        with suppress(PhasewalkError):
            self._history.abandon(self.port)

    def _listen(self) -> None:
        swept = time.monotonic()
        with self._parts:
            while not self.stopping.is_set():
                datagram = self._port.receive(0.25)
                with self._lock:
                    if datagram:
                        self._receive(datagram)
                    if time.monotonic() - swept > SWEEP_SECONDS:
                        self._sweep(swept := time.monotonic())

    def _sweep(self, now: float) -> None:
        for ticket in self._exchanges.pass_a_second():
            self.dispatcher.cancel(ticket)
        self._devices = {t: d for t, d in self._devices.items() if now - d.seen < DEVICE_SECONDS}
        self._offers = {a: b for a, b in self._offers.items() if self._exchanges.is_closed(b)}

    def _receive(self, datagram: bytes) -> None:
        try:
            packet = decode(datagram)
        except BadPacket as error:
            self._refuse(error.values, str(error))
            return
        try:
            if "job" not in packet.values:
                self._converse(packet)
            elif "port" in packet.values:
                self._exchange(Sender(packet["token"], packet["port"], packet["job"]), packet)
        except PhasewalkError as error:
            self._refuse(packet.values, str(error))
        except Exception as error:  # Whatever one message does, the other clients are served.
            LOG.exception("A %s message failed.", packet.name)
            self._refuse(packet.values, f"{BUG} {error!r}")

    def _refuse(self, values: Mapping[str, int], reason: str) -> None:
        if all(name in values for name in Sender._fields):
            sender = Sender(*(values[name] for name in Sender._fields))
            if not (self._exchanges.ticket(sender) or self._exchanges.is_closed(sender)):
                self._close(sender, Outcome(reason))

    def _converse(self, packet: Packet) -> None:
        """Messages outside any request. Most are answered with a welcome."""
        # A device is welcomed only once its first request would be answered at full speed.
        if "port" not in packet.values or (packet.name == "hello" and not self.dispatcher.ready):
            return
        token, answers = packet["token"], []
        if packet.name == "playing":
            self._following.report(token, packet["request"], packet["take"])
            return
        if packet.name == "verdict":
            record_verdict(self.home, text_of(packet.rows), is_kept=bool(packet["kept"]))
            return
        if packet.name == "follow":
            if self._following.latest:
                values = {"token": token, **self._following.latest._asdict()}
                self._port.send(packet["port"], [encode(Packet("following", values))])
            return
        if packet.name == "hello" and packet["device"]:
            if token in self._devices or len(self._devices) < MOST_DEVICES:
                self._devices[token] = Device(packet["port"], list(packet.rows), time.monotonic())
        elif packet.name == "watch":
            listed = list(self._devices.items())[:WINDOW]
            answers = [Packet("device", {"token": token, "device": t}, d.name) for t, d in listed]
        elif packet.name == "abort":
            tickets = [known.ticket for known in self._exchanges.open.values() if known.ticket]
            for ticket in (ticket for ticket in tickets if ticket.id == packet["id"]):
                self.dispatcher.cancel(ticket)
        elif packet.name == "untune":
            save_tuned(self.home, {})
        elif packet.name == "stop":
            self.stopping.set()
        try:
            tuned = len(load_tuned(self.home))
        except PhasewalkError:
            tuned = 1  # So that the device offers the reset that mends it.
        state = {"version": VERSION, "tuned": tuned, "devices": len(self._devices)}
        state |= {
            "open": len(self._exchanges.open),
            "workers": sum(w.warm for w in self.dispatcher.workers),
        }
        self._port.send(
            packet["port"], map(encode, [*answers, Packet("welcome", {"token": token, **state})])
        )

    def _exchange(self, sender: Sender, packet: Packet) -> None:
        if MESSAGES[packet.name].header == REQUEST:
            if request := self._exchanges.gather(sender, packet):
                self._accept(sender, request)
        elif packet.name == "poll":
            wanted = [part for (part,) in packet.rows]
            self._port.send(sender.port, self._exchanges.answer(sender, packet["round"], wanted))
        elif packet.name == "done":
            self._exchanges.release(sender)
        elif packet.name == "deliver":
            self._deliver(sender, packet)
        elif ticket := self._exchanges.ticket(sender):
            self.dispatcher.cancel(ticket)
        else:
            raise PhasewalkError(CANCELLED)

    def _accept(self, sender: Sender, request: list[Packet]) -> None:
        job = job_from(request)
        tuned = {k: v for k, v in load_tuned(self.home).items() if k not in job.values}
        roles = ADD.reader(ADD.parse(job.values.get(ADD.name, ADD.default)))
        # The seed is stored with the job, so that one that fails can be replayed as it ran.
        values, is_device = {**tuned, **job.values}, sender.token in self._devices
        taste = taste_value(self.home, values.pop(TASTE.name, None), by_default=is_device)
        job = replace(job, values=with_seed(values | ({TASTE.name: taste} if taste else {})))
        if roles and not is_adding(job):
            job = with_parts_to_add(job, resolve(job.values))
        if is_device:
            # In a DAW, drums whose pads are not named are seldom General MIDI.
            job = replace(job, clips=tuple(replace(c, pads=c.pads or ()) for c in job.clips))
        check_size_of_takes(job)
        stored = (
            self._history.add(job, self.port, sender.token, sender.job)
            if request[0]["keep"]
            else None
        )
        self._following.remember(sender.token, sender.job, stored)
        order = Order(job, {"token": sender.token, "job": sender.job}, tuple(tuned))
        ticket = self._exchanges.open[sender].ticket = Ticket(
            order, stored, partial(self._close, sender)
        )
        self.dispatcher.submit(ticket)

    def _close(self, sender: Sender, outcome: Outcome) -> None:
        with self._lock:
            self._exchanges.close(sender, outcome)
            self._port.send(sender.port, self._exchanges.answer(sender))

    def _deliver(self, sender: Sender, packet: Packet) -> None:
        """Offer a stored take to a device. The monitor repeats this until the device has it."""
        if sender not in self._offers:
            device = self._devices.get(packet["device"])
            if device is None:
                raise PhasewalkError("That device is no longer connected. Open its Set in Live.")
            entry, (job, result) = (
                self._history.entry(packet["id"]),
                self._history.music(packet["id"]),
            )
            if (
                result is None
                or packet["take"] > len(result.takes)
                or packet["clip"] >= len(job.clips)
            ):
                raise PhasewalkError(
                    f"Job {entry.id} has no take {packet['take']}. Pick one that it has."
                )
            number = FIRST_OFFER + next(self._offer_numbers) % (BIG - FIRST_OFFER)
            asked = entry.request if entry.token == packet["device"] else 0
            parts = offer_of(job, result, packet["take"], packet["clip"], asked)
            reply = numbered(parts, {"token": packet["device"], "job": number})
            self._following.remember(packet["device"], number, entry.id)
            self._offers[sender] = Sender(packet["device"], device.port, number)
            self._exchanges.close(self._offers[sender], Outcome("", reply))
        offer = self._offers[sender]
        collected = self._exchanges.is_collected(offer)
        if not collected:
            self._port.send(
                offer.port, [encode(Packet("offer", {"token": offer.token, "job": offer.job}))]
            )
        answer = Packet(
            "delivered" if collected else "working", {**sender._asdict(), "progress": 0}
        )
        self._port.send(sender.port, [encode(answer)])
