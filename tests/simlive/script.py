"""Max's `js` object: the real script, in an engine that has only what Max 8 has."""

import re
from itertools import pairwise
from pathlib import Path
from random import Random

import dukpy
import esprima

from tests.simlive.boxes import Box, UdpReceive

#: Shared by all devices, so that no two draw the same port or token.
MATH_RANDOM = Random()
GLOBALS = (Path(__file__).parent / "globals.js").read_text(encoding="utf-8")


class Script(Box):
    RESERVED = ("compile", "open", "setprop", "getprop", "delprop", "autowatch")

    def __init__(self, device, spec):
        super().__init__(device, spec)
        assert spec["saved_object_attributes"]["filename"] == self.arguments[0]
        source = device.files[self.arguments[0]].decode("utf-8")
        check_es5(source)
        self.due, self._running, self._notices = {}, None, []
        self._depth, self._notified = 0, False
        self.engine = dukpy.JSInterpreter()
        for name in ("outlet", "console", "schedule", "api", "observe", "create", "remove"):
            self.engine.export_function(name, self._guarded(getattr(self, f"_{name}")))
        self.engine.export_function("random", MATH_RANDOM.random)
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
        self._depth += 1
        try:
            self.engine.evaljs(f"{code}\n;null", **variables)
        finally:
            self._depth -= 1
            if failure := self._failure:
                self._failure = None
                raise failure
        self._notify()

    def _notify(self):
        """An observer hears of a change at once, or as soon as the script that made it returns."""
        while self._notices and not self._depth:
            number, atoms = self._notices.pop(0)
            self._notified = True
            self._run("__notify(dukpy.number, dukpy.atoms)", number=number, atoms=atoms)
            self._notified = False

    def _observe(self, target, name, number):
        def notify(atoms):
            self._notices.append((number, atoms))
            self._notify()

        self._api("observe", target, name, notify)

    def _create(self, text):
        box = UdpReceive(self.device, {"text": text})
        box.receive(0, ["port", box.port])
        self.device.boxes[f"new-{id(box)}"] = box
        return f"new-{id(box)}"

    def _remove(self, name):
        self.device.boxes.pop(name).close()

    def _outlet(self, index, atoms):
        assert None not in atoms, f"undefined or NaN in {atoms[:8]}"
        self.emit(index, atoms)

    def _console(self, text):
        self.live.console.append(text)

    def _schedule(self, task, delay):
        self.due.pop(task, None)
        ignored = task == self._running and not self.live.quirks.tasks_reschedule_themselves
        if delay is not None and not ignored:
            self.due[task] = self.live.now() + delay / 1000

    def _api(self, *request):
        assert self.device.ready, "LiveAPI was used before live.thisdevice banged"
        assert not self.live.in_high_priority, "LiveAPI was used in the scheduler thread"
        assert not (self._notified and request[0] in ("set", "call")), "changed from a notification"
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
                self._running = task
                self._run("__run_task(dukpy.task)", task=task)
                self._running = None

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
