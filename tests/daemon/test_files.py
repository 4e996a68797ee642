"""A job's file comes back whole from the history."""

import sqlite3
from contextlib import closing
from pathlib import Path

import mido
import pytest

from phasewalk.cli.main import main
from phasewalk.history.database import FILE_NAME, History
from tests.formats import test_scores
from tests.material import MELODY
from tests.monitor.driving import monitor, sees, synchronous, until


def expressive_file():
    """A tune with a program, controllers and a bend, in ticks that the daemon must round."""
    beat = 500
    events = [
        (0, mido.Message("program_change", channel=2, program=81)),
        (7, mido.Message("control_change", channel=2, control=74, value=90)),
        (620, mido.Message("pitchwheel", channel=2, pitch=3000)),
        (900, mido.Message("pitchwheel", channel=2, pitch=0)),
    ]
    for note in MELODY.notes:
        key = {"channel": 2, "note": note.pitch}
        events.append((round(note.start * beat) + 1, mido.Message("note_on", velocity=90, **key)))
        events.append((round(note.end * beat), mido.Message("note_on", velocity=0, **key)))
    file, now = mido.MidiFile(ticks_per_beat=beat), 0
    track = file.add_track()
    for tick, message in sorted(events, key=lambda event: event[0]):
        track.append(message.copy(time=tick - now))
        now = tick
    file.save("lead.mid")
    return Path("lead.mid")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def sent(daemon, path, *options):
    assert main(["send", str(path), "--port", str(daemon.port), "--out", "sent", *options]) == 0
    with History(daemon.home) as history:
        return str(history.entries(1)[0].id)


@pytest.mark.parametrize("options", [[], ["--bars", "8"]])
def test_export_and_replay_write_what_send_wrote(daemon, home, options, capsys):
    path = expressive_file()
    original, job = path.read_bytes(), sent(daemon, path, *options)
    path.unlink()
    for command in ("export", "replay"):
        assert main(["history", command, job, "--out", command]) == 0
    assert contents("replay") == contents("sent")
    assert contents("export") == contents("sent") | {"lead.mid": original}
    assert capsys.readouterr().err == ""
    take = mido.MidiFile(min(Path("replay").iterdir()))
    assert {"program_change", "control_change", "pitchwheel"} <= {m.type for m in take}


def test_a_score_comes_back_as_a_score_or_as_midi(daemon, home):
    path = test_scores.saved()
    job = sent(daemon, path, "--takes", "1")
    assert main(["history", "export", job, "--out", "score"]) == 0
    assert set(contents("score")) == {path.name, *contents("sent")}
    assert contents("score")[path.name] == path.read_bytes()
    assert main(["history", "export", job, "--out", "midi", "--format", "midi"]) == 0
    assert [Path(name).suffix for name in contents("midi")] == [".mid"] * 2


@synchronous
async def test_a_monitor_that_never_opened_the_file_saves_it_whole(daemon, home):
    sent(daemon, expressive_file(), "--takes", "1")
    async with monitor(daemon.port, home) as (app, pilot):
        await until(app, lambda: app.takes.take)
        await pilot.press("s")
        await sees(app, "Saved")
    assert contents("takes") == contents("sent")


def test_jobs_share_a_file_which_goes_with_the_last_of_them(daemon, home):
    def files():
        with closing(sqlite3.connect(home / FILE_NAME)) as db:
            return db.execute("SELECT count(*) FROM files").fetchone()[0]

    path, before = expressive_file(), files()
    path.write_bytes(path.read_bytes() + b"its own")
    counts = []
    for job in [sent(daemon, path) for _ in range(2)]:
        counts.append(files() - before)
        assert main(["history", "delete", job]) == 0
    assert [*counts, files() - before] == [1, 1, 0]


def test_it_says_so_where_the_file_could_not_be_kept(daemon, capsys, monkeypatch):
    job = sent(daemon, expressive_file())
    assert "another data folder" in capsys.readouterr().out
    monkeypatch.setenv("PHASEWALK_HOME", str(daemon.home))
    assert main(["history", "export", job]) == 0
    assert "no bends, controllers or programs" in capsys.readouterr().err
