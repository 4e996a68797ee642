"""Max's `jsui` object: the real drawing script, on a canvas that records."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import dukpy

from tests.simlive.boxes import MOST_ATOMS, Box
from tests.simlive.script import GLOBALS, Script, check_es5

MGRAPHICS = (Path(__file__).parent / "canvas.js").read_text(encoding="utf-8")
DELIVER = "dukpy.messages.forEach(function (m) { this[m[0]].apply(this, m.slice(1)); }, this)"


class Shape(NamedTuple):
    #: fill, stroke or text.
    kind: str
    #: Left, top, width and height.
    box: list
    colour: list
    text: str

    def lies_in(self, frame):
        (x, y, width, height), (left, top, wide, high) = self.box, frame
        spare = (x - left, y - top, left + wide - x - width, top + high - y - height)
        return min(spare) >= -0.5


class Cell(NamedTuple):
    """A frame, and what is painted in it."""

    frame: list
    is_lit: bool
    title: str
    fills: list


class Canvas(Box):
    """The script starts only when the picture is looked at, which most tests never do."""

    def __init__(self, device, spec):
        super().__init__(device, spec)
        self.size = spec["presentation_rect"][2:]
        assert spec["patching_rect"][2:] == self.size
        self._source, self._messages = device.files[spec["filename"]].decode("utf-8"), []

    @cached_property
    def _engine(self):
        check_es5(self._source)
        engine = dukpy.JSInterpreter()
        engine.export_function("outlet", self.emit)
        engine.export_function("console", self.live.console.append)
        for code in (GLOBALS, MGRAPHICS, self._source):
            engine.evaljs(f"{code}\n;null", size=self.size, theme=self.live.quirks.theme)
        assert engine.evaljs("[inlets, outlets]") == [self.inlets, self.outlets]
        return engine

    def receive(self, inlet, message):
        name, *atoms = message
        assert name not in (*Script.RESERVED, "size", "border", "jsfile", "filename")
        assert len(atoms) < MOST_ATOMS
        assert all(type(atom) in (int, float) for atom in atoms), "Max never frees a symbol"
        self._messages.append(message)

    def shapes(self):
        messages, self._messages = self._messages, []
        painted = self._engine.evaljs(f"{DELIVER}; __painted()", messages=messages)
        return [Shape(*shape) for shape in painted]

    def cells(self):
        """By the number with which their titles start."""
        shapes, cells = self.shapes(), {}
        for frame in (shape for shape in shapes if shape.kind == "stroke"):
            inside = [shape for shape in shapes[1:] if shape.lies_in(frame.box)]
            (title,) = (shape.text for shape in inside if shape.kind == "text")
            fills = [shape for shape in inside if shape.kind == "fill"]
            cells[int(title.split()[0])] = Cell(frame.box, frame.colour[3] == 1, title, fills)
        return cells

    def click(self, x, y):
        self.shapes()
        self._engine.evaljs("onclick(dukpy.x, dukpy.y, 1, 0, 0, 0, 0, 0); null", x=x, y=y)
