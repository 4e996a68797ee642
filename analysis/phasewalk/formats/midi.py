"""Standard MIDI files. A file is kept as its messages, so that writing it back loses nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import mido
from msgspec import Struct
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.formats.midi_clock import Clock, tempos_of
from phasewalk.formats.midi_drums import DrumChanges, drum_changes, plays_drums
from phasewalk.formats.midi_instruments import Instrument, instruments_in, split_zones
from phasewalk.formats.midi_notes import Played, paired_notes
from phasewalk.formats.midi_parser import Parsed, Timed, Track, merged, parse_midi, strikes
from phasewalk.formats.text import decoded
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip, Metre, Piece, Span
from phasewalk.music.looping import meant_length

MAX_BYTES = 8_000_000
SUSTAIN_PEDAL, RESET_CONTROLLERS = 64, 121
#: A wheel at rest is rarely at exactly 0. This is under 2 cents at the usual range.
BEND_AT_REST = 64
#: Starts the text event that holds a take's recipe.
RECIPE_MARK = "phasewalk-recipe "

#: Ticks between which something holds. It may run to the end.
_Held = list[tuple[int, int | None]]


class Lane(Struct, frozen=True):
    """Where a clip lies in its file."""

    #: One, unless an MPE zone has a track for each channel. Places count through them merged.
    tracks: tuple[int, ...]
    #: In the order of the clip's notes.
    notes: tuple[Played, ...]
    #: None if the notes share one channel.
    instrument: Instrument | None = None
    #: The channels that the instrument may take up if all of its own are sounding.
    spare: tuple[int, ...] = ()


class MidiPiece(Piece, frozen=True):
    """A piece with one clip for each instrument of each track."""

    lanes: tuple[Lane, ...]
    tracks: tuple[Track, ...]
    #: Ticks to a beat or, if negative, the SMPTE division.
    resolution: int
    file_type: int
    #: The recipe, if the file is one of Phasewalk's takes.
    recipe: str | None
    #: What was wrong with the file, and was read past.
    flaws: tuple[str, ...]


class _Port:
    """What the tracks that play through one port have in common."""

    def __init__(self, numbered: dict[int, Track]) -> None:
        tracks, zones = numbered.values(), split_zones(numbered)
        #: The tracks that are read as one.
        self.groups = zones + [(n,) for n in numbered if not any(n in zone for zone in zones)]
        messages = merged(tracks)
        self.drums = drum_changes(messages)
        self.pedal = _held(messages, _pedal_down)
        self.in_use = {m.channel for _, m in messages if m.type == "note_on"}
        #: The messages of tracks with no notes, which are meant for the other tracks.
        self.shared = [
            (tick, m)
            for tick, m in merged(t for t in tracks if not any(strikes(m) for _, m in t))
            if m.type in ("pitchwheel", "control_change", "program_change")
        ]


def read_midi(path: Path) -> list[MidiPiece]:
    data = read_bytes(path, MAX_BYTES)
    try:
        return decode_midi(data, path.stem)
    except PhasewalkError as error:
        raise PhasewalkError(f"{path} {error}") from None


def decode_midi(data: bytes, name: str) -> list[MidiPiece]:
    """One piece or, from a type 2 file, one for each pattern."""
    file = parse_midi(data, MAX_NOTES)
    names = _track_names(file.tracks)
    patterns = [n for n, track in enumerate(file.tracks) if any(strikes(m) for _, m in track)]
    if file.file_type != 2 or len(patterns) < 2:
        return [_piece(file, name, [own or name for own in names])]
    return [
        _piece(
            file._replace(file_type=0, tracks=(file.tracks[n],)),
            f"{name[:24]}-{number}-{names[n]}".rstrip("-"),
            [names[n] or name],
        )
        for number, n in enumerate(patterns, 1)
    ]


def holds_recipe(message: mido.Message) -> bool:
    return bool(message.type == "text" and message.text.startswith(RECIPE_MARK))


def _piece(file: Parsed, name: str, names: Sequence[str]) -> MidiPiece:
    messages = merged(file.tracks)
    tempos = tempos_of(messages, file.division)
    clock, end = Clock(file.division, tempos), messages[-1][0] if messages else 0
    _check_length(messages, end, clock)
    ports = {group: port for port in _ports(file.tracks) for group in port.groups}
    tracks = {group: merged(file.tracks[n] for n in group) for group in sorted(ports)}
    notes = {group: paired_notes(track, end, clock) for group, track in tracks.items()}
    every, metres = [played for own in notes.values() for played in own], _metres(messages, clock)
    # A note that is never released says nothing of where the music ends.
    heard = [p.note if p.off is not None else replace(p.note, duration=0) for p in every]
    length = meant_length(Clip(tuple(heard), clock.beat(end), metres=metres))

    def in_beats(held: _Held) -> tuple[Span, ...]:
        last = max(length, clock.beat(end))
        return _joined((clock.beat(a), last if b is None else clock.beat(b)) for a, b in held)

    clips, lanes = [], []
    for group, track in tracks.items():
        if not notes[group]:
            continue
        port, own = ports[group], {0, 15, *(played.channel for played in notes[group])}
        setup = merged([[timed for timed in port.shared if timed[1].channel in own], track])
        bends = _held(setup, _wheel_bent)
        for lane, drums in _lanes(group, track, setup, notes[group], port, clock):
            channel = lane.notes[0].channel
            if lane.instrument:
                # Its other channels' bends go with their notes.
                masters = [c for c in [lane.instrument.master] if c is not None]
                pedal = [s for c in (*masters, *lane.instrument.channels) for s in port.pedal[c]]
                bent = [span for c in masters for span in bends[c]]
            else:
                pedal, bent = port.pedal[channel], bends[channel]
                bent = bent + _in_other_use(port.drums, channel, drums)
            lanes.append(lane)
            clips.append(
                Clip(
                    tuple(played.note for played in lane.notes),
                    length,
                    metres=metres,
                    name=names[group[0]],
                    percussion=drums,
                    pedal=in_beats(pedal),
                    bends=in_beats(bent),
                    tempos=tempos,
                )
            )
    recipes = (m.text.removeprefix(RECIPE_MARK) for _, m in messages if holds_recipe(m))
    flaws = file.flaws | {"a note that is never released" for p in every if p.off is None}
    return MidiPiece(
        name,
        tuple(clips),
        tuple(lanes),
        file.tracks,
        file.division,
        file.file_type,
        next(recipes, None),
        tuple(sorted(flaws)),
    )


def _check_length(messages: Sequence[Timed], end: int, clock: Clock) -> None:
    if clock.beat(end) <= MAX_BEATS:
        return
    for before, after in pairwise([0, *(tick for tick, _ in messages)]):
        if clock.beats(before, after) > MAX_BEATS:
            raise PhasewalkError(
                f"is damaged (a delta time of {after - before:,} ticks makes it over "
                f"{MAX_BEATS:,} beats long). Export it again."
            )
    raise PhasewalkError(f"is over {MAX_BEATS:,} beats long. Export a shorter part of it.")


def _lanes(
    group: tuple[int, ...],
    track: Track,
    setup: Track,
    notes: Sequence[Played],
    port: _Port,
    clock: Clock,
) -> Iterator[tuple[Lane, bool]]:
    """A track's lanes by their lowest channel, and whether each is drums."""
    kinds = [plays_drums(port.drums, played.channel, played.start) for played in notes]
    drums = {played.channel for played, kind in zip(notes, kinds, strict=True) if kind}
    owners = {
        channel: instrument
        for instrument in instruments_in(track, setup, notes, drums, clock)
        for channel in (*instrument.channels, instrument.master)
    }
    groups = defaultdict(list)
    for played, kind in zip(notes, kinds, strict=True):
        owner = owners.get(played.channel)
        groups[(owner.channels[0], False) if owner else (played.channel, kind)].append(played)
    # Channels 1 and 16 are the masters of MPE.
    unused = set(range(1, 15)) - port.in_use - port.drums[-1][1]
    for (channel, kind), own in sorted(groups.items()):
        spare = set[int]()
        if owner := owners.get(channel):
            spare = set(owner.zone) - set(owner.channels) if owner.zone else unused
            unused = unused - spare
        yield Lane(group, tuple(own), owner, tuple(sorted(spare))), kind


def _ports(tracks: Sequence[Track]) -> list[_Port]:
    """A track with no notes and no port of its own sets up the first that plays."""
    named = [
        next((m.port for _, m in track if m.type == "midi_port"), None)
        or next((m.name for _, m in track if m.type == "device_name"), 0)
        for track in tracks
    ]
    playing = [name for name, t in zip(named, tracks, strict=True) if any(strikes(m) for _, m in t)]
    if playing and 0 not in playing:
        named = [name or playing[0] for name in named]
    by_name: dict[int | str, dict[int, Track]] = defaultdict(dict)
    for number, name in enumerate(named):
        by_name[name][number] = tracks[number]
    return [_Port(own) for own in by_name.values()]


def _track_names(tracks: Sequence[Track]) -> list[str]:
    # mido hands over the bytes as Latin-1.
    names = [next((m.name for _, m in track if m.type == "track_name"), "") for track in tracks]
    lines = [name.strip("\0").partition("\0")[0].replace("\n", " ") for name in names]
    found = decoded("\n".join(lines).encode("latin-1")).split("\n") + [""] * len(names)
    return [name.strip() for name in found[: len(names)]]


def _metres(messages: Iterable[Timed], clock: Clock) -> tuple[Metre, ...]:
    by_tick = {0: Metre()}
    for tick, message in messages:
        if message.type == "time_signature":
            by_tick[tick] = Metre(message.numerator, message.denominator, clock.beat(tick))
    return tuple(by_tick.values())


def _pedal_down(message: mido.Message) -> bool | None:
    return bool(message.value >= 64) if message.is_cc(SUSTAIN_PEDAL) else None


def _wheel_bent(message: mido.Message) -> bool | None:
    return abs(message.pitch) > BEND_AT_REST if message.type == "pitchwheel" else None


def _held(
    messages: Iterable[Timed], state_of: Callable[[mido.Message], bool | None]
) -> dict[int, _Held]:
    """For each channel, where a switch is on."""
    spans: dict[int, _Held] = defaultdict(list)
    since: dict[int, int] = {}
    for tick, message in messages:
        state = False if message.is_cc(RESET_CONTROLLERS) else state_of(message)
        if state:
            since.setdefault(message.channel, tick)
        elif state is not None and (start := since.pop(message.channel, tick)) < tick:
            spans[message.channel].append((start, tick))
    for channel, start in since.items():
        spans[channel].append((start, None))
    return spans


def _in_other_use(changes: DrumChanges, channel: int, drums: bool) -> _Held:
    """Where a clip's channel plays drums though the clip is pitched, or the other way round."""
    stops = [tick for tick, _ in changes[1:]]
    return [
        (start, stop)
        for (start, channels), stop in zip(changes, [*stops, None], strict=True)
        if (channel in channels) != drums and start != stop
    ]


def _joined(spans: Iterable[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)
