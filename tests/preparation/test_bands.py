"""Several files as one band, and how a band's parts behave in a take."""

import json
from pathlib import Path

import mido
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Clip, Metre, Note, Piece
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, midi_file, some
from tests.preparation.projects import hits, later, song, split_kit, struck, takes, with_notes

NAMES = [clip.name for clip in EXAMPLES]


@pytest.fixture
def files():
    return [str(midi_file(f"song/{clip.name}.mid", clip)) for clip in EXAMPLES]


@pytest.fixture
def run(capsys):
    def records(*arguments, status=0):
        seed = [] if arguments[0] == "clips" or "--recipe" in arguments else ["--seed", "1"]
        assert main([*map(str, arguments), *seed, "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return records


def played(path):
    return [struck(clip.notes) for clip in api.read(path).clips]


@pytest.mark.parametrize("command", [["arrange"], ["vary", "--together"]])
def test_part_files_are_one_band_and_come_back_whole_and_apart(run, files, command):
    (record,) = run(*command, *files)
    assert (record["sources"], record["roles"]) == (files, NAMES)
    assert "are one band" in record["remarks"][0]
    for take in some(record["takes"]):
        assert Path(take["path"]).name.startswith("song-")
        assert [part["source"] for part in take["parts"]] == files
        assert [played(part["path"])[0] for part in take["parts"]] == played(take["path"])
        assert channels(take["path"]) == {0, 1, 2, 9}
        assert [channels(part["path"]) for part in take["parts"]] == list(map(channels, files))


def channels(path):
    return {message.channel for message in mido.MidiFile(path) if message.type == "note_on"}


def test_a_band_of_files_gives_the_notes_of_the_same_band_in_one_file(run, files):
    (apart,), (whole,) = run("arrange", *files), run("arrange", midi_file("all.mid", *EXAMPLES))
    assert played(apart["takes"][0]["path"]) == played(whole["takes"][0]["path"])


def test_files_stay_apart_where_asked_or_where_each_is_a_band(run, files):
    assert len(run("arrange", *files[:2], "--each")) == 2
    first, _ = run("vary", *files[:2])
    assert "add --together" in first["remarks"][0]
    bands = [midi_file(f"{n}.mid", *EXAMPLES) for n in "ab"]
    for options in ([], ["--together"]):
        first, _ = run("arrange", *bands, *options, "--bars", 8)
        assert "Each file is taken by itself" in first["remarks"][0]


def test_a_folder_is_a_band_unless_it_is_a_library(run, files):
    assert len(run("arrange", "song", "--bars", 8)) == 1
    for name in "abc":
        midi_file(f"tunes/{name}.mid", MELODY)
    assert len(run("arrange", "tunes", "--bars", 8)) == 3


def test_a_band_with_a_bad_file_or_two_metres_is_refused(run, files):
    waltz = midi_file("waltz.mid", replace(MELODY, metres=(Metre(3, 4),)))
    assert "different metres" in run("arrange", files[1], waltz, status=1)[0]["error"]
    assert all("error" in record for record in some(run("arrange", *files, "absent.mid", status=1)))


def test_a_short_loop_is_repeated_but_a_single_hit_is_not():
    beat, crash = hits("Kick", 36, (0, 2), bars=1), hits("Crash", 49, (0,), bars=1)
    band = api.read([midi_file(f"{c.name}.mid", c) for c in (beat, crash, CHORDS)])
    assert [(len(c.notes), c.length) for c in band.clips[:2]] == [(8, 16), (1, 16)]


def test_files_keep_their_programs_and_times_whatever_their_resolution(files):
    file = mido.MidiFile(files[1])
    file.ticks_per_beat //= 4
    for track in file.tracks:
        track[:] = [message.copy(time=message.time // 4) for message in track]
    file.tracks[1].insert(0, mido.Message("program_change", program=33))
    file.save(files[1])
    take = api.vary(files, amount=0).takes[0]
    for source, path in zip(files, api.save_parts(files, take, "takes"), strict=True):
        assert played(path) == played(source)
        programs = [m.program for m in mido.MidiFile(path) if m.type == "program_change"]
        assert programs == [33] * (source == files[1])


def test_a_take_of_a_band_is_made_again_and_sent_alike(run, files, daemon, home):
    (record,) = run("vary", *files, "--together")
    path = record["takes"][2]["path"]
    assert played(run("vary", *files, "--recipe", path)[0]["takes"][0]["path"]) == played(path)
    (sent,) = run("send", *files, "--together", "--port", daemon.port)
    assert played(sent["takes"][2]["path"]) == played(path)


def test_a_file_to_fit_is_heard_and_not_written(run, files):
    (record,) = run("vary", files[0], "--fit", files[2], "--fit", files[1])
    expected = takes(MELODY, CHORDS, BASS, clip=1, takes=4)
    assert [played(t["path"]) for t in record["takes"]] == [[struck(t[0])] for t in expected]


def changed_parts(take, clips=EXAMPLES):
    return [c.name for c, p in zip(clips, take.parts, strict=True) if p.clip.notes != c.notes]


def test_one_part_leads_each_take_and_the_label_names_all_that_change():
    result = api.vary(Piece("", EXAMPLES), seed=1, takes=12)
    leaders = [take.idea.partition(":")[0] for take in result.takes]
    assert sorted(leaders[:4]) == sorted(NAMES)
    for take, leader in zip(result.takes, leaders, strict=True):
        assert {part.partition(":")[0] for part in take.idea.split("; ")} == {*changed_parts(take)}
        assert set(changed_parts(take)) - {leader} <= ({"bass"} if leader == "drums" else set())


@pytest.mark.parametrize(
    "options", [{"keep": "drums,Chords"}, {"keep": [3, 4]}, {"clip": ["melody", 2]}]
)
def test_only_the_parts_that_are_free_change(options):
    result = api.vary(Piece("", EXAMPLES), seed=1, **options)
    assert {name for take in result.takes for name in changed_parts(take)} == {"melody", "bass"}


def test_a_kept_part_plays_only_its_own_bars_in_a_song():
    _, (_, _, chords, drums) = song(*EXAMPLES, keep="chords,drums")
    for notes, clip in ((chords, CHORDS), (drums, DRUMS)):
        own = {(start % 4, pitch) for start, pitch in struck(clip.notes)}
        assert {(round(n.start % 4, 3), n.pitch) for n in notes} <= {
            (round(s, 3), p) for s, p in own
        }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"keep": "flute"}, "No part is called 'flute'. Give one of melody, bass, chords, drums."),
        ({"role": "flute=bass"}, "No part is called 'flute'"),
        ({"keep": "lead,bass,chords,drums"}, "Every part is kept"),
    ],
)
def test_a_part_that_is_not_there_is_named(options, words):
    with pytest.raises(api.PhasewalkError, match=words):
        api.vary(Piece("", EXAMPLES), **options)


def test_one_parts_role_is_corrected_by_its_name(run, files):
    roles = ["melody", "bass", "piano", "drums"]
    assert run("vary", *files, "--together", "--role", "chords=piano")[0]["roles"] == roles
    listed = run("clips", *files, "--together", "--role", "chords=piano")
    assert [record["role"] for record in listed] == roles


def trap():
    kicks, roots = (0, 1.5, 2.75), (33, 29, 36, 31)
    line = (
        Note(root, 4 * bar + at, until - at - 0.1)
        for bar, root in enumerate(roots)
        for at, until in zip(kicks, (*kicks[1:], 4), strict=True)
    )
    kit = hits("", 36, kicks), hits("", 39, (2,)), hits("", 42, [n / 2 for n in range(8)])
    drums = Clip(tuple(n for clip in kit for n in clip.notes), 16, name="Drums", percussion=True)
    return drums, Clip(tuple(line), 16, name="808"), CHORDS


@pytest.mark.parametrize("options", [{}, {"clip": 1}, {"clip": 2}, {"syncopation": 0.6}])
def test_a_kick_keeps_its_bass(options):
    for drums, bass, _ in takes(*trap(), takes=16, amount=0.7, **options):
        kicks = {note.start for note in drums if note.pitch in (35, 36)}
        assert {4 * bar + at for bar in range(4) for at in (0, 1.5, 2.75)} <= kicks
        assert kicks <= {note.start for note in bass}


def test_the_bass_answers_a_new_kick():
    ideas = [
        take.idea for take in api.vary(Piece("", trap()), keep="chords", takes=24, seed=1).takes
    ]
    assert any(idea.endswith("; 808: follows the kick") for idea in ideas)


def test_clips_lists_what_is_tied_and_where_the_loop_is(run):
    sub = with_notes(BASS, lambda n: {"pitch": n.pitch - 12}, name="Sub")
    path = midi_file("band.mid", *(later(clip, 4) for clip in (*split_kit(), BASS, sub)))
    kick, clap, _, _, layer = run("clips", path)
    assert (kick["loop"], clap["tied_to"]) == ({"start": 4, "beats": 16}, [1, 3])
    assert (clap["findings"], layer["findings"]) == (["one kit with Kick, HH"], ["doubles bass"])


def test_a_short_loop_starts_after_another_files_pickup():
    tune = later(MELODY, 4)
    tune = replace(tune, notes=(Note(64, 3, 1), *tune.notes))
    paths = [midi_file("tune.mid", tune), midi_file("kick.mid", hits("Kick", 36, (0, 2), bars=1))]
    assert [note.start for note in api.read(paths).clips[1].notes] == list(range(4, 20, 2))
    assert api.arrange(paths, form="A:8", seed=1).takes[0].period == 16


def test_a_folder_of_single_drums_is_a_band(run):
    for clip in split_kit():
        midi_file(f"kit/{clip.name}.mid", clip)
    assert len(run("arrange", "kit", "--bars", 8)) == 1


def test_a_part_is_picked_by_its_files_name_too(run, files):
    midi_file(files[2], replace(CHORDS, name="Rhodes"))
    (record,) = run("vary", *files, "--together", "--clip", "chords")
    assert all(take["idea"] and "Rhodes" not in take["idea"] for take in some(record["takes"]))
    assert run("vary", *files, "--together", "--role", "chords=piano")[0]["roles"][2] == "piano"
