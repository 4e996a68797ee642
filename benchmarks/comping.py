"""Whether comps of real music are exact, and how long one takes through each interface."""

import asyncio
import statistics
import tempfile
from pathlib import Path

from benchmarks.daemon import daemon_process
from benchmarks.monitor import after_key
from benchmarks.tools import best_seconds, process_seconds, require_collection
from phasewalk import api
from tests.formats.test_comp import joins_exactly, real_takes
from tests.material import long_line, midi_file
from tests.monitor.driving import monitor, send, until
from tools.pages import table

#: The daemon takes no more notes than this in one clip.
MOST_IN_THE_MONITOR = 5000


def exactness():
    """How many comps of real loops are exact.

    Two takes of each loop with two bars or more are saved, joined at the middle bar line, and read
    back with mido. A comp is exact if every note has its file's time, pitch, velocity and channel,
    and its length unless it meets the seam. The only other notes allowed are those that the second
    take holds across the seam.
    """
    require_collection()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [joins_exactly(source, *pair) for source, pair in real_takes(folder)]
    return table(["Real loops", "Exact"], [[len(outcomes), sum(outcomes)]])


async def pick_milliseconds(port, home, notes):
    await send(port, long_line(notes))
    async with monitor(port, home, (120, 36)) as (app, pilot):
        await until(app, lambda: app.takes.take)
        await pilot.press("b")
        took = []
        for _ in range(9):
            shown = app.takes.take
            took.append(await after_key(app, "up", lambda old=shown: app.takes.take is not old))
    return statistics.median(took)


def times():
    """The time for a comp of the first half of one file and the second half of another.

    Python and the command read both files and write the comp, and the best of three runs counts. A
    pick is timed from the key to the redrawn roll, and is the median of nine.
    """
    rows = []
    with tempfile.TemporaryDirectory() as folder, daemon_process() as (port, home, _):
        for notes in (64, MOST_IN_THE_MONITOR, 100_000):
            a, b = (midi_file(Path(folder, name), long_line(notes)) for name in ("a.mid", "b.mid"))
            spans = f"{a}:1-{notes // 32}", f"{b}:{notes // 32 + 1}-"
            command = "-m", "phasewalk.cli", "comp", *spans, "--out", folder
            python = best_seconds(lambda own=spans: api.save_comp(api.comp(*own), folder))
            whole = min(process_seconds(*command) for _ in range(3))
            pick = ""
            if notes <= MOST_IN_THE_MONITOR:
                pick = f"{asyncio.run(pick_milliseconds(port, home, notes)):.0f} ms"
            rows.append([f"{notes:,}", f"{1000 * python:,.0f} ms", f"{whole:.2f} s", pick])
    return table(["Notes in each file", "Python", "Command", "A pick in the monitor"], rows)
