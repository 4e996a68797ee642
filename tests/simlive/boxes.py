"""The Max objects that the device uses. A message is a list of atoms."""

import re
import socket
from collections import deque
from itertools import pairwise
from pathlib import Path

import dukpy
import esprima
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

GLOBALS = (Path(__file__).parent / "globals.js").read_text(encoding="utf-8")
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
        if inlet == 0:
            self.emit(0, [atom(word) for word in self.spec["text"].split()])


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


class Script(Box):
    RESERVED = ("compile", "open", "setprop", "getprop", "delprop", "autowatch")

    def __init__(self, device, spec):
        super().__init__(device, spec)
        assert spec["saved_object_attributes"]["filename"] == self.arguments[0]
        source = device.files[self.arguments[0]].decode("utf-8")
        check_es5(source)
        self.due = {}
        self.engine = dukpy.JSInterpreter()
        for name in ("outlet", "console", "schedule", "api"):
            self.engine.export_function(name, self._guarded(getattr(self, f"_{name}")))
        self._failure = None
        self._run(GLOBALS)
        self._run(source)
        self.inlets, self.outlets = self.engine.evaljs("[inlets, outlets]")

    def _guarded(self, function):
        """The script catches exceptions, which must not hide a failed assertion from the test."""

        def call(*arguments):
            try:
                return function(*arguments)
            except Exception as error:
                self._failure = error
                raise

        return call

    def _run(self, code, **variables):
        try:
            self.engine.evaljs(f"{code}\n;null", **variables)
        finally:
            if failure := self._failure:
                self._failure = None
                raise failure

    def _outlet(self, index, atoms):
        assert None not in atoms, f"undefined or NaN in {atoms[:8]}"
        self.emit(index, atoms)

    def _console(self, text):
        self.live.console.append(text)

    def _schedule(self, task, delay):
        self.due.pop(task, None)
        if delay is not None:
            self.due[task] = self.live.now() + delay / 1000

    def _api(self, *request):
        assert self.device.ready, "LiveAPI was used before live.thisdevice banged"
        assert not self.live.in_high_priority, "LiveAPI was used in the scheduler thread"
        self.live.api.caller = self.device.object
        return self.live.api.handle(*request)

    def receive(self, inlet, message):
        name = message[0] if isinstance(message[0], str) else "msg_float"
        assert name not in self.RESERVED
        if self.engine.evaljs("typeof this[dukpy.name]", name=name) == "function":
            self._run("this[dukpy.name].apply(this, dukpy.atoms)", name=name, atoms=message[1:])
        else:
            self.live.console.append(f"js: no function {name}")

    def run_due_tasks(self):
        for task in sorted(self.due, key=self.due.get):
            if self.due.get(task, float("inf")) <= self.live.now():
                del self.due[task]
                self._run("__run_task(dukpy.task)", task=task)

    def close(self):
        self._run("notifydeleted()")


_checked = set()


def check_es5(source):
    """One newer token stops Max 8 from loading the script."""

    def visit(node, _):
        assert ES5_NODES.fullmatch(node.type), f"{node.type} is not ES5"
        assert node.type != "VariableDeclaration" or node.kind == "var", f"{node.kind} is not ES5"
        assert node.type != "Property" or not (node.shorthand or node.method or node.computed)
        assert not any([node.generator, node.isAsync, node.operator in ("**", "**=")])

    if source not in _checked:
        tokens = esprima.parseScript(source, {"tokens": True}, visit).tokens
        values = [token.value for token in tokens if token.type]
        assert (",", ")") not in pairwise(values), "a trailing comma in a call is not ES5"
        _checked.add(source)


ES5_NODES = re.compile(
    r"Program|Identifier|Literal|Property|CatchClause|SwitchCase|VariableDeclarator"
    r"|(Function|Variable)Declaration"
    r"|(Array|Assignment|Binary|Call|Conditional|Function|Logical|Member|New|Object|Sequence|This"
    r"|Unary|Update)Expression"
    r"|(Block|Break|Continue|DoWhile|Empty|Expression|For|ForIn|If|Return|Switch|Throw|Try|While)"
    r"Statement"
)

#: By the first word of an object box, and by the class of any other.
OBJECTS = {
    "live.thisdevice": ThisDevice,
    "midiin": MidiIn,
    "midiout": MidiOut,
    "prepend": Prepend,
    "deferlow": DeferLow,
    "route": Route,
    "udpsend": UdpSend,
    "udpreceive": UdpReceive,
    "js": Script,
}
WIDGETS = {
    "message": MessageBox,
    "live.comment": Comment,
    "live.dial": Control,
    "live.numbox": Control,
    "live.menu": Menu,
    "live.tab": Menu,
    "live.text": Text,
}
