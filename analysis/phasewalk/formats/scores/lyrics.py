"""Moving a measure's syllables onto its new rhythm."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from music21 import note

from phasewalk.formats.scores.layout import (
    Placed,
    Stream,
    placed_notes,
)

#: By whether its word began before it, and goes on after it.
SYLLABLES = (("single", "begin"), ("end", "middle"))


def place_lyrics(voice: Stream, gone: Sequence[Placed]) -> None:
    """The measure's syllables in their order, each on the nearest note that is struck."""
    if not any(element.lyrics for _, element in gone):
        return
    there = [(Fraction(voice.elementOffset(e)), e) for e in voice.notesAndRests if e.quarterLength]
    sung = sorted(((at, e.lyrics) for at, e in (*gone, *there) if e.lyrics), key=lambda s: s[0])
    for _, element in (*gone, *there):
        element.lyrics = []
    struck = [(at, e) for at, e in placed_notes(voice) if not e.tie or e.tie.type == "start"]
    homes, first = struck or placed_notes(voice) or there, 0
    spare = len(homes) - len(sung)
    for n, (at, lyrics) in enumerate(sung):
        # Enough notes are left for the syllables to come, or else every note gets some.
        low, high = (first, n + spare) if spare >= 0 else (max(n + spare, first - 1, 0), first)
        choices = range(low, min(high, len(homes) - 1) + 1)
        place = min(choices, key=lambda k: abs(homes[k][0] - at))
        _add_lyrics(homes[place][1], lyrics)
        first = place + 1


def _add_lyrics(element: Any, lyrics: Sequence[note.Lyric]) -> None:
    """Where a measure is left with fewer notes than syllables, they share a note."""
    verses = {lyric.number: lyric for lyric in element.lyrics}
    for lyric in lyrics:
        if lyric.number in verses:
            had = verses[lyric.number]
            goes_on, went_on = (
                lyric.syllabic in ("begin", "middle"),
                had.syllabic in ("middle", "end"),
            )
            had.text = f"{had.text}{'' if had.syllabic in ('begin', 'middle') else ' '}{lyric.text}"
            had.syllabic = SYLLABLES[went_on][goes_on]
        else:
            element.lyrics.append(lyric)
