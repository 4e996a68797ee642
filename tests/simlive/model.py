"""The part of Live's object model that a device can reach.

GET, SET, CHILDREN and CALL list what Max sees of each class, with the version that brought it.
"""

import copy
from itertools import count

ALWAYS = (11, 0)
NOTE_DEFAULTS = {
    "velocity": 100.0,
    "mute": 0,
    "probability": 1.0,
    "velocity_deviation": 0.0,
    "release_velocity": 64.0,
}
#: In beats of 4/4, for each value of the Set's launch quantisation, from None to 1/32.
QUANTA = (0, 32, 16, 8, 4, 2, 4 / 3, 1, 2 / 3, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8)
ONE_BAR = QUANTA.index(4)
_ids = count(1)


class LiveError(Exception):
    """Live refuses. Max prints this to its console, and the script carries on."""


def require(condition, message):
    if not condition:
        raise LiveError(message)


def members(names, **newer):
    return dict.fromkeys(names.split(), ALWAYS) | newer


class Thing:
    GET = SET = CHILDREN = CALL = members("")

    def __init__(self, parent):
        self.id, self.canonical_parent = next(_ids), parent

    @property
    def song(self):
        return self if self.canonical_parent is None else self.canonical_parent.song

    def assign(self, name, value):
        setattr(self, name, value)


def renumber(thing):
    thing.id = next(_ids)
    for note in getattr(thing, "notes", ()):
        note["note_id"] = next(_ids)
    for name in thing.CHILDREN:
        children = getattr(thing, name)
        for child in children if isinstance(children, list | tuple) else [children]:
            if child and child.canonical_parent is thing:
                renumber(child)


class Clip(Thing):
    SET = members(
        "name color looping loop_start loop_end start_marker end_marker "
        "signature_numerator signature_denominator launch_quantization launch_mode"
    )
    GET = SET | members(
        "is_midi_clip is_recording is_overdubbing is_playing is_arrangement_clip length "
        "has_envelopes muted start_time end_time playing_position"
    )
    CALL = members(
        "add_new_notes remove_notes_by_id get_selected_notes_extended select_all_notes "
        "duplicate_loop get_notes_extended remove_notes_extended",
        get_all_notes_extended=(11, 1),
    )

    def __init__(self, parent, length, name=""):
        super().__init__(parent)
        self.name, self.color = name, 0x808080
        self.looping = self.is_midi_clip = 1
        self.is_recording = self.is_overdubbing = self.has_envelopes = self.muted = 0
        self.launch_quantization = self.launch_mode = 0
        self.start_time, self._span, self.selected = 0.0, float(length), set()
        #: How many beats its envelopes cover.
        self.envelope_beats = float(length)
        self.start_marker = self._loop_start = 0.0
        self.end_marker = self._loop_end = float(length)
        self.signature_numerator = self.signature_denominator = 4
        self.notes = []
        #: Per-note expression by note id. The API never shows it.
        self.expression = {}

    @property
    def is_arrangement_clip(self):
        return int(not isinstance(self.canonical_parent, ClipSlot))

    # With the loop off, the loop's ends stand for the markers.
    @property
    def loop_start(self):
        return self._loop_start if self.looping else self.start_marker

    @property
    def loop_end(self):
        return self._loop_end if self.looping else self.end_marker

    @property
    def length(self):
        return self.loop_end - self.loop_start

    @property
    def end_time(self):
        return self.start_time + (self._span if self.looping else self.length)

    @property
    def is_playing(self):
        return int(getattr(self.canonical_parent.canonical_parent, "playing", None) is self)

    @property
    def playing_position(self):
        beats = self.song.current_song_time - self.track.started + self.start_marker
        return self.loop_start + (beats - self.loop_start) % self.length if self.is_playing else 0

    @property
    def track(self):
        holder = self.canonical_parent
        return holder if isinstance(holder, Track) else holder.canonical_parent

    def get_selected_notes_extended(self, options=None):
        keys = options["return"] if options else ["note_id", "pitch", "start_time", "duration"]
        keys = keys if options else [*keys, *NOTE_DEFAULTS]
        chosen = [note for note in self.notes if note["note_id"] in self.selected]
        return {"notes": [{key: note[key] for key in keys} for note in chosen]}

    def select_all_notes(self):
        self.selected = {note["note_id"] for note in self.notes}

    def duplicate_loop(self):
        start, end, length = self.loop_start, self.loop_end, self.length
        inside = [dict(note) for note in self.notes if start <= note["start_time"] < end]
        for note in inside + [note for note in self.notes if note["start_time"] >= end]:
            note["start_time"] += length
        self.add_new_notes(
            {"notes": [{k: v for k, v in n.items() if k != "note_id"} for n in inside]}
        )
        self.assign("loop_end", end + length)
        self.envelope_beats += length

    def assign(self, name, value):
        # Live says nothing of this. Here it prints, so that a test fails.
        require(self.looping or name != "start_marker", "Ignored while the loop is off")
        if name in ("loop_start", "loop_end"):
            name = f"_{name}" if self.looping else f"{name.removeprefix('loop_')}_marker"
        state = vars(self) | {name: value}
        require(state["_loop_start"] < state["_loop_end"], "Cannot set LoopStart behind LoopEnd")
        require(state["start_marker"] < state["end_marker"], "Cannot set start behind end")
        setattr(self, name, value)

    def get_all_notes_extended(self):
        return self.get_notes_extended(0, 128, -1e9, 2e9)

    def get_notes_extended(self, pitch, pitches, time, beats):
        assert self.is_midi_clip, "Live crashes when an audio clip is asked for notes"
        found = [
            note
            for note in self.notes
            if time <= note["start_time"] < time + beats and 0 <= note["pitch"] - pitch < pitches
        ]
        return {"notes": sorted(found, key=lambda note: (note["pitch"], note["start_time"]))}

    def remove_notes_extended(self, *region):
        gone = {note["note_id"] for note in self.get_notes_extended(*region)["notes"]}
        self.notes = [note for note in self.notes if note["note_id"] not in gone]

    def add_new_notes(self, argument):
        require(isinstance(argument, dict) and set(argument) == {"notes"}, "Invalid arguments")
        for note in argument["notes"]:
            required = {"pitch", "start_time", "duration"}
            require(required <= set(note) <= required | set(NOTE_DEFAULTS), "Invalid note keys")
            require(all(type(value) in (int, float) for value in note.values()), "Not a number")
            require(note["pitch"] in range(128) and note["duration"] > 0, "Invalid note")
            require(0 <= note.get("velocity", 1) <= 127, "Invalid velocity")
            require(0 <= note.get("probability", 1) <= 1, "Invalid probability")
        by_pitch = {}
        for note in self.notes:
            by_pitch.setdefault(note["pitch"], []).append(note)
        for given in argument["notes"]:
            note = {"note_id": next(_ids), **NOTE_DEFAULTS, **given}
            by_pitch[note["pitch"]] = [
                *self._made_room(by_pitch.get(note["pitch"], []), note),
                note,
            ]
        self.notes = [note for notes in by_pitch.values() for note in notes]

    @staticmethod
    def _made_room(notes, new):
        """Live silently cuts or drops a note that another of its pitch overlaps."""
        start, end = new["start_time"], new["start_time"] + new["duration"]
        for note in notes:
            if note["start_time"] < start - 1e-9:
                if note["start_time"] + note["duration"] > start + 1e-9:
                    note["duration"] = start - note["start_time"]
                yield note
            elif note["start_time"] >= end - 1e-9:
                yield note

    def remove_notes_by_id(self, *ids):
        require(set(ids) <= {note["note_id"] for note in self.notes}, "Unknown note id")
        gone = set(ids[:1] if self.song.removes_one_note_only else ids)
        self.notes = [note for note in self.notes if note["note_id"] not in gone]

    def copy_into(self, parent):
        twin = copy.copy(self)
        Thing.__init__(twin, parent)
        renumbered = {note["note_id"]: next(_ids) for note in self.notes}
        twin.notes = [note | {"note_id": renumbered[note["note_id"]]} for note in self.notes]
        twin.expression = {renumbered[old]: value for old, value in self.expression.items()}
        return twin


class ClipSlot(Thing):
    SET = members("has_stop_button")
    GET = SET | members("has_clip")
    CHILDREN = members("clip")
    CALL = members("create_clip delete_clip duplicate_clip_to fire")
    clip, has_stop_button = None, 1

    @property
    def has_clip(self):
        return int(self.clip is not None)

    def create_clip(self, length):
        self.canonical_parent.require_writable()
        require(self.clip is None, "This clip slot already has a clip")
        require(length > 0, "Invalid length")
        self.clip = Clip(self, length)
        return ["id", 0]  # As before Live 11.3.25.

    def fire(self):
        song, track = self.song, self.canonical_parent
        own = self.clip.launch_quantization if self.clip else 0
        quantum = QUANTA[own - 1 if own else song.clip_trigger_quantization]
        now = song.current_song_time
        is_at_once = not quantum or not song.is_playing
        track.fired, track.due = self.clip, now if is_at_once else (now // quantum + 1) * quantum
        song.is_playing = 1
        song.advance(0)

    def delete_clip(self):
        require(self.clip, "The slot is empty")
        if self.song.view.detail_clip is self.clip:
            self.song.view.detail_clip = None
        self.clip = None

    def duplicate_clip_to(self, target):
        require(self.clip and isinstance(target, ClipSlot), "Invalid slot")
        track = target.canonical_parent
        require(not track.is_frozen and track.has_midi_input == self.clip.is_midi_clip, "No")
        target.clip = self.clip.copy_into(target)  # Whatever was there is gone.


class Device(Thing):
    GET = members("can_have_chains can_have_drum_pads class_name is_active")
    CHILDREN = members("parameters")
    can_have_chains = can_have_drum_pads = 0
    class_name, is_active, parameters = "Operator", 1, ()


class DeviceParameter(Thing):
    GET = members("original_name value")


def add_effect(holder, class_name, **values):
    device = Device(holder)
    device.class_name, device.parameters = class_name, [DeviceParameter(device) for _ in values]
    for parameter, pair in zip(device.parameters, values.items(), strict=True):
        parameter.original_name, parameter.value = pair
    holder.devices.insert(0, device)
    return device


class DrumPad(Thing):
    GET = members("name mute")
    CHILDREN = members("chains")
    mute = 0

    def __init__(self, rack, name):
        super().__init__(rack)
        self.name, self.chains = name or "C1", [Chain(self)] if name else []


class Chain(Thing):
    CHILDREN = members("devices")

    def __init__(self, parent):
        super().__init__(parent)
        self.devices = []


class RackDevice(Device):
    CHILDREN = members("chains drum_pads")
    can_have_chains = 1

    def __init__(self, holder, drums=False, pads=None):
        super().__init__(holder)
        self.class_name = "DrumGroupDevice" if drums else "InstrumentGroupDevice"
        self.drum_pads = [DrumPad(self, (pads or {}).get(n)) for n in range(128 * drums)]
        self.can_have_drum_pads, self.chains = int(drums), [Chain(self)]
        holder.devices.append(self)


class TakeLane(Thing):
    """The API can delete neither a lane nor its clips."""

    GET = SET = members("name")
    CHILDREN = members("arrangement_clips")
    CALL = members("create_midi_clip")

    def __init__(self, track):
        super().__init__(track)
        self.name, self.arrangement_clips = "", []

    def create_midi_clip(self, start_time, length):
        self.canonical_parent.require_writable()
        require(0 <= start_time <= 1_576_800 and length > 0, "Invalid time")
        clip = Clip(self, length)
        clip.start_time = start_time
        # Live would keep the ends that stick out. Losing them too makes any cut plain to see.
        apart = [
            other
            for other in self.arrangement_clips
            if other.end_time <= start_time or other.start_time >= clip.end_time
        ]
        self.arrangement_clips = sorted([*apart, clip], key=lambda each: each.start_time)
        return clip


class Track(Thing):
    SET = members("name mute")
    GET = SET | members(
        "has_midi_input is_frozen is_foldable playing_slot_index fired_slot_index solo "
        "muted_via_solo"
    )
    CHILDREN = members("clip_slots arrangement_clips devices group_track", take_lanes=(12, 2))
    CALL = members("", create_take_lane=(12, 2))
    #: The clip that sounds and the one that waits, and the beats on which they start.
    playing = fired = group_track = None
    started = due = mute = solo = 0

    @property
    def muted_via_solo(self):
        is_soloed = self.solo or (self.group_track and self.group_track.solo)
        return int(not is_soloed and any(track.solo for track in self.song.tracks))

    def __init__(self, song, name):
        super().__init__(song)
        self.name, self.has_midi_input, self.is_frozen, self.is_foldable = name, 1, 0, 0
        self.clip_slots = [ClipSlot(self) for _ in song.scenes]
        self.arrangement_clips, self.take_lanes, self.devices = [], [], [Device(self)]
        song.tracks.append(self)

    def _scene_of(self, clip):
        return next((n for n, slot in enumerate(self.clip_slots) if clip and slot.clip is clip), -1)

    @property
    def playing_slot_index(self):
        return self._scene_of(self.playing)

    @property
    def fired_slot_index(self):
        return self._scene_of(self.fired)

    def create_take_lane(self):
        self.take_lanes.append(TakeLane(self))
        return self.take_lanes[-1]

    def require_writable(self):
        require(self.has_midi_input and not self.is_foldable, "Not a MIDI track")
        require(not self.is_frozen, "The track is frozen")


class Scene(Thing):
    SET = members(
        "name color tempo tempo_enabled time_signature_enabled time_signature_numerator "
        "time_signature_denominator"
    )
    GET = SET | members("is_empty")
    CHILDREN = members("clip_slots")
    CALL = members("fire")
    name, color, tempo, tempo_enabled, time_signature_enabled = "", 0, -1.0, 0, 0
    time_signature_numerator = time_signature_denominator = -1

    def fire(self):
        was_playing = self.song.is_playing
        for slot in self.clip_slots:
            if slot.clip:
                self.song.is_playing = was_playing
                slot.fire()
            elif slot.has_stop_button:
                slot.canonical_parent.playing = slot.canonical_parent.fired = None

    @property
    def clip_slots(self):
        index = self.song.scenes.index(self)
        return [track.clip_slots[index] for track in self.song.tracks]

    @property
    def is_empty(self):
        return int(not any(slot.clip for slot in self.clip_slots))


class View(Thing):
    SET = members("detail_clip selected_track")
    CHILDREN = SET | members("highlighted_clip_slot selected_scene")
    _detail_clip = highlighted_clip_slot = selected_track = None
    #: Whether the open clip stays open when another track is selected. It is not known.
    keeps_clip = False

    def __init__(self, song):
        super().__init__(song)
        self.observers, self.selected_scene = [], song.scenes[0]

    @property
    def detail_clip(self):
        return self._detail_clip

    @detail_clip.setter
    def detail_clip(self, clip):
        self._detail_clip = clip
        self.selected_track = clip.track if clip else self.selected_track
        if clip and not clip.is_arrangement_clip:
            self.selected_scene = self.song.scenes[clip.track._scene_of(clip)]
        for notify in self.observers:
            notify(clip)

    def assign(self, name, value):
        if name == "selected_track" and value is not self.selected_track and not self.keeps_clip:
            self.detail_clip = None
        setattr(self, name, value)


class Song(Thing):
    GET = members(
        "root_note scale_intervals tempo session_record is_playing current_song_time "
        "clip_trigger_quantization signature_numerator signature_denominator",
        scale_mode=(12, 0, 5),
    )
    CHILDREN = members("tracks scenes view")
    CALL = members("create_scene delete_scene create_midi_track delete_track undo redo")
    tempo, session_record, removes_one_note_only = 120.0, 0, False
    #: Its time moves only by `advance`.
    is_playing = current_song_time = clip_trigger_quantization = 0
    signature_numerator = signature_denominator = 4
    #: Whether edits by a device make one undo step together. It is not known.
    merges_edits = False

    def __init__(self, scenes=8):
        super().__init__(None)
        self.tracks, self.scenes = [], [Scene(self) for _ in range(scenes)]
        self.view = View(self)
        self.root_note, self.scale_intervals, self.scale_mode = 0, [0, 2, 4, 5, 7, 9, 11], 0
        self.scene_limit = 10_000
        #: Each beat on which a clip started, with that clip.
        self.launches = []
        #: Only renaming can be undone here: each thing, with the name that it had.
        self.renamings, self._undone = [], []

    def advance(self, beats):
        self.current_song_time += beats * self.is_playing
        for track in self.tracks:
            if track.fired and track.due <= self.current_song_time:
                track.playing, track.fired, track.started = track.fired, None, track.due
                self.launches.append((track.due, track.playing))

    def undo(self):
        for _ in range(len(self.renamings) if self.merges_edits else 1):
            thing, name = self.renamings.pop()
            self._undone.append((thing, thing.name))
            thing.name = name

    def redo(self):
        while self._undone:
            thing, name = self._undone.pop()
            self.renamings.append((thing, thing.name))
            thing.name = name

    def create_midi_track(self, index):
        require(index == -1, "Only the end is simulated")
        return Track(self, "MIDI")

    def delete_track(self, index):
        require(0 <= index < len(self.tracks), "Invalid index")
        del self.tracks[index]

    def delete_scene(self, index):
        require(0 <= index < len(self.scenes) > 1, "Invalid index")
        for slot in self.scenes[index].clip_slots:
            if slot.clip:
                slot.delete_clip()
            slot.canonical_parent.clip_slots.remove(slot)
        if self.scenes.pop(index) is self.view.selected_scene:
            self.view.selected_scene = self.scenes[min(index, len(self.scenes) - 1)]

    def create_scene(self, index):
        require(len(self.scenes) < self.scene_limit, "This edition of Live has no more scenes")
        require(-1 <= index <= len(self.scenes), "Invalid index")
        index = len(self.scenes) if index == -1 else index
        self.scenes.insert(index, Scene(self))
        for track in self.tracks:
            track.clip_slots.insert(index, ClipSlot(track))
        return self.scenes[index]


class Application(Thing):
    GET = members("", average_process_usage=(12, 0))
    average_process_usage = 3.0
    CALL = members("get_major_version get_minor_version get_bugfix_version")

    def __init__(self, version):
        super().__init__(None)
        self.version = (*version, 0)

    def get_major_version(self):
        return self.version[0]

    def get_minor_version(self):
        return self.version[1]

    def get_bugfix_version(self):
        return self.version[2]
