"""What is a drum."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.features.roles import detect_role
from phasewalk.music.clip import Clip, Note, Piece
from tests.material import BASS, CHORDS, DRUMS, MELODY, line, ordered
from tests.preparation.projects import hits, in_section, song, split_kit, struck, takes, with_notes


def one_track(clips, **fields):
    return Clip(tuple(ordered(n for clip in clips for n in clip.notes)), 16, **fields)


@pytest.mark.parametrize("name", ["Kick", "BD_808", "OpenHat 2", "snr", "Shaker", "Track 3"])
def test_a_track_with_one_drum_is_drums(name):
    assert detect_role(hits(name, 60, (0, 2.5))).role == "drums"


@pytest.mark.parametrize("name", ["Kick It", "Bells", "Tom's tune", "Drum and bass", "Steel Drums"])
def test_a_name_alone_makes_no_tune_drums(name):
    assert detect_role(replace(MELODY, name=name)).role != "drums"
    assert detect_role(replace(BASS, name=name)).role == "bass"


def test_a_shaker_leaves_a_kit_a_kit():
    shaker = hits("", 70, [n / 4 for n in range(16)])
    assert detect_role(one_track([DRUMS, shaker])).role == "drums"


def test_drums_have_no_key_and_do_not_change_the_bands():
    up = [with_notes(clip, lambda n: {"pitch": n.pitch + 1}) for clip in (BASS, CHORDS)]
    band = Piece("", (*split_kit(), *up))
    assert api.vary(band, amount=0).key == api.vary(Piece("", tuple(up)), amount=0).key != ""
    assert api.vary(band, amount=0, clip="Kick").key == ""


def test_each_drum_track_keeps_its_one_key():
    band = (*split_kit(), BASS, CHORDS)
    for parts in [*takes(*band), song(*band)[1]]:
        assert [{note.pitch for note in notes} for notes in parts[:3]] == [{60}] * 3


@pytest.mark.parametrize("kick_bars", [4, 1])
def test_a_split_kit_plays_as_one_in_a_song(kick_bars):
    _, clap, hats = split_kit((36, 39, 42), percussion=True, loops=True)
    kick = hits("Kick", 36, (0, 1.5, 2.5), kick_bars, percussion=True, loops=True)
    result, (kicks, claps, hat_hits) = song(kick, clap, hats, form="A:16 B:8")
    assert {note.start // 4 for note in kicks} == set(range(24))
    assert [{n.pitch for n in notes} - {37, 38} for notes in (kicks, claps)] == [{36}, {39}]
    assert {note.pitch for note in hat_hits} <= {42, 46}
    assert result.roles == ("drums",) * 3


def test_one_track_of_a_kit_gets_no_other_drums():
    for kicks, *others in takes(*(kit := split_kit((36, 39, 42), percussion=True)), clip=1):
        assert {note.pitch for note in kicks} == {36}
        assert others == [clip.notes for clip in kit[1:]]


@pytest.mark.parametrize("percussion", [False, True])
@pytest.mark.parametrize("pads", [(44, 48, 53), (60, 62, 64), (36, 37, 38)])
def test_a_pad_map_of_the_users_own_keeps_its_pads_and_backbone(pads, percussion):
    clip = one_track(split_kit(pads), percussion=percussion)
    for (notes,) in takes(clip):
        assert {note.pitch for note in notes} <= set(pads)
        assert {(t + n, pads[n]) for t in (0, 4, 8, 12) for n in (0, 1)} <= set(struck(notes))


def test_what_may_be_drums_changes_only_its_rhythm():
    clip = one_track(split_kit((44, 48, 0))[:2])
    result = api.vary(clip, seed=1, takes=8)
    assert "perhaps drums" in result.remarks[0]
    for take in result.takes:
        assert [n.pitch for n in ordered(take.parts[0].clip.notes)] == [n.pitch for n in clip.notes]
    assert {note.pitch for note in song(clip, CHORDS)[1][0]} == {44, 48}
    assert api.vary(clip, seed=1, role="bass").remarks == ()


def test_a_sliced_break_plays_one_of_its_slices_at_a_time():
    order = [*range(36, 52), 36, 37, 38, 39, 36, 37, 42, 43, *range(44, 52)]
    clip = line(order, name="Amen")
    for parts in [*takes(clip), song(clip, CHORDS)[1]]:
        assert {note.pitch for note in parts[0]} <= set(order)
        assert len({note.start for note in parts[0]}) == len(parts[0])


def test_a_clip_with_loop_off_plays_once_as_each_a_begins():
    loops = [replace(clip, loops=True) for clip in (MELODY, CHORDS)]
    impact = Clip((Note(69, 0, 2),), 4, name="Impact", once=True)
    result, (*_, shots) = song(*loops, impact, form="intro:4 A:8 B:4 A:8")
    assert [len(in_section(shots, section)) for section in result.takes[0].sections] == [0, 1, 0, 1]
