"""What runs inside a worker process."""

import gc
import os
import sys
import time
import traceback
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from msgspec.structs import replace

from phasewalk.compose.methods import partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.examples import example_clips
from phasewalk.history.database import summary_of
from phasewalk.history.packing import pack
from phasewalk.jobs import run, with_parts_to_add
from phasewalk.osc.codec import numbered
from phasewalk.osc.payloads import reply_of
from phasewalk.parameters import ADD, ADDED_ROLES, RAW, SONG
from phasewalk.store.home import HOME_VARIABLE
from phasewalk.variation.job import Job, Progress
from phasewalk.variation.settings import METHOD, resolve

PROGRESS_SECONDS = 0.2
BUG = "Phasewalk hit a bug. Please report it, with the clip:"


@dataclass(frozen=True)
class Order:
    job: Job
    #: The token and job number that the reply carries.
    header: dict[str, int]
    #: The names of the values that came from tuning, which the sender may have forgotten.
    tuned: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """A reply with what the history keeps of it, or no reply and a remark that says why."""

    remark: str
    reply: list[bytes] = field(default_factory=list)
    packed: bytes | None = None
    summary: str = "[]"
    #: For the log, after a bug.
    trace: str = ""


def carry_out(order: Order, progress: Progress) -> Outcome:
    try:
        result = run(order.job, progress)
        reply, remark = numbered(reply_of(result), order.header), " ".join(result.remarks)
        return Outcome(remark, reply, pack(result), summary_of(result))
    except PhasewalkError as error:
        tuned = ", ".join(f"{name}={order.job.values[name]}" for name in order.tuned)
        reset = f" Or drop the tuned {tuned}, with Reset Tuning or `phasewalk presets tune`."
        return Outcome(str(error) + (reset if tuned else ""))
    except Exception as error:
        return Outcome(f"{BUG} {error!r}", trace=traceback.format_exc())


def give_way() -> None:
    """Let Live's audio have the processor first."""
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(process.nice(), 5))


def serve_orders(daemon: Connection, home: Path) -> None:
    """Send None once warm. Then for each order send its progress as floats, and its outcome."""
    give_way()
    os.environ[HOME_VARIABLE] = str(home)
    _warm_up()
    # What is loaded by now stays for good, so the collector need not walk it during jobs.
    gc.freeze()
    # A job makes many small tuples and few cycles.
    gc.set_threshold(50_000)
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


def _warm_up() -> None:
    """The first run of anything is slow, so none of it is left for a musician's first request."""
    clips = example_clips()
    others = tuple(replace(clip, notes=clip.notes[1:]) for clip in clips)
    jobs = []
    for method in METHOD.choices:
        partners = (others,) if partner_use(method) in ("notes", "harmony") else ()
        values = {"method": method, "takes": 1, "drafts": 2, "seed": 0}
        jobs.append(Job(clips, tuple(range(len(clips))), partners, values))
    # Songs and the published methods load only when they are asked for.
    song = {SONG.name: True, "bars": 16, "takes": 1, "seed": 0}
    raw = {RAW.name: True, "method": "rotate", "takes": 1, "seed": 0}
    jobs += [Job(clips, tuple(range(len(clips))), (), own) for own in (song, raw)]
    # Chords are read from a band, and made up if there is none.
    for band in (clips, ()):
        values = {ADD.name: ",".join(ADDED_ROLES), "takes": 1, "drafts": 2, "seed": 0}
        jobs.append(with_parts_to_add(Job((), (), (), values, band=band), resolve(values)))
    for job in jobs:
        carry_out(Order(job, {"token": 1, "job": 0}), lambda _: None)
