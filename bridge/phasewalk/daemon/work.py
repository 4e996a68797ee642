"""What runs inside a worker process."""

import multiprocessing
import os
import signal
import threading
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits

from phasewalk.errors import PhasewalkError
from phasewalk.examples import example_clips
from phasewalk.osc.codec import numbered
from phasewalk.osc.payloads import reply_of
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run


@dataclass(frozen=True)
class Order:
    job: Job
    #: The token and job number that the reply carries.
    header: dict[str, int]


@dataclass(frozen=True)
class Outcome:
    """A reply, or no reply and a remark that says why."""

    remark: str
    reply: list[bytes] = field(default_factory=list)
    takes: int = 0


def carry_out(order: Order) -> Outcome:
    try:
        result = run(order.job)
        reply = numbered(reply_of(result), order.header)
    except PhasewalkError as error:
        return Outcome(str(error))
    except Exception as error:
        return Outcome(f"Phasewalk hit a bug. Please report it, with the clip: {error!r}")
    return Outcome(" ".join(result.remarks), reply, len(result.takes))


def serve_orders(daemon: Connection) -> None:
    # Ctrl-C reaches every process of the terminal; the daemon ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_daemon, daemon=True).start()
    # Live's audio needs the other cores.
    threadpool_limits(1)
    # The first run of anything in numpy is slow, so it is not left for the first request.
    clips = example_clips()
    carry_out(Order(Job(clips, tuple(range(len(clips))), (), {"takes": 2}), {"token": 1, "job": 0}))
    try:
        daemon.send(None)
        while True:
            daemon.send(carry_out(daemon.recv()))
    except (EOFError, OSError):
        return


def _leave_with_daemon() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
