"""The bytes of a MIDI file as messages, past the small flaws that players pass over."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import mido

from phasewalk.errors import PhasewalkError

META, END_OF_TRACK, TIME_SIGNATURE = 0xFF, 0x2F, 0x58
NOTE_OFF, NOTE_ON = 0x80, 0x90
#: System messages belong on a cable, not in a file. These have data bytes to skip.
SYSTEM_DATA = {0xF1: 1, 0xF2: 2, 0xF3: 1}
#: A file that lacks no more than its end-of-track event has lost no music.
FORGIVEN_BYTES = 4
#: A step back in time, written as an unsigned number, lies just under one of these.
WRAPS, LONGEST_STEP_BACK = (2**28, 2**32, 2**64), 2**20
#: The longest meta event whose length is one byte.
SHORT_META = 127
CUT_SHORT = "ends too early. Copy or export it again."

Timed = tuple[int, mido.Message]
Track = tuple[Timed, ...]


class Parsed(NamedTuple):
    file_type: int
    #: Ticks to a beat or, if negative, an SMPTE frame rate and the ticks to a frame.
    division: int
    #: Every message, with its time in ticks from the start.
    tracks: tuple[Track, ...]
    flaws: frozenset[str]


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
    file_type, count, division = struct.unpack_from(">HHh", data, start + 8)
    if division <= 0 and not division & 0xFF:
        raise PhasewalkError("is damaged (its ticks have no length). Export it again.")
    tracks, notes, flaws = list[Track](), 0, set[str]()
    for body, missing in _track_chunks(data, start + 14, flaws):
        track = []
        try:
            for timed in _messages(body, flaws):
                track.append(timed)
                notes += strikes(timed[1])
                if notes > most_notes:
                    raise PhasewalkError(
                        f"has over {most_notes:,} notes. Export a shorter part of it."
                    )
        except PhasewalkError:
            # Some sequencers keep their settings in a further track, which players never reach.
            if len(tracks) < count or notes > most_notes:
                raise
            flaws.add("an unreadable track after the last")
            break
        if not (track and track[-1][1].type == "end_of_track"):
            if missing > FORGIVEN_BYTES:
                raise PhasewalkError(CUT_SHORT)
            flaws.add("a missing end-of-track")
        tracks.append(merged([track]))
    if not tracks:
        raise PhasewalkError("is damaged (it has no tracks). Export it again.")
    if count > len(tracks) and not notes:
        raise PhasewalkError(CUT_SHORT)
    if count != len(tracks):
        flaws.add(f"a wrong track count ({count} stated, {len(tracks)} found)")
    return Parsed(file_type, division, tuple(tracks), frozenset(flaws))


def merged(tracks: Iterable[Iterable[Timed]]) -> Track:
    return tuple(sorted((timed for track in tracks for timed in track), key=lambda t: t[0]))


def strikes(message: mido.Message) -> bool:
    return bool(message.type == "note_on" and message.velocity > 0)


def _track_chunks(data: bytes, at: int, flaws: set[str]) -> Iterator[tuple[bytes, int]]:
    """Each track's bytes, and how many more it claims than the file has."""
    while at + 8 <= len(data):
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8])
        is_track, missing = data.startswith(b"MTrk", at), 0
        if end != len(data) and not data.startswith(b"MTrk", end):
            if is_track and not data.startswith(bytes([META, END_OF_TRACK, 0]), end - 3):
                flaws.add("a wrong track length")
            # The length may be wrong, so the next track's mark is the better guide.
            following = data.find(b"MTrk", at + 1)
            missing = end - len(data) if following < 0 else 0
            end = len(data) if following < 0 else following
        if is_track:
            yield data[at + 8 : end], missing
        at = end


def _messages(data: bytes, flaws: set[str]) -> Iterator[Timed]:
    at = time = running = 0
    try:
        while True:
            delta, at = _number(data, at)
            if delta > LONGEST_STEP_BACK:
                for wrap in WRAPS:
                    if 0 < wrap - delta <= LONGEST_STEP_BACK:
                        delta -= wrap
                        flaws.add("a negative delta time")
            time += delta
            tick, status = max(time, 0), data[at]
            if status < 0x80:
                status = running
            else:
                at += 1
            if not status:
                raise PhasewalkError("is damaged (an event has no status). Export it again.")
            if status < 0xF0:
                running, size = status, 1 if 0xC0 <= status < 0xE0 else 2
                first, last = data[at], data[at + size - 1]
                if first | last > 127:
                    flaws.add("a data byte over 127")
                yield tick, _channel_message(status, first, last, size)
            elif status == META:
                kind = data[at]
                size, at = _number(data, at + 1)
                if kind == END_OF_TRACK:
                    if at + size + 4 > len(data) or not _is_one_track(data):
                        yield tick, mido.MetaMessage("end_of_track")
                        return
                    flaws.add("an end-of-track in mid-track")
                elif meta := _meta_message(kind, data[at : at + size], flaws):
                    yield tick, meta
            elif status in (0xF0, 0xF7):
                size, at = _number(data, at)
                payload = data[at : at + size].removeprefix(b"\xf0").removesuffix(b"\xf7")
                if payload.isascii():
                    yield tick, mido.Message("sysex", data=payload)
                else:
                    flaws.add("a SysEx message with a byte over 127")
            else:
                size = SYSTEM_DATA.get(status, 0)
                flaws.add("a system message")
            at += size
    except IndexError:
        return


def _is_one_track(data: bytes) -> bool:
    """Whether what follows an end-of-track is more of the track, and not padding."""
    return data.endswith(bytes([META, END_OF_TRACK, 0]))


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A variable-length number, and the place after it."""
    value = 0
    for place in range(at, at + 10):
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


def _meta_message(kind: int, data: bytes, flaws: set[str]) -> mido.MetaMessage | None:
    """None for one that makes no sense, such as a key of nine sharps."""
    if kind == TIME_SIGNATURE and len(data) in (2, 3):
        # Only the metronome's settings are missing.
        data += bytes([24, 8])[len(data) - 2 :]
        flaws.add("a short time signature")
    try:
        meta = _decoded_meta(kind, data)
    except (ValueError, LookupError, mido.KeySignatureError):
        meta = None
    if (
        meta is None
        or (meta.type == "set_tempo" and not meta.tempo)
        or (meta.type == "time_signature" and not (meta.numerator and meta.denominator <= 64))
    ):
        names = {0x51: "tempo", TIME_SIGNATURE: "time signature", 0x59: "key signature"}
        flaws.add(f"an impossible {names.get(kind, 'meta event')}")
        return None
    return meta


def _decoded_meta(kind: int, data: bytes) -> mido.MetaMessage:
    """mido misreads some lengths of two bytes, such as 128, so it sees only the start."""
    start = data[:SHORT_META]
    meta = mido.MetaMessage.from_bytes([META, kind, len(start), *start])
    if len(data) > SHORT_META:
        text = data.decode("latin-1")
        for field, whole in (("text", text), ("name", text), ("data", tuple(data))):
            if hasattr(meta, field):
                setattr(meta, field, whole)
    return meta
