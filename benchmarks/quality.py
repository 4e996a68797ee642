"""How good the takes are, on the collection of real loops, with no role given."""

from itertools import chain, pairwise
from os import environ

import numpy as np
from msgspec.structs import replace

from benchmarks.idioms import idioms, presence
from benchmarks.tools import percent, real_loops
from phasewalk import api
from phasewalk.features.events import event_onsets
from phasewalk.features.listening import analyse_clip
from phasewalk.features.roles import KICKS_AND_SNARES, detect_role
from phasewalk.music.table import playing
from phasewalk.plans.drafting import FULL_CHANGE, TEXTURE_CHANGE
from phasewalk.variation.insight import compared
from tools.pages import table

SEED = int(environ.get("PHASEWALK_BENCHMARK_SEED", "1"))
AMOUNTS = (0.25, 0.5, 0.75)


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
    """What `auto` does to each real loop at amounts 0.25, 0.5 and 0.75, with no role given.

    The loops' folders are model-labelled. The seed is 1, or PHASEWALK_BENCHMARK_SEED.
    `phasewalk.compose.measures` defines change and harmony.

    - Read as drums: from the notes alone.
    - Four takes, two methods: the jobs that give four takes by two methods or more, for clips with
      four notes or more.
    - Change: the mean at each amount. This column and the next two are for clips with eight onsets
      or more.
    - Within 0.12: the clips whose takes average that near the engine's aim for the folder's role.
      The aim is the amount times a share that `phasewalk.plans.drafting` sets.
    - Rising: the clips whose change grows at each step of the amount.
    - Harmony at 0.5: the mean, and the share of takes with 0.9 or more. For drums it is the share
      of loud kicks and snares on the beat that are kept.
    """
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
        aims = np.array(AMOUNTS)[:, None] * FULL_CHANGE.get(folder, TEXTURE_CHANGE)
        half = list(zip(clips, made[0.5], strict=True))
        likeness = [compared(analyse_clip(c), t.parts[0].clip) for c, four in half for t in four]
        harmony = [each["harmony"] for each in likeness if each]
        if folder == "drums":
            kept = f"{percent([hit for pair in half for hit in backbone_kept(*pair)])} of backbone"
        else:
            kept = f"{np.mean(harmony):.2f} ({percent(np.array(harmony) >= 0.9)} at 0.9)"
        rows.append(
            [
                folder,
                percent([detect_role(replace(c, percussion=False)).role == "drums" for c in clips]),
                percent(spread),
                ", ".join(f"{mean:.2f}" for mean in means.mean(axis=1)),
                ", ".join(percent(row) for row in np.abs(means - aims) <= 0.12),
                percent((np.diff(means, axis=0) > 0).all(axis=0)),
                kept,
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
    return table([*heading, "Harmony at 0.5"], rows)


def chimaera():
    """Whether a chimaera has both parents, on pairs of real loops with eight onsets or more.

    The loops' folders are model-labelled. The seed is 1, or PHASEWALK_BENCHMARK_SEED.

    - Both present: at amount 0.5, each parent alone supplies 15% of the take's pairs of successive
      moves. A move is a gap with an interval class or, for drums, with a set of pads.
    - All four takes: the same, as a share of all the takes.
    - Moves steadily: the mean change never falls from amount 0.25 to 0.5, 0.75 and 1.

    A second clip counts only by its exact rhythms. Borrowed bars are rounded to the clip's own
    grid, so a second clip on another grid seldom counts, though its notes are there. Later takes
    borrow only a rhythm, only pitches or only one drum, and do not count either.
    """
    rows, every = [], []
    for folder, clips in real_loops().items():
        present, pairs, steady, chosen = [], [], [], full(clips)
        # Each with the seventh after it, since neighbours in a folder are often from one song.
        for clip, partner in zip(chosen, chosen[7:] + chosen[:7], strict=True):
            ours, theirs = analyse_clip(clip), analyse_clip(partner)
            own = [set(idioms(c.heard, [c.grid], folder == "drums")) for c in (ours, theirs)]
            made = [
                takes(clip, method="chimaera", partners=[partner], amount=a) for a in (*AMOUNTS, 1)
            ]
            for take in made[1]:
                found = idioms(notes_of(take), [ours.grid, theirs.grid], folder == "drums")
                present.append(presence(found, *own) >= 0.15)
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
