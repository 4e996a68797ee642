"""The bands that trials use: the written loops, and four bars of real songs.

A third of each is set aside, by a hash of the name. Nothing is fitted or tuned on that third.
"""

import json
import lzma
import re
import zlib
from dataclasses import dataclass
from functools import cache

from phasewalk import api
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip, Note
from tests.material import DATA
from tools.trial.loops import ROLES, read_loops

#: The collection's ticks in a beat and in a bar.
BEAT, BAR = 12, 48


@dataclass(frozen=True)
class Scene:
    name: str
    #: What a judge is told that it is, and its feel if that is known.
    genre: str
    feel: str | None
    #: By role.
    clips: dict

    @property
    def is_song(self):
        return self.feel is None

    @property
    def kind(self):
        return "lone clips" if len(self.clips) == 1 else "songs" if self.is_song else "loops"


def is_set_aside(name):
    return zlib.crc32(name.partition("@")[0].encode()) % 3 == 0


@cache
def written_scenes():
    """A loop's name starts with its idiom."""
    return [
        Scene(name, loop["feel"], name.removeprefix("dance").partition("-")[0], loop["clips"])
        for name, loop in read_loops().items()
    ]


def songs(wanted=lambda name: True):
    with lzma.open(DATA / "songs" / "songs.jsonl.xz", "rt", encoding="utf-8") as file:
        for line in file:
            # Most of a line is notes, which are slow to parse.
            name = re.match(r'\{"kind":"song","song":"([^"]*)"', line)
            if name and wanted(name[1]):
                yield json.loads(line)


def excerpt(song, first, bars=4):
    """A scene of the fullest track in each role, of those that play in most of these bars."""
    start, end, clips = first * BAR, (first + bars) * BAR, {}
    for track in (track for track in song["tracks"] if track["role"] in ROLES):
        own = [note for note in track["notes"] if start <= note[0] < end]
        role, played = track["role"], len({note[0] // BAR for note in own})
        if 4 * played >= 3 * bars and len(own) > len(clips[role].notes if role in clips else ()):
            notes = (
                Note(pitch, (at - start) / BEAT, min(long, end - at) / BEAT, velocity)
                for at, pitch, long, velocity in own
            )
            tempos = ((0.0, round(song["tempo"])),)
            clips[role] = Clip(
                tuple(notes), 4 * bars, name=role, percussion=role == "drums", tempos=tempos
            )
    genre = "electronic or game song" if song.get("electronic") else "pop or rock song"
    return Scene(f"{song['song']}@{first}", genre, None, {r: clips[r] for r in ROLES if r in clips})


def whole_band(song):
    """The first four bars in which all four roles play, from a bar at which the tune enters."""
    tunes = [
        track["notes"] for track in song["tracks"] if track["role"] == "melody" and track["notes"]
    ]
    if not tunes:
        return None
    # A tune's pickup lies late in the bar before its phrase.
    entry = (min(note[0] for note in tunes[0]) + BAR // 2) // BAR
    scenes = (excerpt(song, first) for first in range(entry, min(song["bars"] - 3, entry + 24), 4))
    return next((scene for scene in scenes if len(scene.clips) == len(ROLES)), None)


@cache
def lone_clips():
    """The collection's clips of up to eight bars: folk tunes, piano, and parts with no band."""
    found = []
    for path in sorted((DATA / "clips").glob("*/*.mid")):
        (clip,), role = api.read(path).clips, path.parent.name
        if 2 <= len(bars_of(clip)) <= 8 and 6 <= len(clip.notes) <= 150:
            genre = {"nottingham": "folk tune", "krueger": "classical piano"}
            genre = next((text for word, text in genre.items() if word in path.stem), "any genre")
            found.append(Scene(f"{role}/{path.stem}", f"{genre}, alone", None, {role: clip}))
    return found


def scenes_named(names):
    """Written loops and lone clips by their names, and excerpts by SONG@BAR."""
    found = {
        scene.name: scene for scene in (*written_scenes(), *lone_clips()) if scene.name in names
    }
    wanted = {name: name.partition("@") for name in names if "@" in name}
    titles = {title for title, _, _ in wanted.values()}
    for song in songs(titles.__contains__) if titles and DATA.is_dir() else ():
        own = ((name, bar) for name, (title, _, bar) in wanted.items() if title == song["song"])
        found |= {name: excerpt(song, int(bar)) for name, bar in own}
    return found
