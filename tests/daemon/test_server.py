import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.history.database import History
from phasewalk.osc.client import Client
from phasewalk.osc.codec import Packet, decode, encode, numbered, text_of
from phasewalk.osc.payloads import request_of
from phasewalk.osc.port import Port
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run
from tests.live.test_round_trip import expected, takes_on
from tests.material import BASS, EXAMPLES, MELODY, line, long_line
from tests.relay import unreliable


def job_of(clip, **values):
    return Job((clip,), (0,), (), {"seed": 1, **values})


def jobs_named(daemon, name):
    with History(daemon.home) as history:
        return history.entries(words=name)


@pytest.mark.parametrize(
    "job",
    [
        job_of(MELODY),
        Job(EXAMPLES, (0, 3), ((BASS,), EXAMPLES), {"method": "chimaera", "seed": 2}),
        job_of(long_line(5000), takes=1),
    ],
    ids=["loop", "piece", "5000 notes"],
)
def test_the_daemon_gives_what_the_engine_gives(daemon, job):
    with Client(daemon.port) as client:
        assert client.vary(job) == run(job)


def test_clients_at_once_get_their_own_takes(daemon):
    def ask(job):
        with Client(daemon.port) as client:
            return client.vary(job)

    jobs = [job_of(clip, seed=seed, takes=1) for clip in EXAMPLES for seed in (1, 2)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, jobs)) == [run(job) for job in jobs]


def test_loss_doubling_and_reordering_change_nothing(daemon, live, amxd):
    clip = replace(long_line(900), name="rough road")
    with unreliable(daemon.port, 0.1) as port:
        with Client(port) as client:
            assert client.vary(job_of(clip, takes=2)) == run(job_of(clip, takes=2))
        device = live.load(amxd, track := live.add_track(), Port=port, Hold=1, Seed=1, Takes=2)
        device.wait_for_link()
        source = live.add_clip(track, clip)
        device.vary()
    assert takes_on(track, source) == expected(clip, seed=1, takes=2)
    assert [row.state for row in jobs_named(daemon, "rough road")] == ["done", "done"]


def test_malformed_datagrams_never_stop_it(daemon):
    luck, port = random.Random(1), Port()
    header = {"token": 1, "port": port.number, "job": 1}
    good = [
        *numbered(request_of(job_of(MELODY)), header),
        encode(Packet("poll", {**header, "round": 0})),
    ]
    fixed = [b"", b"/", b"#bundle\0" + b"\xff" * 20, b"/phasewalk/hello\0\0\0\0,s\0\0\xff\xfe\0\0"]
    with Client(daemon.port) as client:
        for _ in range(20):
            for _ in range(30):
                data = bytearray(luck.choice(good))
                # The reply port is left whole, so that no answer goes to another program.
                at = data.index(port.number.to_bytes(4))
                for place in luck.sample(range(len(data)), 2):
                    data[place] = (
                        data[place] if place < at + 4 and place > 12 else luck.randrange(256)
                    )
                port.send(
                    daemon.port, [data[: luck.choice([len(data), luck.randrange(len(data))])]]
                )
            port.send(daemon.port, fixed)
            assert client.find()
        assert client.vary(job_of(MELODY)) == run(job_of(MELODY))
    port.close()


@pytest.mark.parametrize(
    ("packets", "words"),
    [
        ([Packet("vary", {"version": 99, "keep": 1})], "different versions"),
        ([Packet("vary", {"version": 1, "keep": 1})], "no notes"),
        ([Packet("notes", {}, [(60, 0, 1, 1, 0, 0, 0, 0)])], "does not open with"),
        ([Packet("notes", {}, [(60, 0, 0, 1, 0, 0, 0, 0)])], "duration is '0'"),
        ([Packet("vary", {"version": 1, "keep": 1, "parts": 5000})], "over 4,096 parts"),
        (list(request_of(job_of(MELODY, amount=7))), "amount cannot be '7'"),
    ],
)
def test_a_bad_request_is_answered_with_the_reason(daemon, packets, words):
    port = Port()
    port.send(daemon.port, numbered(packets, {"token": 5, "port": port.number, "job": 1}))
    answer = decode(port.receive(30))
    port.close()
    assert answer.name == "failed"
    assert words in text_of(answer.rows)


def test_too_long_a_clip_is_refused_before_it_is_sent(free_port):
    with Client(free_port) as client, pytest.raises(PhasewalkError, match="4,096 beats"):
        client.vary(job_of(line([60, 62], 3000)))


def test_serve_listens_on_loopback_only_and_holds_its_port(free_port):
    command = [sys.executable, "-m", "phasewalk.cli", "serve", "--port", str(free_port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert f"127.0.0.1:{free_port}" in server.stdout.readline()
            with Client(free_port) as client:
                assert len(client.vary(job_of(MELODY)).takes) == 4
            second = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
            assert second.returncode == 1
            assert second.stderr.startswith(f"Port {free_port} is in use")
            assert second.stderr.count("\n") == 1
            if sys.platform == "linux":
                # A daemon on every interface would hold this address too.
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as neighbour:
                    neighbour.bind(("127.0.0.2", free_port))
        finally:
            server.kill()
        # The workers share this pipe, so it closes only once they have gone too.
        assert server.communicate(timeout=30)[0] == ""
