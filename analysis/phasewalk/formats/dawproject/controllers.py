"""The controllers of each part of a take, as automation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.looping import AT_FIRST, NO_LEVELS, looped_tracks
from phasewalk.formats.midi.notes import ORIGINAL
from phasewalk.formats.midi.parser import Timed, Track
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.switches import SUSTAIN_PEDAL
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.take import Take


class Target(NamedTuple):
    #: In the format's own words.
    expression: str
    controller: int | None = None


#: Each point is a beat and a value from 0 to 1, which holds until the next.
Automation = dict[Target, list[tuple[float, float]]]
PEDAL = Target("channelController", SUSTAIN_PEDAL)


def automation_of(piece: Piece, take: Take, clips: Sequence[Clip]) -> list[Automation]:
    """For each of the take's clips. Only a MIDI file has more than the sustain pedal."""
    found = list(_from_file(piece, take)) if isinstance(piece, MidiPiece) else []
    found += [{} for _ in clips[len(found) :]]
    return [_pedalling(clip) | own for clip, own in zip(clips, found, strict=True)]


def _pedalling(clip: Clip) -> Automation:
    points = [
        (min(time, clip.end) - clip.start, value)
        for span in clip.pedal
        if clip.start <= span[0] < clip.end
        for time, value in zip(span, (1.0, 0.0), strict=True)
    ]
    return {PEDAL: _from_rest(points, 0.0)} if points else {}


def _from_file(piece: MidiPiece, take: Take) -> Iterator[Automation]:
    clip = take.parts[0].clip
    clock = Clock(piece.resolution, clip.tempos)
    tracks = [[(tick, ORIGINAL, m) for tick, m in track if _level(m)] for track in piece.tracks]
    if take.period:
        tracks = looped_tracks(piece, tracks, take, clock)
    playing = {number for lane in piece.lanes for number in lane.tracks}
    ports, end = list(map(_port, piece.tracks)), clock.tick(clip.length)
    # By track and channel. A track with no notes sets up the others, and counts as track None.
    sent: dict[tuple[int | None, int | None], list[tuple[int | None, Timed]]] = defaultdict(list)
    for number, track in enumerate(tracks):
        for tick, _, m in track:
            if tick <= end and _level(m):
                home = number if number in playing else None
                sent[home, m.channel].append((ports[number], (tick, m)))
    for lane in piece.lanes:
        # On an instrument's other channels, each message belongs to one note.
        channel = lane.instrument.master if lane.instrument else lane.notes[0].channel
        own = (each for number in (None, *lane.tracks) for each in sent[number, channel])
        heard = (timed for port, timed in own if port in (None, ports[lane.tracks[0]]))
        yield _automation(sorted(heard, key=lambda timed: timed[0]), clock)


def _port(track: Track) -> int | None:
    return next((m.port for _, m in track if m.type == "midi_port"), None)


def _level(message: mido.Message) -> tuple[Target, float] | None:
    if message.type == "pitchwheel":
        return Target("pitchBend"), (message.pitch + 8192) / 16384
    if message.type == "aftertouch":
        return Target("channelPressure"), message.value / 127
    if message.is_cc() and message.control not in NO_LEVELS:
        return Target("channelController", message.control), message.value / 127
    return None


def _automation(messages: Iterable[Timed], clock: Clock) -> Automation:
    found: Automation = {}
    for tick, message in messages:
        if level := _level(message):
            points = found.setdefault(level[0], [])
            if not points or points[-1][1] != level[1]:
                points.append((clock.beat(tick), level[1]))
    return {target: _from_rest(points, _rest(target)) for target, points in found.items()}


def _rest(target: Target) -> float | None:
    if target.controller is None:
        return 0.5 if target.expression == "pitchBend" else 0.0
    return AT_FIRST[target.controller] / 127 if target.controller in AT_FIRST else None


def _from_rest(points: list[tuple[float, float]], rest: float | None) -> list[tuple[float, float]]:
    """Automation has its first value from the start, where MIDI has the value at rest."""
    return points if rest is None or points[0][0] == 0 else [(0.0, rest), *points]
