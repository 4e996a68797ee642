"""Clips that sound together, each looping at its own length."""

import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from tests.material import CHORDS, DRUMS, EXAMPLES, FOLDERS, clips, line, loops, needs_data, ordered
from tests.promises import clash_beats

BEAT = replace(DRUMS, notes=tuple(n for n in DRUMS.notes if n.start < 4), length=4)


def repeated(clip, times):
    return ordered(
        replace(n, start=n.start + lap * clip.length) for lap in range(times) for n in clip.notes
    )


@pytest.mark.parametrize("scene", [(BEAT, CHORDS), (CHORDS, BEAT)])
def test_each_clip_repeats_at_its_own_length_whichever_comes_first(scene, daemon):
    with Client(daemon.port) as client:
        sent = client.vary(Job(scene, (0, 1), (), {"bars": 8, "amount": 0}))
    for result in (api.vary(Piece("scene", scene), bars=8, amount=0), sent):
        for clip, part in zip(scene, result.takes[0].parts, strict=True):
            assert ordered(part.clip.notes) == repeated(clip, int(32 // clip.length))


def test_a_saved_scene_has_its_short_loop_written_out():
    piece = Piece("scene", (BEAT, CHORDS))
    drums, chords = api.read(api.save(piece, api.vary(piece, amount=0).takes[0], "takes")).clips
    assert (len(drums.notes), len(chords.notes)) == (4 * len(BEAT.notes), len(CHORDS.notes))


def test_a_short_loop_is_heard_every_time_round():
    drone = Clip((Note(48, 0, 4), Note(52, 0, 4), Note(55, 0, 4)), 4)
    tune = line([72, 74, 76, 79, 81, 79, 76, 74, 76, 81, 84, 79, 74, 76, 72, 72], 1)
    for take in api.vary(Piece("", (drone, tune)), clip=2, amount=1, seed=1, takes=8).takes:
        assert clash_beats([*repeated(drone, 4), *take.parts[1].clip.notes]) == 0


def test_a_short_loop_that_is_varied_suits_every_chord_that_it_plays_under():
    riff = line([69, 72, 74, 72, 69, 67, 69, 74])
    for take in api.vary(Piece("", (riff, CHORDS)), clip=1, amount=1, seed=1).takes:
        after, before = ([*repeated(c, 4), *CHORDS.notes] for c in (take.parts[0].clip, riff))
        assert clash_beats(after) <= clash_beats(before)


def keys(source, **options):
    told = api.analyze(source, sample=32, **options)["tonal"].get("key", "")
    return api.vary(source, amount=0, **options).key, told


@settings(max_examples=30)
@given(clips())
def test_vary_and_analyze_name_the_same_key(clip):
    assert len(set(keys(clip))) == 1


@pytest.mark.parametrize("clip", [None, 1, 2])
@pytest.mark.parametrize("source", [Piece("band", EXAMPLES), "corpus:bach/bwv269"])
def test_a_part_is_in_the_key_of_its_piece(source, clip):
    assert {*keys(source, clip=clip)} == {api.vary(source, amount=0).key} != {""}


@needs_data
def test_real_loops_get_one_key_from_both():
    for path in (path for folder in FOLDERS for path in loops(folder)[::3]):
        assert len(set(keys(path))) == 1, path


def test_a_part_with_no_sixteenths_swings_its_new_ones_as_the_band_does():
    result = api.vary(Piece("", (CHORDS, DRUMS)), clip=1, lock="pitch", seed=1, takes=12)
    assert {n.start % 0.5 for t in result.takes for n in t.parts[0].clip.notes} == {0, 0.28125}


def test_chosen_measures_leave_a_shorter_loop_alone():
    for take in api.vary(Piece("", (CHORDS, BEAT)), measures="3-4", seed=1).takes:
        assert take.parts[1].clip == BEAT
        assert take.change > 0
