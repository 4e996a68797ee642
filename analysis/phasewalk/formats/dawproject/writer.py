"""Writes a take as a DAWproject: a zip of two XML files. All times are in beats."""

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from msgspec.structs import replace

from phasewalk.formats.dawproject.controllers import Automation, automation_of
from phasewalk.formats.midi.piece import RECIPE_MARK, channels_of
from phasewalk.music.bars import bar_length
from phasewalk.music.clip import Clip, Metre, Note, Piece
from phasewalk.music.form import Section
from phasewalk.music.table import ticks
from phasewalk.music.take import Take
from phasewalk.version import RELEASE

#: XML cannot hold these, even as character references.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def encode_project(piece: Piece, take: Take, clips: Sequence[Clip]) -> bytes:
    """`clips` are the take's parts as they are played. The first gives the tempos and metres."""
    metadata = Element("MetaData")
    SubElement(metadata, "Title").text = _text(piece.name)
    SubElement(metadata, "Comment").text = _text(RECIPE_MARK + take.recipe)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, root in (("metadata", metadata), ("project", _project(piece, take, clips))):
            # A ZipInfo has a fixed date, so that one take always gives the same bytes.
            entry = zipfile.ZipInfo(f"{name}.xml")
            entry.external_attr = 0o644 << 16
            data = tostring(root, encoding="UTF-8", xml_declaration=True)
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _project(piece: Piece, take: Take, clips: Sequence[Clip]) -> Element:
    """The schema sets the order of the elements."""
    project, tempos, metres = (
        Element("Project", version="1.0"),
        _tempos(clips[0]),
        _metres(clips[0]),
    )
    _add(project, "Application", name="Phasewalk", version=RELEASE)
    transport = _add(project, "Transport")
    _add(transport, "Tempo", id="tempo", name="Tempo", unit="bpm", value=tempos[0][1])
    _add(transport, "TimeSignature", id="metre", **_signature(metres[0]))
    structure, arrangement = _add(project, "Structure"), _add(project, "Arrangement")
    lanes = _add(arrangement, "Lanes", timeUnit="beats")
    channels = channels_of(Piece("", tuple(clips)))
    for n, (clip, automation) in enumerate(
        zip(clips, automation_of(piece, take, clips), strict=True)
    ):
        name, track = clip.name or f"Part {n + 1}", f"track{n + 1}"
        _add_track(structure, track, name, "notes", role="regular", destination="master-channel")
        own = _add(lanes, "Lanes", track=track)
        whole = Section(name, 1, 0, 0.0, clip.length)
        _add_clips(_add(own, "Clips"), clip, take.sections or [whole], channels[n])
        _add_automation(own, automation, channels[n])
    _add_track(structure, "master", "Master", "audio notes", role="master")
    if take.sections:
        markers = _add(arrangement, "Markers", timeUnit="beats")
        for section in take.sections:
            _add(markers, "Marker", time=section.start, name=section.name)
    if len(tempos) > 1:
        points = _add(arrangement, "TempoAutomation", timeUnit="beats", unit="bpm")
        _add(points, "Target", parameter="tempo")
        _add_points(points, tempos)
    if len(metres) > 1:
        points = _add(arrangement, "TimeSignatureAutomation", timeUnit="beats")
        _add(points, "Target", parameter="metre")
        for metre in metres:
            _add(points, "TimeSignaturePoint", time=metre.start, **_signature(metre))
    return project


def _add_track(structure: Element, key: str, name: str, content: str, **routing: str) -> None:
    track = _add(structure, "Track", id=key, name=name, contentType=content, loaded="true")
    channel = _add(track, "Channel", id=f"{key}-channel", audioChannels=2, solo="false", **routing)
    _add(channel, "Mute", name="Mute", value="false")
    _add(channel, "Pan", name="Pan", unit="normalized", min=0, max=1, value=0.5)
    _add(channel, "Volume", name="Volume", unit="linear", min=0, max=2, value=1)


def _add_clips(parent: Element, clip: Clip, sections: Sequence[Section], channel: int) -> None:
    starts = [ticks(section.start) for section in sections]
    held: list[list[Note]] = [[] for _ in sections]
    for note in _played(clip):
        held[bisect_right(starts, ticks(note.start)) - 1].append(note)
    playing = [(section, notes) for section, notes in zip(sections, held, strict=True) if notes]
    stops = [section.start for section, _ in playing[1:]] + [clip.length]
    for (section, notes), stop in zip(playing, stops, strict=False):
        # A DAW ends a note with its clip, so the clip lasts as long as there is room.
        ringing = min(max(note.end for note in notes), stop) - section.start
        times = {"time": section.start, "duration": max(section.length, ringing), "playStart": 0}
        holder = _add(_add(parent, "Clip", name=section.name, **times), "Notes")
        for note in notes:
            _add(
                holder,
                "Note",
                time=max(note.start - section.start, 0),
                duration=note.duration,
                channel=channel,
                key=note.pitch,
                vel=max(note.velocity, 1) / 127,
                rel=note.release_velocity / 127,
            )


def _played(clip: Clip) -> Iterator[Note]:
    """In order, and timed from the clip's start."""
    for note in sorted(clip.notes, key=lambda note: (note.start, note.pitch)):
        if clip.start <= note.start < clip.end and not note.mute:
            duration = min(note.end, clip.end) - note.start
            yield replace(note, start=note.start - clip.start, duration=duration)


def _add_automation(lanes: Element, automation: Automation, channel: int) -> None:
    for (expression, controller), values in automation.items():
        points = _add(lanes, "Points", unit="normalized")
        number = {} if controller is None else {"controller": controller}
        _add(points, "Target", expression=expression, channel=channel, **number)
        _add_points(points, values)


def _add_points(points: Element, values: Sequence[tuple[float, float]]) -> None:
    for time, value in values:
        _add(points, "RealPoint", time=time, value=value, interpolation="hold")


def _tempos(clip: Clip) -> list[tuple[float, float]]:
    """Only where it changes. MIDI stores 90 BPM as 89.99996, which is rounded back."""
    stated = {max(at - clip.start, 0): round(bpm, 3) for at, bpm in clip.tempos if at < clip.end}
    changes: list[tuple[float, float]] = []
    for time, bpm in stated.items():
        if not changes or changes[-1][1] != bpm:
            changes.append((time, bpm))
    return changes or [(0, clip.tempo)]


def _metres(clip: Clip) -> list[Metre]:
    """Only where it changes, or starts a new bar early."""
    stated = {max(m.start - clip.start, 0): m for m in clip.metres if m.start < clip.end}
    changes: list[Metre] = []
    for time, metre in stated.items():
        last = changes[-1] if changes else None
        is_same = last and _signature(last) == _signature(metre)
        if not (last and is_same and ticks(time - last.start) % bar_length(last) == 0):
            changes.append(replace(metre, start=time))
    return changes or [clip.metres[0]]


def _signature(metre: Metre) -> dict[str, int]:
    return {"numerator": metre.numerator, "denominator": metre.denominator}


def _add(parent: Element, tag: str, **attributes: str | float) -> Element:
    return SubElement(parent, tag, {name: _text(value) for name, value in attributes.items()})


def _text(value: str | float) -> str:
    if isinstance(value, str):
        return NOT_XML.sub("\ufffd", value)
    return f"{value:.6f}".rstrip("0").rstrip(".")
