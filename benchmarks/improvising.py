"""Improvising on one short clip: how new the takes are, and how much of the clip they keep."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from benchmarks.tools import (
    best_seconds,
    percent,
    real_loops,
)
from phasewalk import api
from phasewalk.features.listening import analyse_clip
from tools.pages import table

MAJOR = (0, 2, 4, 5, 7, 9, 11)


def chords_on(grid, clip):
    """The set of pitches on each grid line that has any, in order."""
    found = defaultdict(set)
    for note in clip.notes:
        if not note.mute and clip.start <= note.start < clip.end:
            found[int(grid.snap(np.array(round(note.start * 3840))))].add(note.pitch)
    return [(line, frozenset(found[line])) for line in sorted(found)]


def windows(chords, lines, size):
    return [
        tuple((line - start, chord) for line, chord in chords if start <= line < end)
        for start, end in pairwise(lines[::size])
    ]


def known_moves(chords, drums):
    """The loop's moves from chord to chord, at every degree of the key that holds most of it."""
    moves = set(pairwise([*chords, chords[0]]))
    if drums:
        return moves
    pitches = [pitch for chord in chords for pitch in chord]
    root = max(range(12), key=lambda root: sum((p - root) % 12 in MAJOR for p in pitches))
    scale = [pitch for pitch in range(-24, 152) if (pitch - root) % 12 in MAJOR]
    return moves | {
        tuple(frozenset(scale[scale.index(p) + by] for p in chord) for chord in move)
        for move in moves
        if all(pitch in scale for chord in move for pitch in chord)
        for by in range(-7, 8)
    }


def improvised(clip, **values):
    return api.vary(clip, **{"method": "improvise", "amount": 0.5, "seed": 1, **values})


def judged(clip, amount=0.5):
    """Means over four takes of eight bars: new bars, known moves and density."""
    (source,) = improvised(clip, bars=8, amount=0).takes[0].parts
    reading, whole = analyse_clip(source.clip), analyse_clip(clip)
    grid, lines = reading.fine_grid, reading.grid.bars.lines.tolist()
    own, loop = chords_on(grid, source.clip), chords_on(whole.fine_grid, clip)
    size = next((size for size in (1, 2) if len(own) * size >= 16), 4)
    old = {*windows(own, lines, size), *windows(loop, whole.grid.bars.lines.tolist(), size)}
    drums = reading.role == "drums"
    known = known_moves([c for _, c in own], drums) | known_moves([c for _, c in loop], drums)
    figures = []
    for take in improvised(clip, bars=8, amount=amount).takes:
        chords = chords_on(grid, take.parts[0].clip)
        sequence = [chord for _, chord in chords]
        new = np.mean([window not in old for window in windows(chords, lines, size)])
        kept = np.mean([move in known for move in pairwise([*sequence, sequence[0]])])
        figures.append((new, kept, len(take.parts[0].clip.notes) / len(source.clip.notes)))
    return np.array(figures)


def fewest_distinct(clip):
    """Among any 8 bars in a row of a take of 64."""
    (part,) = improvised(clip, bars=64, takes=1).takes[0].parts
    grid = analyse_clip(improvised(clip, bars=64, amount=0).takes[0].parts[0].clip).fine_grid
    bars = windows(chords_on(grid, part.clip), grid.bars.lines.tolist(), 1)
    return min(len(set(bars[first : first + 8])) for first in range(57))


def row_for(name, clips):
    takes = [judged(clip) for clip in clips]
    new, known, _ = np.array([each.mean(axis=0) for each in takes]).T
    times = [1000 * best_seconds(lambda c=clip: improvised(c, bars=8), 2) for clip in clips]
    return [
        name,
        len(clips),
        f"{new.mean():.0%}",
        f"{known.mean():.0%}",
        percent((new >= 0.25) & (new <= 0.75) & (known >= 0.9)),
        percent([0.7 <= density <= 1.4 for each in takes for density in each[:, 2]]),
        percent([fewest_distinct(clip) >= 3 for clip in clips]),
        f"{np.median(times):.0f}, {max(times):.0f}",
    ]


def one_clip():
    """Four takes of 8 bars by `improvise`, at amount 0.5, of each real loop with 16 to 64 notes.

    The folders are model-labelled.

    - New: the share of bars that the clip lacks. A sparse clip is compared two or four bars at a
      time.
    - Known: the share of moves that the clip has, at some degree of its key.
    - Pass: the clips with 25 to 75% new and at least 90% known.
    - Density: the takes with 0.7 to 1.4 of the source's notes.
    - Never stuck: any 8 bars in a row, of a take of 64, hold 3 distinct ones.
    - ms: for the four takes, best of two.

    Moves are between whole chords or sets of pads. So a new tune over an old accompaniment, or a
    new hit beside the pulse, is not known. These figures show that the method works, and not that
    it sounds good.
    """
    folders = {n: [c for c in each if 16 <= len(c.notes) <= 64] for n, each in real_loops().items()}
    rows = [row_for(name, clips) for name, clips in folders.items() if clips]
    heading = ["Folder", "Clips", "New", "Known", "Pass", "Density", "Never stuck"]
    return table([*heading, "ms: median, slowest"], rows)
