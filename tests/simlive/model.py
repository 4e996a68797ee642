"""The part of Live's object model that a device can reach."""

import json

from tests.simlive.clip import Clip, Groove
from tests.simlive.history import History
from tests.simlive.things import Thing, members, require

#: In beats of 4/4, for each value of the Set's launch quantisation, from None to 1/32.
QUANTA = (0, 32, 16, 8, 4, 2, 4 / 3, 1, 2 / 3, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8)
ONE_BAR = QUANTA.index(4)
#: A Simpler's playback modes.
CLASSIC, ONE_SHOT, SLICING = range(3)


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
        if self.song.quirks.new_clips_have_a_groove:
            self.clip.groove = self.song.grooves[0]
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
    SET = members("value")
    GET = SET | members("original_name automation_state")
    automation_state = 0


def add_effect(holder, class_name, **values):
    device = Device(holder)
    device.class_name, device.parameters = class_name, [DeviceParameter(device) for _ in values]
    for parameter, pair in zip(device.parameters, values.items(), strict=True):
        parameter.original_name, parameter.value = pair
    holder.devices.insert(0, device)
    return device


class SimplerDevice(Device):
    GET = Device.GET | members("playback_mode")
    class_name = "OriginalSimpler"

    def __init__(self, holder, playback_mode=CLASSIC):
        super().__init__(holder)
        self.playback_mode = playback_mode
        holder.devices.append(self)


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
        return lay(self, Clip(self, length), start_time)


def lay(lane, clip, start_time):
    require(0 <= start_time <= 1_576_800 and clip.length > 0, "Invalid time")
    clip.start_time = start_time
    # Live would keep the ends that stick out. Losing them too makes any cut plain to see.
    apart = [other for other in lane.arrangement_clips if not overlap(other, clip)]
    lane.arrangement_clips = sorted([*apart, clip], key=lambda each: each.start_time)
    return clip


def overlap(a, b):
    return a.end_time > b.start_time + 1e-9 and b.end_time > a.start_time + 1e-9


class Track(Thing):
    SET = members("name mute")
    GET = SET | members(
        "has_midi_input is_frozen is_foldable playing_slot_index fired_slot_index solo "
        "muted_via_solo"
    )
    CHILDREN = members("clip_slots arrangement_clips devices group_track", take_lanes=(12, 2))
    CALL = members(
        "duplicate_clip_to_arrangement delete_clip",
        create_take_lane=(12, 2),
        create_midi_clip=(12, 1, 10),
    )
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

    def create_midi_clip(self, start_time, length):
        self.require_writable()
        require(not (self.song.record_mode and self.song.is_playing), "The track is recording")
        clip = Clip(self, length)
        clip.looping = int(self.song.quirks.new_arrangement_clips_loop)
        if self.song.quirks.new_clips_have_a_groove:
            clip.groove = self.song.grooves[0]
        return lay(self, clip, start_time)

    def duplicate_clip_to_arrangement(self, clip, destination_time):
        require(isinstance(clip, Clip), "Invalid clip")
        require(not (self.is_frozen or self.is_foldable), "The track cannot be written to")
        require(self.has_midi_input == clip.is_midi_clip, "Incompatible track")
        twin = clip.copy_into(self)
        twin.start_time = destination_time
        if clip.is_arrangement_clip:
            covers = any(overlap(twin, other) for other in self.arrangement_clips)
            assert not covers, "Live crashes when a copy of an Arrangement clip covers a clip"
        else:
            twin._span = clip.loop_end - min(clip.start_marker, clip.loop_start)
        return lay(self, twin, destination_time)

    def delete_clip(self, clip):
        require(clip in self.arrangement_clips, "The clip is not on this track's main lane")
        require(not self.is_frozen, "The track is frozen")
        if self.song.view.detail_clip is clip:
            self.song.view.detail_clip = None
        self.arrangement_clips.remove(clip)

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

    def fire(self, force_legato=0, can_select_scene_on_launch=1):
        require(not force_legato, "Legato is not simulated")
        if can_select_scene_on_launch:
            self.song.view.assign("selected_scene", self)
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
    SET = members("detail_clip selected_track selected_scene")
    CHILDREN = SET | members("highlighted_clip_slot")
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
        is_in_session = not (self.detail_clip and self.detail_clip.is_arrangement_clip)
        if name == "selected_scene" and is_in_session and self.selected_track in self.song.tracks:
            self.detail_clip = value.clip_slots[self.song.tracks.index(self.selected_track)].clip
        setattr(self, name, value)


class TuningSystem(Thing):
    """Max gets its dictionaries as JSON. No track shows whether it bypasses the tuning."""

    GET = members("note_tunings pseudo_octave_in_cents lowest_note reference_pitch")
    lowest_note = json.dumps({"index_in_octave": 0, "octave": -2})
    reference_pitch = json.dumps({"index_in_octave": 0, "octave": 3, "frequency": 261.63})

    def __init__(self, song, steps, octave=1200.0):
        super().__init__(song)
        self.note_tunings, self.pseudo_octave_in_cents = json.dumps({"note_tunings": steps}), octave
        song.tuning_system = self


class CuePoint(Thing):
    GET = members("name time")
    SET = members("", name=(12, 0))

    def __init__(self, song, time, name=""):
        super().__init__(song)
        self.time, self.name = time, name or str(len(song.cue_points) + 1)
        # In the order in which they were added.
        song.cue_points.append(self)


class Song(Thing):
    SET = members("current_song_time")
    GET = SET | members(
        "root_note scale_intervals tempo session_record is_playing song_length back_to_arranger "
        "clip_trigger_quantization signature_numerator signature_denominator can_redo record_mode",
        scale_mode=(12, 0, 5),
    )
    CHILDREN = members("tracks scenes view cue_points", tuning_system=(12, 1))
    CALL = members(
        "create_scene delete_scene create_midi_track delete_track undo redo set_or_delete_cue"
    )
    tempo, session_record, record_mode, removes_one_note_only = 120.0, 0, 0, False
    tuning_system = None
    #: Its time moves only by `advance`.
    is_playing = current_song_time = clip_trigger_quantization = 0
    signature_numerator = signature_denominator = 4
    #: Whether edits by a device make one undo step together. It is not known.
    merges_edits = False

    def __init__(self, scenes, quirks):
        super().__init__(None)
        self.tracks, self.scenes = [], [Scene(self) for _ in range(scenes)]
        self.view, self.quirks, self.history = View(self), quirks, History()
        self.grooves = [Groove(self), Groove(self)]
        # As Live 12 starts.
        self.root_note, self.scale_intervals, self.scale_mode = 0, [0, 2, 4, 5, 7, 9, 11], 1
        self.scene_limit = 10_000
        #: Each beat on which a clip started, with that clip.
        self.launches = []
        #: `late` holds what has been asked for, and has yet to happen.
        self.cue_points, self.late = [], []

    @property
    def back_to_arranger(self):
        return int(any(track.playing for track in self.tracks))

    @property
    def song_length(self):
        """Live adds some beats to this, but does not say how many."""
        ends = (clip.end_time for track in self.tracks for clip in track.arrangement_clips)
        return max([0, *ends, *(cue.time for cue in self.cue_points)])

    def assign(self, name, value):
        assert not self.is_playing, "The music jumps when the playhead is moved"
        require(0 <= value <= self.song_length, "Cannot set the song time behind the song length")
        self._soon(lambda: setattr(self, name, value))

    def set_or_delete_cue(self):
        time = self.current_song_time
        there = [cue for cue in self.cue_points if cue.time == time]
        self._soon(lambda: self.cue_points.remove(there[0]) if there else CuePoint(self, time))

    def _soon(self, act):
        if self.quirks.locators_come_late:
            self.late.append(act)
        else:
            act()

    @property
    def can_redo(self):
        return int(bool(self.history.undone))

    def advance(self, beats):
        self.current_song_time += beats * self.is_playing
        for track in self.tracks:
            if track.fired and track.due <= self.current_song_time:
                track.playing, track.fired, track.started = track.fired, None, track.due
                self.launches.append((track.due, track.playing))
            clip = track.playing
            if (
                clip
                and clip.follow_action
                and track.started + clip.length <= self.current_song_time
            ):
                track.playing = None

    def undo(self):
        for _ in range(len(self.history.done) if self.merges_edits else 1):
            self.history.undo()

    def redo(self):
        for _ in range(len(self.history.undone) if self.merges_edits else 1):
            self.history.redo()

    def create_midi_track(self, index):
        require(index == -1, "Only the end is simulated")
        return Track(self, "MIDI")

    def delete_track(self, index):
        require(0 <= index < len(self.tracks), "Invalid index")
        if self.view.selected_track is self.tracks.pop(index):
            self.view.detail_clip = self.view.selected_track = None
            self.view.highlighted_clip_slot = None

    def delete_scene(self, index):
        require(0 <= index < len(self.scenes) > 1, "Invalid index")
        for slot in self.scenes[index].clip_slots:
            if slot.clip:
                slot.delete_clip()
            slot.canonical_parent.clip_slots.remove(slot)
        if self.scenes.pop(index) is self.view.selected_scene:
            self.view.assign("selected_scene", self.scenes[min(index, len(self.scenes) - 1)])

    def create_scene(self, index):
        require(len(self.scenes) < self.scene_limit, "This edition of Live has no more scenes")
        require(-1 <= index <= len(self.scenes), "Invalid index")
        index = len(self.scenes) if index == -1 else index
        self.scenes.insert(index, Scene(self))
        for track in self.tracks:
            track.clip_slots.insert(index, ClipSlot(track))
        if self.quirks.new_scenes_are_selected:
            self.view.assign("selected_scene", self.scenes[index])
        return self.scenes[index]


class ApplicationView(Thing):
    GET = members("focused_document_view")
    focused_document_view = "Session"


class Application(Thing):
    CHILDREN = members("view")
    GET = members("", average_process_usage=(12, 0))
    average_process_usage = 3.0
    CALL = members("get_major_version get_minor_version get_bugfix_version")

    def __init__(self, version):
        super().__init__(None)
        self.version, self.view = (*version, 0), ApplicationView(self)

    def get_major_version(self):
        return self.version[0]

    def get_minor_version(self):
        return self.version[1]

    def get_bugfix_version(self):
        return self.version[2]
