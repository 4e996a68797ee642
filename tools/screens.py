"""Draws the device's panel from its patcher, and photographs the monitor. Needs rsvg-convert."""

import asyncio
import json
import math
import re
import subprocess
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Arc, Rectangle

from phasewalk.daemon.server import Daemon
from phasewalk.examples import example_clips
from tests.monitor.driving import monitor, send, until

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs" / "images"
FACE, CONTROL, LIT = "#8f8f8f", "#c4c4c4", "#ffb532"
HEIGHT = 169


def draw_box(axes, box):
    left, top, width, height = box["presentation_rect"]
    saved = box.get("saved_attribute_attributes", {}).get("valueof", {})
    kind, initial = box["maxclass"], saved.get("parameter_initial", [0])[0]

    def write(text, x, y=top + height / 2, align="center"):
        axes.text(x, y, text, fontsize=6.8, ha=align, va="center")

    if kind in ("live.comment", "comment"):
        write(box["text"], left + 4, top + 9, "left")
    elif kind == "live.dial":
        axes.add_patch(Arc((left + width / 2, top + 26), 22, 22, theta1=135, theta2=45, lw=1.5))
        low, high = saved.get("parameter_mmin", 0), saved["parameter_mmax"]
        turn, middle = 1.5 * math.pi * ((initial - low) / (high - low) - 0.5), left + width / 2
        needle = [middle, middle + 11 * math.sin(turn)], [top + 26, top + 26 - 11 * math.cos(turn)]
        axes.plot(*needle, color="black", linewidth=1.2)
        write(saved["parameter_shortname"], left + width / 2, top + 5)
        write(f"{initial:g} %", left + width / 2, top + 45)
    else:
        items = saved.get("parameter_enum", [f"{initial:g}"])
        texts = (
            items
            if kind == "live.tab"
            else [box.get("text", items[int(initial) * (len(items) > 1)])]
        )
        each = width / len(texts)
        for n, text in enumerate(texts):
            colour = LIT if kind == "live.tab" and n == 0 else CONTROL
            axes.add_patch(Rectangle((left + n * each, top), each, height, fc=colour, ec="#444"))
            write(text + " ▾" * (kind == "live.menu"), left + (n + 0.5) * each)


def panel():
    text = (ROOT / "max_patches" / "Phasewalk.maxpat").read_text(encoding="utf-8")
    patcher = json.loads(text)["patcher"]
    shown = [entry["box"] for entry in patcher["boxes"] if entry["box"].get("presentation")]
    width = max(sum(box["presentation_rect"][::2]) for box in shown) + 8
    figure = Figure((width / 100, HEIGHT / 100), facecolor=FACE)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(HEIGHT, 0))
    axes.axis("off")
    axes.axvline(patcher["devicewidth"], color="#444", linewidth=0.6, linestyle=":")
    for box in shown:
        if not box.get("hidden"):
            draw_box(axes, box)
    figure.savefig(IMAGES / "panel.png", dpi=160, metadata={"Software": None})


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
    panel()
    photograph()
