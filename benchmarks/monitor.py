"""How soon the monitor shows its first screen and a preview. It runs headless, at 120 by 36."""

import asyncio
import statistics
import subprocess
import sys
import time

from textual.events import Key

from benchmarks.daemon import daemon_process
from benchmarks.tools import best_seconds
from phasewalk.history.database import History, summary_of
from phasewalk.history.packing import pack
from phasewalk.variation.job import Job
from phasewalk.variation.pipeline import run
from tests.material import long_line
from tests.monitor.driving import monitor, send, until
from tools.pages import table

FIRST_SCREEN = """
import asyncio, sys
from pathlib import Path
from tests.monitor.driving import monitor, sees

async def main():
    async with monitor(int(sys.argv[1]), Path(sys.argv[2]), (120, 36)) as (app, _):
        await sees(app, "changed")
        print("shown", flush=True)

asyncio.run(main())
"""


def fill(home, count):
    job = Job((long_line(64),), (0,), (), {"seed": 1})
    result = run(job)
    stored = pack(result), summary_of(result)
    with History(home) as history:
        for _ in range(count):
            history.finish(history.add(job), "done", 0.03, "", *stored)


def first_screen_seconds(port, home):
    """From starting Python to the newest job's take on show."""
    started = time.perf_counter()
    command = [sys.executable, "-c", FIRST_SCREEN, str(port), str(home)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"shown"
        return time.perf_counter() - started


async def after_key(app, key, condition):
    """Milliseconds until the condition holds and the screen has been drawn."""
    started, drawn = time.perf_counter(), asyncio.Event()
    app.post_message(Key(key, None))
    while not condition():
        await asyncio.sleep(0.001)
    app.call_after_refresh(drawn.set)
    await drawn.wait()
    return 1000 * (time.perf_counter() - started)


async def key_times(port, home, notes, presses):
    """Medians: a preview beyond the engine's own time, and turning to another take."""
    await send(port, long_line(notes))
    async with monitor(port, home, (120, 36)) as (app, pilot):
        await until(app, lambda: app.takes.take and app.health.connected)
        await pilot.press("t")
        app.tuning.fields["seed"].focus()
        await pilot.pause()
        previews, turns = [], []
        for _ in range(presses):
            shown = app.bench.preview
            took = await after_key(app, "right", lambda old=shown: app.bench.preview is not old)
            previews.append(took - 1000 * best_seconds(lambda: run(app.bench.edited), 1))
            number = app.takes.number
            turns.append(await after_key(app, "full_stop", lambda n=number: app.takes.number != n))
    return [f"{statistics.median(times):.0f} ms" for times in (previews, turns)]


def times():
    """The monitor's median times, headless at 120 by 36, against a running daemon.

    The first screen is timed from the start of Python until the newest job's take shows, five
    times. A key is timed until the screen is redrawn, 15 times at 64 notes and 3 at 5,000.
    """
    with daemon_process() as (port, home, _):
        fill(home, 10_000)
        first = statistics.median(first_screen_seconds(port, home) for _ in range(5))
        rows = [["First screen, with 10,000 jobs in the history", f"{first:.2f} s"]]
        for notes, presses in ((64, 15), (5000, 3)):
            preview, turn = asyncio.run(key_times(port, home, notes, presses))
            # On a long clip the engine's time varies by more than all the rest takes.
            if notes == 64:
                rows.append([f"Key to preview, less the engine's time, {notes} notes", preview])
            rows.append([f"Key to the next take, {notes:,} notes", turn])
    return table(["Monitor", "Median"], rows)
