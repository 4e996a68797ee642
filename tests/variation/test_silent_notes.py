"""Notes that do not sound, and the order of a clip's notes, make no difference to what is heard."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.compose.methods import METHODS
from phasewalk.music.clip import Note, Piece
from tests.material import EXAMPLES

MUTED = (Note(25, 0, 0.25, 127, mute=True), Note(110, 15.75, 0.25, 127, mute=True))
OUTSIDE = (Note(25, -2, 1, 127), Note(110, 17, 1, 127))
PLAIN = tuple(replace(clip, loops=True) for clip in EXAMPLES)
CLUTTERED = tuple(replace(clip, notes=(*MUTED, *clip.notes[::-1], *OUTSIDE)) for clip in PLAIN)


def heard(result):
    return [
        sorted(
            (note.start, note.pitch, note.duration, note.velocity)
            for note in part.clip.notes
            if not note.mute and 0 <= note.start < part.clip.end
        )
        for part in result.takes[0].parts
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_take_sounds_the_same(method):
    plain, cluttered = (
        api.vary(
            Piece("", clips),
            method=method,
            partners=[clips[2]] if method in ("chimaera", "morph", "sieve") else [],
            takes=1,
            seed=3,
        )
        for clips in (PLAIN, CLUTTERED)
    )
    assert heard(cluttered) == heard(plain)


def test_a_song_sounds_the_same():
    form = "intro:4 A:8 build:4 B:8 breakdown:4 outro:8"
    plain, cluttered = (api.arrange(Piece("", c), form=form, seed=3) for c in (PLAIN, CLUTTERED))
    assert heard(cluttered) == heard(plain)
