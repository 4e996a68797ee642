"""How near added parts come to the musicians' own, on the scenes that are set aside."""

from collections import defaultdict
from itertools import islice

import numpy as np

from benchmarks.tools import require_collection
from phasewalk.features.steps import roll_of, steps_for
from phasewalk.music.bars import bars_of
from phasewalk.music.table import joined, playing
from tools.pages import table
from tools.trial import makers
from tools.trial.scenes import is_set_aside, songs, whole_band, written_scenes

SONGS = 150


def rubs(line, chords):
    """The share of a line's time that lies a semitone from a chord's note, in any octave."""
    near = np.roll(chords.classes, 1, axis=1) | np.roll(chords.classes, -1, axis=1)
    return (line.classes & near).any(axis=1).sum() / max(line.sounds.sum(), 1)


def figures_of(scene):
    tables = {role: playing(clip) for role, clip in scene.clips.items()}
    steps = steps_for(bars_of(scene.clips["bass"]), joined(list(tables.values()))["start"])
    own = {role: roll_of(notes, steps) for role, notes in tables.items()}
    bars = [slice(a, b) for a, b in zip(steps.firsts, steps.firsts[1:], strict=False)]

    def opening(roll, bar):
        return roll.lowest[bar][roll.sounds[bar].argmax()] % 12

    for role in ("bass", "chords", "melody"):
        for clip, _ in makers.shipped(scene, role, 1):
            ours = roll_of(playing(clip), steps)
            both = [bar for bar in bars if ours.sounds[bar].any() and own[role].sounds[bar].any()]
            if role == "bass":
                yield from (
                    ("opens", opening(ours, bar) == opening(own[role], bar)) for bar in both
                )
            if role == "chords":
                for bar in both:
                    pitches = np.nonzero(ours.struck[bar])[1] % 12
                    yield from (
                        ("tones", hit) for hit in own[role].classes[bar].any(axis=0)[pitches]
                    )
            else:
                yield f"{role} rubs", rubs(ours, own["chords"])
                yield f"their {role} rubs", rubs(own[role], own["chords"])


def nearness(is_wanted=is_set_aside):
    require_collection()
    loops = [scene for scene in written_scenes() if is_wanted(scene.name)]
    bands = list(islice(filter(None, map(whole_band, songs(is_wanted))), SONGS))
    names = "opens", "tones", "bass rubs", "their bass rubs", "melody rubs", "their melody rubs"
    rows = []
    for label, scenes in (("written loops", loops), ("real songs", bands)):
        found = defaultdict(list)
        for name, value in (pair for scene in scenes for pair in figures_of(scene)):
            found[name].append(value)
        rows.append([f"{len(scenes)} {label}", *(f"{100 * np.mean(found[n]):.1f}" for n in names)])
    heads = ["Bass opens on their note, %", "Chord notes that they play, %"]
    return table(["Scenes", *heads, "Bass rubs, %", "Theirs", "Melody rubs, %", "Theirs"], rows)
