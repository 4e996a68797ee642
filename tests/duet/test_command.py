"""`phasewalk jam` on files, its recording, and what it says when it cannot play."""

import io
import sys
from pathlib import Path

import mido
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.ports import backend
from phasewalk.ports.recorder import Recorder
from tests.duet.playing import QUESTION, Driver, duet, performed, ticking
from tests.material import MELODY, midi_file, ordered


def jam(clip, *options, name="duet.mid"):
    assert main(["jam", "--in", str(midi_file("in.mid", clip)), "--record", name, *options]) == 0
    return {clip.name: ordered(clip.notes) for clip in api.read(name).clips}


def places(notes):
    return [(round(note.start, 2), note.pitch) for note in notes]


def twice(apart, stretch=1.0):
    notes = [
        replace(n, start=stretch * (n.start + at), duration=stretch * n.duration)
        for at in (0, apart)
        for n in QUESTION
    ]
    return Clip(tuple(notes), 40, tempos=((0, 90),))


def test_a_file_is_answered_in_its_rests():
    tracks = jam(twice(20), "--seed", "3")
    assert list(tracks) == ["Call", "Answer"]
    assert places(tracks["Call"]) == places(twice(20).notes)
    assert all(8 <= note.start % 20 < note.end % 20 <= 18 for note in tracks["Answer"])
    assert {note.start // 20 for note in tracks["Answer"]} == {0, 1}
    assert api.read("duet.mid").clips[0].tempos[0][1] == pytest.approx(90)


def test_a_seed_repeats_a_duet():
    for name, seed in (("first", "3"), ("other", "4"), ("again", "3")):
        jam(twice(20), "--seed", seed, name=f"{name}.mid")
    first, other, again = (Path(f"{name}.mid").read_bytes() for name in ("first", "other", "again"))
    assert first == again != other


def test_a_recording_is_never_overwritten(capsys):
    jam(twice(20), "--seed", "3")
    first = Path("duet.mid").read_bytes()
    jam(twice(20), "--seed", "4")
    assert "Saved duet (2).mid, with seed 4." in capsys.readouterr().out
    assert Path("duet.mid").read_bytes() == first != Path("duet (2).mid").read_bytes()


def test_a_file_that_was_played_with_no_click_is_answered_at_the_tempo_of_the_playing():
    first = jam(twice(20, 0.83), "--seed", "1")["Answer"][0].start / 0.83
    assert first == pytest.approx(round(first), abs=0.05)


@pytest.mark.parametrize("clip", [MELODY, twice(16)], ids=["with no rests", "with rests"])
def test_a_file_trades_bars_and_waits_only_where_it_has_left_no_room(clip):
    tracks = jam(clip, "--trade", "2", "--seed", "1")
    assert [note.pitch for note in tracks["Call"]] == [note.pitch for note in clip.notes]
    for name, turns in (("Call", {0, 2}), ("Answer", {1, 3})):
        assert (
            {n.start // 8 for n in tracks[name]}
            == {(n.end - 0.01) // 8 for n in tracks[name]}
            == turns
        )


def test_a_waltz_trades_its_own_bars():
    waltz = Clip(tuple(Note(60 + n % 3 * 4, n, 1) for n in range(12)), 12, metres=(Metre(3, 4),))
    assert {note.start // 6 for note in jam(waltz, "--trade", "2")["Answer"]} == {1, 3}


def test_a_loop_evolves_into_a_file():
    notes = jam(MELODY, "--evolve", "4", "--bars", "8", "--seed", "1")["Answer"]
    assert places(notes[: len(MELODY.notes)]) == places(MELODY.notes)
    assert 28 < notes[-1].end <= 32


def test_a_recording_lies_on_the_clocks_bars_and_releases_what_was_still_down():
    driver = Driver(duet(records=True))
    clock = ticking(8, 3.3, 0.7) + ticking(40, 3.3 + 5.6, 0.4, first=None)
    *call, release = performed(QUESTION, 3.3 + 5.6 + 1.6, 0.4)
    driver.play(clock + call, until=release.time)
    Recorder(driver.machine, Path("duet")).save(driver.now)
    path = Path("duet.mid")
    (call,) = api.read(path).clips
    assert [n.start for n in ordered(call.notes)] == pytest.approx(
        [n.start + 12 for n in QUESTION], abs=0.01
    )
    file = mido.MidiFile(file=io.BytesIO(path.read_bytes()))
    assert [track.name for track in file.tracks] == ["Call", "Answer"]
    assert sum(message.type == "note_off" for message in file.tracks[0]) == len(QUESTION)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--in absent.mid", "absent.mid does not exist"),
        ("--in empty.mid", "has no notes"),
        ("--in in.mid --trade many", "trade cannot be 'many'"),
        ("--in in.mid --style Nobody", "Nobody"),
        ("--in in.mid --evolve 2 --trade 2", "takes no turns"),
        ("--in in.mid --clock DAW", "only with --evolve and --out"),
        ("--in Keys --evolve 2", "are for a file"),
        ("--in Keys --record in.mid/duet.mid", "Cannot write in in.mid"),
    ],
)
def test_what_cannot_be_played_is_refused_in_one_line(options, said, capsys):
    midi_file("in.mid", MELODY)
    midi_file("empty.mid", Clip((), 4))
    assert main(["jam", *options.split()]) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert said in error


def test_a_port_is_found_by_part_of_its_name_and_windows_is_told_of_loopback(monkeypatch):
    names = ["IAC Bus 1", "IAC Bus 10", "Keystation"]
    assert [backend.chosen(names, text, "input") for text in ("iac bus 1", " KEY")] == [0, 2]
    for text, said in (
        ("IAC", "Several.*'IAC Bus 10'\\.$"),
        ("Nord", "Keystation"),
        ("", "was named"),
    ):
        with pytest.raises(PhasewalkError, match=said):
            backend.chosen(names, text, "input")
    monkeypatch.setattr(sys, "platform", "win32")
    for refused in (lambda: backend.chosen([], "x", "input"), lambda: backend.output_or_own(None)):
        with pytest.raises(PhasewalkError, match=r"Default App Loopback.*loopMIDI"):
            refused()
