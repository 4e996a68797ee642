"""What a new user types by mistake gets the fix that was wanted."""

import shlex

import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.history.database import History
from phasewalk.variation.job import Job
from tests.material import BASS, DRUMS, MELODY, midi_file


@pytest.fixture(autouse=True)
def _files():
    midi_file("band.mid", DRUMS, BASS, MELODY)
    midi_file("My Bass.mid", BASS)


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("arrange band.mid --redo B", "as --recipe or its --seed"),
        ("jam band.mid", "as --in"),
        ("vary band.mid --key Am", "--scale"),
        ("vary band.mid --bars 1-2", "--measures 1-2"),
        ("vary My Bass.mid", 'Write "My Bass.mid"'),
        ("vary band.mid --clip bas", f"2 for {BASS.name}"),
    ],
)
def test_a_slip_gets_one_line_with_its_fix(command, fix, capsys):
    assert main(shlex.split(command))
    (line,) = capsys.readouterr().err.splitlines()
    assert fix in line


def test_a_band_is_answered_with_pitches():
    assert main(["jam", "--in", "band.mid", "--trade", "2", "--record", "duet.mid"]) == 0
    answers = [clip for clip in api.read("duet.mid").clips if clip.name == "Answer"]
    assert answers
    assert not any(clip.percussion for clip in answers)


def test_an_evolved_band_keeps_its_tracks():
    assert main(shlex.split("jam --in band.mid --evolve 2 --bars 4 --record out.mid")) == 0
    assert {c.name for c in api.read("out.mid").clips} == {c.name for c in (DRUMS, BASS, MELODY)}


def test_the_history_calls_a_song_a_song(tmp_path):
    with History(tmp_path) as history:
        ids = [history.add(Job((BASS,), (0,), (), {"song": value})) for value in ("yes", "no", "?")]
        assert [history.entry(each).method for each in ids] == ["song", "auto", "auto"]
