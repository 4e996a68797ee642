"""Whatever happens, stored work survives, and the message says what to do."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.daemon.server import Daemon
from phasewalk.errors import PhasewalkError
from phasewalk.history.database import FILE_NAME, History
from phasewalk.osc.client import Client
from phasewalk.store.home import data_folder
from phasewalk.variation.job import Job
from tests.formats.test_live_sets import saved
from tests.material import BASS, MELODY, long_line, midi_file

JOB = Job((MELODY,), (0,), (), {"takes": 1})
WRITERS = [
    "presets save Old amount=0.9 --replace",
    "presets tune reach=1",
    "learn loop.mid --name Old --replace",
    "vary loop.mid --out home/takes",
    "vary song.als --out home/takes",
    "analyze loop.mid --csv home/takes/rows.csv",
    "install --to home/takes",
    "demo --out home/takes",
]
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix to cause the mishap")


def files():
    return {path: path.read_bytes() for path in data_folder().rglob("*") if path.is_file()}


@pytest.fixture
def stored():
    """A data folder with one of everything."""
    saved()
    api.learn([midi_file("loop.mid", MELODY)], "Old")
    for command in ("presets save Old amount=0.2", "presets tune reach=0"):
        assert main(command.split()) == 0
    with History(data_folder()) as history:
        history.add(JOB)
    return files()


def complaint(capsys, command):
    capsys.readouterr()
    assert main(command.split()) == 1, command
    (line,) = capsys.readouterr().err.splitlines()
    return line


@contextmanager
def full_disk():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        # Python would leave bytecode that is cut short, and fail on it ever after.
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@unix_only
def test_a_full_disk_costs_nothing_that_is_stored(stored, capsys):
    for command in (*WRITERS, "history delete 1"):
        with full_disk():
            line = complaint(capsys, command)
        assert line.endswith("Free some space on that disk."), command
    assert {path: data for path, data in files().items() if path in stored} == stored
    assert not list(Path("home/takes").iterdir()), "no half-written file is left"


@unix_only
def test_the_daemon_recovers_from_a_full_disk(daemon):
    with Client(daemon.port) as client:
        client.vary(JOB)
        with full_disk(), pytest.raises(PhasewalkError, match="Free some space"):
            client.vary(JOB)
        assert client.vary(JOB).takes


def test_a_data_folder_that_cannot_be_written_is_named(capsys, free_port):
    saved()
    midi_file("loop.mid", MELODY)
    data_folder().write_bytes(b"a file in its place")
    for command in (*WRITERS, "history", f"serve --port {free_port}"):
        assert "folder" in complaint(capsys, command).rpartition(").")[2], command


def test_ctrl_c_in_the_middle_of_a_write_leaves_what_was_there(stored, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupted)
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    for command in WRITERS:
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        assert status == 130, command
    assert files() == stored


@unix_only
@pytest.mark.parametrize("command", ["serve --port PORT", "demo", "analyze loops"])
def test_ctrl_c_while_workers_start_is_quiet_and_ends_them(command, free_port):
    for size in (2000, 2001):
        midi_file(f"loops/{size}.mid", long_line(size))
    words = [
        sys.executable,
        "-m",
        "phasewalk.cli",
        *command.replace("PORT", str(free_port)).split(),
    ]
    with subprocess.Popen(
        words,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A test run in the background is itself deaf to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        while len(psutil.Process(process.pid).children()) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        try:
            # The workers share this pipe, so it closes only once they have gone too.
            assert process.communicate(timeout=30)[1] == b""
        finally:
            process.kill()
    assert process.returncode == (0 if command.startswith("serve") else 130)


@unix_only
def test_ctrl_c_waits_for_a_worker_to_start_whichever_thread_takes_it():
    program = """
import signal, threading
from phasewalk.processes import spawning
signal.signal(signal.SIGINT, signal.default_int_handler)
go = threading.Event()
other = threading.Thread(target=lambda: (go.wait(), signal.raise_signal(signal.SIGINT)))
other.start()
try:
    with spawning():
        go.set()
        other.join()
        signal.pthread_sigmask(signal.SIG_BLOCK, ())  # Runs any handler that is due.
        print("started")
except KeyboardInterrupt:
    print("interrupted")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["started", "interrupted"]


def test_one_damaged_file_hides_nothing_else(stored, capsys):
    assert main(["presets", "save", "Sound", "takes=1"]) == 0
    for name in ("presets/Old.json", "styles/Old.npz"):
        (data_folder() / name).write_bytes(b"\xff\0junk")
    capsys.readouterr()
    assert main(["presets"]) == 1
    printed = capsys.readouterr()
    assert "Sound: takes=1" in printed.out
    assert "Old.json is damaged" in printed.err
    assert "Learn it again" in complaint(capsys, "vary loop.mid --style Old")
    assert main(["vary", "loop.mid", "--preset", "Sound"]) == 0


def test_a_history_with_a_table_gone_is_damaged_not_full(stored, capsys):
    with closing(sqlite3.connect(data_folder() / FILE_NAME)) as database:
        database.execute("DROP TABLE music")
    assert f"rename {FILE_NAME}" in complaint(capsys, "history export 1")


def test_two_daemons_share_a_folder_with_an_awkward_name(monkeypatch, capsys):
    home = Path("Mes données 100% #1 [é]").resolve()
    monkeypatch.setenv("PHASEWALK_HOME", str(home))
    source = midi_file(home / "basse à l'été" / "ré mi.mid", BASS)
    api.learn([source.parent], "Été")
    with Daemon(0, workers=1) as first, Daemon(0, workers=1) as second:
        for daemon in (first, second):
            sending = ["send", str(source), "--style", "été", "--takes", "1", "--out", str(home)]
            assert main([*sending, "--port", str(daemon.port)]) == 0
    capsys.readouterr()
    assert main(["history", "--json"]) == 0
    assert [job["state"] for job in json.loads(capsys.readouterr().out)] == ["done", "done"]
    assert len(list(home.glob("ré mi-improvise-*.mid"))) == 2
