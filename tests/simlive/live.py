"""A running Live with devices in it, and what a user can do there."""

import select
import time
from collections import deque
from contextlib import contextmanager

from phasewalk.music.clip import Note
from tests.simlive import boxes, model
from tests.simlive.api import Api, Quirks
from tests.simlive.container import thaw
from tests.simlive.model import Clip, Song, Track


class Device:
    def __init__(self, live, amxd, saved):
        self.track = live.add_track("Phasewalk")
        self.object = model.Device(model.RackDevice(self.track).chains[0])
        self.object.canonical_parent.devices.append(self.object)
        self.live, self.ready, self.midi_out = live, False, []
        self.patcher, self.files = thaw(amxd)
        assert self.patcher["project"]["amxdtype"] == int.from_bytes(b"mmmm")
        self.boxes = {}
        for spec in (entry["box"] for entry in self.patcher["boxes"]):
            plain = spec["maxclass"] == "newobj"
            kind = (
                boxes.OBJECTS[spec["text"].split()[0]] if plain else boxes.WIDGETS[spec["maxclass"]]
            )
            box = self.boxes[spec["id"]] = kind(self, spec)
            assert (box.inlets, box.outlets) == (spec["numinlets"], spec["numoutlets"]), spec
        for cord in (entry["patchline"] for entry in self.patcher["lines"]):
            (source, outlet), (target, inlet) = cord["source"], cord["destination"]
            assert outlet < self.boxes[source].outlets, cord
            assert inlet < self.boxes[target].inlets, cord
            self.boxes[source].cords.append((outlet, self.boxes[target], inlet))
        self.controls = {box.parameter["longname"]: box for box in self.all(boxes.Control)}
        for name, control in self.controls.items():
            assert self.patcher["parameters"][control.spec["id"]][0] == name
            if control.stored:
                control.store(saved.get(name, control.value))
                control.output()
        self.ready = True
        self.bang()

    def all(self, kind):
        return [box for box in self.boxes.values() if isinstance(box, kind)]

    def bang(self):
        """As Live does on loading the device, and again on saving or loading a preset."""
        for box in self.all(boxes.ThisDevice):
            box.emit(0, ["bang"])

    def set(self, **values):
        for name, value in values.items():
            self.controls[name].store(value)
            self.controls[name].output()
        self.live.tick()

    def press(self, name):
        assert self.controls[name].shown, f"{name} is hidden"
        # A mapped button fires in the scheduler thread.
        with self.live.high_priority():
            self.controls[name].output()
        self.live.tick()

    def shows(self, name):
        (box,) = (box for box in self.boxes.values() if box.spec.get("varname") == name)
        return box.shown

    @property
    def status(self):
        return self.shows("Status")

    def saved(self):
        return {name: control.value for name, control in self.controls.items() if control.stored}

    def play(self, *midi_bytes):
        for byte in midi_bytes:
            for box in self.all(boxes.MidiIn):
                box.emit(0, [byte])

    def wait_for_link(self, seconds=10):
        self.live.run_until(lambda: self.shows("Link") == "Connected", seconds)

    def wait(self, seconds=60):
        self.live.run_until(lambda: "..." not in self.status, seconds)
        return self.status

    def vary(self, seconds=60):
        """Press Vary, and return the status line once the work is over."""
        self.press("Vary")
        return self.wait(seconds)

    def use(self, button):
        self.press(button)
        return self.wait()


class Live:
    def __init__(self, version=(12, 2), scenes=8, **quirks):
        self.song, self.quirks, self.console = Song(scenes), Quirks(**quirks), []
        self.api = Api(self.song, version, self.quirks, self.console)
        self.devices, self.deferred = [], deque()
        #: Every string that came over the network. Max would keep each for good.
        self.symbols = set()
        #: The ports of the test's own daemons.
        self.reachable = set()
        #: How many of the next reply ports turn out to be in use.
        self.taken_ports = 0
        self.in_high_priority = False
        self._skipped = 0.0

    def load(self, amxd, **saved):
        self.reachable.update([int(saved["Port"])] if "Port" in saved else [])
        self.devices.append(Device(self, amxd, saved))
        self.tick()
        return self.devices[-1]

    def close(self):
        for device in self.devices:
            for box in device.boxes.values():
                box.close()

    def add_track(self, name="MIDI"):
        return Track(self.song, name)

    def add_clip(self, track, clip, scene=0):
        """Put one of Phasewalk's clips in a slot, or in the Arrangement for None, and select it."""
        holder = track if scene is None else track.clip_slots[scene]
        made = Clip(holder, clip.end, clip.name)
        made.start_marker = made._loop_start = clip.start
        made._span = clip.length
        made.signature_numerator = clip.metres[0].numerator
        made.signature_denominator = clip.metres[0].denominator
        made.add_new_notes({"notes": [live_note(note) for note in clip.notes]})
        if scene is None:
            track.arrangement_clips.append(made)
        else:
            holder.clip = made
        self.song.view.detail_clip = made
        return made

    @contextmanager
    def high_priority(self):
        self.in_high_priority = True
        try:
            yield
        finally:
            self.in_high_priority = False

    def now(self):
        return time.monotonic() + self._skipped

    def _all(self, kind):
        return [box for device in self.devices for box in device.all(kind)]

    def tick(self, wait=0.0):
        listening = {box.socket: box for box in self._all(boxes.UdpReceive) if box.socket}
        for ready in select.select(list(listening), [], [], wait)[0] if listening else []:
            listening[ready].drain()
        while self.deferred:
            self.deferred.popleft()()
        for script in self._all(boxes.Script):
            script.run_due_tasks()
        for sender in self._all(boxes.UdpSend):
            sender.flush()

    def run_until(self, condition, seconds=10):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, ([d.status for d in self.devices], self.console)
            self.tick(0.001)

    def skip(self, seconds):
        """Let time pass quickly, for waits in which nothing is going to answer."""
        for _ in range(round(seconds * 10)):
            self._skipped += 0.1
            self.tick()


def live_note(note):
    return {
        "pitch": note.pitch,
        "start_time": note.start,
        "duration": note.duration,
        "velocity": float(note.velocity),
        "mute": int(note.mute),
        "probability": note.probability,
        "velocity_deviation": note.velocity_deviation,
        "release_velocity": float(note.release_velocity),
    }


def notes_of(clip):
    """A Live clip's notes as Phasewalk's, by time and pitch."""
    fields = ("probability", "velocity_deviation", "release_velocity")
    notes = [
        Note(
            n["pitch"],
            n["start_time"],
            n["duration"],
            n["velocity"],
            bool(n["mute"]),
            *map(n.get, fields),
        )
        for n in clip.notes
    ]
    return sorted(notes, key=lambda note: (note.start, note.pitch))


def clips_on(track):
    """By scene."""
    return {scene: slot.clip for scene, slot in enumerate(track.clip_slots) if slot.clip}
