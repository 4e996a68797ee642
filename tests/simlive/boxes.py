"""The Max objects that the device uses. A message is a list of atoms."""

import socket
from collections import deque

from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

MOST_QUEUED, MOST_ATOMS, MOST_BYTES = 512, 256, 5096


def atom(word):
    return int(word) if word.lstrip("-").isdecimal() else word


class Box:
    inlets, outlets = 1, 1

    def __init__(self, device, spec):
        self.device, self.live, self.spec = device, device.live, spec
        self.arguments = [atom(word) for word in spec.get("text", "").split()[1:]]
        self.cords = []

    def emit(self, outlet, message):
        assert outlet < self.outlets, f"{self.spec.get('text')} has no outlet {outlet}"
        for source, box, inlet in self.cords:
            if source == outlet:
                box.receive(inlet, list(message))

    def receive(self, inlet, message):
        self.live.console.append(f"{self.spec['maxclass']}: doesn't understand {message[0]!r}")

    def close(self):
        pass


class ThisDevice(Box):
    outlets = 3

    def receive(self, inlet, message):
        assert message[0] == "setwidth"
        # 0 is the width of what the panel shows.
        rects = [box.spec.get("presentation_rect", [0]) for box in self.device.boxes.values()]
        self.device.width = message[1] or max(sum(rect[::2]) for rect in rects)


class Banks(Box):
    pass


class LoadBang(Box):
    pass


class Gate(Box):
    inlets, is_open = 2, False

    def receive(self, inlet, message):
        if inlet == 0:
            self.is_open = bool(message[0])
        elif self.is_open:
            self.emit(0, message)


class Inlet(Box):
    inlets = 0


class Outlet(Box):
    outlets = 0

    def receive(self, inlet, message):
        self.owner.emit(0, message)


class PatcherControl(Box):
    def receive(self, inlet, message):
        assert message == ["open"]
        for _, box, _ in self.cords:
            box.is_open |= self.live.quirks.window_opens_on == "open"


class ThisPatcher(Box):
    outlets = 2
    flags = applied = frozenset()

    def receive(self, inlet, message):
        if message == ["front"]:
            self.owner.is_open |= self.live.quirks.window_opens_on == "front"
            return
        assert message[0] == "window"
        if message[1] == "flags":
            self.flags |= set(message[2:])
        else:
            assert message[1:] == ["exec"]
            self.applied = self.flags


class MidiIn(Box):
    pass


class MidiOut(Box):
    outlets = 0

    def receive(self, inlet, message):
        self.device.midi_out += message


class Prepend(Box):
    def receive(self, inlet, message):
        self.emit(0, self.arguments + message)


class DeferLow(Box):
    def receive(self, inlet, message):
        self.live.deferred.append(lambda: self.emit(0, message))


class Route(Box):
    def __init__(self, device, spec):
        super().__init__(device, spec)
        self.inlets = self.outlets = len(self.arguments) + 1

    def receive(self, inlet, message):
        assert inlet == 0
        if message[0] in self.arguments:
            self.emit(self.arguments.index(message[0]), message[1:] or ["bang"])
        else:
            self.emit(len(self.arguments), message)


class MessageBox(Box):
    inlets = 2

    def receive(self, inlet, message):
        for part in self.spec["text"].split(",") if inlet == 0 else ():
            self.emit(0, [atom(word) for word in part.split()])


class Comment(Box):
    outlets = 0

    def __init__(self, device, spec):
        super().__init__(device, spec)
        self.shown = spec["text"]

    def receive(self, inlet, message):
        if message[0] == "set":
            self.shown = " ".join(map(str, message[1:]))
        else:
            super().receive(inlet, message)


class Control(Box):
    """live.dial and live.numbox."""

    outlets = 2

    def __init__(self, device, spec):
        super().__init__(device, spec)
        declared = spec["saved_attribute_attributes"]["valueof"]
        self.parameter = {key.removeprefix("parameter_"): value for key, value in declared.items()}
        self.low, self.high = self.parameter.get("mmin", 0), self.parameter["mmax"]
        (self.value,) = self.parameter.get("initial", [0])
        assert self.parameter["type"] != 1 or self.high - self.low <= 255, "too wide for an int"

    @property
    def stored(self):
        return self.parameter.get("invisible", 0) != 2

    @property
    def mappable(self):
        return self.parameter.get("invisible", 0) == 0

    def touch(self):
        """As a click, a mapping or the API does."""
        if self.stored and self.live.quirks.undo_presses_buttons:
            self.live.song.history.record(lambda _: self.output(), None, None)
        self.output()

    def store(self, value):
        if isinstance(value, str):
            value = self.parameter["enum"].index(value)
        self.value = min(max(value, self.low), self.high)

    def output(self):
        self.emit(1, [(self.value - self.low) / (self.high - self.low)])
        self.emit(0, [float(self.value) if self.parameter["type"] == 0 else int(self.value)])

    def receive(self, inlet, message):
        if message[0] == "set":
            self.store(message[1])
            self.live.api.edits += self.stored
        elif isinstance(message[0], int | float):
            self.store(message[0])
            self.output()
        else:
            super().receive(inlet, message)


class Menu(Control):
    outlets = 3

    def output(self):
        self.emit(2, [self.value / self.high])
        self.emit(1, [self.parameter["enum"][self.value]])
        self.emit(0, [self.value])


class Text(Control):
    @property
    def shown(self):
        return None if self.spec.get("hidden") else self.spec["texton" if self.value else "text"]

    def receive(self, inlet, message):
        if message[0] in ("text", "hidden"):
            self.spec[message[0]] = message[1]
        else:
            super().receive(inlet, message)

    def output(self):
        self.emit(1, [self.spec["texton" if self.value else "text"]])
        self.emit(0, ["bang"] if self.spec.get("mode", 1) == 0 else [self.value])


class UdpSend(Box):
    outlets = 0

    def __init__(self, device, spec):
        super().__init__(device, spec)
        host, self.port = self.arguments
        assert host == "127.0.0.1"
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.queue = deque()

    def receive(self, inlet, message):
        if message[0] == "port":
            self.port = int(message[1])
            return
        assert len(message) <= MOST_ATOMS
        assert all(type(a) in (int, float) for a in message[1:]), f"not all numbers: {message}"
        assert len(self.queue) < MOST_QUEUED, "udpsend's queue overflowed"
        builder = OscMessageBuilder(message[0])
        for value in message[1:]:
            builder.add_arg(float(value) if self.live.quirks.floats_on_the_wire else value)
        datagram = builder.build().dgram
        assert len(datagram) <= MOST_BYTES
        self.queue.append((datagram, self.port))

    def flush(self):
        while self.queue:
            datagram, port = self.queue.popleft()
            # A device left on its default port must not reach a daemon that is really in use.
            if port in self.live.reachable:
                self.socket.sendto(datagram, ("127.0.0.1", port))

    def close(self):
        self.socket.close()


class UdpReceive(Box):
    def __init__(self, device, spec):
        super().__init__(device, spec)
        assert self.arguments[1:] == ["@quiet", 1], "udpreceive would print when it binds"
        self.socket, self.port = None, self.arguments[0]

    def receive(self, inlet, message):
        assert message[0] == "port"
        self.close()
        self.port = int(message[1])
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        try:
            if self.live.taken_ports:
                self.live.taken_ports -= 1
                raise OSError
            self.socket.bind(("127.0.0.1", self.port))
        except OSError:
            self.close()  # The patch is never told.

    def drain(self):
        for _ in range(MOST_QUEUED):
            try:
                message = OscMessage(self.socket.recv(65536))
            except BlockingIOError:
                return
            assert len(message.params) < MOST_ATOMS
            self.live.symbols.update(a for a in message.params if isinstance(a, str))
            with self.live.high_priority():
                self.emit(0, [message.address, *message.params])
        raise AssertionError("udpreceive's queue overflowed")

    def close(self):
        if self.socket:
            self.socket.close()
        self.socket = None
