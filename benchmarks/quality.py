"""How good the takes are, on the collection of real loops, with no role given."""

from collections import Counter
from itertools import chain, pairwise
from os import environ
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks import judging
from benchmarks.tools import percent, real_loops
from phasewalk import api
from phasewalk.music.events import event_onsets
from phasewalk.music.roles import KICKS_AND_SNARES, detect_role
from phasewalk.music.table import playing, table_of
from phasewalk.variation.attempts import attempts
from phasewalk.variation.idioms import idioms, presence
from phasewalk.variation.job import Job
from phasewalk.variation.methods import METHODS
from phasewalk.variation.reading import read
from phasewalk.variation.settings import resolve
from phasewalk.variation.study import study_of
from tools.pages import table

SEED = int(environ.get("PHASEWALK_BENCHMARK_SEED", "1"))
AMOUNTS = (0.25, 0.5, 0.75)
LINES = ("melody", "bass")


def takes(clip, **options):
    return api.vary(clip, seed=SEED, **options).takes


def notes_of(take):
    return playing(take.parts[0].clip)


def full(clips):
    return [clip for clip in clips if len(event_onsets(playing(clip))) >= 8]


def backbone_kept(clip, made):
    def loud(notes):
        on_beat = (n for n in notes if abs(n.start - round(n.start)) < 0.1 and n.velocity >= 80)
        return {(round(n.start), n.pitch) for n in on_beat if n.pitch in KICKS_AND_SNARES}

    return [hit in loud(take.parts[0].clip.notes) for take in made for hit in loud(clip.notes)]


def auto():
    rows = []
    for folder, clips in real_loops().items():
        made = {amount: [takes(clip, amount=amount) for clip in clips] for amount in AMOUNTS}
        spread = [
            len(four) == 4 and len({take.method for take in four}) >= 2
            for each in made.values()
            for clip, four in zip(clips, each, strict=True)
            if len(clip.notes) >= 4
        ]
        means = np.array(
            [[np.mean([t.change for t in four]) for four in each] for each in made.values()]
        )
        means = means[:, [bool(full([clip])) for clip in clips]]
        aims = np.array(AMOUNTS)[:, None] * (0.7 if folder in LINES else 0.45)
        half = list(zip(clips, made[0.5], strict=True))
        harmony = [
            judging.judge(judging.gauge_for(c), notes_of(t)).harmony
            for c, four in half
            for t in four
        ]
        touch = np.mean([judging.touch(take, clip) for clip, four in half for take in four], axis=0)
        kept = f"{np.mean(harmony):.2f} ({percent(np.array(harmony) >= 0.9)} at 0.9)"
        if folder == "drums":
            kept = f"{percent([hit for pair in half for hit in backbone_kept(*pair)])} of backbone"
        rows.append(
            [
                folder,
                percent([detect_role(replace(c, percussion=False)).role == "drums" for c in clips]),
                percent(spread),
                ", ".join(f"{mean:.2f}" for mean in means.mean(axis=1)),
                ", ".join(percent(row) for row in np.abs(means - aims) <= 0.12),
                percent((np.diff(means, axis=0) > 0).all(axis=0)),
                kept,
                f"{touch[0]:.0%}, {touch[1]:.0%}",
            ]
        )
    heading = [
        "Folder",
        "Read as drums",
        "Four takes, two methods",
        "Change",
        "Within 0.12",
        "Rising",
    ]
    return table([*heading, "Harmony at 0.5", "Only length, velocity"], rows)


def jittered(clip):
    study = study_of(Job((clip,), (0,), (), {}), resolve({"amount": 0.5, "seed": SEED}))
    with patch.dict(METHODS, jitter=judging.JITTER):
        return [attempt.tables[0] for attempt in attempts(study, "jitter")]


def lines():
    loops = real_loops()
    every = [clip for folder in LINES for clip in loops[folder]]
    clips = full(every)
    rng, gauges = np.random.default_rng(SEED), [judging.gauge_for(clip) for clip in clips]
    pairs = [Counter(judging.interval_pairs(gauge.notes)) for gauge in gauges]
    others = [sum(pairs, Counter()) - own for own in pairs]
    made = {
        m: [takes(c, method=m, amount=0.5) for c in clips]
        for m in ("auto", "walk", "rotate", "contour")
    }
    results = {"Source": [[table_of(clip)] for clip in clips]}
    results |= {
        f"`{m}`": [[notes_of(take) for take in four] for four in each] for m, each in made.items()
    }
    walks = [takes(clip, method="walk", amount=0.5, lock="rhythm") for clip in clips]
    results["`walk`, pitch only"] = [[notes_of(take) for take in four] for four in walks]
    results["Ranked jitter"] = [jittered(clip) for clip in clips]
    results |= {
        n: [[f(g, rng) for _ in range(4)] for g in gauges] for n, f in judging.CONTROLS.items()
    }
    rows = []
    for name, each in results.items():
        cases = [
            (g, o, notes) for g, o, four in zip(gauges, others, each, strict=True) for notes in four
        ]
        judged = [judging.judge(gauge, notes) for gauge, _, notes in cases]
        figures = np.mean([list(vars(one).values()) for one in judged], axis=0)
        bits = np.nanmean(
            [judging.surprise(np.sort(notes, order="start"), o) for _, o, notes in cases]
        )
        rows.append(
            [name, percent([one.passes for one in judged]), *(f"{f:.2f}" for f in (*figures, bits))]
        )
    heading = ["", "Pass", "Change", "Copy", "Motion", "Harmony", "Leap", "Surprise, bits"]
    fresh = [
        new
        for clip, gauge, four in zip(clips, gauges, made["auto"], strict=True)
        for take in four
        for new in judging.new_classes(gauge, take, clip)
    ]
    passing = [
        judging.judge(judging.gauge_for(clip), notes_of(take)).passes
        for clip in every
        for take in takes(clip, amount=0.5)
    ]
    return (
        f"{table(heading, rows)}\n"
        f"Of the notes that `auto` changed, {percent(fresh)} have a new pitch class. "
        f"With the shorter lines too, {len(every)} in all, {percent(passing)} of its takes pass.\n"
    )


def chimaera():
    rows, every = [], []
    for folder, clips in real_loops().items():
        present, pairs, steady, chosen = [], [], [], full(clips)
        # Each with the seventh after it, since neighbours in a folder are often from one song.
        for clip, partner in zip(chosen, chosen[7:] + chosen[:7], strict=True):
            ours, theirs = read(clip), read(partner)
            made = [
                takes(clip, method="chimaera", partners=[partner], amount=a) for a in (*AMOUNTS, 1)
            ]
            for take in made[1]:
                found = idioms(notes_of(take), [ours.grid, theirs.grid], folder == "drums")
                present.append(presence(found, ours.idioms, theirs.idioms) >= 0.15)
            pairs.append(present[-len(made[1])])
            changes = [np.mean([take.change for take in four]) for four in made]
            steady.append(all(a <= b for a, b in pairwise(changes)))
        rows.append([folder, len(chosen), percent(pairs), percent(present), percent(steady)])
        every.append((pairs, present, steady))
    pairs, present, steady = (list(chain(*column)) for column in zip(*every, strict=True))
    rows.append(["All", len(pairs), percent(pairs), percent(present), percent(steady)])
    return table(
        ["Folder", "Pairs", "Both present: first take", "All four takes", "Moves steadily"], rows
    )
