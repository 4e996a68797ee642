"""Each method does what its name says."""

import json
from collections import Counter
from itertools import pairwise
from statistics import mean, pstdev
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.compose.gesture import Gesture
from phasewalk.features.roles import ROLES
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.plans import drafting
from phasewalk.variation.settings import METHOD
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, line, long_line, ordered, some
from tests.promises import check_lock, check_result, refusal

SCALE = [60, 62, 64, 65, 67, 69, 71, 72, 74, 76]


def takes(clip, **options):
    result = api.vary(clip, **{"seed": 1, **options})
    return [ordered(take.parts[0].clip.notes) for take in some(result.takes)]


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
    ratios = [leap(notes) / leap(clip.notes) for notes in takes(clip, method="smooth", amount=0.8)]
    assert max(ratios) < 1
    assert mean(ratios) < 0.7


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


@pytest.mark.parametrize("method", ["auto", "walk", "rotate", "smooth", "sharpen", "contour"])
def test_a_hook_stays_or_changes_alike(method):
    hook, answers = [60, 64, 67, 69, 72, 71, 67, 64], (62, 65, 59, 60)
    clip = line([p for last in answers for p in (*hook, 67, 65, 64, 62, 64, 65, 62, last)])
    for notes in takes(clip, method=method, amount=0.7):
        bars = [[(n.start % 4, n.pitch) for n in notes if n.start // 4 == b] for b in (0, 2, 4, 6)]
        assert bars == bars[:1] * 4


def test_a_method_with_nothing_to_do_says_what_stood_in():
    result = api.vary(
        line([60] * 4, 1), method="rotate", seed=1, settings={"rotate.what": "length"}
    )
    assert result.remarks == ("rotate found nothing to change here, so auto stood in.",)
    assert "rotate" not in {take.method for take in result.takes}


@pytest.mark.parametrize(("amount", "bars"), [(0.25, 1), (0.5, 2), (0.75, 3), (1, 4)])
def test_a_chimaera_takes_its_share_of_bars_from_the_partner(amount, bars):
    result = api.vary(
        MELODY,
        method="chimaera",
        partners=[line([n.pitch for n in long_line(32).notes])],
        amount=amount,
        seed=1,
    )
    assert result.takes[0].idea.startswith("borrowed notes")
    for take in some(take for take in result.takes if take.idea.startswith("borrowed notes")):
        pairs = list(zip(take.parts[0].clip.notes, take.parts[0].origins, strict=True))
        share = sum(origin.parent for _, origin in pairs) / len(pairs)
        assert share == pytest.approx(bars / 4, abs=0.2 * (amount < 1))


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


def test_sharpen_widens_the_line():
    def spread(notes):
        return pstdev(note.pitch for note in notes)

    bolder = takes(MELODY, method="sharpen", amount=0.8, lock="rhythm")
    assert all(spread(notes) > 1.1 * spread(MELODY.notes) for notes in bolder)


def test_contour_moves_the_arc_and_keeps_the_detail():
    figure = [0, 4, 2, 5]
    clip = line([SCALE[step + bar] for bar in (0, 0, 1, 2, 4, 4, 2, 1) for step in figure], 0.25)
    for notes in takes(clip, method="contour", amount=1):
        turns = [
            (b.pitch > a.pitch, d.pitch > c.pitch)
            for (a, b), (c, d) in zip(pairwise(notes), pairwise(clip.notes), strict=True)
        ]
        assert mean(ours == theirs for ours, theirs in turns) > 0.8
        assert mean(a.pitch != b.pitch for a, b in zip(notes, clip.notes, strict=True)) >= 0.35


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


def progression(*chords):
    notes = (Note(pitch, 4 * bar, 4) for bar, chord in enumerate(chords) for pitch in chord)
    return Clip(tuple(notes), 4 * len(chords))


def offbeat_bass(*roots):
    figure = ((0.5, 0), (1.5, 0), (2.5, 12), (3.5, 0))
    notes = (Note(root + up, 4 * n + at, 0.4) for n, root in enumerate(roots) for at, up in figure)
    return Clip(tuple(notes), 4 * len(roots))


INVERTED = progression((57, 62, 65), (58, 62, 65), (57, 60, 65), (55, 60, 64))


def test_sieve_leaves_a_bass_that_fits_and_says_so():
    bass = offbeat_bass(38, 34, 41, 36)
    result = api.vary(bass, method="sieve", partners=[INVERTED], seed=1)
    assert [take.parts[0].clip for take in result.takes] == [bass]
    assert "already fits" in result.remarks[0]


@pytest.mark.parametrize("roots", [(38, 38, 38, 38), (33, 35, 40, 42)])
def test_sieve_puts_a_bass_on_the_roots(roots):
    for notes in takes(offbeat_bass(*roots), method="sieve", partners=[INVERTED]):
        assert [note.pitch % 12 for note in notes] == [n for n in (2, 10, 5, 0) for _ in range(4)]


def test_sieve_moves_only_the_notes_of_a_tune_that_do_not_fit():
    tune = line([69, 74, 73, 70, 72, 69, 66, 67], 2)
    for notes in takes(tune, method="sieve", partners=[INVERTED]):
        assert [a == b for a, b in zip(notes, tune.notes, strict=True)].count(False) == 2
        assert notes[2].pitch % 12 in (10, 2, 5)
        assert notes[6].pitch % 12 in (0, 4, 7)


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
    options |= {"method": method, "lock": lock, "seed": 1, "takes": 2, "drafts": 6}
    if (method, clip) == ("reharmonize", MELODY):
        tune, chords = api.vary(clip, **options).takes[0].parts
        assert (tune.clip.notes, chords.clip.name) == (clip.notes, "Chords")
        return
    if reason := refusal(method, clip, lock):
        with pytest.raises(api.PhasewalkError, match=reason):
            api.vary(clip, **options)
        return
    result = api.vary(clip, **options)
    for take in result.takes:
        check_lock(clip, take.parts[0].clip, lock, take.method)
        assert method in ("auto", take.method) or "stood in" in result.remarks[0]


def test_chords_get_more_than_one_kind_of_change():
    made = takes(CHORDS, amount=0.6, takes=8)
    sizes = [Counter(note.start for note in notes) for notes in made]
    assert any(len(size) > 9 and min(size.values()) >= 3 for size in sizes), "a new rhythm"
    assert any(min(size.values()) == 1 for size in sizes), "single voices"
    assert any({n.pitch for n in notes} - {n.pitch for n in CHORDS.notes} for notes in made)


@pytest.mark.parametrize("clip", [line([45], 4), line([60] * 16, 0.25), line([36, 43], 2)])
def test_sparse_and_even_clips_get_real_variations(clip):
    result = api.vary(clip, seed=1)
    assert len(result.takes) == 4
    assert min(take.change for take in result.takes) > 0.05
    assert mean(take.change for take in result.takes) > 0.1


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
        (recorded,) = json.loads(take.recipe)["parents"]
        assert [each[0] for each in recorded] == [parents[bar] for bar in range(4)]
        assert 2 <= recorded.count("A") < 4


@pytest.mark.parametrize("clip", [MELODY, DRUMS], ids=["melody", "drums"])
def test_the_constraints_mend_what_a_careless_operator_makes(clip):
    def careless(brief):
        slips = [{"pitch": 1}, {"pitch": 90}, {"pitch": -90}, {"velocity": 100}, {"step": 0.37}]
        chosen = brief.rng.choices([*slips, *[{}] * 20], k=len(brief.tones))
        return [
            tone._replace(**{field: getattr(tone, field) + by for field, by in slip.items()})
            for tone, slip in zip(brief.tones, chosen, strict=True)
        ], "slips"

    # This puts the gestures back in their order, on which every seed depends.
    with patch.dict(drafting.GESTURES, walk=Gesture("walk", careless, ROLES, ("walk",))):
        del drafting.GESTURES["flow-fill"]
        result = api.vary(clip, method="walk", seed=1)
    assert {take.method for take in result.takes} == {"walk"}
    check_result([clip], result)
    assert {n.start % 0.5 for t in result.takes for n in t.parts[0].clip.notes} <= {0, 0.28125}


def test_sieve_does_as_it_is_asked_against_the_band_and_says_so():
    result = api.vary(Piece("", (MELODY, CHORDS)), clip=1, method="sieve", scale="E major", seed=1)
    pitches = {note.pitch % 12 for note in result.takes[0].parts[0].clip.notes}
    assert len(pitches) >= 5
    assert pitches <= {4, 6, 8, 9, 11, 1, 3}
    assert "may clash" in result.remarks[0]


def under_eighth_hats(snares, *others):
    hits = [*((42, n / 2) for n in range(16)), *((38, start) for start in snares), *others]
    return Clip(tuple(Note(pad, start, 0.1) for pad, start in hits), 8, percussion=True)


def test_a_chimaera_of_drums_keeps_a_pad_that_falls_between_its_steps():
    clip, partner = under_eighth_hats([1, 3, 5, 7]), under_eighth_hats([n + 0.75 for n in range(7)])
    (notes, *_) = takes(clip, method="chimaera", partners=[partner], amount=1)
    assert sum(note.pitch == 38 for note in notes) >= 5
    assert {note.start % 0.5 for note in notes} == {0}


def test_a_chimaera_borrows_bars_in_which_the_foot_closes_the_hat_as_it_is_struck():
    snares = [n + 0.5 for n in range(8)]
    clip = under_eighth_hats([1, 3, 5, 7], (44, 7.5))
    partner = under_eighth_hats(snares, *((44, n) for n in range(8)))
    (notes, *_) = takes(clip, method="chimaera", partners=[partner], amount=1)
    assert sorted(note.start for note in notes if note.pitch == 38) == snares
    assert sorted(n.start for n in notes if n.pitch != 38) == [n / 2 for n in range(16)]


@pytest.mark.parametrize("late", [0.75, 2 / 3])
def test_a_chimaera_of_tunes_stays_on_the_clips_eighths(late):
    starts = [n + offset for n in range(16) for offset in (0, late)]
    partner = Clip(tuple(Note(60 + n % 3 * 2, t, 0.25) for n, t in enumerate(starts)), 16)
    (notes, *_) = takes(line([60, 64, 67, 64] * 8), method="chimaera", partners=[partner], amount=1)
    assert {note.start % 1 for note in notes} == {0, 0.5}


def test_a_scale_that_the_clip_is_not_in_gets_a_remark():
    assert any("use sieve" in remark for remark in api.vary(MELODY, scale="F# major").remarks)


def test_the_first_take_of_a_sieve_moves_only_what_is_outside_the_scale():
    tune = line([60, 61, 62, 63, 64, 66, 67, 69])
    (take,) = api.vary(tune, method="sieve", scale="C major", takes=1, seed=1).takes
    kept = {note for note in tune.notes if note.pitch in (60, 62, 64, 67, 69)}
    assert kept < set(take.parts[0].clip.notes)
