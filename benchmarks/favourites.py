"""Working towards a favourite: takes like one that is liked, and a taste that is learned."""

from itertools import chain
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from benchmarks.tools import percent
from phasewalk import api
from phasewalk.store.taste import record_verdict, taste_value
from phasewalk.variation.moves import read_moves
from phasewalk.variation.recipe import decode_recipe
from tools.pages import table
from tools.trial.scenes import ROLES, is_set_aside, written_scenes

SCENES, USERS, PRESSES, LATE = 40, 8, 30, 10
#: A simulated user keeps a take if it leads with one of this share of its role's gestures.
LIKED = 0.25


def bands():
    return [scene for scene in written_scenes() if is_set_aside(scene.name)]


def places(clip):
    return {(round(note.start, 2), note.pitch) for note in clip.notes}


def shares_kept(source, liked, result, index):
    """For each take: the share of the liked take's new notes that it has, and if it is a copy."""
    new = places(liked) - places(source)
    made = [take.parts[index].clip for take in result.takes]
    return [
        (len(new & places(clip)) / len(new), {*clip.notes} == {*liked.notes})
        for clip in made
        if new
    ]


def like():
    """How much of a liked take is in the takes that `like` makes from it.

    Each of 40 written loops that are set aside gives one liked take and one added part. Language
    models wrote the loops. The edit moves the take's first note up an octave and deletes its
    second. A new note has an onset and pitch that the source lacks. A liked take with none is left
    out. A copy has exactly the liked take's notes.
    """
    found = {"A take": [], "An edited take": [], "An added part": []}
    for seed, scene in enumerate(bands()[:SCENES]):
        role, band = ROLES[seed % len(ROLES)], api.Piece("", tuple(scene.clips.values()))
        index, source = list(scene.clips).index(role), scene.clips[role]
        take = api.vary(band, clip=index + 1, role=role, seed=seed).takes[seed % 3]
        liked = take.parts[index].clip
        # The user moves the first note up an octave, and deletes the second.
        first, _, *rest = liked.notes
        edited = replace(liked, notes=(replace(first, pitch=first.pitch + 12), *rest))
        for name, clip in (("A take", liked), ("An edited take", edited)):
            result = api.vary(band, clip=index + 1, role=role, like=clip, seed=seed + 1)
            found[name] += shares_kept(source, clip, result, index)
        rest = api.Piece("", tuple(clip for clip in band.clips if clip is not source))
        take = api.add(role, rest, seed=seed).takes[0]
        result, empty = api.vary(rest, like=take, seed=seed + 1), replace(source, notes=())
        found["An added part"] += shares_kept(empty, take.parts[-1].clip, result, -1)
    rows = [
        [name, len(own), percent(shares >= 0.5), f"{shares.mean():.0%}", int(copies.sum())]
        for name, own in found.items()
        for shares, copies in [np.array(own).T]
    ]
    return table(["Like", "Takes", "Have half of its new notes", "Mean share", "Copies"], rows)


def presses(user, role, scenes, *, learns):
    """For each press: whether each of its takes was kept, and whether they all differ."""
    rng = Random(user)
    with TemporaryDirectory() as folder:
        for _ in range(PRESSES):
            scene, taste = rng.choice(scenes), taste_value(Path(folder), None, by_default=learns)
            index, band = list(scene.clips).index(role), api.Piece("", (*scene.clips.values(),))
            seed = rng.randrange(10_000)
            takes = api.vary(band, clip=index + 1, role=role, seed=seed, taste=taste).takes
            moves = [decode_recipe(take.recipe).moves for take in takes]
            kept = [Random(f"{user} {next(iter(read_moves(m)))}").random() < LIKED for m in moves]
            for text, is_kept in zip(moves, kept, strict=True):
                record_verdict(Path(folder), text, is_kept=is_kept)
            yield kept, len({frozenset(places(t.parts[index].clip)) for t in takes}) == 4


def taste():
    """Whether a learned taste gives a simulated user more takes to keep.

    Eight users for each role press 30 times, on written loops that are set aside, drawn at random.
    Each keeps the takes that lead with a fixed quarter of the gestures, and discards the rest. The
    figures are for the last ten presses. With the taste on, four takes differ if no two have the
    same onsets and pitches.
    """
    rows, scenes = [], bands()
    for role in ROLES:
        runs = [
            [[*presses(user, role, scenes, learns=learns)][-LATE:] for user in range(USERS)]
            for learns in (False, True)
        ]
        plain, tilted = (np.mean([k for kept, _ in chain(*run) for k in kept]) for run in runs)
        differ = percent([are_four for _, are_four in chain(*runs[1])])
        rows.append([role, f"{plain:.0%}", f"{tilted:.0%}", f"{tilted / plain:.1f}", differ])
    return table(["Role", "Kept with no taste", "With it", "Ratio", "Four takes differ"], rows)
