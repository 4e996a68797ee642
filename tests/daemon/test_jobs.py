"""Jobs under stress, and what is stored of them."""

import json
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from queue import Queue
from threading import Semaphore

import psutil
import pytest
from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.cli.main import main
from phasewalk.daemon import exchanges, server, workers
from phasewalk.daemon.dispatcher import Ticket
from phasewalk.daemon.server import Daemon
from phasewalk.daemon.work import Order
from phasewalk.errors import PhasewalkError
from phasewalk.history.database import FILE_NAME, History
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.osc.client import PATIENCE, Client
from phasewalk.osc.codec import Packet, decode, encode, numbered, text_of
from phasewalk.osc.payloads import request_of
from phasewalk.osc.port import Port
from phasewalk.parameters import SEED
from phasewalk.store.home import data_folder
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run
from phasewalk.variation.settings import resolve
from tests.daemon.stalling import stalled
from tests.daemon.test_server import job_of, jobs_named
from tests.material import MELODY, line, long_line, midi_file, ordered, some

ENDLESS = job_of(long_line(4000), takes=32, drafts=128)


def ask(daemon, job):
    with Client(daemon.port) as client:
        return client.vary(job)


def wait_for(daemon, condition):
    with History(daemon.home) as history:
        for _ in range(600):
            if (entries := history.entries()[::-1]) and condition(entries):
                return entries
            time.sleep(0.05)
    raise AssertionError(entries)


def test_long_jobs_show_progress_make_way_and_can_be_cancelled():
    with ThreadPoolExecutor(2) as pool, Daemon(0) as daemon, Client(daemon.port) as monitor:
        slow = [pool.submit(ask, daemon, ENDLESS) for _ in range(2)]
        entries = wait_for(
            daemon, lambda jobs: len(jobs) == 2 and any(job.progress for job in jobs)
        )
        assert sorted(entry.state for entry in entries) == ["queued", "running"]
        assert ask(daemon, job_of(MELODY)) == run(job_of(MELODY))
        assert all(
            psutil.Process(w.process.pid).nice() > 0 for w in some(daemon.dispatcher.workers)
        )
        for entry in sorted(entries, key=lambda entry: entry.state):
            monitor.send("abort", id=entry.id)
        for future in slow:
            with pytest.raises(PhasewalkError, match="cancelled"):
                future.result(30)
        wait_for(daemon, lambda jobs: [job.state for job in jobs] == ["cancelled"] * 2 + ["done"])


@pytest.mark.parametrize(("mishap", "reason"), [("kill", "worker stopped"), ("suspend", "hung")])
def test_a_worker_that_dies_or_hangs_fails_only_its_own_job(mishap, reason, monkeypatch):
    with ThreadPoolExecutor(1) as pool, Daemon(0, workers=1) as daemon:
        slow = pool.submit(ask, daemon, ENDLESS)
        wait_for(daemon, lambda jobs: jobs[0].progress)
        getattr(psutil.Process(daemon.dispatcher.workers[0].process.pid), mishap)()
        with monkeypatch.context() as patch:
            patch.setattr(workers, "SILENT_SECONDS", 0.5 if mishap == "suspend" else 60)
            with pytest.raises(PhasewalkError, match=reason):
                slow.result(30)
        assert ask(daemon, job_of(MELODY)) == run(job_of(MELODY))
        assert reason in wait_for(daemon, bool)[0].remark


def test_a_job_that_fails_keeps_the_seed_that_it_drew(daemon):
    with pytest.raises(PhasewalkError):
        ask(daemon, Job((replace(MELODY, name="unseeded"),), (0,), (), {"method": "chimaera"}))
    (entry,) = jobs_named(daemon, "unseeded")
    with History(daemon.home) as history:
        job, result = history.music(entry.id)
    assert result is None
    assert resolve(job.values)[SEED] == resolve(job.values)[SEED]


def test_kill_9_loses_no_finished_job_and_tuning_survives(free_port, capsys):
    command = [sys.executable, "-m", "phasewalk.cli", "serve", "--port", str(free_port)]
    assert main(["presets", "tune", "reach=0"]) == 0
    assert capsys.readouterr().out == "Tuned: reach=0\n"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, Client(free_port) as client:
        try:
            server.stdout.readline()
            result = client.vary(job_of(MELODY))
        finally:
            server.kill()
    assert result == run(job_of(MELODY, reach=0))
    with History(data_folder()) as history:
        assert history.music(1)[1] == result
        history.add(job_of(MELODY), free_port)
    with Daemon(free_port, workers=1) as daemon:
        assert ask(daemon, job_of(MELODY)) == result
    assert main(["history", "--json"]) == 0
    jobs = [(j["id"], j["state"], len(j["takes"])) for j in json.loads(capsys.readouterr().out)]
    assert jobs == [(1, "done", 4), (2, "failed", 0), (3, "done", 4)]


def test_values_resolve_from_tuned_through_preset_to_request(daemon, home, capsys):
    assert main(["presets", "tune", "reach=1", "drafts=5", "amount=0.9"]) == 0
    assert main(["presets", "save", "../夜: mine", "drafts=6", "amount=0.8"]) == 0
    assert main(["presets", "save", "../夜: MINE", "drafts=7"]) == 1
    options = ["--preset", "../夜: mine", "--amount", "0.7", "--json"]
    found = []
    for command in (["send", "--port", str(daemon.port)], ["vary"]):
        capsys.readouterr()
        assert main([*command, str(midi_file("a.mid", MELODY)), *options]) == 0
        settings = jobs.read_recipe(
            json.loads(capsys.readouterr().out)[0]["takes"][0]["path"]
        ).settings
        found.append([settings[name] for name in ("reach", "drafts", "amount")])
    assert found == [[1, 6, 0.7], [3, 6, 0.7]]
    assert main(["presets", "delete", "../夜: mine"]) == 0
    assert not list(home.rglob("*mine*"))


def test_history_exports_replays_and_deletes(daemon, home, capsys):
    name = "'); DROP TABLE jobs; --"
    result = ask(daemon, replace(job_of(replace(MELODY, name=name)), values={}))
    with History(home) as history:
        (entry,) = history.entries(words="drop table")
    written = []
    for command in ("export", "replay"):
        assert main(["history", command, str(entry.id), "--out", command]) == 0
        paths = capsys.readouterr().out.splitlines()
        written.append([ordered(api.read(path).clips[0].notes) for path in paths])
    takes = [ordered(take.parts[0].clip.notes) for take in result.takes]
    assert written == [[ordered(MELODY.notes), *takes], takes]
    assert main(["history", "--find", "drop"]) == 0
    assert name in capsys.readouterr().out
    assert main(["history", "delete", str(entry.id)]) == 0
    assert main(["history", "export", str(entry.id)]) == 1


def test_a_preview_is_not_stored(daemon):
    with Client(daemon.port) as client, History(daemon.home) as history:
        client.vary(job_of(replace(MELODY, name="passing fancy")), keep=False)
        assert history.entries(words="fancy") == []


def test_half_received_requests_are_bounded():
    with Daemon(0, workers=1) as daemon, closing(Port()) as port:
        for job in range(exchanges.MOST_OPEN + 1):
            header = {"token": 1, "port": port.number, "job": job, "part": 0, "parts": 2}
            port.send(daemon.port, [encode(Packet("vary", header | {"version": 1, "keep": 1}))])
        answer = decode(port.receive(10))
    assert (answer["job"], text_of(answer.rows)) == (exchanges.MOST_OPEN, exchanges.BUSY)


def test_a_damaged_or_newer_history_is_named_and_left_alone(capsys):
    path = Path(data_folder(), FILE_NAME)
    History(data_folder()).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    assert main(["history"]) == 1
    assert "newer Phasewalk" in capsys.readouterr().err
    path.write_bytes(b"not a database" * 100)
    assert main(["history"]) == 1
    assert "damaged" in capsys.readouterr().err
    assert path.read_bytes() == b"not a database" * 100


def send_and_leave(daemon, job, polls):
    with Client(daemon.port) as client, closing(Port()) as port:
        header = {"token": client.token, "port": port.number, "job": 1}
        port.send(daemon.port, numbered(request_of(job), header))
        port.send(daemon.port, [encode(Packet("poll", header | {"round": 0}))] * polls)


def test_a_job_whose_client_has_gone_gives_way_and_is_then_stopped(monkeypatch):
    monkeypatch.setattr(server, "SWEEP_SECONDS", 0)
    monkeypatch.setattr(exchanges, "FORGET_SECONDS", 10**6)
    with Daemon(0, workers=1) as daemon:
        send_and_leave(daemon, replace(ENDLESS, clips=(long_line(600),)), polls=1)
        wait_for(daemon, lambda jobs: jobs[0].state == "running")
        assert ask(daemon, job_of(MELODY)) == run(job_of(MELODY))
        assert wait_for(daemon, bool)[0].state == "running"
        monkeypatch.setattr(exchanges, "FORGET_SECONDS", 3)
        wait_for(daemon, lambda jobs: jobs[0].state == "cancelled")


def test_a_client_that_never_polls_keeps_its_job_through_an_interruption(monkeypatch):
    monkeypatch.setattr(exchanges, "UNATTENDED_SECONDS", 0)
    monkeypatch.setattr(server, "SWEEP_SECONDS", 0)
    with Daemon(0, workers=1) as daemon:
        send_and_leave(daemon, job_of(long_line(600), takes=16), polls=0)
        wait_for(daemon, lambda jobs: jobs[0].state == "running")
        monkeypatch.setattr(exchanges, "FORGET_SECONDS", 1)
        finished = Queue()
        daemon.dispatcher.submit(
            Ticket(Order(job_of(MELODY), {"token": 1, "job": 1}), None, finished.put)
        )
        assert finished.get(timeout=60).reply
        assert len(wait_for(daemon, lambda jobs: jobs[0].state == "done")[0].takes) == 16


def test_a_client_waits_out_a_stalled_daemon(daemon, monkeypatch):
    polls, send = Semaphore(0), Client.send
    monkeypatch.setattr(Client, "send", lambda *a, **k: (send(*a, **k), polls.release()))
    with ThreadPoolExecutor(1) as pool:
        with stalled(daemon):
            asked = pool.submit(ask, daemon, job_of(MELODY))
            assert all(polls.acquire(timeout=30) for _ in range(PATIENCE + 3))
        assert asked.result(60) == run(job_of(MELODY))


@pytest.mark.parametrize(
    ("clip", "bars", "words"),
    [
        (replace(MELODY, metres=(Metre(5, 4),)), 1000, "past 4,096 beats"),
        (Clip((Note(60, 4000, 1),), 16, 4000), 64, "past 4,096 beats"),
        (line([60, 62] * 32, 1 / 16), 1000, "over 40,000 notes"),
    ],
)
def test_takes_too_long_for_a_reply_are_refused_before_they_are_made(daemon, clip, bars, words):
    with pytest.raises(PhasewalkError, match=words):
        ask(daemon, job_of(replace(clip, name="never made"), bars=bars))
    assert jobs_named(daemon, "never made") == []
