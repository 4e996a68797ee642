"""Added parts, on the scenes that are set aside: how like the musicians', and how fast."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.tools import best_seconds, peak_megabytes, require_collection
from phasewalk import api
from phasewalk.features.steps import roll_of, steps_for
from phasewalk.music.bars import bars_of
from phasewalk.music.table import joined, playing
from tools.pages import ROOT, table
from tools.trial import makers
from tools.trial.loops import ROLES
from tools.trial.scenes import is_set_aside, songs, whole_band, written_scenes

SONGS = 150
RELEASE = "b8a1678"
#: Reads a line of JSON for each job, and answers with its seconds. Either version can run it.
TIMER = """
import sys, time, msgspec
from phasewalk import api
for line in sys.stdin:
    verb, role, clips = msgspec.json.decode(line, type=tuple[str, str, tuple[api.Clip, ...]])
    band, started = api.Piece("band", clips), time.perf_counter()
    api.add(role, band, seed=1) if verb == "add" else api.vary(band, clip=role, seed=1)
    print(time.perf_counter() - started, flush=True)
"""


def real_bands(count):
    """Four bars of the whole band, from each of this many songs that are set aside."""
    require_collection()
    return list(islice(filter(None, map(whole_band, songs(is_set_aside))), count))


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


def nearness():
    """How near the four default takes of `add` come to the part that was taken out.

    The scenes are written loops and four bars of real songs. Nothing was fitted or tuned on them.
    Language models wrote the loops, and the songs' roles are model-labelled.

    - Bass opens: the bars in which its first note has the pitch class of the original's. Only bars
      in which both play count.
    - Chord notes: those whose pitch class the original chord part has in that bar.
    - Rubs: the share of a line's time in which it lies a semitone from a note of the original
      chords, in any octave. "Theirs" is the same for the original line.
    """
    loops = [scene for scene in written_scenes() if is_set_aside(scene.name)]
    bands = real_bands(SONGS)
    names = "opens", "tones", "bass rubs", "their bass rubs", "melody rubs", "their melody rubs"
    rows = []
    for label, scenes in (("written loops", loops), ("real songs", bands)):
        found = defaultdict(list)
        for name, value in (pair for scene in scenes for pair in figures_of(scene)):
            found[name].append(value)
        rows.append([f"{len(scenes)} {label}", *(f"{100 * np.mean(found[n]):.1f}" for n in names)])
    heads = ["Bass opens on their note, %", "Chord notes that they play, %"]
    return table(["Scenes", *heads, "Bass rubs, %", "Theirs", "Melody rubs, %", "Theirs"], rows)


@contextmanager
def timer(commit, script=TIMER):
    """Times jobs in a process that runs the code of this commit."""
    with tempfile.TemporaryDirectory() as folder:
        layers = ["analysis", "bridge", "tui"]
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, *layers], cwd=ROOT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder, filter="data")
        paths = os.pathsep.join(str(Path(folder if commit else ROOT, layer)) for layer in layers)
        with subprocess.Popen(
            [sys.executable, "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": paths, "PHASEWALK_HOME": folder},
        ) as process:

            def seconds(*job):
                process.stdin.write(msgspec.json.encode(job) + b"\n")
                process.stdin.flush()
                return float(process.stdout.readline())

            yield seconds


def cost():
    """Median times for four takes of a four-bar part: `add`, beside version 0.2.0's `vary`.

    The scenes are the written loops of four bars that are set aside, and as many real songs.
    Version 0.2.0 varies the part that `add` is missing, in its band and then alone. The two
    versions take turns, so a slow spell falls on both. Each job runs once.
    """
    loops = [s for s in written_scenes() if is_set_aside(s.name)]
    loops = [s for s in loops if len(bars_of(s.clips["bass"])) == 4]
    scenes = loops + real_bands(len(loops))
    rows = []
    with timer(None) as now, timer(RELEASE) as before:
        for role in ROLES:
            times = [
                (
                    now("add", role, makers.band_without(scene, role).clips),
                    before("vary", role, tuple(scene.clips.values())),
                    before("vary", role, (scene.clips[role],)),
                )
                for scene in scenes
            ]
            rows.append([role, *(f"{1000 * each:.0f}" for each in np.median(times, axis=0))])
    return table(["Role", "`add`, ms", "0.2.0's `vary` in the band", "On the part alone"], rows)


def scaling():
    """The time and memory for four takes of a new part, at three lengths.

    The band is one written loop that is set aside, laid end to end. The time is the best of three.
    Memory is Python's peak allocation.
    """
    scene, rows = next(s for s in written_scenes() if is_set_aside(s.name)), []
    for role in ROLES:
        jobs = [
            partial(api.add, role, makers.band_without(scene, role), bars=bars, seed=1)
            for bars in (4, 16, 64)
        ]
        cells = [f"{1000 * best_seconds(j):.0f} ms, {peak_megabytes(j):.1f} MB" for j in jobs]
        rows.append([role, *cells])
    return table(["Role", "4 bars", "16 bars", "64 bars"], rows)
