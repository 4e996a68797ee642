"""What runs inside a worker process."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

from phasewalk.api import run
from phasewalk.errors import PhasewalkError
from phasewalk.examples import example_clips
from phasewalk.history.database import summary_of
from phasewalk.history.packing import pack
from phasewalk.osc.codec import numbered
from phasewalk.osc.payloads import reply_of
from phasewalk.store.home import HOME_VARIABLE
from phasewalk.variation.job import Job, Progress

PROGRESS_SECONDS = 0.2
#: Read by the maths libraries that load later on.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Order:
    job: Job
    #: The token and job number that the reply carries.
    header: dict[str, int]


@dataclass(frozen=True)
class Outcome:
    """A reply with what the history keeps of it, or no reply and a remark that says why."""

    remark: str
    reply: list[bytes] = field(default_factory=list)
    packed: bytes | None = None
    summary: str = "[]"


def carry_out(order: Order, progress: Progress) -> Outcome:
    try:
        result = run(order.job, progress)
        reply = numbered(reply_of(result), order.header)
    except PhasewalkError as error:
        return Outcome(str(error))
    except Exception as error:
        return Outcome(f"Phasewalk hit a bug. Please report it, with the clip: {error!r}")
    return Outcome(" ".join(result.remarks), reply, pack(result), summary_of(result))


def give_way() -> None:
    """Let Live's audio have the processor first."""
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(process.nice(), 5))
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    threadpool_limits(1)


def serve_orders(daemon: Connection, home: Path) -> None:
    """Send None once warm. Then for each order send its progress as floats, and its outcome."""
    # Ctrl-C reaches every process of the terminal; the daemon ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_daemon, daemon=True).start()
    give_way()
    os.environ[HOME_VARIABLE] = str(home)
    # The first run of anything in numpy is slow, so it is not left for the first request.
    clips = example_clips()
    for values in ({"takes": 2}, {"takes": 1, "method": "improvise"}):
        warming = Job(clips, tuple(range(len(clips))), (), values)
        carry_out(Order(warming, {"token": 1, "job": 0}), lambda _: None)
    # What is loaded by now stays for good, so the collector need not walk it during jobs.
    gc.freeze()
    told = 0.0

    def tell(share: float) -> None:
        nonlocal told
        if time.monotonic() - told > PROGRESS_SECONDS:
            told = time.monotonic()
            daemon.send(share)

    try:
        daemon.send(None)
        while True:
            order, told = daemon.recv(), time.monotonic()
            daemon.send(carry_out(order, tell))
    except (EOFError, OSError):
        return


def _leave_with_daemon() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
