"""What the daemon adds to the engine's time, how it bears a crowd, and what it costs at rest."""

import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from os import environ
from pathlib import Path

import numpy as np
import psutil

from benchmarks.tools import best_seconds
from phasewalk.history.database import History
from phasewalk.live.startup import stop_daemon
from phasewalk.osc.client import Client
from phasewalk.osc.port import Port
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run
from tests.material import line, long_line
from tools.pages import table

CLIENTS, JOBS, IDLE_SECONDS = 8, 2000, 5


@contextmanager
def daemon_process():
    """A real `phasewalk serve` with a data folder of its own, as soon as it welcomes a device."""
    probe = Port()
    port = probe.number
    probe.close()
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "phasewalk.cli", "serve", "--port", str(port)]
        environment = environ | {"PHASEWALK_HOME": home}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                with Client(port) as client:
                    client.find(tries=100, ready=True)
                yield port, Path(home), psutil.Process(process.pid)
            finally:
                stop_daemon(port)


def family(process):
    return [process, *process.children(recursive=True)]


def megabytes(process):
    return sum(each.memory_info().rss for each in family(process)) / 1e6


def idle_percent(process):
    def used():
        return sum(sum(each.cpu_times()[:2]) for each in family(process))

    before = used()
    time.sleep(IDLE_SECONDS)
    return 100 * (used() - before) / IDLE_SECONDS


def added_milliseconds(port):
    added = []
    with Client(port) as client:
        for seed in range(20):
            job = Job((long_line(64),), (0,), (), {"seed": seed})
            # In turn, so that a slow spell of the machine falls on both alike.
            ways = (partial(client.vary, job), partial(run, job))
            through, direct = np.min([[best_seconds(way, 1) for way in ways] for _ in range(5)], 0)
            added.append(1000 * (through - direct))
    return statistics.median(added)


def crowd(port, seeds):
    """How many replies had their own request's seed, and a take of their own request's clip."""

    def right(client, seed):
        pitches = [30 + seed % 61 + step for step in (0, 4, 7, 4, 2, 5, 9, 7)]
        job = Job((line(pitches),), (0,), (), {"seed": seed, "takes": 1, "drafts": 2})
        (take,) = client.vary(job).takes
        own = all(abs(note.pitch - pitches[0] - 4) <= 8 for note in take.parts[0].clip.notes)
        return own and take.seed == seed

    def send(share):
        with Client(port) as client:
            return sum(right(client, seed) for seed in share)

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(send, [seeds[n::CLIENTS] for n in range(CLIENTS)]))


def figures():
    """A real `phasewalk serve`: at rest, under a crowd of clients, and beside the bare engine.

    The processor's share is over five seconds, with the workers. A reply is right if it has its own
    request's seed, and a take of its own request's clip. Memory is resident memory. The time added
    is the median, over 20 seeds, of a stored round trip less the same job run directly, each best
    of five.
    """
    with daemon_process() as (port, home, process):
        rows = [["Processor at rest", f"{idle_percent(process):.1f}%"]]
        right, memory = 0, []
        for first in range(0, JOBS, JOBS // 4):
            right += crowd(port, range(first, first + JOBS // 4))
            memory.append(f"{megabytes(process):.0f}")
        with History(home) as history:
            stored = len(history.entries())
        rows += [
            [f"{JOBS:,} jobs from {CLIENTS} clients", f"{right:,} right, {stored:,} stored"],
            ["Memory with the workers, after each quarter of those", ", ".join(memory) + " MB"],
            ["Time added to four takes of 64 notes", f"{added_milliseconds(port):.1f} ms"],
        ]
    return table(["Daemon", "Measured"], rows)
