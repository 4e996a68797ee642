"""Files appear whole, and are laid out as DAWs expect."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mido
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.formats.files import write_new
from tests.material import EXAMPLES, MELODY, midi_file

DIES_WHILE_WRITING = """
import os, sys
from pathlib import Path
from phasewalk.formats.files import write_new
from phasewalk.store.home import write_whole

os.fsync = lambda _: os._exit(9)
{}
"""


@pytest.mark.parametrize(
    "call",
    ["write_new(Path('out'), 'a', '.mid', b'new')", "write_whole(Path('out/a.mid'), b'new')"],
)
def test_a_process_that_dies_in_a_write_leaves_nothing_under_the_name(call):
    assert subprocess.call([sys.executable, "-c", DIES_WHILE_WRITING.format(call)]) == 9
    assert [path.suffix for path in Path("out").iterdir()] == [".part"]
    assert write_new(Path("out"), "a", ".mid", b"again").read_bytes() == b"again"


def test_writers_of_one_name_each_get_a_file():
    contents = [bytes([n]) * 1000 for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: write_new(Path("out"), "a", ".mid", data), contents))
    assert sorted(path.read_bytes() for path in Path("out").iterdir()) == contents


def kinds(track):
    return [message.type for message in track]


def without_conductor(path, *clips):
    """As a DAW may export it: the tempo is in the first part, and each part has the metre."""
    file = mido.MidiFile(midi_file(path, *clips))
    header = [m.copy(time=0) for m in file.tracks.pop(0) if m.type.startswith(("set", "time"))]
    for track in file.tracks:
        track[1:1] = header if track is file.tracks[0] else header[1:]
    file.save(path)
    return path


@pytest.mark.parametrize("source", ["file", "clips"])
def test_a_song_has_a_conductor_that_states_its_tempo_once(source):
    piece = api.read(without_conductor("band.mid", *EXAMPLES))
    piece = piece if source == "file" else api.Piece("band", EXAMPLES)
    song = api.arrange(piece, form="A:8 B:4 A:6", seed=1).takes[0]
    conductor, *parts = mido.MidiFile(api.save(piece, song, "out")).tracks
    assert [track.name for track in (conductor, *parts)] == ["band", *(c.name for c in EXAMPLES)]
    counts = [kinds(conductor).count(kind) for kind in ("set_tempo", "time_signature", "marker")]
    assert counts == [1, 1, 3]
    assert "note_on" not in kinds(conductor)
    assert {kind for part in parts for kind in kinds(part)} == {
        *("track_name", "note_on", "note_off", "end_of_track")
    }


def test_a_take_keeps_the_users_tracks_and_repeats_no_tempo():
    path = without_conductor("band.mid", *EXAMPLES)
    take = api.vary(path, bars=16, takes=1, seed=1).takes[0]
    tracks = mido.MidiFile(api.save(path, take, "out")).tracks
    assert [track.name for track in tracks] == [clip.name for clip in EXAMPLES]
    assert [kinds(track).count("set_tempo") for track in tracks] == [1, 0, 0, 0]
    assert [kinds(track).count("time_signature") for track in tracks] == [1, 1, 1, 1]


def test_a_tempo_that_changes_in_the_loop_changes_in_each_lap():
    path = midi_file("tune.mid", replace(MELODY, tempos=((0, 100), (8, 120))))
    song = api.arrange(path, form="A:8", seed=1).takes[0]
    tempos = api.read(api.save(path, song, "out")).clips[0].tempos
    assert [(beat, round(bpm)) for beat, bpm in tempos] == [
        (0, 100),
        (8, 120),
        (16, 100),
        (24, 120),
    ]


def test_midi_from_a_score_has_a_conductor():
    piece = api.read("corpus:bach/bwv66.6")
    take = api.vary(piece, amount=0).takes[0]
    names = [t.name for t in mido.MidiFile(api.save(piece, take, "out", format="midi")).tracks]
    assert names == [piece.name, "Soprano", "Alto", "Tenor", "Bass"]
