"""Draws the device's panel from its patcher, with what its piano roll paints in the simulated Live.

`python -m tools.panel FILE.png` also draws the roll for several kinds of job, to be looked at.
"""

import math
import sys
import tempfile
import textwrap
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Arc, Rectangle

from benchmarks.device import add, session
from phasewalk.daemon.server import Daemon
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY

IMAGE = Path(__file__).parents[1] / "docs" / "images" / "panel.png"
FACE, CONTROL, LIT = "#8f8f8f", "#c4c4c4", "#ffb532"
HEIGHT = 169
#: Of a letter of the panel, in pixels.
LETTER = 5.2
#: The clips, the button and the settings of each job.
JOBS = {
    "A melody": ([MELODY], "Vary", {}),
    "Chords": ([CHORDS], "Vary", {}),
    "Drums": ([DRUMS], "Vary", {}),
    "A scene": (EXAMPLES, "Vary Scene", {}),
    "1 take": ([BASS], "Vary", {"Takes": 1}),
    "16 takes": ([MELODY], "Vary", {"Takes": 16}),
    "32 takes": ([DRUMS], "Vary", {"Takes": 32}),
    "64 bars": ([MELODY], "Vary", {"Length": "64 Bars"}),
    "A song": (EXAMPLES, "Arrange", {}),
    "No takes": ([MELODY], "Keep", {}),
}


def sheet(width, height):
    figure = Figure((width / 100, height / 100), facecolor=FACE)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.axis("off")
    return figure, axes


def draw_canvas(axes, canvas, left, top):
    for kind, (x, y, width, height), colour, text in canvas.shapes():
        if kind == "text":
            axes.text(left + x, top + y + height, text, fontsize=0.64 * height, color=colour)
        else:
            style = {"fc": colour, "lw": 0} if kind == "fill" else {"ec": colour, "fill": False}
            patch = Rectangle((left + x, top + y), width, height, **{"lw": 0.72, **style})
            axes.add_artist(patch)


def draw_box(axes, control):
    box = control.spec
    left, top, width, height = box["presentation_rect"]
    saved = box.get("saved_attribute_attributes", {}).get("valueof", {})
    kind, initial = box["maxclass"], saved.get("parameter_initial", [0])[0]

    def write(text, x, y=top + height / 2, align="center"):
        axes.text(x, y, text, fontsize=6.4, ha=align, va="center")

    if kind == "jsui":
        draw_canvas(axes, control, left, top)
    elif kind == "live.comment":
        for n, line in enumerate(textwrap.wrap(control.shown, int(width / LETTER) + 2)):
            write(line, left + 4, top + 9 + 12 * n, "left")
    elif kind == "live.dial":
        axes.add_patch(Arc((left + width / 2, top + 26), 22, 22, theta1=135, theta2=45, lw=1.5))
        low, high = saved.get("parameter_mmin", 0), saved["parameter_mmax"]
        turn, middle = 1.5 * math.pi * ((initial - low) / (high - low) - 0.5), left + width / 2
        needle = [middle, middle + 11 * math.sin(turn)], [top + 26, top + 26 - 11 * math.cos(turn)]
        axes.plot(*needle, color="black", linewidth=1.2)
        write(saved["parameter_shortname"], left + width / 2, top + 5)
        write(f"{initial:g} %", left + width / 2, top + 45)
    else:
        shown = control.shown if kind == "live.text" else None
        items = saved.get("parameter_enum", [f"{initial:g}"])
        texts = items if kind == "live.tab" else [shown or items[int(initial) * (len(items) > 1)]]
        each = width / len(texts)
        for n, text in enumerate(texts):
            is_lit = n == 0 if kind == "live.tab" else shown and control.value
            colour = LIT if is_lit else CONTROL
            axes.add_patch(Rectangle((left + n * each, top), each, height, fc=colour, ec="#444"))
            write(text + " ▾" * (kind == "live.menu"), left + (n + 0.5) * each)


def play(live, device, clips, button, settings):
    for clip in clips:
        add(live, clip)
    device.set(**settings)
    device.use(button)
    return device.canvas()


def panel(port):
    with session(port) as (live, device):
        play(live, device, *JOBS["A melody"])
        device.click(2)
        device.set(Hold=0)
        shown = [box for box in device.boxes.values() if box.spec.get("presentation")]
        width = max(sum(box.spec["presentation_rect"][::2]) for box in shown) + 8
        figure, axes = sheet(width, HEIGHT)
        axes.axvline(device.patcher["devicewidth"], color="#444", linewidth=0.6, linestyle=":")
        for box in shown:
            if not box.spec.get("hidden"):
                draw_box(axes, box)
    figure.savefig(IMAGE, dpi=160, metadata={"Software": None})


def gallery(port, path):
    figure, axes = sheet(810, 95 * math.ceil(len(JOBS) / 2))
    for n, (name, job) in enumerate(JOBS.items()):
        left, top = 10 + 400 * (n % 2), 16 + 95 * (n // 2)
        axes.text(left, top - 4, name, fontsize=7)
        with session(port) as (live, device):
            draw_canvas(axes, play(live, device, *job), left, top)
    figure.savefig(path, dpi=200)


def main():
    with tempfile.TemporaryDirectory() as home, Daemon(0, Path(home), workers=1) as daemon:
        panel(daemon.port)
        for path in sys.argv[1:]:
            gallery(daemon.port, path)


if __name__ == "__main__":
    main()
