"""Fits the chord finder to bands with parts hidden, and writes those weights.

    python -m tools.fitting.changes

The labels are free: the chords of the whole band, and the notes of the hidden parts.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from benchmarks.tools import require_collection
from phasewalk.features.band_evidence import band_evidence
from phasewalk.features.chords import ROOTS, TEMPLATES, find_chords, inputs_of
from phasewalk.features.events import run_starts
from phasewalk.features.evidence import beats_of
from phasewalk.features.steps import Roll, roll_from, roll_of, steps_for
from phasewalk.music.bars import bars_of
from phasewalk.music.chord import CHORDS, QUALITIES, Chord
from phasewalk.music.symbols import read_progression
from phasewalk.music.table import in_order, joined, playing
from phasewalk.prediction.readout import softmax
from tools.fitting.chords import chord_error, train
from tools.pages import ROOT
from tools.trial.loops import read_loops
from tools.trial.scenes import excerpt, is_set_aside, songs

PATH = ROOT / "analysis" / "phasewalk" / "features" / "changes.npz"
HIDDEN, STEPS, BATCH, DECAY = 96, 9000, 128, 4e-5
#: The parts that are left, of the bass, the chords and the tune, and how often.
LEFT = {"011": 4, "010": 3, "101": 3, "100": 2, "110": 2, "001": 3, "111": 1}
#: How much of each batch comes from each kind of example.
SHARES = {"songs": 0.76, "revoiced": 0.12, "loops": 0.12}
STEPS_KEPT, EXCERPTS = 14, 4


def rolls_of(clips):
    tables = {role: playing(clip) for role, clip in clips.items()}
    bars = bars_of(next(iter(clips.values())))
    steps = steps_for(bars, joined(list(tables.values()))["start"])
    nothing = next(iter(tables.values()))[:0]
    rolls = [roll_of(tables.get(role, nothing), steps) for role in ("bass", "chords", "melody")]
    pitched = in_order(joined([nothing, *(t for role, t in tables.items() if role != "drums")]))
    return steps, rolls, beats_of(pitched, bars)


def sharpened(chords, rolls):
    """With each change moved to the step near it on which the band really makes it."""
    bass, held, chords = rolls[0].classes, rolls[1].classes, chords.copy()
    for change in run_starts(chords)[1:].tolist():
        old, new = chords[change - 1], chords[change]
        first, stop = max(change - 3, 1), min(change + 4, len(chords))
        gain = held[first:stop] @ (1.0 * TEMPLATES[new] - TEMPLATES[old])
        gain += 0.5 * (1.0 * bass[first:stop, ROOTS[new]] - bass[first:stop, ROOTS[old]])
        totals = gain[::-1].cumsum()[::-1] - 0.3 * np.abs(np.arange(first, stop) - change)
        cut = first + int(totals.argmax())
        chords[cut:change], chords[change:cut] = new, old
    return chords


def targets(chords, rolls, steps):
    """For each step: the note on which the bass opens its chord, and the classes of the chords."""
    basses, tones = np.full(len(chords), -1), np.full((len(chords), 12), -1, np.int8)
    edges = np.union1d(run_starts(chords), steps.firsts)
    for first, stop in pairwise(edges.tolist()):
        if rolls[0].sounds[first:stop].any():
            basses[first:stop] = rolls[0].lowest[first + rolls[0].sounds[first:stop].argmax()] % 12
        if (totals := rolls[1].classes[first:stop].sum(axis=0)).any():
            tones[first:stop] = totals >= 0.3 * totals.max()
    return basses, tones


def rootless(chords, rolls, rng):
    """The chords as a keyboard player voices them over a bass: third, fifth, seventh and ninth."""
    used, starts, pitches = sum(roll.classes.sum(axis=0) for roll in rolls), [], []
    onsets = np.union1d(np.flatnonzero(rolls[1].onsets)[:: rng.integers(1, 4)], run_starts(chords))
    low, has_ninths = rng.integers(52, 60), rng.random() < 0.8
    for step in onsets.tolist():
        root, third, fifth, *seventh = CHORDS[chords[step]].classes
        seventh = seventh or [max((root + 10) % 12, (root + 11) % 12, key=used.__getitem__)]
        ninth = (root + 2) % 12
        top = ninth if has_ninths and used[ninth] >= used[(root + 1) % 12] else root
        starts += [step] * 4
        pitches += [low + (each - low) % 12 for each in (third, fifth, *seventh, top)]
    starts = np.array(starts)
    ends = np.append(onsets, len(chords))[onsets.searchsorted(starts, "right")]
    ends = np.minimum(ends, starts + rng.choice([2, 3, 16, 16]))
    return roll_from(starts, ends, np.array(pitches), len(chords))


def examples_of(chords, rolls, steps, rng, count):
    basses, tones = targets(chords, rolls, steps)
    silence = Roll(*np.zeros((2, len(chords), 128), bool))
    for left in rng.choice(list(LEFT), count, p=np.array([*LEFT.values()]) / sum(LEFT.values())):
        parts = [
            roll if is_left == "1" else silence for roll, is_left in zip(rolls, left, strict=True)
        ]
        if any(parts):
            views, signs = band_evidence(parts, steps)
            rows = rng.choice(len(chords), min(STEPS_KEPT, len(chords)), replace=False)
            yield (
                views[rows].astype(np.float16),
                signs[rows].astype(np.float16),
                chords[rows],
                basses[rows],
                tones[rows],
            )


def examples(rng):
    found = defaultdict(list)
    for song in songs(lambda name: not is_set_aside(name)):
        for first in rng.choice(max(song["bars"] // 4, 1), EXCERPTS).tolist():
            clips = excerpt(song, 4 * first, 8 if rng.random() < 0.25 else 4).clips
            if "chords" not in clips or len(clips.keys() - {"drums"}) < 2:
                continue
            steps, rolls, beats = rolls_of(clips)
            beat = (beats.edges.searchsorted(steps.times[:-1] + 60, "right") - 1).clip(0)
            chords = sharpened(find_chords(beats).chords[beat], rolls)
            found["songs"] += examples_of(chords, rolls, steps, rng, 2)
            if rng.random() < 0.3:
                rolls[1] = rootless(chords, rolls, rng)
                found["revoiced"] += examples_of(chords, rolls, steps, rng, 2)
    for name, loop in read_loops().items():
        if not is_set_aside(name):
            steps, rolls, _ = rolls_of(loop["clips"])
            found["loops"] += examples_of(written_chords(loop, steps, rolls), rolls, steps, rng, 30)
    return {k: [np.concatenate(c) for c in zip(*rows, strict=True)] for k, rows in found.items()}


def written_chords(loop, steps, rolls):
    bars, chords = read_progression(loop["harmony"] + " |"), []
    for bar, size in enumerate(np.diff(steps.firsts).tolist()):
        own = [CHORDS.index(Chord(symbol.root, symbol.quality)) for symbol in bars[bar % len(bars)]]
        chords += [own[step * len(own) // size] for step in range(size)]
    return sharpened(np.array(chords), rolls)


def fit():
    rng = np.random.default_rng(0)
    data = examples(rng)

    def batch():
        rows = {k: rng.integers(len(data[k][0]), size=round(BATCH * v)) for k, v in SHARES.items()}
        views, signs, chords, basses, tones = (
            np.concatenate([data[name][n][rows[name]] for name in rows]) for n in range(5)
        )

        def error_of(outputs):
            of_bass = (softmax(outputs[:, :, -2]) - np.eye(12)[basses]) * (basses >= 0)[:, None]
            of_tones = (1 / (1 + np.exp(-outputs[:, :, -1])) - tones) * (tones >= 0) / 3
            of_chords = chord_error(outputs, np.eye(len(CHORDS), dtype=bool)[chords])
            return np.dstack([of_chords, of_bass, of_tones])

        return inputs_of(views.astype(np.float32), signs), error_of

    width = data["songs"][0][0].size + data["songs"][1].shape[1]
    sizes = width, HIDDEN, len(QUALITIES) + 2
    return train(batch, sizes, rng, steps=STEPS, decay=DECAY, rate=0.004, spread=0.04)


if __name__ == "__main__":
    require_collection()
    np.savez_compressed(PATH, **{name: each.astype(np.float16) for name, each in fit().items()})
