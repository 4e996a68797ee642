"""Jobs that write new parts, over OSC and in the history."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.cli.main import main
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.history.database import History
from phasewalk.music.clip import Clip
from phasewalk.osc import client as clients
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from phasewalk.variation.settings import resolve
from tests.material import CHORDS, DRUMS

EMPTY = Clip((), 4, name="Bass", loops=True)


def notes_in(folder):
    """Of each take."""
    paths = sorted(Path(folder).glob("*add*"))
    assert paths
    return [[clip.notes for clip in api.read(path).clips] for path in paths]


def newest(home):
    with History(home) as history:
        return history.entries(1)[0]


@pytest.mark.parametrize("band", [(), (CHORDS, DRUMS)])
def test_an_empty_clip_is_written_stored_exported_and_replayed(daemon, home, band, capsys):
    job = Job((EMPTY,), (0,), (), {"seed": 1}, band=band)
    with Client(daemon.port) as client:
        result = client.vary(job)
    assert [take.parts for take in result.takes] == [take.parts for take in jobs.run(job).takes]
    entry = newest(home)
    assert (entry.method, entry.source, entry.notes) == ("add", "Bass", 0)
    for command in ("export", "replay"):
        assert main(["history", command, str(entry.id), "--out", command]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2 * len(result.takes)
    assert notes_in("export") == notes_in("replay")


@pytest.mark.parametrize("clips", [(), (CHORDS,)])
def test_add_needs_no_empty_clips(daemon, clips, monkeypatch):
    job = Job(clips, tuple(range(len(clips))), (), {"seed": 1, "add": "bass,drums"})
    whole, read = jobs.with_parts_to_add(job, resolve(job.values)), clients.result_from
    monkeypatch.setattr(clients, "result_from", lambda reply, _: read(reply, whole))
    with Client(daemon.port) as client:
        result = client.vary(job)
    assert result.roles[len(clips) :] == ("bass", "drums")
    assert [take.parts for take in result.takes] == [take.parts for take in jobs.run(whole).takes]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"add": "tuba"}, "add cannot be"),
        ({"add": "bass,drums"}, "an empty clip for each"),
        ({"feel": "polka"}, "no feel called"),
        ({"chords": "H"}, "is no chord"),
        ({"song": True}, "no notes"),
    ],
)
def test_a_bad_request_gets_one_line(daemon, values, words):
    with Client(daemon.port) as client, pytest.raises(PhasewalkError, match=words):
        client.vary(Job((EMPTY,), (0,), (), values))


def test_a_failed_job_with_no_notes_has_nothing_to_export(daemon, home, capsys):
    with Client(daemon.port) as client, pytest.raises(PhasewalkError):
        client.vary(Job((EMPTY,), (0,), (), {"feel": "polka"}))
    assert main(["history", "export", str(newest(home).id)]) == 1
    assert "no notes and no takes" in capsys.readouterr().err


@pytest.mark.parametrize("paths", [[], ["a.mid"]])
def test_send_gives_what_add_gives(daemon, home, paths, capsys):
    Path("a.mid").write_bytes(encode_clips((replace(CHORDS, name="Keys"),)))
    sent = ["send", *paths, "--port", str(daemon.port), "--set", "add=bass,drums"]
    assert main([*sent, "--seed", "1", "--out", "sent"]) == 0
    assert main(["add", "bass,drums", *paths, "--seed", "1", "--out", "added"]) == 0
    for command in ("export", "replay"):
        assert main(["history", command, str(newest(home).id), "--out", command]) == 0
    assert notes_in("sent") == notes_in("added") == notes_in("export") == notes_in("replay")
    printed = capsys.readouterr()
    assert "differ from" not in printed.out
    assert not printed.err
    take = min(Path("export").glob("*add*"))
    rebuilt = api.rebuild(paths[0] if paths else None, take)
    assert (len(rebuilt.takes), rebuilt.remarks) == (1, ())
