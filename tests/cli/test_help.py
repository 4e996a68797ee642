"""What the help and the manual say of the commands is true."""

import json
import re

import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.store.home import HOME_VARIABLE
from tests.material import BASS, CHORDS, DRUMS, MELODY, midi_file


@pytest.fixture
def run(capsys, monkeypatch):
    """Gives all that a command prints."""
    monkeypatch.setenv("COLUMNS", "400")
    midi_file("band.mid", DRUMS, BASS, CHORDS)

    def printed(command, status=0):
        assert main(command.split()) == status
        return "".join(capsys.readouterr())

    return printed


@pytest.mark.parametrize(
    ("command", "given", "refusal"),
    [
        ("add bass", "--method walk", "A new part has no source to vary"),
        ("add bass", "--lock pitch", "A new part has no source to vary"),
        ("add bass", "--with band.mid", "A new part has no source to vary"),
        ("add bass", "--raw", "A new part has no source to vary"),
        ("arrange", "--measures 1-2", "A song changes every bar and part"),
        ("arrange", "--pads hats", "A song changes every bar and part"),
        ("arrange", "--raw --method walk", "A song changes every bar and part"),
        ("arrange", "--like band.mid", "--like is not for songs"),
    ],
)
def test_a_refused_option_is_not_in_the_help_and_gets_its_reason(run, command, given, refusal):
    name = given.split()[0] + " "
    assert name in run("vary --help")
    assert name not in run(f"{command.split()[0]} --help")
    assert refusal in run(f"{command} band.mid {given}", status=1)


def test_the_help_has_each_commands_own_meanings_and_defaults(run):
    assert "the source back" in run("vary --help")
    for command in ("add", "arrange"):
        text = run(f"{command} --help")
        assert "the source back" not in text
        assert re.search(r"--format .*Default: midi", text)
    assert re.search(r"--takes .*Default: 1\.", run("arrange --help"))


def test_feel_is_an_option_of_vary_and_send(run, daemon):
    def notes(command):
        (source,) = json.loads(run(f"{command} band.mid --method fill --seed 1 --json"))
        return [api.read(take["path"]).clips for take in source["takes"]]

    house = notes("vary --set feel=house")
    assert notes("vary --feel house") == house != notes("vary --feel trap")
    assert notes(f"send --port {daemon.port} --feel house") == house


def test_a_jobs_takes_have_the_keys_that_the_manual_lists(run, daemon, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(daemon.home))
    run(f"send band.mid --port {daemon.port} --takes 1")
    (job,) = json.loads(run("history --last 1 --json"))
    assert [set(take) for take in job["takes"]] == [{"method", "seed", "change"}]


@pytest.mark.parametrize(("source", "dots"), [("corpus:bach/bwv66.6", "..."), ("band.mid", ".")])
def test_a_list_of_chords_ends_in_a_stop_or_three_dots(run, source, dots):
    assert re.search(r"(\.+) --chords gives", run(f"add bass {source} --seed 1"))[1] == dots


@pytest.mark.parametrize(("clip", "parent"), [(MELODY, 1), (BASS, 3)])
def test_a_clip_borrows_from_the_second_files_clip_of_its_role(clip, parent):
    others = [api.vary(c, amount=1, seed=5).takes[0].parts[0].clip for c in (MELODY, DRUMS, BASS)]
    takes = api.vary(clip, partners=[midi_file("other.mid", *others)], seed=1).takes
    assert {origin.parent for take in takes for origin in take.parts[0].origins} == {0, parent}
