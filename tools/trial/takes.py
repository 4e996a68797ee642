"""The options for a part that is varied: Phasewalk's, the musician's own, and random jitter."""

import json
import re
from unittest.mock import patch

from msgspec.structs import replace

from phasewalk import api
from phasewalk.plans import drafting
from phasewalk.plans.takes import read_plan
from tools.trial.arrangements import harmony_of
from tools.trial.scenes import ROLES, excerpt, is_set_aside, lone_clips, songs
from tools.trial.versions import by_another_version

BRIEF = """\
You are an experienced producer who is hard to please. Each item on the sheet is a band, the source
of one part, and options that would be played in its place the second time round. Read the notes
yourself, with no script, and judge each option by itself.

keep: a real musical idea that fits the band and the genre, and that you would use.
indifferent: it does no harm, but it is slight, pointless or aimless.
bin: it has wrong notes, stumbles, breaks the groove or the hook, or belongs to another genre.

For every option write one line: its id, such as T7a, a tab, the verdict, a tab, and a reason in
twelve words or fewer.
"""
#: One item in this many has jitter among its options, and there is a lone clip for so many items.
JITTER_EVERY, LONE_EVERY = 5, 5
TUNING_TAKES, TUNING_AMOUNTS, TUNING_DARING = 6, (0.3, 0.4, 0.4, 0.4, 0.6), 0.22
#: A musician's variation changes between these shares of the notes.
LEAST_CHANGE, MOST_CHANGE = 0.08, 0.55


def items(scenes, options, rng):
    """Each scene, the role that is varied, and the options with what is known of each."""
    pairs = [
        (s, role)
        for s in scenes
        for role in rng.sample(options.roles, min(options.each, len(options.roles)))
    ]
    lone = [s for s in lone_clips() if is_set_aside(s.name) == options.report]
    lone = [
        (s, role)
        for s in lone
        for role in s.clips
        if role.replace("piano", "melody") in options.roles
    ]
    lone.sort(key=lambda pair: rng.random() - 0.4 * (pair[1] == "piano" or "folk" in pair[0].genre))
    pairs += lone[: len(pairs) // LONE_EVERY]
    rng.shuffle(pairs)
    seeds = [rng.randrange(10_000) for _ in pairs]
    titles = {scene.name.partition("@")[0] for scene in scenes if scene.is_song}
    by_title = {song["song"]: song for song in (songs(titles.__contains__) if titles else ())}
    jobs = [
        (s, "vary", {"clip": list(s.clips).index(r) + 1, "role": r, "seed": n})
        for (s, r), n in zip(pairs, seeds, strict=True)
    ]
    others = by_another_version(options.beside, jobs)
    for number, ((scene, role), seed, theirs) in enumerate(zip(pairs, seeds, others, strict=True)):
        source, method = scene.clips[role], rng.choice(options.methods)
        if options.report:
            made = list(ours(scene, role, seed=seed, method=method))
        else:
            with patch.object(drafting, "DARING", TUNING_DARING):
                values = {"takes": TUNING_TAKES, "amount": rng.choice(TUNING_AMOUNTS)}
                made = list(ours(scene, role, seed=seed, method=method, **values))
        made += [
            (c[role], {"maker": "other version"})
            for c, _ in rng.sample(theirs, min(2, len(theirs)))
        ]
        title, _, bar = scene.name.partition("@")
        if bar and (clip := musicians_own(by_title[title], int(bar), role, scene)):
            made.append((clip, {"maker": "musician"}))
        if number % JITTER_EVERY == 0:
            made.append((jittered(source, rng), {"maker": "jitter"}))
        yield scene, role, made


def ours(scene, role, **values):
    """Only a take's own edits are recorded, so that no song's notes are stored."""
    index, band = list(scene.clips).index(role), api.Piece(scene.name, tuple(scene.clips.values()))
    try:
        result = api.vary(band, clip=index + 1, role=role, **values)
    except api.PhasewalkError as error:
        print(f"{scene.name}, {role}: {error}")
        return
    for take in result.takes:
        part, plays = take.parts[index], read_plan(json.loads(take.recipe)["plan"])[1]
        pairs = list(zip(part.clip.notes, part.origins, strict=True))
        kept, gestures = (
            {o.index for _, o in pairs if not o.changed},
            next(iter(plays.values())).gestures,
        )
        facts = {
            "maker": "phasewalk",
            "method": take.method if values["method"] == "auto" else f"asked for {take.method}",
            "gesture": gestures[0],
            "gestures": gestures,
            "idea": [
                re.sub(r" in (bars? \d.*|every second bar)", "", words)
                for words in take.idea.split(", ")
            ],
            "gone": [n for n in range(len(scene.clips[role].notes)) if n not in kept],
            "notes": [
                [n.pitch, round(n.start, 4), round(n.duration, 4), n.velocity, o.index]
                for n, o in pairs
                if o.changed
            ],
        }
        yield part.clip, facts


def musicians_own(song, first, role, scene):
    """The part when the song next comes round to the same harmony, and it has changed."""
    old = {(note.start, note.pitch) for note in scene.clips[role].notes}
    for bar in range(first + 4, song["bars"] - 3, 4):
        clips = excerpt(song, bar).clips
        if (
            len(clips) == len(ROLES)
            and (harmony_of(clips) * harmony_of(scene.clips))[:4].sum(axis=1).min() > 0.8
        ):
            new = {(note.start, note.pitch) for note in clips[role].notes}
            if LEAST_CHANGE <= len(old ^ new) / (len(old) + len(new)) <= MOST_CHANGE:
                return clips[role]
    return None


def jittered(clip, rng):
    """A control: a quarter of the notes slip in pitch or time."""

    def slipped(note):
        if clip.percussion or rng.random() < 0.5:
            return replace(note, start=max(note.start + rng.choice((-0.25, 0.25)), 0))
        return replace(note, pitch=note.pitch + rng.choice((-2, -1, 1, 2)))

    return replace(clip, notes=tuple(slipped(n) if rng.random() < 0.25 else n for n in clip.notes))
