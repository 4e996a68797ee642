"""Fill, build, breakdown and reharmonize."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from unittest.mock import patch

import pytest

from phasewalk import api
from phasewalk.compose.methods import METHODS
from phasewalk.music.clip import Clip, Note, Piece
from tests.genres import LOOPS, pitched
from tests.material import CHORDS, EXAMPLES, MELODY, ordered, played_by, some

FEW = ["pop hook", "offbeat bass", "funk bass", "pad", "house stabs", "ballad piano", "boom bap"]
BEATS = ["house beat", "bare beat", "boom bap", "trap beat"]


def takes(clip, method, **options):
    result = api.vary(clip, method=method, **{"seed": 1, **options})
    assert not result.remarks
    return [ordered(take.parts[0].clip.notes) for take in some(result.takes)]


@pytest.mark.parametrize("name", FEW)
def test_a_fill_leaves_the_loop_and_grows_with_the_amount(name):
    clip, firsts = LOOPS[name], []
    for amount in (0.1, 0.9):
        edits = [set(notes) - set(clip.notes) for notes in takes(clip, "fill", amount=amount)]
        # A crash may follow it, round the loop.
        starts = [[n.start for n in new if n.pitch != 49 or n.start] for new in edits]
        assert min(map(min, filter(None, starts))) >= 8
        firsts.append(fmean(map(min, filter(None, starts))))
    assert firsts[0] > firsts[1]


@pytest.mark.parametrize("name", BEATS)
def test_drum_fills_differ_and_need_two_hands(name):
    made = takes(LOOPS[name], "fill", amount=0.7)
    assert len(made) == 4
    for notes in made:
        assert max(Counter(n.start for n in notes if n.pitch not in (36, 44)).values()) <= 2


@pytest.mark.parametrize(
    ("name", "gesture", "way"),
    [
        *((name, "run-up", 1) for name in ("pop hook", "rock eighths")),
        *((name, "run-down", -1) for name in ("pop hook", "rock eighths", "ballad piano")),
    ],
)
def test_a_run_goes_the_way_that_it_says(name, gesture, way):
    clip = LOOPS[name]
    new = [n.pitch for n in played_by(gesture, clip)[0] if n not in clip.notes][-4:]
    assert len(new) > 1
    assert sum((b - a) * way > 0 for a, b in pairwise(new)) >= len(new) - 2
    assert all(a != b for a, b in pairwise(new))


@pytest.mark.parametrize("name", FEW + BEATS[:1])
def test_a_build_gets_busier_louder_and_higher(name):
    clip = LOOPS[name]
    for take in api.vary(clip, method="build", bars=8, seed=1, takes=2).takes:
        first, last = ([n for n in take.parts[0].clip.notes if n.start // 8 == k] for k in (0, 3))
        assert len(last) > 1.3 * len(first)
        assert fmean(n.velocity for n in last) > 1.2 * fmean(n.velocity for n in first)
        own = [note.pitch for note in clip.notes if note.start >= 8]
        assert clip.percussion or fmean(n.pitch for n in last) > fmean(own) + 3


def test_a_drum_build_rolls_and_lands():
    notes = takes(LOOPS["bare beat"], "build", takes=1)[0]
    assert [sum(n.pitch == 38 and n.start // 4 == bar for n in notes) for bar in range(4)] == [
        2, 4, 8, 13,
    ]  # fmt: skip
    assert {n.pitch for n in notes if n.start >= 15} == {36, 38, 49}


@pytest.mark.parametrize("name", ["pop hook", "funk bass", "house stabs", "ballad piano", *BEATS])
def test_a_breakdown_keeps_a_part_of_the_loop_and_adds_no_pitch(name):
    clip = LOOPS[name]
    for notes in takes(clip, "breakdown", takes=2):
        assert 0 < len(notes) < 0.9 * len(clip.notes)
        assert {n.pitch for n in notes} <= {n.pitch for n in clip.notes}


def test_held_roots_are_one_to_a_chord():
    notes = takes(LOOPS["offbeat bass"], "breakdown", takes=1)[0]
    assert [(n.start, n.pitch) for n in notes] == [(0.5, 31), (4.5, 39), (8.5, 34), (12.5, 29)]


@pytest.mark.parametrize("seed", range(4))
def test_a_scene_follows_new_chords_under_its_tune(seed):
    for take in api.vary(Piece("", EXAMPLES), method="reharmonize", amount=0.7, seed=seed).takes:
        tune, bass, chords, drums = (ordered(part.clip.notes) for part in take.parts)
        assert (tune, drums) == (ordered(MELODY.notes), ordered(EXAMPLES[3].notes))
        new, old = (
            [{n.pitch % 12 for n in notes if n.start // 4 == bar} for bar in range(4)]
            for notes in (chords, CHORDS.notes)
        )
        assert new != old
        assert set().union(*new) <= {0, 2, 4, 5, 7, 9, 11}
        for note in some(note for note in bass if note.start % 4 == 0):
            assert note.pitch % 12 in new[int(note.start // 4)]


def test_a_leading_note_in_the_tune_keeps_its_chord():
    tune = pitched("A4:8 C5:8 D5:8 F5:8 E5:8 G#4:8 A4:16")
    chords = pitched("A2+E3+A3+C4:16 D3+F3+A3+D4:16 E3+G#3+B3+E4:16 A2+E3+A3+C4:16")
    for take in api.vary(Piece("", (tune, chords)), method="reharmonize", amount=1, seed=1).takes:
        assert {n.pitch % 12 for n in take.parts[1].clip.notes if n.start == 8} == {4, 8, 11}


def test_a_chorales_inner_voices_follow_its_new_chords_and_its_close_stays():
    source = api.read("corpus:bach/bwv66.6")
    (take,) = api.vary(source, method="reharmonize", seed=1, takes=1).takes
    changed = [sum(origin.changed for origin in part.origins) for part in take.parts]
    assert changed[0] == 0 < min(changed[1:])
    assert [ordered(p.clip.notes)[-1].pitch for p in take.parts] == [
        ordered(clip.notes)[-1].pitch for clip in source.clips
    ]


def test_a_pad_comes_back_after_the_bar_in_which_it_is_struck_again():
    pad = Clip(tuple(Note(pitch, 0, 32) for pitch in (57, 60, 64)), 32, name="chords")
    for notes in played_by("pulse", pad):
        assert all(any(n.start <= bar * 4 + 1 < n.end + 0.5 for n in notes) for bar in range(8))


def test_a_voice_that_moves_over_a_held_chord_is_not_struck_again_alone():
    held = [Note(pitch, 0, 16) for pitch in (55, 60)]
    pad = Clip((*held, Note(64, 0, 12), Note(69, 12, 4)), 16, name="chords")
    for notes in played_by("pulse", pad, role="chords"):
        assert min(Counter(n.start for n in notes if n.start > 13).values()) == 3


def test_a_bass_with_one_triplet_shuffles_with_its_band():
    hats = (Note(42, third / 3, 0.1) for third in range(24))
    beat = Clip(tuple(hats), 8, name="drums", percussion=True)
    walk = [Note(pitch, at, 0.6) for at, pitch in enumerate((41, 41, 48, 41, 43, 43, 48, 43))]
    bass = Clip((*walk, Note(45, 1 + 2 / 3, 0.3), Note(46, 5 + 1 / 3, 0.3)), 8, name="bass")
    made = api.vary(bass, fit=[beat], seed=1, takes=12).takes
    thirds = {3 * note.start for take in made for note in take.parts[0].clip.notes}
    assert len(thirds) > len(bass.notes)
    assert max(abs(third - round(third)) for third in thirds) < 0.01


def test_chords_are_said_to_climb_only_if_they_do():
    pad = Clip(tuple(Note(pitch, 0, 16) for pitch in (57, 60, 64)), 16, name="chords")
    with patch.dict(METHODS, auto=replace(METHODS["auto"], gestures=("ascent",))):
        free, cramped = (api.vary(pad, seed=1, reach=reach).takes[0] for reach in (12, 0))
    assert free.idea.startswith("climbs")
    assert cramped.idea.startswith("drives")
