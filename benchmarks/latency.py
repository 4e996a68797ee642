"""From a request's first message to its last reply, beside a bare echo of the same messages."""

import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
from pythonosc.osc_message import OscMessage

from benchmarks.adding import real_bands
from benchmarks.daemon import daemon_process
from benchmarks.tools import clips_of_64_notes, pairs_for
from phasewalk.jobs import job_for
from phasewalk.osc.client import Client
from phasewalk.osc.codec import numbered
from phasewalk.osc.payloads import reply_of, request_of
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import WINDOW
from phasewalk.pieces import read
from phasewalk.variation.job import Job
from phasewalk.variation.settings import METHOD
from tools.pages import table
from tools.trial.loops import ROLES
from tools.trial.makers import band_without

SEEDS = range(3)
BANDS = 48
HEADER = {"token": 1, "port": 2000, "job": 1}
ECHO = """
import socket, sys
from pythonosc.osc_message import OscMessage

udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
print(udp.getsockname()[1], flush=True)
while True:
    udp.sendto(OscMessage(udp.recv(2048)).dgram, ("127.0.0.1", int(sys.argv[1])))
"""


@contextmanager
def echo_process():
    """Gives a function that has datagrams echoed by python-osc in another process."""
    with closing(Port()) as port:
        command = [sys.executable, "-c", ECHO, str(port.number)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            number = int(process.stdout.readline())

            def echo(datagrams):
                for first in range(0, len(datagrams), WINDOW):
                    port.send(number, window := datagrams[first : first + WINDOW])
                    for _ in window:
                        OscMessage(port.receive(5))

            try:
                yield echo
            finally:
                process.kill()


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), 1000 * (time.perf_counter() - started)


def _row(name, jobs):
    ours, echoes = [], []
    with echo_process() as echo, daemon_process() as (port, *_), Client(port) as client:
        for job in jobs:
            result, milliseconds = timed(client.vary, job)
            ours.append(milliseconds)
            echoes.append(timed(echo, numbered([*request_of(job), *reply_of(result)], HEADER))[1])
    (median, worst), echoed = np.percentile(ours, [50, 99]), np.median(echoes)
    times = (f"{figure:.0f}" for figure in (ours[0], median, worst))
    return [name, *times, *(f"{each:.1f}" for each in (echoed, median / echoed, worst / echoed))]


def _jobs_that_add(role, scenes):
    return [
        job_for(band_without(scene, role), None, (), {"add": role, "seed": seed})
        for seed in SEEDS
        for scene in scenes
    ]


def round_trips():
    """Milliseconds from a request's first message to the last of its reply, through the daemon.

    Each request asks for four takes, and is stored in the history. A method's row varies the first
    64 notes of each real loop that has so many, with three seeds. The seven other tracks are others
    of those loops. An `add` row writes that part for the other three, in four bars of each of 48
    real songs that are set aside, with three seeds.

    Each row has a new `phasewalk serve`. Its first request is sent as soon as the daemon would
    welcome a device. The Python client stands in for the device, with the same messages.

    The echo is python-osc in another process, which returns each message of that request and its
    reply. Its median is given. Its time can differ twofold between machines where the engine's does
    not, so the ratios vary more than the times.
    """
    clips, rows = clips_of_64_notes(), []
    for method in METHOD.choices:
        pairs = list(pairs_for(method, clips))
        values = [{"method": method, "seed": seed} for seed in SEEDS]
        jobs = [
            job_for(read(clip), None, others, each) for each in values for clip, others in pairs
        ]
        rows.append(_row(f"`{method}`", jobs))
    jobs = [
        Job((clip,), (0,), (), {"seed": seed}, band=tuple((clips * 2)[n + 3 : n + 38 : 5]))
        for seed in SEEDS
        for n, clip in enumerate(clips)
    ]
    rows.append(_row("`auto`, among seven other tracks", jobs))
    scenes = real_bands(BANDS)
    rows += [_row(f"`add {role}`", _jobs_that_add(role, scenes)) for role in ROLES]
    heading = ["Method", "First, ms", "Median", "99th percentile", "Echo", "Median ÷ echo"]
    return table([*heading, "99th ÷ echo"], rows)
