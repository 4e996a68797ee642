"""The options for a song or its contrast: Phasewalk's, the musicians', and controls."""

import numpy as np

from phasewalk import api
from tools.trial.scenes import ROLES, excerpt, songs
from tools.trial.versions import by_another_version

ENDING = """
For every option write one line: its id, such as {}7a, a tab, the verdict, a tab, and a reason in
thirty words or fewer.
"""
BRIEF = """\
You are an experienced producer who is hard to please. Each item on the sheet is a loop, and options
that each arrange it as a whole song. Read the notes yourself, with no script, and judge each by
itself: its form, its contrasts, its transitions and its ending, and whether it suits the genre.

keep: it is worth going on with, and you would finish the track from it.
indifferent: it does no harm, but you would rather start again from the loop.
bin: it has wrong notes, spoils the loop, or belongs to another genre.
""" + ENDING.format("S")
CONTRAST_BRIEF = """\
You are an experienced producer who is hard to please. Each item on the sheet is the main loop of a
song, and options for a contrasting section of eight bars, after which the loop would return. Read
the notes yourself, with no script, and judge each by itself.

keep: it is a real contrast that belongs to this song, and you would build on it.
indifferent: it does no harm, but it is dull, hardly contrasts or goes nowhere.
bin: it has wrong notes, stumbles, or belongs to another song or genre.
""" + ENDING.format("B")
#: One item in this many has the loop merely repeated among its options.
PLAIN_EVERY = 4
#: Bars whose harmony is less alike than this, on average, belong to another section.
UNLIKE = 0.7
#: The length of a contrast.
BARS = 8


def arranged(scene, **values):
    (take,) = api.arrange(api.Piece(scene.name, tuple(scene.clips.values())), **values).takes
    clips = {role: part.clip for role, part in zip(scene.clips, take.parts, strict=True)}
    return clips, [(section.name, section.bars) for section in take.sections]


def _items(scenes, options, rng, plain, **values):
    jobs = [(scene, "arrange", {"seed": rng.randrange(10_000), **values}) for scene in scenes]
    others = by_another_version(options.beside, jobs)
    for number, ((scene, _, own), theirs) in enumerate(zip(jobs, others, strict=True)):
        made = [(arranged(scene, **own), {"maker": "phasewalk", "gesture": scene.feel or "song"})]
        made += [(song, {"maker": "other version"}) for song in theirs]
        if number % PLAIN_EVERY == 0:
            made.append((arranged(scene, form=plain, amount=0, fills=0), {"maker": "repeats"}))
        yield scene, made


def song_items(scenes, options, rng):
    scenes = [scene for scene in scenes if not (options.loops and scene.is_song)]
    for scene, made in _items(scenes, options, rng, "A:16 A:16 A:16 A:16"):
        yield scene, "song", made


def contrast_items(scenes, options, rng):
    contrasts = real_contrasts(scenes)
    scenes = [scene for scene in scenes if scene.name in contrasts]
    for scene, made in _items(scenes, options, rng, "A:8", form="B:8"):
        real = contrasts[scene.name], [("B", BARS)]
        yield scene, "contrast", [*made, (real, {"maker": "musician"})]


def harmony_of(clips):
    """Each bar's pitch classes in the bass and the chords, at a length of 1."""
    table = np.zeros((BARS, 12))
    for note in (*clips["bass"].notes, *clips["chords"].notes):
        table[min(int(note.start // 4), BARS - 1), note.pitch % 12] += note.duration
    return table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)


def contrast_after(song, first):
    """The next eight bars of the whole band with another harmony than those from this bar."""
    own = excerpt(song, first, BARS).clips
    if len(own) < len(ROLES):
        return None
    for bar in range(first + BARS, song["bars"] - BARS + 1, BARS):
        clips = excerpt(song, bar, BARS).clips
        if len(clips) == len(ROLES) and (harmony_of(clips) * harmony_of(own)).sum() < BARS * UNLIKE:
            return clips
    return None


def real_contrasts(scenes):
    """By the scene's name."""
    wanted, found = {s.name.partition("@")[0]: s for s in scenes if s.is_song}, {}
    for song in songs(wanted.__contains__):
        name = wanted[song["song"]].name
        if clips := contrast_after(song, int(name.partition("@")[2])):
            found[name] = clips
    return found
