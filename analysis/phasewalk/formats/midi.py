"""Standard MIDI files. A file is kept as its messages, so that writing it back loses nothing."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import mido
from msgspec import Struct

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.formats.midi_parser import Timed, parse_midi
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip, Metre, Note, Piece, Span

MAX_BYTES = 8_000_000
DRUM_CHANNEL = 9
SUSTAIN_PEDAL = 64
#: A wheel at rest is rarely at exactly 0. This is under 2 cents at the usual range.
BEND_AT_REST = 64
#: Starts the text event that holds a take's recipe.
RECIPE_MARK = "phasewalk-recipe "


class Lane(Struct, frozen=True):
    """Where a clip lies in its file."""

    track: int
    channel: int
    #: For each note, the places of its note-on and note-off in the track. None if it never ends.
    places: tuple[tuple[int, int | None], ...]


class MidiPiece(Piece, frozen=True):
    """A piece with one clip for each track and channel that has notes."""

    lanes: tuple[Lane, ...]
    #: Every message, with its time in ticks from the start.
    tracks: tuple[tuple[Timed, ...], ...]
    resolution: int
    file_type: int
    #: The recipe, if the file is one of Phasewalk's takes.
    recipe: str | None


def read_midi(path: Path) -> MidiPiece:
    data = read_bytes(path, MAX_BYTES)
    try:
        return decode_midi(data, path.stem)
    except PhasewalkError as error:
        raise PhasewalkError(f"{path} {error}") from None


def decode_midi(data: bytes, name: str) -> MidiPiece:
    file_type, resolution, tracks = parse_midi(data, MAX_NOTES)
    messages = sorted((timed for track in tracks for timed in track), key=lambda timed: timed[0])
    end = messages[-1][0] if messages else 0
    if end > MAX_BEATS * resolution:
        raise PhasewalkError(f"is over {MAX_BEATS:,} beats long. Export a shorter part of it.")

    metres = _metres(messages, resolution)
    paces = {0: 500_000} | {
        tick: m.tempo for tick, m in messages if m.type == "set_tempo" and m.tempo
    }
    tempos = tuple((tick / resolution, mido.tempo2bpm(pace)) for tick, pace in paces.items())
    pedal = _spans(messages, _pedal_down, end, resolution)
    bends = _spans(messages, _wheel_bent, end, resolution)
    clips, lanes = [], []
    for number, track in enumerate(tracks):
        for channel, (notes, places) in sorted(_pair_notes(track, end, resolution).items()):
            lanes.append(Lane(number, channel, tuple(places)))
            clips.append(
                Clip(
                    tuple(notes),
                    end / resolution,
                    metres=metres,
                    name=_track_name(track) or name,
                    percussion=channel == DRUM_CHANNEL,
                    pedal=tuple(pedal[channel]),
                    bends=tuple(bends[channel]),
                    tempos=tempos,
                )
            )
    recipes = (m.text.removeprefix(RECIPE_MARK) for _, m in messages if holds_recipe(m))
    return MidiPiece(
        name, tuple(clips), tuple(lanes), tracks, resolution, file_type, next(recipes, None)
    )


def holds_recipe(message: mido.Message) -> bool:
    return bool(message.type == "text" and message.text.startswith(RECIPE_MARK))


def _strikes(message: mido.Message) -> bool:
    return bool(message.type == "note_on" and message.velocity > 0)


def _pair_notes(
    track: Sequence[Timed], end: int, resolution: int
) -> dict[int, tuple[list[Note], list[tuple[int, int | None]]]]:
    """The notes of each channel. Where one pitch overlaps itself, first on is first off."""
    offs: dict[int, int] = {}
    held: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    for place, (_, message) in enumerate(track):
        if _strikes(message):
            held[message.channel, message.note].append(place)
        elif message.type in ("note_on", "note_off") and held[message.channel, message.note]:
            offs[held[message.channel, message.note].popleft()] = place
    # A note that is never released lasts until its pitch is struck again.
    cut = {
        on: track[ons[n + 1]][0] if n + 1 < len(ons) else end
        for ons in map(list, held.values())
        for n, on in enumerate(ons)
    }
    channels: dict[int, tuple[list[Note], list[tuple[int, int | None]]]] = {}
    for on, (tick, message) in enumerate(track):
        if not _strikes(message):
            continue
        off = offs.get(on)
        stop, release = (cut[on], message) if off is None else track[off]
        notes, places = channels.setdefault(message.channel, ([], []))
        places.append((on, off))
        notes.append(
            Note(
                message.note,
                tick / resolution,
                (stop - tick) / resolution,
                message.velocity,
                release_velocity=release.velocity if release.type == "note_off" else 64,
            )
        )
    return channels


def _track_name(track: Iterable[Timed]) -> str:
    name: str = next((m.name for _, m in track if m.type == "track_name"), "")
    # mido hands over the bytes as Latin-1; DAWs write UTF-8.
    return name.encode("latin-1").decode("utf-8", errors="replace").strip("\0 ")


def _metres(messages: Iterable[Timed], resolution: int) -> tuple[Metre, ...]:
    by_tick = {0: Metre()}
    for tick, message in messages:
        if message.type == "time_signature" and message.numerator and message.denominator <= 64:
            by_tick[tick] = Metre(message.numerator, message.denominator, tick / resolution)
    return tuple(by_tick.values())


def _pedal_down(message: mido.Message) -> bool | None:
    if message.type == "control_change" and message.control == SUSTAIN_PEDAL:
        return bool(message.value >= 64)
    return None


def _wheel_bent(message: mido.Message) -> bool | None:
    return abs(message.pitch) > BEND_AT_REST if message.type == "pitchwheel" else None


def _spans(
    messages: Iterable[Timed],
    state_of: Callable[[mido.Message], bool | None],
    end: int,
    resolution: int,
) -> dict[int, list[Span]]:
    """For each channel, where a switch is on. Controllers act on a channel from any track."""
    spans: dict[int, list[Span]] = defaultdict(list)
    since: dict[int, int] = {}
    for tick, message in messages:
        state = state_of(message)
        if state:
            since.setdefault(message.channel, tick)
        elif state is not None and (start := since.pop(message.channel, tick)) < tick:
            spans[message.channel].append((start / resolution, tick / resolution))
    for channel, start in since.items():
        spans[channel].append((start / resolution, end / resolution))
    return spans
