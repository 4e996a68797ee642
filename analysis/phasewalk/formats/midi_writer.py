"""Writes a take as an edited copy of its source file, or bare clips as a new file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

import mido
from msgspec.structs import replace

from phasewalk.formats.midi import (
    DRUM_CHANNEL,
    RECIPE_MARK,
    SUSTAIN_PEDAL,
    Lane,
    MidiPiece,
    holds_recipe,
)
from phasewalk.formats.midi_parser import Timed
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT, whole
from phasewalk.music.take import Part, Take

# The order within one tick: a new note must follow the program change that it plays with, and
# must not be cut by the release of the note before it.
NEW_RELEASE, ORIGINAL, NEW_STRIKE = range(3)

REPEATED = (
    *("control_change", "program_change", "pitchwheel", "aftertouch", "polytouch"),
    *("set_tempo", "time_signature", "key_signature"),
)

Ranked = tuple[int, int, mido.Message]


def encode_take(piece: MidiPiece, take: Take) -> bytes:
    """The source file with the take's notes and recipe. All else stays, in its order."""
    dropped: list[set[int]] = [set() for _ in piece.tracks]
    added: list[list[Ranked]] = [[] for _ in piece.tracks]
    for lane, clip, part in zip(piece.lanes, piece.clips, take.parts, strict=True):
        stale, fresh = _edits(piece.tracks[lane.track], lane, clip, part)
        dropped[lane.track] |= stale
        added[lane.track] += _note_messages(fresh, lane.channel, piece.resolution)
    added[0].append((0, ORIGINAL, mido.MetaMessage("text", text=RECIPE_MARK + take.recipe)))
    tracks = [
        [
            (tick, ORIGINAL, message)
            for place, (tick, message) in enumerate(track)
            if place not in stale and not holds_recipe(message)
        ]
        for track, stale in zip(piece.tracks, dropped, strict=True)
    ]
    end = whole(take.parts[0].clip.length * piece.resolution)
    if take.period:
        tracks = [
            _played_round(track, whole(take.period * piece.resolution), end) for track in tracks
        ]
    if take.parts[0].clip.length != piece.clips[0].length:
        added[0].append((end, ORIGINAL, mido.MetaMessage("end_of_track")))
    merged = [track + fresh for track, fresh in zip(tracks, added, strict=True)]
    return _encode(merged, piece.resolution, piece.file_type)


def _played_round(track: Sequence[Ranked], period: int, end: int) -> list[Ranked]:
    """The track up to `end`, with its controllers, tempos and signatures repeated every period."""
    repeating = [entry for entry in track if entry[2].type in REPEATED and entry[0] <= period]
    played = [
        (min(tick, end), rank, m)
        for tick, rank, m in track
        if tick < end or m.type.startswith("note")
    ]
    played += [
        (start + tick, rank, message)
        for start in range(period, end, period)
        for tick, rank, message in repeating
        if start + tick < end
    ]
    played.sort(key=lambda entry: entry[0])
    # Nothing is left hanging where the take is cut off.
    last = {
        (m.type, m.channel): m
        for _, _, m in played
        if m.type == "pitchwheel" or m.is_cc(SUSTAIN_PEDAL)
    }
    rests = [m.copy(**{"value" if m.is_cc() else "pitch": 0}) for m in last.values()]
    played += [
        (end, ORIGINAL, rest) for rest, was in zip(rests, last.values(), strict=True) if rest != was
    ]
    return [*played, (end, ORIGINAL, mido.MetaMessage("end_of_track"))]


def encode_clips(clips: Sequence[Clip], recipe: str | None = None) -> bytes:
    """A file of what the clips play, one track each, in the metre and length of the first."""
    first = clips[0]
    header = [(whole(first.length * BEAT), mido.MetaMessage("end_of_track"))]
    header += [
        (
            max(0, whole((start - first.start) * BEAT)),
            mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm)),
        )
        for start, bpm in first.tempos
        if start < first.end
    ]
    for metre in first.metres:
        signature = mido.MetaMessage(
            "time_signature", numerator=metre.numerator, denominator=metre.denominator
        )
        if metre.start < first.end:
            header.append((max(0, whole((metre.start - first.start) * BEAT)), signature))
    if recipe:
        header.append((0, mido.MetaMessage("text", text=RECIPE_MARK + recipe)))
    channels = cycle(channel for channel in range(16) if channel != DRUM_CHANNEL)
    tracks = [_track(clip, DRUM_CHANNEL if clip.percussion else next(channels)) for clip in clips]
    tracks[0] += [(tick, ORIGINAL, message) for tick, message in header]
    return _encode(tracks, BEAT, 0)


def _track(clip: Clip, channel: int) -> list[Ranked]:
    name = mido.MetaMessage("track_name", name=clip.name.encode("utf-8").decode("latin-1"))
    notes = [
        replace(note, start=note.start - clip.start, duration=min(note.end, clip.end) - note.start)
        for note in clip.notes
        if clip.start <= note.start < clip.end and not note.mute
    ]
    pedal = mido.Message("control_change", channel=channel, control=SUSTAIN_PEDAL)
    presses = [
        (whole((min(time, clip.end) - clip.start) * BEAT), ORIGINAL, pedal.copy(value=value))
        for span in clip.pedal
        if clip.start <= span[0] < clip.end
        for time, value in zip(span, (127, 0), strict=True)
    ]
    return [(0, ORIGINAL, name), *presses, *_note_messages(notes, channel, BEAT)]


def _edits(
    track: Sequence[Timed], lane: Lane, source: Clip, part: Part
) -> tuple[set[int], list[Note]]:
    """The places of the messages to remove, and the notes to write afresh."""
    indexes = [
        origin.index if not origin.changed and note == source.notes[origin.index or 0] else None
        for note, origin in zip(part.clip.notes, part.origins, strict=True)
    ]
    if None not in indexes and len(indexes) == len(lane.places):
        return set(), []
    # Stray releases go and missing ones are written, or new notes would pair up wrongly.
    stale = {
        place
        for place, (_, message) in enumerate(track)
        if message.type in ("note_on", "note_off") and message.channel == lane.channel
    }
    fresh = []
    for note, index in zip(part.clip.notes, indexes, strict=True):
        on, off = (0, None) if index is None else lane.places[index]
        if off is None or on not in stale:
            fresh.append(note)
        else:
            stale -= {on, off}
    return stale, fresh


def _note_messages(notes: Iterable[Note], channel: int, resolution: int) -> Iterator[Ranked]:
    for note in notes:
        start, end = whole(note.start * resolution), whole(note.end * resolution)
        key = {"channel": channel, "note": int(note.pitch)}
        velocity = max(1, whole(note.velocity))
        yield start, NEW_STRIKE, mido.Message("note_on", velocity=velocity, **key)
        release = mido.Message("note_off", velocity=whole(note.release_velocity), **key)
        yield max(end, start + 1), NEW_RELEASE, release


def _encode(tracks: Sequence[Sequence[Ranked]], resolution: int, file_type: int) -> bytes:
    # Some files claim type 0 with several tracks, which mido will read but not write.
    file_type = file_type if file_type == 2 or len(tracks) == file_type + 1 else 1
    file = mido.MidiFile(type=file_type, ticks_per_beat=resolution)
    for ranked in tracks:
        track, now = file.add_track(), 0
        for tick, _, message in sorted(ranked, key=lambda entry: entry[:2]):
            if message.type not in mido.messages.specs.REALTIME_TYPES:
                track.append(message.copy(skip_checks=True, time=tick - now))
                now = tick
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()
