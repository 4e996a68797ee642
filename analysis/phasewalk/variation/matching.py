"""Which of a take's clips stands for which of its source's, after a DAW may have had it."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean

from phasewalk.music.clip import Clip, Note

#: Notes are the same if they have one pitch, and start in the same of so many parts of a beat.
PARTS_OF_A_BEAT = 24
#: In semitones: how far a take that keeps only its source's rhythm may lie from it.
NEAR = 9


def place_of(note: Note) -> tuple[int, int]:
    return round(note.start * PARTS_OF_A_BEAT), note.pitch


def places_in(clip: Clip) -> set[tuple[int, int]]:
    return {place_of(note) for note in clip.notes if not note.mute}


def kinship(source: set[tuple[int, int]], take: set[tuple[int, int]]) -> float:
    """0 for strangers. A take has some of its source's notes, or else most of its rhythm."""
    if not (source and take):
        return 0
    if shared := len(source & take):
        return 1 + shared / len(source)
    ours, theirs = ({start for start, _ in own} for own in (source, take))
    classes = [{(start, pitch % 12) for start, pitch in own} for own in (source, take)]
    levels = [fmean(pitch for _, pitch in own) for own in (source, take)]
    is_near = abs(levels[0] - levels[1]) <= NEAR and 2 * len(ours & theirs) >= len(ours)
    return float(is_near or 4 * len(classes[0] & classes[1]) >= 3 * len(source))


def matched(sources: Sequence[Clip], takes: Sequence[Clip]) -> dict[int, int]:
    """From the index of a source that has notes to that of its take, if there is one.

    Tracks may have been renamed or moved, so notes decide first, then names, and then the order.
    """
    ours, theirs = list(map(places_in, sources)), list(map(places_in, takes))

    def likeness(index: int, n: int) -> tuple[float, bool, bool]:
        is_namesake = sources[index].name.casefold() == takes[n].name.casefold() != ""
        return kinship(ours[index], theirs[n]), is_namesake, index == n

    pairs = product((index for index, own in enumerate(ours) if own), range(len(takes)))
    found = dict[int, int]()
    for (kin, is_namesake, _), index, n in sorted(
        ((likeness(*pair), *pair) for pair in pairs), reverse=True
    ):
        if (kin or is_namesake) and index not in found and n not in found.values():
            found[index] = n
    return found
