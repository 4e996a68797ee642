"""More like this, and the taste that is learned from Keep."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.jobs import read_recipe
from phasewalk.music.clip import Note, Piece
from phasewalk.osc.client import Client
from phasewalk.osc.codec import text_rows
from phasewalk.store.home import data_folder
from phasewalk.store.taste import (
    MOST_TAKES,
    Taste,
    load_taste,
    record_verdict,
    save_taste,
    tilts_of,
)
from phasewalk.variation.job import Job
from phasewalk.variation.moves import read_moves
from phasewalk.variation.recipe import decode_recipe
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, line, midi_file, ordered, some


def places(clip):
    return {(round(note.start, 2), note.pitch) for note in clip.notes}


def assert_like(result, source, liked, index=0):
    new, made = places(liked) - source, [take.parts[index].clip for take in result.takes]
    assert len({frozenset(places(clip)) for clip in (liked, *made)}) == 5
    assert new
    assert all(2 * len(new & places(clip)) >= len(new) for clip in made)


def written(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return [take["path"] for take in json.loads(capsys.readouterr().out)[0]["takes"]]


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
def test_takes_like_one_keep_its_idea_and_are_takes_of_the_source(clip):
    liked = api.vary(clip, seed=1).takes[1]
    result = api.vary(clip, like=liked, seed=2)
    assert_like(result, places(clip), liked.parts[0].clip)
    for take in result.takes:
        pairs = zip(take.parts[0].clip.notes, take.parts[0].origins, strict=True)
        assert all(o.changed != (note in clip.notes) for note, o in pairs)
        assert api.rebuild(clip, take, like=liked).takes == (take,)


def test_an_edit_that_no_take_would_make_is_kept():
    odd = Note(61, 0.25, 0.2, probability=0.5)
    edited = replace(MELODY, notes=(odd, *MELODY.notes[1:]), name="")
    takes = api.vary(MELODY, like=edited, seed=1).takes
    assert all(odd in take.parts[0].clip.notes for take in some(takes))


def test_files_give_takes_like_a_longer_take_and_rebuild_them(capsys):
    source = midi_file("band.mid", BASS, CHORDS)
    liked, *_ = written(capsys, "vary", source, "--clip", 1, "--bars", 8, "--seed", 1)
    paths = written(capsys, "vary", source, "--like", liked, "--clip", 1)
    plain = api.vary(BASS, bars=8, amount=0).takes[0].parts[0].clip
    new = places(api.read(liked).clips[0]) - places(plain)
    for bass, chords in some(api.read(path).clips for path in paths):
        assert 2 * len(new & places(bass)) >= len(new) > 0
        assert len(chords.notes) == 2 * len(CHORDS.notes)
    (again,) = written(capsys, "vary", source, "--like", liked, "--recipe", paths[2])
    assert api.read(again).clips == api.read(paths[2]).clips


@pytest.mark.parametrize("has_recipe", [True, False])
def test_an_added_part_can_be_liked(capsys, has_recipe):
    source = midi_file("keys.mid", CHORDS)
    liked, *_ = written(capsys, "add", "bass", source, "--seed", 1)
    clips = api.read(liked).clips
    liked = liked if has_recipe else midi_file("exported.mid", *clips)
    paths = written(capsys, "vary", source, "--like", liked, "--seed", 1)
    assert len(paths) == 4
    for chords, bass in (api.read(path).clips for path in paths):
        assert places(chords) == places(CHORDS)
        assert len(places(clips[1])) <= 2 * len(places(bass) & places(clips[1]))
        assert places(bass) != places(clips[1])


def test_the_daemon_gives_the_same_takes(daemon):
    liked = api.vary(BASS, seed=1).takes[0].parts[0].clip
    job = Job((BASS,), (0,), ((liked,),), {"like": True, "seed": 3})
    with Client(daemon.port) as client:
        theirs = client.vary(job, keep=False).takes
    ours = api.vary(BASS, like=liked, seed=3).takes
    assert [ordered(t.parts[0].clip.notes) for t in theirs] == [
        ordered(t.parts[0].clip.notes) for t in ours
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"like": MELODY}, "has the notes of its source"),
        ({"like": line([30, 31, 30, 31], 1.1)}, "no take of this source"),
        ({"like": BASS, "partners": [CHORDS]}, "needs the one take"),
        ({"like": BASS, "song": True}, "not for songs"),
        ({"like": BASS, "method": "walk", "raw": True}, "cannot go with"),
        ({"settings": {"like": True}}, "needs the one take"),
    ],
)
def test_what_cannot_be_liked_gets_a_reason(options, words):
    with pytest.raises(api.PhasewalkError, match=words):
        api.vary(MELODY, **options)


def test_a_take_of_one_track_is_found_in_its_band():
    band, liked = Piece("", (CHORDS, BASS, DRUMS)), api.vary(BASS, seed=1).takes[0].parts[0].clip
    new = places(liked) - places(BASS)
    for take in api.vary(band, like=liked, seed=1).takes:
        assert 2 * len(new & places(take.parts[1].clip)) >= len(new) > 0
    with pytest.raises(api.PhasewalkError, match="no take of this source"):
        api.vary(MELODY, like=liked)


def test_part_files_are_one_band_for_a_take_whose_tracks_were_renamed_and_moved(capsys):
    paths = [midi_file(f"{clip.name}.mid", clip) for clip in (DRUMS, BASS, CHORDS)]
    bass = api.vary(BASS, seed=1).takes[0].parts[0].clip
    moved = (replace(clip, name=f"Track {n}") for n, clip in enumerate((CHORDS, bass, DRUMS)))
    made = written(capsys, "vary", *paths, "--like", midi_file("export.mid", *moved), "--seed", 1)
    assert len(made) == 4
    for path in made:
        clips = api.read(path).clips
        for clip, model in zip(clips, (DRUMS, bass, CHORDS), strict=True):
            assert 2 * len(places(clip) & places(model)) >= len(model.notes)


def test_a_liked_take_is_repeated_to_a_longer_length():
    liked = api.vary(BASS, seed=1).takes[0]
    for take in api.vary(BASS, like=liked, bars=8, seed=1).takes:
        later = {(start - 16, pitch) for start, pitch in places(take.parts[0].clip)}
        kept = {(round(start, 2), pitch) for start, pitch in later} & places(liked.parts[0].clip)
        assert 2 * len(kept) >= len(BASS.notes)


def leads(result):
    return [next(iter(read_moves(decode_recipe(take.recipe).moves))) for take in result.takes]


def test_a_kept_move_comes_more_often_and_only_if_the_taste_is_asked_for():
    def count(**values):
        results = [api.vary(DRUMS, seed=seed, **values) for seed in range(8)]
        assert all(len({take.parts for take in each.takes}) == 4 for each in results)
        return sum(leads(each).count("drums/ride") for each in results)

    before = count()
    for _ in range(5):
        record_verdict(data_folder(), "drums/ride:on the ride", is_kept=True)
        record_verdict(data_folder(), "drums/break:drops out", is_kept=False)
    assert count() == before
    assert count(taste="mine") >= max(1.5 * before, 5)


def test_a_recipe_has_the_tilts_so_it_rebuilds_after_a_reset(capsys):
    source = midi_file("keys.mid", CHORDS)
    first, *others = written(capsys, "add", "bass", source, "--seed", 1)
    assert main(["taste", "keep", others[-1]]) == 0
    for _ in range(6):
        record_verdict(data_folder(), read_recipe(first).moves, is_kept=False)
    assert main(["taste"]) == 0
    assert "  more 0." in capsys.readouterr().out
    path, *_ = written(capsys, "add", "bass", source, "--seed", 1, "--set", "taste=mine")
    assert api.read(path).clips != api.read(first).clips
    assert main(["taste", "reset"]) == 0
    assert "Nothing is learned yet" in capsys.readouterr().out
    (again,) = written(capsys, "vary", source, "--recipe", path)
    assert api.read(again).clips == api.read(path).clips


def test_a_file_counts_once_until_its_verdict_changes(capsys):
    def counts_after(*arguments):
        assert main(["taste", *arguments]) == 0
        moves = load_taste(data_folder()).moves.values()
        return {(round(count.kept), round(count.discarded)) for count in moves}

    take, *_ = written(capsys, "vary", midi_file("bass.mid", BASS), "--seed", 1)
    assert counts_after("keep", take) == {(1, 0)}
    assert counts_after("keep", shutil.copy(take, "copy.mid")) == {(1, 0)}
    assert "Skipped 1 take" in capsys.readouterr().out
    assert counts_after("discard", take) == counts_after("discard", take) == {(1, 1)}
    assert counts_after("reset") == set()
    assert counts_after("discard", take) == {(0, 1)}


def test_a_taste_that_lists_no_takes_opens_and_only_the_latest_are_listed():
    data_folder().mkdir(parents=True, exist_ok=True)
    stored = {"format": 1, "is_on": True, "moves": {"drums/ride": {"words": "ride", "kept": 2}}}
    (data_folder() / "taste.json").write_text(json.dumps(stored), encoding="utf-8")
    taste = load_taste(data_folder())
    assert list(tilts_of(taste)) == ["drums/ride"]
    save_taste(data_folder(), replace(taste, takes={str(n): True for n in range(MOST_TAKES)}))
    assert record_verdict(data_folder(), "drums/ride:ride", is_kept=True, take="new")
    assert list(load_taste(data_folder()).takes) == [*map(str, range(1, MOST_TAKES)), "new"]


def test_a_device_teaches_the_daemon_until_the_taste_is_off(daemon, home):
    def taste_of(client):
        result = client.vary(Job((DRUMS,), (0,), (), {"takes": 1}), keep=False)
        return decode_recipe(result.takes[0].recipe).settings["taste"]

    save_taste(home, Taste())
    try:
        with Client(daemon.port) as device, Client(daemon.port) as other:
            # A daemon that is still starting does not hear a hello.
            assert taste_of(device) == "auto"
            device.send("hello", version=1, device=1)
            for text in ("drums/ride:[bold]ride", "nonsense", ""):
                device.send("verdict", text_rows(text), kept=1)
            assert (taste_of(device), taste_of(other)) == ("drums/ride=0.25", "auto")
            assert main(["taste", "off"]) == 0
            device.send("verdict", text_rows("drums/fill:fill"), kept=1)
            assert taste_of(device) == "auto"
            assert list(tilts_of(load_taste(home))) == ["drums/ride"]
    finally:
        save_taste(home, Taste(is_on=False))


def test_a_damaged_taste_names_its_fix_and_leaves_files_alone(capsys):
    Path(data_folder()).mkdir(parents=True, exist_ok=True)
    (data_folder() / "taste.json").write_text("{", encoding="utf-8")
    assert api.vary(DRUMS).takes
    assert main(["taste"]) == 1
    assert "phasewalk taste reset" in capsys.readouterr().err
    assert main(["taste", "reset"]) == 0
