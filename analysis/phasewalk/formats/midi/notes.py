"""Between note messages and notes."""

from collections import defaultdict, deque
from collections.abc import Collection
from typing import NamedTuple

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.parser import Track, strikes
from phasewalk.music.clip import Note
from phasewalk.music.table import whole

# The order within one tick: a new note must follow the program change that it plays with, and
# must not be cut by the release of the note before it.
NEW_RELEASE, NEW_SWITCH, ORIGINAL, NEW_STRIKE = range(4)

#: A message with its tick, and its order within that tick.
Ranked = tuple[int, int, mido.Message]


class Played(NamedTuple):
    """A note as its track has it."""

    #: The places of its note-on and note-off in the track. None if it is never released.
    on: int
    off: int | None
    channel: int
    start: int
    stop: int
    note: Note


def paired_notes(track: Track, end: int, clock: Clock) -> list[Played]:
    """In order. Where one pitch overlaps itself on a channel, first on is first off."""
    offs: dict[int, int] = {}
    held: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    for place, (_, message) in enumerate(track):
        if strikes(message):
            held[message.channel, message.note].append(place)
        elif message.type in ("note_on", "note_off") and held[message.channel, message.note]:
            offs[held[message.channel, message.note].popleft()] = place
    # A note that is never released lasts until its pitch is struck again.
    cut = {
        on: track[ons[n + 1]][0] if n + 1 < len(ons) else end
        for ons in map(list, held.values())
        for n, on in enumerate(ons)
    }
    played = []
    for on, (start, message) in enumerate(track):
        if not strikes(message):
            continue
        off = offs.get(on)
        stop, release = (cut[on], message) if off is None else track[off]
        note = Note(
            message.note,
            clock.beat(start),
            clock.beats(start, stop),
            message.velocity,
            release_velocity=release.velocity if release.type == "note_off" else 64,
        )
        played.append(Played(on, off, message.channel, start, stop, note))
    return played


def ticks_of(note: Note, clock: Clock) -> tuple[int, int]:
    start = clock.tick(note.start)
    return start, max(clock.tick(note.end), start + 1)


def note_messages(
    note: Note, channel: int, clock: Clock, switches: Collection[int] = ()
) -> tuple[Ranked, Ranked]:
    """A note on one of the keys of `switches` goes before any other at its tick."""
    start, stop = ticks_of(note, clock)
    key = {"channel": channel, "note": int(note.pitch)}
    strike = mido.Message("note_on", velocity=max(1, whole(note.velocity)), **key)
    release = mido.Message("note_off", velocity=whole(note.release_velocity), **key)
    rank = NEW_SWITCH if note.pitch in switches else NEW_STRIKE
    return (start, rank, strike), (stop, NEW_RELEASE, release)
