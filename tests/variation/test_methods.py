"""Each method does what its name says."""

from itertools import pairwise
from statistics import mean

import pytest

from phasewalk import api
from phasewalk.music.clip import Piece
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, line, long_line, ordered


def takes(clip, **options):
    result = api.vary(clip, **{"seed": 1, **options})
    return [ordered(take.parts[0].clip.notes) for take in result.takes]


def leap(notes):
    return mean(abs(b.pitch - a.pitch) for a, b in pairwise(notes))


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
def test_change_rises_with_the_amount(clip):
    changes = [
        mean(t.change for t in api.vary(clip, amount=a, seed=1).takes) for a in (0.15, 0.5, 1)
    ]
    assert 0 < changes[0] < changes[1] < changes[2]


def test_the_seed_decides_and_more_takes_only_add():
    assert takes(MELODY) == takes(MELODY, takes=6)[:4] != takes(MELODY, seed=2)


def test_smooth_calms_the_leaps():
    clip = line([60, 72, 62, 71, 64, 76, 65, 74, 67, 72, 60, 69, 62, 74, 64, 72])
    assert all(
        leap(notes) < 0.7 * leap(clip.notes) for notes in takes(clip, method="smooth", amount=0.8)
    )


@pytest.mark.parametrize(
    ("what", "fields"),
    [
        ("pitch", {"pitch"}),
        ("rhythm", {"start", "duration"}),
        ("length", {"duration"}),
        ("velocity", {"velocity"}),
    ],
)
def test_rotate_turns_only_what_it_is_asked_to(what, fields):
    result = api.vary(MELODY, method="rotate", amount=0.8, seed=1, settings={"rotate.what": what})
    assert len(result.takes) == 4
    for take in result.takes:
        pairs = zip(ordered(take.parts[0].clip.notes), MELODY.notes, strict=True)
        names = ("pitch", "start", "duration", "velocity")
        assert {f for a, b in pairs for f in names if getattr(a, f) != getattr(b, f)} == fields


def test_a_repeated_figure_changes_alike():
    figure = [60, 64, 67, 69, 72, 71, 67, 62]
    options = {"method": "rotate", "amount": 0.7, "settings": {"rotate.what": "pitch"}}
    for notes in takes(line(figure * 4), **options):
        pitches = [note.pitch for note in notes]
        assert pitches == pitches[:8] * 4 != figure * 4


def test_a_method_with_nothing_to_do_says_what_stood_in():
    result = api.vary(line([60] * 4, 1), method="rotate", seed=1)
    assert result.remarks == ("rotate found nothing to change here, so walk stood in.",)
    assert {take.method for take in result.takes} == {"walk"}


@pytest.mark.parametrize(("amount", "bars"), [(0.25, 1), (0.5, 2), (0.75, 3), (1, 4)])
def test_a_chimaera_takes_its_share_of_bars_from_the_partner(amount, bars):
    result = api.vary(
        MELODY, method="chimaera", partners=[long_line(64)], amount=amount, seed=1, takes=2
    )
    for take in result.takes:
        pairs = list(zip(take.parts[0].clip.notes, take.parts[0].origins, strict=True))
        theirs = {note.start // 4 for note, origin in pairs if origin.parent == 1}
        ours = {note.start // 4 for note, origin in pairs if origin.parent == 0}
        assert (len(theirs), len(ours)) == (bars, 4 - bars)


def test_a_chimaera_of_unlike_clips_borrows_only_the_rhythm():
    for notes in takes(DRUMS, method="chimaera", partners=[CHORDS]):
        assert {note.pitch for note in notes} <= {note.pitch for note in DRUMS.notes}
    for notes in takes(CHORDS, method="chimaera", partners=[BASS]):
        assert len(notes) == 4 * len({note.start for note in notes})


def test_a_chimaera_with_a_piece_uses_its_likest_clip():
    result = api.vary(
        line([40, 43, 45, 47] * 4), method="chimaera", partners=[Piece("band", EXAMPLES)]
    )
    assert {origin.parent for take in result.takes for origin in take.parts[0].origins} == {0, 2}
