"""The parts that a user means by a role, a name or a number."""

from collections.abc import Sequence

from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip
from phasewalk.music.pads import words_of

#: With no part of that name, these words stand for roles. Chords may have been heard as a piano.
ROLE_WORDS: dict[str, tuple[Role, ...]] = {
    "melody": ("melody",),
    "lead": ("melody",),
    "bass": ("bass",),
    "chord": ("chords", "piano"),
    "piano": ("piano",),
    "drum": ("drums",),
}


def clips_named(word: str, clips: Sequence[Clip]) -> list[int]:
    """By their whole name or their track's, their number from 1, or else a word of a name."""
    wanted, names = word.casefold(), [(clip.name, clip.track) for clip in clips]
    whole = [n for n, own in enumerate(names) if wanted in (x.strip().casefold() for x in own)]
    numbers = [n for n in range(len(clips)) if wanted == str(n + 1)]
    return (
        whole
        or numbers
        or [n for n, own in enumerate(names) if wanted in words_of(" ".join(own)).split()]
    )


def parts_meant(word: str, clips: Sequence[Clip], roles: Sequence[Role]) -> list[int]:
    """By name and by role. A role that no part has means none."""
    key = word.casefold()
    meant = ROLE_WORDS.get(key) or ROLE_WORDS.get(key.removesuffix("s"))
    named = clips_named(word, clips)
    if not (meant or named):
        raise no_such_part(word, clips)
    if named and (not meant or key == "lead"):
        return named
    by_role = ([n for n, role in enumerate(roles) if role == each] for each in meant or ())
    exact = [
        n for n in named if key in (clips[n].name.strip().casefold(), clips[n].track.casefold())
    ]
    return sorted({*exact, *next(filter(None, by_role), named)})


def no_such_part(word: str, clips: Sequence[Clip]) -> PhasewalkError:
    names = ", ".join(dict.fromkeys(clip.name or str(n) for n, clip in enumerate(clips, 1)))
    fix = names if len(names) <= 100 else "a name or number that `phasewalk clips` lists"
    return PhasewalkError(f"No part is called {word[:60]!r}. Give one of {fix}.")
