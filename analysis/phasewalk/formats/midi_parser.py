"""The bytes of a MIDI file as messages, past the small flaws that players pass over."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import mido

from phasewalk.errors import PhasewalkError

META, END_OF_TRACK = 0xFF, 0x2F
NOTE_OFF, NOTE_ON = 0x80, 0x90
#: System messages belong on a cable, not in a file. These have data bytes to skip.
SYSTEM_DATA = {0xF1: 1, 0xF2: 2, 0xF3: 1}
#: A file that lacks no more than its end-of-track event has lost no music.
FORGIVEN_BYTES = 4
CUT_SHORT = "ends too early. Copy or export it again."

Timed = tuple[int, mido.Message]


class Parsed(NamedTuple):
    file_type: int
    resolution: int
    #: Every message, with its time in ticks from the start.
    tracks: tuple[tuple[Timed, ...], ...]


def parse_midi(data: bytes, most_notes: int) -> Parsed:
    if not data:
        raise PhasewalkError("is empty. Export it again as a MIDI file.")
    # RIFF and MacBinary wrap the file in a header of their own.
    start = data.find(b"MThd", 0, 256)
    if start < 0:
        raise PhasewalkError(
            "is not a MIDI file. Give a MIDI file, a Live Set or a score, with its usual suffix."
        )
    if len(data) < start + 22:
        raise PhasewalkError(CUT_SHORT)
    file_type, _, resolution = struct.unpack_from(">HHh", data, start + 8)
    if resolution <= 0:
        raise PhasewalkError("is not timed in beats. Export it with bars and beats, not SMPTE.")
    tracks, notes = [], 0
    for body, missing in _track_chunks(data, start + 14):
        track = []
        for timed in _messages(body):
            track.append(timed)
            notes += timed[1].type == "note_on" and timed[1].velocity > 0
            if notes > most_notes:
                raise PhasewalkError(f"has over {most_notes:,} notes. Export a shorter part of it.")
        if missing > FORGIVEN_BYTES and not (track and track[-1][1].type == "end_of_track"):
            raise PhasewalkError(CUT_SHORT)
        tracks.append(tuple(track))
    if not tracks:
        raise PhasewalkError("is damaged (it has no tracks). Export it again.")
    return Parsed(file_type, resolution, tuple(tracks))


def _track_chunks(data: bytes, at: int) -> Iterator[tuple[bytes, int]]:
    """Each track's bytes, and how many more it claims than the file has."""
    while at + 8 <= len(data):
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8])
        is_track, missing = data.startswith(b"MTrk", at), 0
        if end != len(data) and not data.startswith(b"MTrk", end):
            # The length may be wrong, so the next track's mark is the better guide.
            following = data.find(b"MTrk", at + 1)
            missing = end - len(data) if following < 0 else 0
            end = len(data) if following < 0 else following
        if is_track:
            yield data[at + 8 : end], missing
        at = end


def _messages(data: bytes) -> Iterator[Timed]:
    at = tick = running = 0
    try:
        while True:
            delta, at = _number(data, at)
            tick += delta
            status = data[at]
            if status < 0x80:
                status = running
            else:
                at += 1
            if not status:
                raise PhasewalkError("is damaged (an event has no status). Export it again.")
            if status < 0xF0:
                running, size = status, 1 if 0xC0 <= status < 0xE0 else 2
                yield tick, _channel_message(status, data[at], data[at + size - 1], size)
            elif status == META:
                kind, first = data[at], at
                size, at = _number(data, at + 1)
                if meta := _meta_message(data[first : at + size]):
                    yield tick, meta
                if kind == END_OF_TRACK:
                    return
            elif status in (0xF0, 0xF7):
                size, at = _number(data, at)
                payload = data[at : at + size].removeprefix(b"\xf0").removesuffix(b"\xf7")
                if payload.isascii():
                    yield tick, mido.Message("sysex", data=payload)
            else:
                size = SYSTEM_DATA.get(status, 0)
            at += size
    except IndexError:
        return


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A variable-length number, and the place after it."""
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    raise PhasewalkError("is damaged (a number never ends). Export it again.")


def _channel_message(status: int, first: int, last: int, size: int) -> mido.Message:
    first, last, kind = min(first, 127), min(last, 127), status & 0xF0
    if kind not in (NOTE_OFF, NOTE_ON):
        return mido.Message.from_bytes([status, first, last][: size + 1])
    name = "note_on" if kind == NOTE_ON else "note_off"
    return mido.Message(name, skip_checks=True, channel=status & 15, note=first, velocity=last)


def _meta_message(event: bytes) -> mido.MetaMessage | None:
    """None for one that makes no sense, such as a key of nine sharps."""
    try:
        return mido.MetaMessage.from_bytes([META, *event])
    except (ValueError, LookupError, mido.KeySignatureError):
        return None
