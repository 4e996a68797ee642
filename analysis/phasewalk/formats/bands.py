"""Several files as one band, as a DAW exports a file for each part."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import mido
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.features.events import event_onsets
from phasewalk.features.names import read_name
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.conductor import CONDUCTED, stated_once
from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.notes import ORIGINAL, Ranked
from phasewalk.formats.midi.parser import parse_midi, strikes
from phasewalk.formats.midi.piece import MidiPiece, holds_recipe, name_event
from phasewalk.formats.midi.reader import decode_midi
from phasewalk.formats.midi.writer import encode_clips, encode_tracks
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import MAX_NOTES, Clip, Piece
from phasewalk.music.looping import repeated
from phasewalk.music.table import BEAT, playing, ticks
from phasewalk.music.take import Origin, Part, Take
from phasewalk.preparation import Request, prepare
from phasewalk.preparation.loops import Loop, find_loop

MOST_FILES = 64
#: In a longer band, a short file is a part that stops early and no loop.
LONGEST_LOOP_BARS = 32
#: MIDI's limit for the ticks in a beat.
FINEST = 32767
#: What the band's file states afresh.
LEFT_OUT = (*CONDUCTED, "end_of_track", "midi_port", "device_name", "channel_prefix")


class Member(NamedTuple):
    """One file of a band."""

    name: str
    #: Its tracks in the band's file.
    tracks: range
    #: The channel that it had, if it was moved to a free one.
    channel: int | None


class BandPiece(MidiPiece, frozen=True):
    """Its file has a conductor track, and then each member's tracks."""

    members: tuple[Member, ...]
    data: bytes
    #: What had to be settled to join them.
    remarks: tuple[str, ...]


def band_name(paths: Sequence[Path]) -> str:
    """What the files' names start with, or else the name of their folder."""
    stems = [path.stem for path in paths]
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*stems, strict=False))
    shared = "".join(letters[0] for letters in alike)
    shared = shared[: max(map(shared.rfind, " -_.")) + 1].strip(" -_.")
    folders = {path.absolute().parent for path in paths}
    return shared or (folders.pop().name if len(folders) == 1 else "") or "band"


def metres_agree(pieces: Sequence[Piece]) -> bool:
    firsts = (piece.clips[0].metres[-1] for piece in pieces)
    return len({metre.numerator / metre.denominator for metre in firsts}) == 1


def join(pieces: Sequence[Piece], name: str) -> BandPiece:
    """Each piece must have a clip. A short loop is repeated to the length of the longest."""
    if len(pieces) > MOST_FILES:
        raise PhasewalkError(f"A band has up to {MOST_FILES} files. Give fewer, or use --each.")
    files = [as_midi(piece) for piece in pieces]
    stating = [file for file in files if states(file, "time_signature")]
    if stating and not metres_agree(stating):
        raise PhasewalkError("The files are in different metres, so they are no band. Use --each.")
    # A DAW that exports no tempo may write 120 all the same.
    timed = [file for file in files if states(file, "set_tempo")] or files
    leader = max(timed, key=lambda f: (round(f.clips[0].tempo) != 120, f.clips[0].length))
    length = max(file.clips[0].length for file in files)
    longest = [clip for file in files for clip in file.clips if clip.length == length]
    loop = find_loop(prepare(longest, Request()).stems, is_song=True)
    entries = [0.0] * len(files)
    remarks = list(_tempo_remarks(timed, leader))
    for n, file in enumerate(files):
        if file.clips[0].length < length and _is_a_loop_within(file, loop):
            files[n], entries[n] = _played_round(file, loop.length), loop.start
            remarks.append(f"{file.name} plays round to fill {loop.words}.")
    resolution = shared_resolution(files)
    metred = max(stating or files, key=lambda file: file.clips[0].length)
    conductor = [(0, ORIGINAL, name_event(name))]
    for file, kinds in ((leader, {"set_tempo"}), (metred, set(CONDUCTED) - {"set_tempo"})):
        conductor += (r for t in rescaled(file, resolution) for r in t if r[2].type in kinds)
    tracks, members = _laid_out(files, entries, resolution, conductor)
    data = encode_tracks(stated_once(tracks, Clock(resolution, ((0, 120),))), resolution, 1)
    (band,) = decode_midi(data, name)
    fields = {field: getattr(band, field) for field in band.__struct_fields__}
    fields |= {"clips": _with_devices(band.clips, pieces), "recipe": None}
    return BandPiece(**fields, members=tuple(members), data=data, remarks=tuple(remarks))


def split(band: BandPiece, data: bytes) -> list[bytes]:
    """From the file of a take of the band, a file for each member and each added part."""
    parsed, files = parse_midi(data, MAX_NOTES), []
    tracks = [[(tick, ORIGINAL, message) for tick, message in track] for track in parsed.tracks]
    shared = [ranked for ranked in tracks[0] if ranked[2].type != "track_name"]
    added = range(band.members[-1].tracks.stop, len(tracks))
    for member in (*band.members, *(Member("", range(n, n + 1), None) for n in added)):
        own = [_on_channel(tracks[number], member.channel) for number in member.tracks]
        own = [[ranked for ranked in track if ranked[2].type != "midi_port"] for track in own]
        own = [own[0] + shared] if len(own) == 1 else [tracks[0], *own]
        files.append(encode_tracks(own, parsed.division, int(len(own) > 1)))
    return files


def as_midi(piece: Piece) -> MidiPiece:
    if isinstance(piece, MidiPiece):
        return piece
    return decode_midi(encode_clips(piece.clips, name=piece.name), piece.name)[0]


def _with_devices(clips: tuple[Clip, ...], pieces: Sequence[Piece]) -> tuple[Clip, ...]:
    """With what has no place in the band's file: each file's name, and a Set's racks and tuning."""
    given = [(clip, piece) for piece in pieces for clip in piece.clips if len(playing(clip))]
    if len(given) != len(clips):
        return clips
    return tuple(
        replace(
            clip, pads=was.pads, tuning=clip.tuning or was.tuning, track=was.track or piece.name
        )
        for clip, (was, piece) in zip(clips, given, strict=True)
    )


def states(file: Piece, kind: str) -> bool:
    """Whether it has such a message. Any other format states its tempo and metre."""
    if not isinstance(file, MidiPiece):
        return True
    return any(message.type == kind for track in file.tracks for _, message in track)


def _tempo_remarks(timed: Sequence[MidiPiece], leader: MidiPiece) -> Iterator[str]:
    if len({round(file.clips[0].tempo) for file in timed}) > 1:
        yield f"Their tempos differ. All play at {leader.name}'s {leader.clips[0].tempo:.4g} BPM."


def _is_a_loop_within(file: MidiPiece, loop: Loop) -> bool:
    """A file with one hit is a crash or an effect, and one that opens with a rest enters late."""
    length, second_bar = ticks(file.clips[0].length), bars_of(file.clips[0]).lines[1]
    onsets = [event_onsets(playing(clip)) for clip in file.clips]
    return (
        length > 0
        and ticks(loop.length) % length == 0
        and loop.of <= LONGEST_LOOP_BARS
        and sum(map(len, onsets)) > 1
        and any(len(own) and own[0] < second_bar for own in onsets)
    )


def _played_round(file: MidiPiece, length: float) -> MidiPiece:
    period, parts = file.clips[0].length, []
    for clip in file.clips:
        longer, origins = repeated(clip, period, length)
        parts.append(Part(longer, tuple(Origin(0, index, False) for index in origins)))
    return decode_midi(encode_take(file, Take(tuple(parts), "", 0, 0, "", period)), file.name)[0]


def shared_resolution(files: Sequence[MidiPiece]) -> int:
    """One that has every tick of every file, if MIDI allows it."""
    resolution = math.lcm(*(file.resolution if file.resolution > 0 else BEAT for file in files))
    return resolution if resolution <= FINEST else BEAT


def rescaled(file: MidiPiece, resolution: int, entry: float = 0) -> list[list[Ranked]]:
    clock = Clock(file.resolution, file.clips[0].tempos)
    return [
        [(round((clock.beat(tick) + entry) * resolution), ORIGINAL, m) for tick, m in track]
        for track in file.tracks
    ]


def _laid_out(
    files: Sequence[MidiPiece], entries: Sequence[float], resolution: int, conductor: list[Ranked]
) -> tuple[list[list[Ranked]], list[Member]]:
    """Each file starts at its entry, on channels of its own or else on a port of its own."""
    tracks, members, taken = [conductor], [], set[int]()
    end = round(max(file.clips[0].length for file in files) * resolution)
    names = [file.clips[0].name for file in files]
    for number, file in enumerate(files):
        own = [
            [r for r in track if r[2].type not in LEFT_OUT and not holds_recipe(r[2])]
            for track in rescaled(file, resolution, entries[number])
        ]
        playing_tracks = [track for track in own if any(strikes(r[2]) for r in track)]
        # What a track with no notes sets up belongs with the notes.
        setup = [r for t in own if t not in playing_tracks for r in t if not r[2].is_meta]
        own = [setup + playing_tracks[0], *playing_tracks[1:]]
        channels = {r[2].channel for track in own for r in track if hasattr(r[2], "channel")}
        free, was = sorted(set(range(16)) - taken - {DRUM_CHANNEL}), None
        if channels & taken - {DRUM_CHANNEL} and len(channels) == 1 and free:
            was, channels = channels.pop(), {free[0]}
            own = [_on_channel(track, free[0]) for track in own]
        elif channels & taken:
            own = [[(0, ORIGINAL, mido.MetaMessage("midi_port", port=number)), *t] for t in own]
        taken |= channels
        if len(own) == 1 and (label := _label(file, names)):
            own = [
                [
                    (0, ORIGINAL, name_event(label)),
                    *(r for r in own[0] if r[2].type != "track_name"),
                ]
            ]
        members.append(Member(file.name, range(len(tracks), len(tracks) + len(own)), was))
        tracks += ([*track, (end, ORIGINAL, mido.MetaMessage("end_of_track"))] for track in own)
    return tracks, members


def _label(file: MidiPiece, names: Sequence[str]) -> str:
    """The track's name if that tells its part, and else the file's: many are "Track 1"."""
    name = file.clips[0].name
    is_better = read_name(name).is_telling or not read_name(file.name).is_telling
    return name if is_better and names.count(name) == 1 else file.name


def _on_channel(track: list[Ranked], channel: int | None) -> list[Ranked]:
    return [
        (
            tick,
            rank,
            m.copy(channel=channel) if channel is not None and hasattr(m, "channel") else m,
        )
        for tick, rank, m in track
    ]
