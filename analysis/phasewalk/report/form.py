"""Sections, and the motifs that come back."""

from collections import defaultdict
from string import ascii_uppercase
from typing import Any

import numpy as np

from phasewalk.features.repeats import moves_of
from phasewalk.music.table import BEAT, Table
from phasewalk.prediction.segments import by_windows
from phasewalk.report.subject import Ruler

BARS_IN_A_SECTION, MOST_SECTIONS = 16, 12
#: Sections whose pitches and gaps overlap by this much get the same letter.
ALIKE = 0.93
MOTIF_NOTES, MOST_MOTIFS = (16, 12, 8, 6, 5), 5


def sections(notes: Table, ruler: Ruler, count: int) -> list[dict[str, Any]]:
    bars = ruler.index(notes["start"])
    count = count or min(max(round(len(np.unique(bars)) / BARS_IN_A_SECTION), 1), MOST_SECTIONS)
    cuts = notes["start"][by_windows(notes["start"] / BEAT, notes["pitch"], count)[1:]]
    # To the nearest bar line.
    nearest = np.searchsorted((ruler.downbeats[:-1] + ruler.downbeats[1:]) / 2, cuts)
    firsts = np.unique(np.searchsorted(bars, [0, *nearest]))
    firsts, models, found = firsts[firsts < len(notes)], list[Any](), []
    for part, its_bars in zip(np.split(notes, firsts[1:]), np.split(bars, firsts[1:]), strict=True):
        gaps = (np.diff(part["start"], append=part["start"][-1]) * 12 / BEAT).round().clip(0, 48)
        counts = [
            np.bincount(part["pitch"], minlength=128),
            np.bincount(gaps.astype(int), None, 49),
        ]
        profile = np.sqrt(np.concatenate([0.7 * counts[0], 0.3 * counts[1]]) / len(part))
        likeness = [float(profile @ model) for model in models]
        if max(likeness, default=0) < ALIKE:
            models.append(profile)
            likeness.append(1)
        found.append(
            {
                "label": ascii_uppercase[int(np.argmax(likeness))],
                "first_bar": ruler.numbers[its_bars[0]],
                "last_bar": ruler.numbers[its_bars[-1]],
                "start": float(part["start"][0]) / BEAT,
            }
        )
    return found


def motifs(line: Table, ruler: Ruler) -> list[dict[str, Any]]:
    """Runs with the same intervals and rhythm, at any pitch. Those that cover most come first."""
    moves = moves_of(line[["start", "pitch"]].tolist())
    starts = defaultdict(list)
    for size in MOTIF_NOTES:
        for first in range(len(line) - size + 1):
            starts[moves[first : first + size - 1]].append(first)
    # A trill or a repeated note is a texture, and no motif.
    repeated = {run: at for run, at in starts.items() if len(at) > 1 and len(set(run)) > 2}
    taken, found = np.zeros(len(line), dtype=bool), list[dict[str, Any]]()
    for run in sorted(repeated, key=lambda run: -len(run) * (len(repeated[run]) - 1)):
        places: list[int] = []
        for first in repeated[run]:
            apart = not places or first > places[-1] + len(run)
            if apart and not taken[first : first + len(run) + 1].any():
                places.append(first)
        if len(places) > 1:
            taken[np.add.outer(places, np.arange(len(run) + 1))] = True
            found.append(
                {
                    "pitches": line["pitch"][places[0] : places[0] + len(run) + 1].tolist(),
                    "places": ruler.places(line["start"][places]),
                }
            )
        if len(found) == MOST_MOTIFS:
            break
    return found
