"""A loaded device, and what a user can do with it."""

from tests.simlive import boxes, model
from tests.simlive.container import thaw
from tests.simlive.patcher import Subpatcher, wired
from tests.simlive.script import Script

#: Longer than the device waits to be sure that a press is the user's.
PRESS_SECONDS = 0.06
#: Longer than the device takes to look at what is selected.
LOOK_SECONDS = 0.45
#: Values of a parameter's `automation_state`.
PLAYING, OVERRIDDEN = 1, 2


class Device:
    def __init__(self, live, amxd, saved, track):
        self.track = track
        self.object = model.Device(model.RackDevice(self.track).chains[0])
        self.object.canonical_parent.devices.append(self.object)
        self.live, self.ready, self.midi_out = live, False, []
        self.patcher, self.files = thaw(amxd)
        assert self.patcher["project"]["amxdtype"] == int.from_bytes(b"mmmm")
        self.width = self.patcher["devicewidth"]
        self.boxes = wired(self, self.patcher)
        self.controls = {box.parameter["longname"]: box for box in self.all(boxes.Control)}
        listed = {control.spec["id"]: control for control in self.controls.values()} | {
            f"{window.spec['id']}::{name}": box
            for window in self.all(Subpatcher)
            for name, box in window.boxes.items()
            if isinstance(box, boxes.Control)
        }
        names = [self.patcher["parameters"][place][0] for place in listed]
        assert names == [control.parameter["longname"] for control in listed.values()]
        assert len(set(names)) == len(names)
        self._parameters = list(listed.values())
        self.object.parameters = [
            self._exposed(control) for control in self.controls.values() if control.mappable
        ]
        self.recall(saved)

    def _exposed(self, control):
        parameter = control.exposed = model.DeviceParameter(self.object)
        parameter.original_name, parameter.value = control.parameter["longname"], control.value
        parameter.control = control
        return parameter

    @property
    def banks(self):
        """What Push shows. Saved banks may need a live.banks, and an empty one may crash Live."""
        saved = self.patcher["parameters"]["parameterbanks"] if self.all(boxes.Banks) else {}
        assert all(set(bank["parameters"]) - {"-"} for bank in saved.values())
        return [bank["parameters"] for bank in saved.values()]

    def all(self, kind):
        return [box for box in self.boxes.values() if isinstance(box, kind)]

    def recall(self, saved):
        """As Live does on loading a Set or a preset. A stored button may bang, like any value."""

        def restore():
            for control in self._parameters:
                if control.stored or control.parameter.get("initial_enable"):
                    control.store(saved.get(control.parameter["longname"], control.value))
                    control.output()

        def announce():
            self.ready = True
            for box in self.all(boxes.ThisDevice):
                box.emit(0, ["bang"])

        for step in (
            (announce, restore) if self.live.quirks.values_come_late else (restore, announce)
        ):
            step()

    def _in_sight(self):
        """The boxes that the user can see. Device View shows only the selected track's devices."""
        if self.live.song.view.selected_track is self.track:
            return self.boxes
        return next((window.boxes for window in self.all(Subpatcher) if window.in_sight), {})

    def _named(self, name, among):
        found = [box for box in among.values() if box.spec.get("varname") == name]
        assert found, f"{name} is out of sight: the device's track is not selected"
        left, _, width, _ = found[0].spec["presentation_rect"]
        assert among is not self.boxes or left + width <= self.width, f"{name} is folded away"
        return found[0]

    def _reached(self, name):
        """With More turned on first, if the control lies behind it."""
        if (
            self._in_sight() is self.boxes
            and self.controls[name].spec["presentation_rect"][0] > self.width
        ):
            self.set(More=1)
        return self._named(name, self._in_sight())

    def set(self, **values):
        for name, value in values.items():
            control = self._reached(name)
            control.store(value)
            control.output()
        self.live.tick()

    def press(self, name):
        """With the mouse."""
        control = self._reached(name)
        assert control.shown, f"{name} is hidden"
        self._press(control)
        self.live.skip(PRESS_SECONDS)

    def trigger(self, name):
        """With a key, a MIDI controller or Push, which fire in the scheduler thread."""
        assert self.controls[name].mappable, f"{name} cannot be mapped"
        with self.live.high_priority():
            self._press(self.controls[name])
        self.live.skip(PRESS_SECONDS)

    def _press(self, control):
        if control.mappable and control.exposed.automation_state and not self.live.song.record_mode:
            control.exposed.automation_state = OVERRIDDEN
        control.touch()

    def automate(self, name):
        """Play back a press that was recorded."""
        self.controls[name].exposed.automation_state = PLAYING
        with self.live.high_priority():
            self.controls[name].output()
        self.live.skip(PRESS_SECONDS)

    def canvas(self):
        """The piano roll that the user can see, once it has been drawn."""
        self.live.skip(LOOK_SECONDS)
        # The device looks again after each picture.
        for _ in range(2):
            self.live.skip(0.002)
            self.live.run_until(lambda: not self.evaluate("busy || preview.steps.length"))
        return self._named("Roll", self._in_sight())

    def click(self, number):
        """In the piano roll, on the take with this number."""
        canvas = self.canvas()
        left, top, width, height = canvas.cells()[number].frame
        canvas.click(left + width / 2, top + height / 2)
        self.live.tick()

    def shows(self, name):
        return self._named(name, self._in_sight() or self.boxes).shown

    @property
    def status(self):
        return self.shows("Status")

    def evaluate(self, code):
        return self.all(Script)[0].engine.evaljs(code)

    def saved(self):
        return {name: control.value for name, control in self.controls.items() if control.stored}

    def play(self, *midi_bytes):
        for byte in midi_bytes:
            for box in self.all(boxes.MidiIn):
                box.emit(0, [byte])

    def wait_for_link(self):
        self.live.run_until(lambda: self.shows("Link") == "Connected")

    def wait(self):
        self.live.run_until(lambda: "..." not in self.status)
        return self.status

    def use(self, button):
        """Press a button, and return the status line once the work is over."""
        self.press(button)
        return self.wait()

    def vary(self):
        return self.use("Vary")

    def close(self):
        for box in list(self.boxes.values()):
            box.close()
