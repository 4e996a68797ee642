"""Reads a MIDI file as clips: one for each instrument of each track."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.formats.midi.clock import Clock, tempos_of
from phasewalk.formats.midi.drums import DrumChanges, drum_changes, plays_drums
from phasewalk.formats.midi.instruments import instruments_in, split_zones
from phasewalk.formats.midi.notes import Played, paired_notes
from phasewalk.formats.midi.parser import Parsed, Timed, Track, merged, parse_midi, strikes
from phasewalk.formats.midi.piece import RECIPE_MARK, Lane, MidiPiece, holds_recipe
from phasewalk.formats.midi.switches import (
    Held,
    pedal_down,
    spans_held,
    wheel_bent,
)
from phasewalk.formats.midi.tuning import Tuning, tuning_of
from phasewalk.formats.text import decoded
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip, Metre, Span, joined_spans
from phasewalk.music.looping import meant_length

MAX_BYTES = 8_000_000


class _Port:
    """What the tracks that play through one port have in common."""

    def __init__(self, numbered: dict[int, Track]) -> None:
        tracks, zones = numbered.values(), split_zones(numbered)
        #: The tracks that are read as one.
        self.groups = zones + [(n,) for n in numbered if not any(n in zone for zone in zones)]
        messages = merged(tracks)
        self.drums = drum_changes(messages)
        self.pedal = spans_held(messages, pedal_down)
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

    def in_beats(held: Held) -> tuple[Span, ...]:
        last = max(length, clock.beat(end))
        return joined_spans((clock.beat(a), last if b is None else clock.beat(b)) for a, b in held)

    clips, lanes = [], []
    for group, track in tracks.items():
        if not notes[group]:
            continue
        port, own = ports[group], {0, 15, *(played.channel for played in notes[group])}
        setup = merged([[timed for timed in port.shared if timed[1].channel in own], track])
        for lane, drums in _lanes(group, track, setup, notes[group], port, clock):
            channel, tuning = lane.notes[0].channel, Tuning(0, [])
            if lane.instrument:
                # Its other channels' bends go with their notes.
                masters = [c for c in [lane.instrument.master] if c is not None]
                pedal = [s for c in (*masters, *lane.instrument.channels) for s in port.pedal[c]]
                bent = [span for c in masters for span in spans_held(setup, wheel_bent)[c]]
            else:
                pedal, tuning = port.pedal[channel], tuning_of(setup, lane.notes)
                bent = tuning.bends + _in_other_use(port.drums, channel, drums)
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
                    tuning=() if drums else tuning.by_key,
                )
            )
    recipes = (m.text.removeprefix(RECIPE_MARK) for _, m in messages if holds_recipe(m))
    flaws = file.flaws | {"a note that is never released" for p in every if p.off is None}
    return MidiPiece(
        name,
        tuple(clips),
        lanes=tuple(lanes),
        tracks=file.tracks,
        resolution=file.division,
        file_type=file.file_type,
        recipe=next(recipes, None),
        flaws=tuple(sorted(flaws)),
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


def _in_other_use(changes: DrumChanges, channel: int, drums: bool) -> Held:
    """Where a clip's channel plays drums though the clip is pitched, or the other way round."""
    stops = [tick for tick, _ in changes[1:]]
    return [
        (start, stop)
        for (start, channels), stop in zip(changes, [*stops, None], strict=True)
        if (channel in channels) != drums and start != stop
    ]
