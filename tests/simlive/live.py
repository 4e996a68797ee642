"""A running Live with devices in it, and what a user can do there."""

import math
import select
import time
from collections import deque
from contextlib import contextmanager

from phasewalk.music.clip import Note
from phasewalk.osc.port import port_is_free
from tests.simlive import boxes
from tests.simlive.api import Api
from tests.simlive.clip import Clip
from tests.simlive.device import Device
from tests.simlive.history import History
from tests.simlive.model import Song, Track
from tests.simlive.quirks import Quirks
from tests.simlive.script import Script
from tests.simlive.things import renumber

AWAITED_PORT = "link.connected && link.unanswered && !exchange ? link.daemonPort : 0"
#: How long the playhead and the locators take to follow a call.
LATE_SECONDS = 0.025


class Live:
    def __init__(self, version=(12, 2), scenes=8, **quirks):
        self.quirks, self.console = Quirks(**quirks), []
        self.song = Song(scenes, self.quirks)
        self.api = Api(self.song, version, self.quirks, self.console)
        self.devices, self.deferred = [], deque()
        #: Every string that came over the network. Max would keep each for good.
        self.symbols = set()
        #: The ports of the test's own daemons.
        self.reachable = set()
        #: How many of the next reply ports turn out to be in use.
        self.taken_ports = 0
        self.in_high_priority, self.timers_run = False, True
        self._skipped = self._idle_at = 0.0

    def load(self, amxd, track=None, **saved):
        """Put the device on a track, or on a new one, which is then selected."""
        self.reachable.update([int(saved["Port"])] if "Port" in saved else [])
        track = track or self.add_track("Phasewalk")
        self.select_track(track)
        self.devices.append(Device(self, amxd, saved, track))
        self.skip(0.4)
        return self.devices[-1]

    def remove(self, device):
        """Nothing that a device sends on its way out can be relied on to leave."""
        self.devices.remove(device)
        device.track.devices.remove(device.object.canonical_parent.canonical_parent)
        device.close()

    def reopen(self, amxd):
        """Save the Set and open it again. Everything gets a new id, and nothing plays."""
        saved = [(device.track, device.saved()) for device in self.devices]
        for device in list(self.devices):
            self.remove(device)
        self.song.view.observers.clear()
        self.song.history = History()
        renumber(self.song)
        for track in self.song.tracks:
            track.playing = track.fired = None
        self.api = Api(self.song, self.api.version, self.quirks, self.console)
        return [self.load(amxd, track, **values) for track, values in saved]

    def close(self):
        for device in self.devices:
            device.close()

    def select(self, clip):
        """Click a clip, which selects its track and opens it in the editor."""
        self.song.view.detail_clip = clip
        self.tick()

    def select_slot(self, track, scene):
        """Click a slot in Session, which may be empty."""
        view, slot = self.song.view, track.clip_slots[scene]
        view.detail_clip, view.highlighted_clip_slot = slot.clip, slot
        view.selected_track, view.selected_scene = track, self.song.scenes[scene]
        self.tick()

    def select_track(self, track):
        self.song.view.assign("selected_track", track)

    def launch(self, clip):
        """As from a controller, or with Select on Launch off: the selection stays."""
        clip.canonical_parent.fire()

    def move_scene(self, index, to):
        for row in (self.song.scenes, *(track.clip_slots for track in self.song.tracks)):
            row.insert(to, row.pop(index))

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
        if not self.song.late:
            self._idle_at = self.now()
        while self.song.late and self.now() > self._idle_at + LATE_SECONDS:
            self.song.late.pop(0)()
        while self.deferred:
            self.deferred.popleft()()
        for script in self._all(Script) if self.timers_run else ():
            script.run_due_tasks()
        for sender in self._all(boxes.UdpSend):
            sender.flush()

    def run_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, ([d.status for d in self.devices], self.console)
            self.tick(0.001)

    def play(self, beats, step=0.25, prompt=True):
        """Run the transport. With a `prompt` daemon, no music passes while a device works."""
        for _ in range(round(beats / step)):
            self.song.advance(step)
            self._skipped += step * 60 / self.song.tempo
            self.tick()
            if prompt:
                self.run_until(lambda: not any(d.evaluate("busy") for d in self.devices))
                self._await_welcomes()

    def skip(self, seconds):
        """Let time pass quickly, for waits in which nothing is going to answer."""
        self.tick()
        steps = math.ceil(seconds * 10)
        for _ in range(steps):
            self._skipped += seconds / steps
            self.tick()
            self._await_welcomes()

    def _await_welcomes(self):
        """Skipped time must not outrun a daemon's answer, or the device would think it gone."""

        def is_waiting(device):
            port = device.evaluate(AWAITED_PORT)
            return port and not port_is_free(port)

        self.run_until(lambda: not any(map(is_waiting, self.devices)))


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
