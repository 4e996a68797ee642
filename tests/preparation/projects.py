"""The example band, as producers' projects have it."""

from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Clip, Note, Piece


def with_notes(clip, change, **fields):
    """`change` gives the new fields of each note."""
    return replace(clip, notes=tuple(replace(n, **change(n)) for n in clip.notes), **fields)


def later(clip, beats):
    return with_notes(clip, lambda n: {"start": n.start + beats}, length=clip.length + beats)


def hits(name, pitch, places, bars=4, **fields):
    notes = (Note(pitch, 4 * bar + place, 0.25) for bar in range(bars) for place in places)
    return Clip(tuple(notes), 4 * bars, name=name, **fields)


def split_kit(pitches=(60, 60, 60), **fields):
    patterns = ("Kick", (0, 1.5, 2.5)), ("Clap", (1, 3)), ("HH", [n / 2 for n in range(8)])
    return tuple(
        hits(name, pitch, places, **fields)
        for (name, places), pitch in zip(patterns, pitches, strict=True)
    )


def strummed(clip, step=0.06):
    def delay(note):
        return step * sum(n.start == note.start and n.pitch < note.pitch for n in clip.notes)

    return with_notes(
        clip, lambda n: {"start": n.start + delay(n), "duration": n.duration - delay(n)}
    )


def takes(*clips, **options):
    result = api.vary(Piece("band", clips), **{"seed": 1, "takes": 8, **options})
    return [[part.clip.notes for part in take.parts] for take in result.takes]


def song(*clips, **options):
    result = api.arrange(Piece("band", clips), **{"seed": 1, **options})
    return result, [part.clip.notes for part in result.takes[0].parts]


def struck(notes):
    return sorted((round(note.start, 3), note.pitch) for note in notes)


def in_section(notes, section):
    inside = (n for n in notes if 0 <= n.start - section.start < section.length)
    return [replace(note, start=note.start - section.start) for note in inside]
