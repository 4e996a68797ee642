"""Several files on one set of tracks, so that each part has the same track and channel in all."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import mido

from phasewalk.features.names import read_name
from phasewalk.formats.midi.conductor import CONDUCTED
from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.formats.midi.instruments import marked_channels
from phasewalk.formats.midi.parser import Timed, Track, merged
from phasewalk.formats.midi.piece import MidiPiece, holds_recipe, name_event

#: What a track says of itself, once.
HEADINGS = ("track_name", "instrument_name", "midi_port", "device_name", "copyright")
LEFT_OUT = ("end_of_track", "smpte_offset", "sequence_number", "channel_prefix")


class Place(NamedTuple):
    """Where a part lies."""

    name: str
    is_drums: bool
    tracks: tuple[int, ...]
    #: Several, for an instrument that gives each note a channel.
    channels: tuple[int, ...]


@dataclass
class Layout:
    """It starts as the first file's. A part that matches none so far gets a new track."""

    places: list[Place] = field(default_factory=list)
    #: For each track, the messages that open it.
    headings: list[list[mido.Message]] = field(default_factory=list)
    #: For each file, the index in `places` of each of its clips.
    parts: list[list[int]] = field(default_factory=list)


def layout_of(files: Sequence[MidiPiece]) -> Layout:
    layout = Layout(_places_in(files[0]), [_headings(track) for track in files[0].tracks])
    layout.parts.append(list(range(len(layout.places))))
    for file in files[1:]:
        own, new_tracks = _places_in(file), dict[int, int]()
        found = _matches(own, layout.places)
        taken = {channel for place in layout.places for channel in place.channels}
        for n, place in enumerate(own):
            if n in found:
                continue
            for number in place.tracks:
                if number not in new_tracks:
                    new_tracks[number] = len(layout.headings)
                    layout.headings.append(
                        _headings(file.tracks[number]) or [name_event(place.name)]
                    )
            used = taken.union(*(each.channels for each in (*own, *layout.places)))
            free = sorted(set(range(16)) - used - {DRUM_CHANNEL})
            moves = len(place.channels) == 1 and place.channels[0] in taken and not place.is_drums
            channels = (free[0],) if moves and free else place.channels
            tracks = tuple(new_tracks[number] for number in place.tracks)
            found[n] = len(layout.places)
            layout.places.append(place._replace(tracks=tracks, channels=channels))
        layout.parts.append([found[n] for n in range(len(own))])
    _mark_instruments(layout, files)
    return layout


def _places_in(file: MidiPiece) -> list[Place]:
    places, headings = [], [_headings(track) for track in file.tracks]
    for clip, lane in zip(file.clips, file.lanes, strict=True):
        channels = {played.channel for played in lane.notes}
        if lane.instrument and lane.instrument.master is not None:
            channels.add(lane.instrument.master)
        # A clip with no name has its file's, which differs from take to take.
        is_named = any(m.type == "track_name" and m.name.strip() for m in headings[lane.tracks[0]])
        name = clip.name if is_named else f"Track {lane.tracks[0] + 1}"
        places.append(Place(name, clip.percussion, lane.tracks, tuple(sorted(channels))))
    return places


def _headings(track: Track) -> list[mido.Message]:
    return [message for _, message in track if message.type in HEADINGS]


def _matches(own: Sequence[Place], known: Sequence[Place]) -> dict[int, int]:
    """For the places that have a match, its index. The surest signs are tried first."""
    signs: tuple[Callable[[Place], Hashable], ...] = (
        lambda place: place,
        lambda place: (place.name.casefold(), place.channels),
        lambda place: place.name.casefold(),
        lambda place: (place.tracks, place.channels),
        lambda place: place.channels,
        lambda _: None,
    )
    is_lone = len(own) == len(known) == 1
    telling = {place.name for place in (*own, *known) if read_name(place.name).is_telling}

    def may_match(one: Place, other: Place) -> bool:
        # A Bass and a Lead are two parts, wherever they lie.
        differ = {one.name, other.name} <= telling and one.name.casefold() != other.name.casefold()
        return one.is_drums == other.is_drums and (is_lone or not differ)

    found: dict[int, int] = {}
    free = dict(enumerate(known))
    for sign in signs:
        for n, place in enumerate(own):
            alike = (
                k for k, to in free.items() if sign(to) == sign(place) and may_match(place, to)
            )
            if n not in found and (match := next(alike, None)) is not None:
                found[n] = match
                del free[match]
    return found


def _mark_instruments(layout: Layout, files: Sequence[MidiPiece]) -> None:
    """A take may spread an instrument over more channels. The reader obeys the first mark."""
    marks = [
        (layout.places[index].tracks[0], message)
        for file, indexes in zip(files, layout.parts, strict=True)
        for lane, index in zip(file.lanes, indexes, strict=True)
        if lane.instrument
        for _, message in file.tracks[lane.tracks[0]]
        if marked_channels(message)
    ]
    for number, mark in sorted(marks, key=lambda each: -len(marked_channels(each[1]))):
        if mark not in layout.headings[number]:
            layout.headings[number].append(mark)


def laid_out(
    file: MidiPiece, tracks: Sequence[Track], places: Sequence[Place], count: int
) -> tuple[Track, list[Track]]:
    """The file's tempos, signatures and markers, and the rest of it on `count` tracks.

    `tracks` are the file's own, at any resolution. Its clips go to `places`.
    """
    # By track and channel. None stands for any other.
    routes: dict[tuple[int | None, int | None], tuple[int, int | None]] = {}
    for own, place in zip(_places_in(file), places, strict=True):
        is_plain = len(own.channels) == len(place.channels) == 1
        for n, number in enumerate(own.tracks):
            track = place.tracks[min(n, len(place.tracks) - 1)]
            routes.setdefault((number, None), (track, None))
            for channel in own.channels:
                route = track, place.channels[0] if is_plain else None
                routes.setdefault((number, channel), route)
                # What a track with no notes sets up belongs with the notes.
                routes.setdefault((None, channel), route)
    conductor: list[Timed] = []
    routed: list[list[Timed]] = [[] for _ in range(count)]
    for number, messages in enumerate(tracks):
        for tick, message in messages:
            if message.type in (*HEADINGS, *LEFT_OUT) or _is_our_text(message):
                continue
            if message.type in CONDUCTED:
                conductor.append((tick, message))
                continue
            was = getattr(message, "channel", None)
            own_route = routes.get((number, was)) or routes.get((number, None))
            track, moved = own_route or routes.get((None, was)) or (0, None)
            is_moved = moved is not None and moved != was
            routed[track].append((tick, message.copy(channel=moved) if is_moved else message))
    return merged([conductor]), [merged([track]) for track in routed]


def _is_our_text(message: mido.Message) -> bool:
    return message.type == "text" and (holds_recipe(message) or bool(marked_channels(message)))
