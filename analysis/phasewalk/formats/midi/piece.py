"""A MIDI file as a piece. It keeps the messages, so that writing it back loses nothing."""

import json
from itertools import cycle

import mido
from msgspec import Struct

from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.formats.midi.instruments import Instrument
from phasewalk.formats.midi.notes import Played
from phasewalk.formats.midi.parser import Track
from phasewalk.music.clip import Piece

#: Starts the text event that holds a take's recipe.
RECIPE_MARK = "phasewalk-recipe "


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


def recipe_event(recipe: str) -> mido.MetaMessage:
    """MIDI text has no encoding, so a style's name is written with JSON's escapes."""
    text = "".join(c if c.isascii() else json.dumps(c)[1:-1] for c in recipe)
    return mido.MetaMessage("text", text=RECIPE_MARK + text)


def name_event(name: str) -> mido.MetaMessage:
    """mido writes text as Latin-1, so this gives the file the name's UTF-8 bytes."""
    return mido.MetaMessage("track_name", name=name.encode("utf-8", "replace").decode("latin-1"))


def holds_recipe(message: mido.Message) -> bool:
    return bool(message.type == "text" and message.text.startswith(RECIPE_MARK))


def channels_of(piece: Piece) -> list[int]:
    """As in its file, or else from 1 up, with drums on 10."""
    if isinstance(piece, MidiPiece):
        return [lane.notes[0].channel if lane.notes else 0 for lane in piece.lanes]
    free = cycle(channel for channel in range(16) if channel != DRUM_CHANNEL)
    return [DRUM_CHANNEL if clip.percussion else next(free) for clip in piece.clips]
