"""What sounds with a clip of a saved Set. The device finds the same in a running Live."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from phasewalk.music.clip import Clip, Note

#: Other clips are heard for this many beats, or for as long as the clip's loop if that is longer.
MOST_BEATS_HEARD = 128
MOST_TRACKS_HEARD, MOST_NOTES_HEARD = 32, 10_000


@dataclass(eq=False)
class Track:
    name: str = ""
    is_muted: bool = False
    is_soloed: bool = False
    group: "Track | None" = None
    #: What its Pitch devices add, or None if a device such as Scale or Chord hides its pitches.
    semitones: int | None = 0
    clips: list["Placed"] = field(default_factory=list)

    def with_groups(self) -> Iterator["Track"]:
        track: Track | None = self
        while track:
            yield track
            track = track.group


@dataclass(frozen=True, eq=False)
class Placed:
    clip: Clip
    track: Track
    #: Its row in Session, or None in the Arrangement.
    scene: int | None
    #: The beats of the song at which it starts and ends. In Session it starts at 0.
    start: float
    end: float
    #: Beats from its loop's start to its start marker.
    offset: float
    is_muted: bool


def band_of(source: Placed, tracks: Sequence[Track]) -> tuple[Clip, ...]:
    """A loop for each other track that sounds, lined up with the source's loop."""
    # A solo that was left on, and silences the source too, says nothing about its band.
    soloing = any(track.is_soloed for track in source.track.with_groups())
    band, room = list[Clip](), MOST_NOTES_HEARD
    for track in tracks:
        chain = list(track.with_groups())
        is_silent = any(t.is_muted for t in chain) or (
            soloing and not any(t.is_soloed for t in chain)
        )
        if track is source.track or is_silent or track.semitones is None:
            continue
        clips = [
            other
            for other in track.clips
            if other.scene == source.scene
            and other.start < source.end
            and other.end > source.start
            and other.clip.length > 0
            and not other.is_muted
        ]
        if clips and source.clip.length > 0:
            heard = _heard(source, clips, track.semitones - (source.track.semitones or 0))
            if 0 < len(heard.notes) <= room and len(band) < MOST_TRACKS_HEARD:
                band.append(heard)
                room -= len(heard.notes)
    return tuple(band)


def _heard(source: Placed, clips: list[Placed], semitones: int) -> Clip:
    own, first = source.clip.length, clips[0].clip
    most = max(MOST_BEATS_HEARD // own, 1) * own
    if source.scene is None:
        length = min(math.ceil((source.end - source.start) / own - 1e-9) * own, most)
    else:
        length = min(first.length if first.loops else math.ceil(first.length / own) * own, most)
    until = min(source.start + length, source.end)
    notes = (
        replace(
            note,
            pitch=note.pitch + (0 if first.percussion else semitones),
            start=(note.start - source.start + source.offset) % length,
        )
        for placed in clips
        for note in _played(placed, source.start, until)
    )
    playable = tuple(note for note in notes if 0 <= note.pitch < 128)
    name = clips[0].track.name
    heard = Clip(playable, length, 0, source.clip.metres, name, first.percussion, True)
    return replace(heard, pads=first.pads, tuning=first.tuning, once=first.once)


def _played(placed: Placed, start: float, end: float) -> Iterator[Note]:
    """Its notes that sound between these beats of the song, cut to them."""
    clip, start, end = placed.clip, max(start, placed.start), min(end, placed.end)
    zero = placed.start - placed.offset
    laps = range(max(int((start - zero) // clip.length), 0), math.ceil((end - zero) / clip.length))
    for lap in laps[:MOST_NOTES_HEARD] if clip.loops else [0]:
        shift = zero + lap * clip.length - clip.start
        for note in clip.notes:
            first, last = max(note.start + shift, start), min(min(note.end, clip.end) + shift, end)
            is_struck = first == note.start + shift
            if (
                not note.mute
                and clip.start <= note.start
                and first < last
                and (is_struck or not clip.percussion)
            ):
                yield Note(note.pitch, first, last - first, note.velocity)
