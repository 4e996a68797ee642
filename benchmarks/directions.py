"""Whether directions and morphs do what they say, on the collection of real loops."""

from itertools import pairwise

import numpy as np

from benchmarks.quality import SEED, full
from benchmarks.tools import percent, real_loops
from phasewalk import api
from tools.pages import table

VALUES = (-1, -0.5, 0, 0.5, 1)
NAMES = ("density", "register", "syncopation")


def measures(clip):
    """Doublings of the notes, octaves of mean pitch, and the share of notes off the beat."""
    starts, pitches = np.array([(note.start, note.pitch) for note in clip.notes]).T
    return np.log2(len(starts)), pitches.mean() / 12, np.mean(abs(starts - starts.round()) > 0.12)


def sweep(clip, name):
    """For each value, the takes' mean measures, and whether the engine found room."""
    results = [api.vary(clip, seed=SEED, **{name: value}) for value in VALUES]
    means = [np.mean([measures(t.parts[0].clip) for t in r.takes], axis=0) for r in results]
    return np.array(means), [
        not any("There is no room" in line for line in r.remarks) for r in results
    ]


def steady():
    """Whether each direction moves its own measure, and how far it moves the others.

    Each is set to 0.5 and 1 either way, at the default amount, on every second real loop with eight
    onsets or more. The folders are model-labelled. The seed is 1, or PHASEWALK_BENCHMARK_SEED.

    - Room: the engine does not say that no take could go that way. The later columns count only
      these cases.
    - Steady: the measure has moved from the source's at 0.5, and has not gone back at 1.
    - Notes, Pitch, Offbeats: how far each measure has moved at 1, in doublings of the notes,
      octaves of mean pitch, and the share of notes off the beat.

    That share takes the quarter note as the beat in every metre. So it understates the result in
    6/8 and 9/8, where the engine follows the dotted quarter.
    """
    rows = []
    for own, name in enumerate(NAMES):
        for folder, clips in real_loops().items():
            if (name, folder) == ("register", "drums"):
                continue
            rooms, rising, ends = [], [], []
            for clip in full(clips)[::2]:
                means, room = sweep(clip, name)
                # The middle is the source itself, since a take with no direction may drift.
                means[2] = measures(clip)
                for side in ((2, 1, 0), (2, 3, 4)):
                    rooms.append(room[side[-1]])
                    if rooms[-1]:
                        steps = np.diff(means[list(side), own]) * VALUES[side[-1]]
                        rising.append(steps[0] > 0 and steps[1] >= 0)
                        ends.append(abs(means[side[-1]] - means[2]))
            moved = [f"{each:.2f}" for each in np.mean(ends, axis=0)]
            moved[1] = "" if folder == "drums" else moved[1]
            rows.append([name, folder, percent(rooms), percent(rising), *moved])
    return table(["Direction", "Folder", "Room", "Steady", "Notes", "Pitch", "Offbeats"], rows)


def morph():
    """Morphs of eight steps, between real loops of one folder with eight onsets or more.

    The folders are model-labelled. Pairs that the engine refuses are left out. Notes are compared
    by pitch and nearest sixteenth. A morph is steady if each step is further from the clip than the
    last and, for clips of one length, nearer to the second clip.
    """

    def hits(clip):
        return {(round(note.start * 4), note.pitch) for note in clip.notes}

    rows = []
    for folder, clips in real_loops().items():
        chosen, distinct, steadily = full(clips), [], []
        for clip, partner in zip(chosen, chosen[7:] + chosen[:7], strict=True):
            try:
                takes = api.vary(clip, method="morph", partners=[partner], takes=8).takes
            except api.PhasewalkError:
                continue
            steps = [hits(take.parts[0].clip) for take in takes]
            distinct.append(len(set(map(frozenset, steps))) == 8)
            away = [len(step ^ hits(clip)) for step in steps]
            towards = [len(step ^ hits(partner)) for step in steps]
            is_alike = clip.length == partner.length
            steadily.append(
                all(a < b for a, b in pairwise(away))
                and (not is_alike or all(a > b for a, b in pairwise(towards)))
            )
        rows.append([folder, len(distinct), percent(distinct), percent(steadily)])
    return table(["Folder", "Pairs", "Eight distinct steps", "Steady"], rows)
