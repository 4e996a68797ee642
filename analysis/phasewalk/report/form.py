"""Sections and motifs, with their places."""

from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np

from phasewalk.features.form import find_sections
from phasewalk.features.motifs import find_motifs
from phasewalk.features.repeats import numbered
from phasewalk.features.voices import separated
from phasewalk.music.bars import bars_near
from phasewalk.music.table import BEAT, Ints, Table, joined
from phasewalk.report.subject import Subject
from phasewalk.report.tune import Tune, degrees_in_bars, likeness

MOST_MOTIFS = 5
#: A soloist's note counts towards a motif as this many of the accompaniment's tune.
SOLO = 4
#: A written repeat of up to this many bars is one section.
SHORT_REPEAT = 16
#: The likeness from which two sections have the same tune.
SAME_TUNE = 0.7


def sections(subject: Subject, tune: Tune, count: int) -> list[dict[str, Any]]:
    ruler, places = subject.ruler, subject.written_places
    onsets = np.sort(np.concatenate([part.notes["start"] for part in subject.parts]))
    bars = subject.played_bars[subject.played_bars <= ruler.struck_in(onsets[-1:])[0]]
    if (np.diff(bars) > 1).any():
        # An excerpt that the player leaves and comes back to is read once, as it is written.
        bars = bars[np.sort(np.unique(places[bars], return_index=True)[1])]
    bars = bars[np.isin(bars, bars_near(ruler.struck_in(onsets)))]
    lines, parts = _spliced(subject, bars)
    found = find_sections(parts, lines, _marked(places[bars]), count)
    if len(found) > 2 and len(tune.notes):
        found = _alike_by_tune(found, degrees_in_bars(tune.notes, subject, bars))
    listed = []
    for (first, kind), (stop, _) in pairwise([*found, (len(bars), 0)]):
        own = bars[first:stop]
        if stop == len(bars):
            # The last notes may be held into further bars.
            own = np.append(
                own, subject.played_bars[ruler.downbeats[subject.played_bars] > onsets[-1]]
            )
        # Where a repeat sign sends the player back, the section ends at the furthest bar played.
        listed.append(
            {
                "label": ascii_uppercase[kind],
                "first_bar": ruler.numbers[own[places[own].argmin()]],
                "last_bar": ruler.numbers[own[places[own].argmax()]],
                "start": float(max(ruler.downbeats[own[0]], onsets[0])) / BEAT,
            }
        )
    return listed


def _alike_by_tune(found: list[tuple[int, int]], degrees: Ints) -> list[tuple[int, int]]:
    """Sections with one tune share a letter, whatever their accompaniment or their mode."""
    firsts, kinds = zip(*found, strict=True)
    models, same = dict[int, Ints](), dict[int, int]()
    for kind, own in zip(kinds, np.split(degrees, firsts[1:]), strict=True):
        if kind not in same:
            twins = (other for other, model in models.items() if _is_same_tune(own, model))
            same[kind] = next(twins, kind)
            models.setdefault(same[kind], own)
    return list(zip(firsts, numbered(same[kind] for kind in kinds), strict=True))


def _is_same_tune(first: Ints, second: Ints) -> bool:
    shorter, longer = sorted((first, second), key=len)
    is_alike = likeness(shorter, longer[: len(shorter)]).mean() >= SAME_TUNE
    return bool(is_alike and 2 * len(shorter) >= len(longer))


def _spliced(subject: Subject, bars: Ints) -> tuple[Ints, list[Table]]:
    """The downbeats of these bars and each part's notes in them, with no time between the bars."""
    ruler, parts = subject.ruler, []
    gaps = ruler.downbeats[bars[1:]] - ruler.downbeats[bars[:-1] + 1]
    shifts = np.append(0, gaps.cumsum())
    for part in subject.parts:
        notes = part.notes[np.isin(ruler.struck_in(part.notes["start"]), bars)]
        shift = shifts[bars.searchsorted(ruler.struck_in(notes["start"]))]
        notes["start"] -= shift
        notes["end"] -= shift
        parts.append(notes)
    return ruler.downbeats[bars] - shifts, [notes for notes in parts if len(notes)]


def _marked(places: Ints) -> Ints:
    """1 for each bar that opens or follows a written repeat, and -1 inside a short one."""
    marked = np.zeros(len(places) + 1, np.int64)
    for back in np.flatnonzero(np.diff(places) < 0).tolist():
        length = int(places[back] - places[back + 1]) + 1
        start, stop = max(back + 1 - length, 0), min(back + 1 + length, len(places))
        if length >= 4:
            marked[start:stop] = -1 if length <= SHORT_REPEAT else marked[start:stop]
            marked[[start, stop]] = 1
            if length > SHORT_REPEAT:
                marked[back + 1] = 1
    # A pickup belongs to the section that it leads into.
    marked[1:2] = np.minimum(marked[1:2], 0)
    return marked[:-1]


def motifs(subject: Subject, tune: Tune) -> list[dict[str, Any]]:
    """A repeat that is written with a sign is not a second entry."""
    ruler, voices = subject.ruler, list[Table]()
    _, firsts = np.unique(subject.written_places, return_index=True)
    for part in (part for part in subject.parts if part.clip.is_pitched):
        voices += separated(part.notes[np.isin(ruler.index(part.notes["start"]), firsts)])
    if not voices:
        return []
    notes = _identities(joined(voices))
    prominence = np.isin(notes, _identities(tune.notes)).astype(np.float64)
    if tune.solo is not None:
        prominence[np.isin(notes, _identities(tune.solo))] = SOLO
    return [
        {
            "pitches": motif.entries[0]["pitch"].tolist(),
            "places": [
                ruler.places(entry["start"][:1])[0]
                | {"part": subject.parts[entry["parent"][0]].name}
                for entry in motif.entries
            ],
            "entries": [
                [[start / BEAT, pitch] for start, pitch, *_ in e.tolist()] for e in motif.entries
            ],
        }
        for motif in find_motifs(voices, prominence, MOST_MOTIFS)
    ]


def _identities(notes: Table) -> Ints:
    """Equal for notes of one start and pitch, so a part that doubles the tune has it too."""
    return np.asarray(128 * notes["start"] + notes["pitch"])
