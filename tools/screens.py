"""Photographs the monitor. Needs rsvg-convert."""

import asyncio
import re
import subprocess
import tempfile
from pathlib import Path

from phasewalk.daemon.server import Daemon
from phasewalk.examples import example_clips
from tests.monitor.driving import monitor, send, until

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs" / "images"


async def monitor_as_svg(folder):
    with Daemon(0, folder) as daemon:
        while not daemon.dispatcher.ready:
            await asyncio.sleep(0.05)
        clips = example_clips()
        for clip in reversed(clips):
            await send(daemon.port, clip, tuple(each for each in clips if each is not clip))
        async with monitor(daemon.port, folder, (110, 32)) as (app, pilot):
            await until(app, lambda: app.takes.take and app.health.workers)
            await pilot.press("t", "right", "right")
            await until(app, lambda: app.bench.preview)
            await pilot.press("b", "3", "3", "0", "2")
            await pilot.pause(0.5)
            return app.export_screenshot(title="phasewalk tui")


def photograph():
    with tempfile.TemporaryDirectory() as folder:
        svg, page = asyncio.run(monitor_as_svg(Path(folder))), Path(folder, "monitor.svg")
        # Its own font would have to be fetched.
        svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S)
        svg = svg.replace("Fira Code", "DejaVu Sans Mono")
        page.write_text(svg.replace("<svg ", '<svg xml:space="preserve" ', 1), encoding="utf-8")
        subprocess.run(
            ["rsvg-convert", "-w", "1100", "-o", IMAGES / "monitor.png", page], check=True
        )


if __name__ == "__main__":
    photograph()
