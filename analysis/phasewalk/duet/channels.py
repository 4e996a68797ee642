"""A piece or its take as it goes to a port: each channel's notes, programs, pedals and bends."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from phasewalk.duet.messages import CONTROL, SUSTAIN, Message
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.notes import paired_notes
from phasewalk.formats.midi.parser import Track, merged, parse_midi
from phasewalk.formats.midi.piece import Lane, MidiPiece, channels_of
from phasewalk.music.clip import MAX_NOTES, Clip, Note, Piece
from phasewalk.music.table import BEAT, ticks
from phasewalk.music.take import Part, Take

CONTROLS = ("control_change", "program_change", "pitchwheel", "aftertouch", "polytouch")


class Channel(NamedTuple):
    #: From 0.
    number: int
    #: It has no `pedal`, since that is among the controls.
    clip: Clip
    #: In order, with their beats.
    controls: Sequence[tuple[float, Message]]


class Source:
    """The chosen clips of a piece, or else all of them."""

    def __init__(self, piece: Piece, chosen: Sequence[int] = ()) -> None:
        self.piece, self.chosen = piece, chosen or range(len(piece.clips))
        self.clips = tuple(piece.clips[n] for n in self.chosen)

    def channels(self, take: Take | None = None) -> list[Channel]:
        """The take has a part for each chosen clip."""
        clips = [part.clip for part in take.parts] if take else self.clips
        if isinstance(self.piece, MidiPiece):
            return self._of_file(self.piece, take, clips[0])
        numbers = channels_of(self.piece)
        return [_of_clip(numbers[n], clip) for n, clip in zip(self.chosen, clips, strict=True)]

    def tracks(self) -> list[tuple[str, set[int]]]:
        """Each instrument's name and channels. Clips that share a channel are one instrument."""
        piece, numbers = self.piece, channels_of(self.piece)
        found, taken = [], set[int]()
        for n in sorted(self.chosen, key=numbers.__getitem__):
            own = {numbers[n]}
            if isinstance(piece, MidiPiece):
                own |= {*_shared_channels(piece.lanes[n]), *piece.lanes[n].spare}
                own |= {played.channel for played in piece.lanes[n].notes}
            if own - taken:
                found.append((piece.clips[n].name, own - taken))
            taken |= own
        return found

    def _of_file(self, piece: MidiPiece, take: Take | None, model: Clip) -> list[Channel]:
        lanes = [piece.lanes[n] for n in self.chosen]
        others = {n for lane in piece.lanes for n in lane.tracks}
        others -= {n for lane in lanes for n in lane.tracks}
        clock, notes = Clock(piece.resolution, model.tempos), defaultdict[int, list[Note]](list)
        if take:
            tracks = self._tracks_of(piece, take)
            end = clock.tick(model.end)
            heard = [played for track in tracks for played in paired_notes(track, end, clock)]
        else:
            tracks, heard = piece.tracks, [played for lane in lanes for played in lane.notes]
        for played in heard:
            notes[played.channel].append(played.note)
        numbers = sorted({*notes, *(c for lane in lanes for c in _shared_channels(lane))})
        controls = defaultdict[int, list[tuple[float, Message]]](list)
        # As when the file is read, only the pedal of another clip's track acts on this one.
        for tick, message in merged(
            [timed for timed in track if n not in others or timed[1].is_cc(SUSTAIN)]
            for n, track in enumerate(tracks)
        ):
            # Rounded as the notes are, so that one which starts with a note stays ahead of it.
            if message.type in CONTROLS and (beat := ticks(clock.beat(tick)) / BEAT) < model.end:
                controls[message.channel].append((beat, tuple(message.bytes())))
        return [
            Channel(n, replace(model, notes=tuple(notes[n]), pedal=()), controls[n])
            for n in numbers or [0]
        ]

    def _tracks_of(self, piece: MidiPiece, take: Take) -> Sequence[Track]:
        """Through the take's own file, which gives each note of MPE its channel and expression."""
        parts = [Part(replace(take.parts[0].clip, notes=()), ()) for _ in piece.clips]
        for n, part in zip(self.chosen, take.parts, strict=True):
            parts[n] = part
        return parse_midi(encode_take(piece, replace(take, parts=tuple(parts))), MAX_NOTES).tracks


def _shared_channels(lane: Lane) -> Iterator[int]:
    """Those of an MPE instrument that may have controls and no notes."""
    if instrument := lane.instrument:
        yield from instrument.zone
        yield from () if instrument.master is None else (instrument.master,)


def _of_clip(number: int, clip: Clip) -> Channel:
    controls = [
        (max(beat, clip.start), (CONTROL | number, SUSTAIN, value))
        for press in clip.pedal
        for beat, value in zip(press, (127, 0), strict=True)
    ]
    return Channel(number, replace(clip, pedal=()), controls)
