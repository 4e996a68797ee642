"""Sections and motifs, with their places."""

from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np

from phasewalk.features.form import find_sections
from phasewalk.features.motifs import find_motifs
from phasewalk.features.voices import separated
from phasewalk.music.table import BEAT, Ints, Table
from phasewalk.report.subject import Subject

MOST_MOTIFS = 5
#: A written repeat of up to this many bars is one section.
SHORT_REPEAT = 16


def sections(subject: Subject, count: int) -> list[dict[str, Any]]:
    ruler, parts = subject.ruler, [part.notes for part in subject.parts]
    onsets = np.sort(np.concatenate([notes["start"] for notes in parts]))
    first, last = ruler.struck_in(onsets[[0, -1]]).tolist()
    lines, numbers = ruler.downbeats[first : last + 1], ruler.numbers[first : last + 1]
    found = find_sections(parts, lines, _marked(subject, lines), count)
    listed = []
    for (bar, kind), (stop, _) in pairwise([*found, (len(lines), 0)]):
        # Where a repeat sign sends the player back, the section ends at the furthest bar played.
        places = subject.written_places[first + bar : first + stop]
        opening, closing = (bar + int(pick(places)) for pick in (np.argmin, np.argmax))
        listed.append(
            {
                "label": ascii_uppercase[kind],
                "first_bar": numbers[opening],
                "last_bar": numbers[closing],
                "start": float(max(lines[bar], onsets[0])) / BEAT,
            }
        )
    if subject.last_bar > last and listed[-1]["last_bar"] == numbers[-1]:
        listed[-1]["last_bar"] = ruler.numbers[subject.last_bar]
    return listed


def _marked(subject: Subject, lines: Ints) -> Ints:
    """1 for each bar that opens or follows a written repeat, and -1 inside a short one."""
    places = subject.written_places[subject.ruler.index(lines)]
    marked = np.zeros(len(lines) + 1, np.int64)
    for back in np.flatnonzero(np.diff(places) < 0).tolist():
        length = int(places[back] - places[back + 1]) + 1
        start, stop = max(back + 1 - length, 0), min(back + 1 + length, len(lines))
        if length >= 4:
            marked[start:stop] = -1 if length <= SHORT_REPEAT else marked[start:stop]
            marked[[start, stop]] = 1
            if length > SHORT_REPEAT:
                marked[back + 1] = 1
    # A pickup belongs to the section that it leads into.
    marked[1:2] = np.minimum(marked[1:2], 0)
    return marked[:-1]


def motifs(subject: Subject) -> list[dict[str, Any]]:
    """A repeat that is written with a sign is not a second entry."""
    ruler, voices = subject.ruler, list[Table]()
    _, firsts = np.unique(subject.written_places, return_index=True)
    for part in (part for part in subject.parts if part.clip.is_pitched):
        voices += separated(part.notes[np.isin(ruler.index(part.notes["start"]), firsts)])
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
        for motif in (find_motifs(voices, MOST_MOTIFS) if voices else ())
    ]
