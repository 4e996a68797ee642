"""A patcher's boxes, wired by its cords."""

from tests.simlive import boxes
from tests.simlive.canvas import Canvas
from tests.simlive.script import Script


class Subpatcher(boxes.Box):
    """One inlet and one outlet, and a window of its own."""

    is_open = False

    def __init__(self, device, spec):
        super().__init__(device, spec)
        self.boxes = wired(device, spec["patcher"])
        (self._inlet,), (outlet,) = self._all(boxes.Inlet), self._all(boxes.Outlet)
        for box in (outlet, *self._all(boxes.ThisPatcher)):
            box.owner = self
        for box in self._all(boxes.LoadBang):
            box.emit(0, ["bang"])

    def _all(self, kind):
        return [box for box in self.boxes.values() if isinstance(box, kind)]

    @property
    def in_sight(self):
        """Any other window goes behind Live's as soon as a clip is clicked."""
        floats = any("float" in box.applied for box in self._all(boxes.ThisPatcher))
        return self.is_open and floats and self.spec["patcher"]["openinpresentation"]

    def receive(self, inlet, message):
        self._inlet.emit(0, message)


def wired(device, patcher):
    """The boxes by their ids."""
    made = {}
    for spec in (entry["box"] for entry in patcher["boxes"]):
        plain = spec["maxclass"] == "newobj"
        kind = OBJECTS[spec["text"].split()[0]] if plain else WIDGETS[spec["maxclass"]]
        assert spec["id"] not in made
        box = made[spec["id"]] = kind(device, spec)
        assert (box.inlets, box.outlets) == (spec["numinlets"], spec["numoutlets"]), spec
    for cord in (entry["patchline"] for entry in patcher["lines"]):
        (source, outlet), (target, inlet) = cord["source"], cord["destination"]
        assert outlet < made[source].outlets, cord
        assert inlet < made[target].inlets, cord
        made[source].cords.append((outlet, made[target], inlet))
    return made


#: By the first word of an object box, and by the class of any other.
OBJECTS = {
    "live.thisdevice": boxes.ThisDevice,
    "live.banks": boxes.Banks,
    "midiin": boxes.MidiIn,
    "midiout": boxes.MidiOut,
    "prepend": boxes.Prepend,
    "deferlow": boxes.DeferLow,
    "route": boxes.Route,
    "udpsend": boxes.UdpSend,
    "udpreceive": boxes.UdpReceive,
    "loadbang": boxes.LoadBang,
    "gate": boxes.Gate,
    "pcontrol": boxes.PatcherControl,
    "thispatcher": boxes.ThisPatcher,
    "js": Script,
    "p": Subpatcher,
}
WIDGETS = {
    "inlet": boxes.Inlet,
    "outlet": boxes.Outlet,
    "jsui": Canvas,
    "message": boxes.MessageBox,
    "live.comment": boxes.Comment,
    "live.dial": boxes.Control,
    "live.numbox": boxes.Control,
    "live.menu": boxes.Menu,
    "live.tab": boxes.Menu,
    "live.text": boxes.Text,
}
