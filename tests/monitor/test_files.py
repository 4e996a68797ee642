"""What the monitor shows of a file beyond its notes."""

from pathlib import Path

from tests.formats.test_flawed_midi import FLAWED
from tests.monitor.driving import monitor, sees, synchronous


@synchronous
async def test_opening_a_file_names_the_flaws_that_were_read_past(daemon):
    Path("x.mid").write_bytes(FLAWED["loud"])
    async with monitor(daemon.port, daemon.home) as (app, pilot):
        await pilot.press("o", *"x.mid", "enter")
        await sees(app, "x.mid: read past a data byte")
