"""Each method does what its name says."""

import json
from collections import Counter
from itertools import pairwise
from statistics import mean

import numpy as np
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Piece
from phasewalk.music.roles import ROLES
from phasewalk.variation import attempts
from phasewalk.variation.method import Method, Move
from phasewalk.variation.methods import METHODS
from phasewalk.variation.plans import plan_for
from phasewalk.variation.settings import METHOD
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, line, long_line, ordered
from tests.promises import check_lock, check_result

SCALE = [60, 62, 64, 65, 67, 69, 71, 72, 74, 76]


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
    assert result.remarks == ("rotate found nothing to change here, so sharpen and walk stood in.",)
    assert {take.method for take in result.takes} == {"sharpen", "walk"}


@pytest.mark.parametrize(("amount", "bars"), [(0.25, 1), (0.5, 2), (0.75, 3), (1, 4)])
def test_a_chimaera_takes_its_share_of_bars_from_the_partner(amount, bars):
    result = api.vary(
        MELODY,
        method="chimaera",
        partners=[line([n.pitch for n in long_line(32).notes])],
        amount=amount,
        seed=1,
        takes=2,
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


def test_sharpen_widens_the_leaps():
    bolder = takes(MELODY, method="sharpen", amount=0.8, lock="rhythm")
    assert all(leap(notes) > 1.1 * leap(MELODY.notes) for notes in bolder)


def test_contour_moves_the_arc_and_keeps_the_detail():
    figure = [0, 4, 2, 5]
    clip = line([SCALE[step + bar] for bar in (0, 0, 1, 2, 4, 4, 2, 1) for step in figure], 0.25)
    for notes in takes(clip, method="contour", amount=1):
        turns = [
            (b.pitch > a.pitch, d.pitch > c.pitch)
            for (a, b), (c, d) in zip(pairwise(notes), pairwise(clip.notes), strict=True)
        ]
        assert mean(ours == theirs for ours, theirs in turns) > 0.8
        assert mean(a.pitch != b.pitch for a, b in zip(notes, clip.notes, strict=True)) > 0.5


def test_sieve_gives_the_plain_change_of_mode_first():
    clip = line(SCALE[:8] + SCALE[8:0:-1])
    first, *others = takes(clip, method="sieve", scale="C minor")
    assert [note.pitch for note in first[:8]] == [60, 62, 63, 65, 67, 68, 70, 72]
    assert len(others) == 3
    assert {note.pitch % 12 for notes in others for note in notes} <= {0, 2, 3, 5, 7, 8, 10}


def test_sieve_moves_a_whole_piece_alike_and_leaves_its_drums():
    for take in api.vary(Piece("band", EXAMPLES), method="sieve", scale="A major", seed=1).takes:
        assert {n.pitch % 12 for p in take.parts[:3] for n in p.clip.notes} <= {
            9,
            11,
            1,
            2,
            4,
            6,
            8,
        }
        assert ordered(take.parts[3].clip.notes) == ordered(DRUMS.notes)


def test_sieve_follows_a_second_clips_chords():
    flat = tuple(replace(note, pitch=note.pitch + 1) for note in CHORDS.notes)
    (notes,) = takes(
        MELODY, method="sieve", partners=[replace(CHORDS, notes=flat)], amount=1, takes=1
    )
    chords = [{n.pitch % 12 for n in flat if n.start // 4 == bar} for bar in range(4)]
    assert mean(note.pitch % 12 in chords[int(note.start // 4)] for note in notes) > 0.8


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
@pytest.mark.parametrize("lock", ["none", "rhythm", "pitch"])
@pytest.mark.parametrize("method", METHOD.choices)
def test_each_method_works_on_each_role_or_says_what_it_did(clip, lock, method):
    partner = replace(
        clip,
        notes=tuple(replace(n, start=15.5 - n.start // 0.5 / 2, duration=0.2) for n in clip.notes),
    )
    options = {"scale": "A dorian" if method == "sieve" else "auto"}
    options |= {"partners": [partner] * (method != "improvise")}
    result = api.vary(clip, method=method, lock=lock, seed=1, takes=2, drafts=6, **options)
    for take in result.takes:
        check_lock(clip, take.parts[0].clip, lock, clip.name)
        assert method in ("auto", take.method) or take.method in result.remarks[0]


def test_chords_get_more_than_one_kind_of_change():
    made = takes(CHORDS, amount=0.6, takes=5)
    sizes = [Counter(note.start for note in notes) for notes in made]
    assert any(len(size) > 9 and min(size.values()) >= 3 for size in sizes), "a new rhythm"
    assert any(min(size.values()) == 1 for size in sizes), "single voices"
    assert any(len(size) == 9 for size in sizes), "a new voicing"


@pytest.mark.parametrize("clip", [line([45], 4), line([60] * 16, 0.25), line([36, 43], 2)])
def test_sparse_and_even_clips_get_real_variations(clip):
    result = api.vary(clip, seed=1)
    assert len(result.takes) == 4
    assert all(take.change > 0.1 for take in result.takes)


def test_a_longer_take_develops_and_amount_zero_only_repeats():
    (plain,) = takes(MELODY, bars=16, amount=0)
    assert plain == [replace(n, start=n.start + 16 * lap) for lap in range(4) for n in MELODY.notes]
    for take in api.vary(MELODY, bars=16, seed=1).takes:
        pairs = list(zip(take.parts[0].clip.notes, take.parts[0].origins, strict=True))
        laps = [
            [(n.start % 16, n.pitch) for n, _ in pairs if n.start // 16 == lap] for lap in range(4)
        ]
        changed = Counter(note.start // 16 for note, origin in pairs if origin.changed)
        assert len(set(map(tuple, laps))) == 4
        assert changed[0] < changed[3]
        assert {lap[0] for lap in laps} == {(0, MELODY.notes[0].pitch)}


def test_a_file_that_stops_at_its_last_note_repeats_by_whole_bars():
    short = line([60, 62, 64], 1)
    assert [n.start for n in takes(short, bars=2, amount=0)[0]] == [0, 1, 2, 4, 5, 6]
    assert [n.start for n in takes(replace(short, loops=True), bars=2, amount=0)[0]] == [*range(8)]


def test_a_chimaera_records_the_parent_of_each_bar():
    for take in api.vary(MELODY, method="chimaera", partners=[BASS], amount=0.5, seed=1).takes:
        pairs = zip(take.parts[0].clip.notes, take.parts[0].origins, strict=True)
        parents = {note.start // 4: "AB"[origin.parent] for note, origin in pairs}
        assert json.loads(take.recipe)["parents"] == [[parents[bar] for bar in range(4)]]


@pytest.mark.parametrize("clip", [MELODY, DRUMS], ids=["melody", "drums"])
def test_the_guards_mend_what_a_careless_method_makes(clip, monkeypatch):
    def careless(passage, strengths, rng):
        draft = np.repeat(passage.notes, 2)[::2]
        draft["pitch"] += rng.choice([0, 1, 90, -90], len(draft))
        draft["velocity"] += 100 * (draft["pitch"] != passage.notes["pitch"])
        return [draft]

    monkeypatch.setitem(METHODS, "walk", Method("walk", "", "", (Move(careless, ROLES),)))
    # Plans are remembered, and must not outlast the method.
    monkeypatch.setattr(attempts, "plan_for", plan_for.__wrapped__)
    result = api.vary(clip, method="walk", seed=1)
    assert {take.method for take in result.takes} == {"walk"}
    check_result([clip], result)
    assert max(note.velocity for take in result.takes for note in take.parts[0].clip.notes) == 127
