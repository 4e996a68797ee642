"""A clip in Live, and its notes."""

import copy

from tests.simlive.things import Thing, ids, members, require

NOTE_DEFAULTS = {
    "velocity": 100.0,
    "mute": 0,
    "probability": 1.0,
    "velocity_deviation": 0.0,
    "release_velocity": 64.0,
}


class Groove(Thing):
    pass


class Clip(Thing):
    SET = members(
        "name color looping loop_start loop_end start_marker end_marker "
        "signature_numerator signature_denominator launch_quantization launch_mode legato "
        "velocity_amount muted groove"
    )
    GET = SET | members(
        "is_midi_clip is_recording is_overdubbing is_playing is_arrangement_clip length "
        "has_envelopes has_groove start_time end_time playing_position"
    )
    CHILDREN = members("groove")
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
        self.launch_quantization = self.launch_mode = self.legato = self.velocity_amount = 0
        self.groove = None
        #: The API does not show it. The one Follow Action here is "stop", after a lap.
        self.follow_action = None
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
    def has_groove(self):
        return int(self.groove is not None)

    @property
    def is_arrangement_clip(self):
        return int("clip" not in self.canonical_parent.CHILDREN)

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
        return holder if "clip_slots" in holder.CHILDREN else holder.canonical_parent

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
            note = {"note_id": next(ids), **NOTE_DEFAULTS, **given}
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

    def remove_notes_by_id(self, *note_ids):
        require(set(note_ids) <= {note["note_id"] for note in self.notes}, "Unknown note id")
        gone = set(note_ids[:1] if self.song.removes_one_note_only else note_ids)
        self.notes = [note for note in self.notes if note["note_id"] not in gone]

    def copy_into(self, parent):
        twin = copy.copy(self)
        Thing.__init__(twin, parent)
        renumbered = {note["note_id"]: next(ids) for note in self.notes}
        twin.notes = [note | {"note_id": renumbered[note["note_id"]]} for note in self.notes]
        twin.expression = {renumbered[old]: value for old, value in self.expression.items()}
        return twin
