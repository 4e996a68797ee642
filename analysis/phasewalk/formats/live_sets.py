"""Live Sets and Live Clips, read as a stream: their XML is mostly devices, and can be huge."""

import gzip
import io
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.parsers.expat import ExpatError

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.formats.safe_xml import xml_parser
from phasewalk.formats.set_bands import Placed, Track, band_of
from phasewalk.formats.set_piece import SetPiece
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip, Metre, Note, Piece
from phasewalk.music.pads import Kind, kind_named
from phasewalk.music.scales import MODES

MAX_BYTES = 200_000_000
MAX_UNPACKED = 2_000_000_000
#: For the whole Set. An Arrangement stores every copy of a clip.
MAX_SET_NOTES = 1_000_000
MAX_DEPTH = 1000
BLOCK = 1 << 22

TRACK = ["Ableton", "LiveSet", "Tracks", "MidiTrack"]
#: Clips also lie in take lanes and in the groove pool, where they do not play.
PLACES = {
    "DeviceChain/MainSequencer/ClipSlotList/ClipSlot/ClipSlot/Value/MidiClip": "session",
    "DeviceChain/MainSequencer/ClipTimeable/ArrangerAutomation/Events/MidiClip": "arrangement",
}
TEMPO = ["DeviceChain", "Mixer", "Tempo", "Manual"]
METRE = "TimeSignature/TimeSignatures/RemoteableTimeSignature"
TRACK_TAGS = ("TrackGroupId", "Manual", "SoloSink", "ClipSlot", "IsTuned")
#: Those that change which pitches sound.
MIDI_EFFECTS = ("MidiPitcher", "MidiScale", "MidiChord", "MidiRandom")
DRUM_DEVICES = ("DrumGroupDevice", "InstrumentImpulse")
SIMPLER_MODE, SLICING = ["OriginalSimpler", "Globals", "PlaybackMode"], "2"
#: Live 12.2 and later store a scale's place in the menu, not its name.
SCALE_MENU = ("major", "minor", "dorian", "mixolydian", "lydian", "phrygian", "locrian")

Attributes = Mapping[str, str]


@dataclass(eq=False)
class _Track(Track):
    slots: int = 0
    #: The MIDI effect that is being read: its depth, and its values by their paths below it.
    effect: tuple[int, dict[str, str]] | None = None
    #: It has a Drum Rack, an Impulse, or a Simpler that plays slices.
    drum_rack: bool = False
    #: It follows the Set's tuning.
    is_tuned: bool = True
    pads: dict[int, Kind] = field(default_factory=dict)
    #: The name of the pad that is being read.
    pad_name: str = ""


@dataclass
class _StoredClip:
    track: _Track
    depth: int
    scene: int | None
    #: Values by their path below the clip.
    values: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    #: Events that wait for their pitch, which follows them.
    events: list[Attributes] = field(default_factory=list)


class _Collector:
    """Picks what matters out of the elements as they pass."""

    def __init__(self) -> None:
        self.path: list[str] = []
        self.track = _Track()
        #: By id. Groups are tracks too.
        self.tracks: dict[str, _Track] = {}
        self.clip: _StoredClip | None = None
        self.clips: list[_StoredClip] = []
        self.tempo = 120.0
        self.notes = 0
        #: The Set's tuning: the cents of each step, and of its octave.
        self.steps: list[float] = []
        self.octave = 1200.0

    def start(self, tag: str, attributes: Attributes) -> None:
        path = self.path
        if not path and tag != "Ableton":
            raise PhasewalkError("is not a Live Set. Save it from Live as .als or .alc.")
        path.append(tag)
        if len(path) > MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if self.clip:
            self._in_clip(self.clip, tag, attributes)
        elif len(path) == len(TRACK) and path[:3] == TRACK[:3]:
            self.track = self.tracks[attributes.get("Id", f"at {len(self.tracks)}")] = _Track()
        elif self.track.effect:
            depth, values = self.track.effect
            values.setdefault("/".join(path[depth:]), attributes.get("Value", ""))
        elif tag in MIDI_EFFECTS and path[:4] == TRACK and "DrumBranch" not in path:
            self.track.effect = len(path), {}
        elif len(path) <= 8 and path[:3] == TRACK[:3] and tag in TRACK_TAGS:
            self._in_track("/".join(path[4:]), attributes.get("Value", ""))
        elif tag == "Manual" and path[3:] == TEMPO and path[2] in ("MasterTrack", "MainTrack"):
            self.tempo = _number(attributes["Value"], 10, 999)
        elif tag in ("EffectiveName", "ReceivingNote") and path[-3:-2] == ["DrumBranch"]:
            self._in_pad(tag, attributes.get("Value", ""))
        elif tag in ("Cents", "PseudoOctaveInCents") and path[2] == "TuningSystems":
            self._in_tuning(tag, _number(attributes["Value"], 0, 12_000))
        elif tag == "PlaybackMode" and path[-3:] == SIMPLER_MODE and path[:4] == TRACK:
            self.track.drum_rack |= attributes.get("Value") == SLICING
        elif tag in ("MidiClip", "EffectiveName", *DRUM_DEVICES) and path[:4] == TRACK:
            below = "/".join(path[4:])
            if below in PLACES:
                scene = self.track.slots if PLACES[below] == "session" else None
                self.clip = _StoredClip(self.track, len(path), scene)
                self.clips.append(self.clip)
            elif below == "Name/EffectiveName":
                self.track.name = attributes.get("Value", "")
            elif tag in DRUM_DEVICES:
                self.track.drum_rack = True

    def end(self, tag: str) -> None:
        if self.track.effect and len(self.path) == self.track.effect[0]:
            in_rack = any(name.endswith("Branch") for name in self.path)
            _follow_effect(self.track, tag, self.track.effect[1], in_rack)
            self.track.effect = None
        if self.clip and len(self.path) == self.clip.depth:
            self.clip = None
        self.path.pop()

    def _in_track(self, below: str, value: str) -> None:
        if below == "TrackGroupId" and self.tracks.get(value) is not self.track:
            self.track.group = self.tracks.get(value)
        elif below == "DeviceChain/Mixer/Speaker/Manual":
            self.track.is_muted = value == "false"
        elif below == "DeviceChain/Mixer/SoloSink":
            self.track.is_soloed = value == "true"
        elif below == "DeviceChain/MainSequencer/ClipSlotList/ClipSlot":
            self.track.slots += 1
        elif below == "IsTuned":
            self.track.is_tuned = value != "false"

    def _in_tuning(self, tag: str, cents: float) -> None:
        if tag == "Cents":
            self.steps.append(cents)
        else:
            self.octave = cents

    @property
    def tuning(self) -> tuple[int, ...]:
        """Only the steps matter, so the first is taken to lie on middle C."""
        places = (divmod(key - 60, len(self.steps)) for key in range(128)) if self.steps else ()
        return tuple(round(6000 + octave * self.octave + self.steps[n]) for octave, n in places)

    def _in_pad(self, tag: str, value: str) -> None:
        # A rack inside a pad has pads of its own, which the clip does not play.
        if self.path[:4] != TRACK or self.path.count("DrumBranch") > 1:
            return
        if tag == "EffectiveName":
            self.track.pad_name = value
        elif (kind := kind_named(self.track.pad_name)) and 0 < int(value) <= 128:
            # Live counts these notes down from 128.
            self.track.pads[128 - int(value)] = kind

    def _in_clip(self, clip: _StoredClip, tag: str, attributes: Attributes) -> None:
        if tag == "MidiNoteEvent":
            clip.events.append(attributes)
            self.notes += 1
            if self.notes > MAX_SET_NOTES or len(clip.notes) + len(clip.events) > MAX_NOTES:
                raise PhasewalkError(
                    f"has over {MAX_SET_NOTES:,} notes, or {MAX_NOTES:,} in one clip. "
                    "Export the clips that you want as MIDI."
                )
        elif tag == "MidiKey":
            pitch = int(_number(attributes["Value"], 0, 127))
            clip.notes += [_note(pitch, event) for event in clip.events]
            clip.events.clear()
        elif "Value" in attributes:
            clip.values.setdefault("/".join(self.path[clip.depth :]), attributes["Value"])


def _follow_effect(track: Track, tag: str, values: Attributes, in_rack: bool) -> None:
    if values.get("On/Manual") == "false" or track.semitones is None:
        return
    semitones = round(_number(values.get("Pitch/Manual", "0"), -128, 128))
    is_plain = tag == "MidiPitcher" and values.get("UseCurrentScale/Manual") != "true"
    # A rack's chains may each play in another key, but octaves do not change the harmony.
    if not is_plain or (in_rack and semitones % 12):
        track.semitones = None
    elif not in_rack:
        track.semitones += semitones


def read_set(path: Path) -> list[Piece]:
    """The Session and Arrangement clips, track by track. A Set with none gives an empty piece."""
    data = read_bytes(path, MAX_BYTES)
    try:
        found = _collect(data)
        tuning = found.tuning
        placed = [
            _placed(each, _clip(each, found.tempo, tuning, path.stem)) for each in found.clips
        ]
    except PhasewalkError as error:
        raise PhasewalkError(f"{path} {error}") from None
    except (ExpatError, OSError, EOFError, zlib.error, ValueError, LookupError) as error:
        raise PhasewalkError(f"{path} is damaged ({error}). Save it again from Live.") from None
    for each in placed:
        each.track.clips.append(each)
    return [
        SetPiece(
            f"{path.stem[:24]}-{number}-{each.clip.name}",
            (each.clip,),
            each.track.name,
            "arrangement" if each.scene is None else "session",
            partial(band_of, each, list(found.tracks.values())),
        )
        for number, each in enumerate(placed, 1)
    ] or [Piece(path.stem, ())]


def _collect(data: bytes) -> _Collector:
    found, parser = _Collector(), xml_parser()
    parser.StartElementHandler, parser.EndElementHandler = found.start, found.end
    packed = data.startswith(b"\x1f\x8b")
    with gzip.open(io.BytesIO(data)) if packed else io.BytesIO(data) as stream:
        # Unpacking is far quicker than parsing, and the size that gzip records can be false.
        while stream.read(BLOCK):
            if stream.tell() > MAX_UNPACKED:
                raise PhasewalkError(
                    f"unpacks to over {MAX_UNPACKED // 10**6:,} MB. "
                    "Save a copy with fewer tracks, or export the clips as MIDI."
                )
        stream.seek(0)
        while block := stream.read(BLOCK):
            parser.Parse(block, False)
    parser.Parse(b"", True)
    return found


def _number(text: str, least: float, most: float) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(f"{text} is not a number")
    return min(max(value, least), most)


def _beats(text: str) -> float:
    return _within_limit(_number(text, -math.inf, math.inf))


def _within_limit(value: float) -> float:
    if abs(value) > MAX_BEATS:
        raise PhasewalkError(f"has a clip over {MAX_BEATS:,} beats long. Crop it in Live.")
    return value


def _note(pitch: int, event: Attributes) -> Note:
    return Note(
        pitch,
        _beats(event["Time"]),
        _number(event["Duration"], 0, MAX_BEATS),
        _number(event.get("Velocity", "100"), 0, 127),
        mute=event.get("IsEnabled") == "false",
        probability=_number(event.get("Probability", "1"), 0, 1),
        velocity_deviation=_number(event.get("VelocityDeviation", "0"), -127, 127),
        release_velocity=_number(event.get("OffVelocity", "64"), 0, 127),
    )


def _clip(stored: _StoredClip, tempo: float, tuning: tuple[int, ...], file_name: str) -> Clip:
    values = stored.values
    # These two mark the region that plays, whether or not the clip loops.
    start, end = _beats(values["Loop/LoopStart"]), _beats(values["Loop/LoopEnd"])
    numerator = int(_number(values.get(f"{METRE}/Numerator", "4"), 1, 99))
    denominator = int(_number(values.get(f"{METRE}/Denominator", "4"), 1, 16))
    if denominator.bit_count() != 1:
        raise ValueError(f"{numerator}/{denominator} is no time signature")
    return Clip(
        tuple(sorted(stored.notes, key=lambda note: (note.start, note.pitch))),
        _within_limit(max(end - start, 0)),
        start,
        (Metre(numerator, denominator),),
        name=values.get("Name") or stored.track.name or file_name,
        percussion=stored.track.drum_rack,
        loops=values.get("Loop/LoopOn") == "true",
        host_scale=_scale(values),
        tempos=((0.0, tempo),),
        pads=tuple(sorted(stored.track.pads.items())) if stored.track.drum_rack else None,
        tuning=tuning if stored.track.is_tuned and not stored.track.drum_rack else (),
        track=stored.track.name,
        once=stored.scene is not None and values.get("Loop/LoopOn") != "true",
    )


def _placed(stored: _StoredClip, clip: Clip) -> Placed:
    values = stored.values
    start, end = (
        (_number(values.get(edge, "0"), 0, math.inf) for edge in ("CurrentStart", "CurrentEnd"))
        if stored.scene is None
        else (0, math.inf)
    )
    offset = _beats(values.get("Loop/StartRelative", "0")) if clip.loops else 0
    is_muted = values.get("Disabled") == "true"
    return Placed(clip, stored.track, stored.scene, start, end, offset, is_muted)


def _scale(values: Attributes) -> tuple[int, ...]:
    if values.get("IsInKey") != "true":
        return ()
    name = values.get("ScaleInformation/Name", "").lower()
    name = {str(place): mode for place, mode in enumerate(SCALE_MENU)}.get(name, name)
    root = int(values.get("ScaleInformation/Root") or values.get("ScaleInformation/RootNote") or 0)
    # Live 12 starts in C major with scale mode on, so that is no choice.
    if (root, name) == (0, "major"):
        return ()
    return tuple(sorted((root + step) % 12 for step in MODES.get(name, ())))
