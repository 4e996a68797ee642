"""Running the monitor under Textual's pilot."""

import asyncio
import functools
from contextlib import asynccontextmanager
from pathlib import Path

from phasewalk.monitor.app import Monitor
from phasewalk.osc.client import Client
from phasewalk.variation.job import Job
from tests.formats.test_midi import SONG
from tests.material import MELODY, ordered


def synchronous(test):
    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run


@asynccontextmanager
async def monitor(port, home, size=(80, 24), **options):
    app = Monitor(port, home, Path("takes"), **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        yield app, pilot


async def until(app, condition, live=None):
    for _ in range(1500):
        if condition():
            return
        await asyncio.sleep(0.01)
        for _ in range(5 if live else 0):
            live.tick()
    raise AssertionError(screen(app))


async def sees(app, text, live=None):
    await until(app, lambda: text in screen(app), live)


def screen(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


async def send(port, clip, band=(), **values):
    def ask():
        with Client(port) as client:
            return client.vary(Job((clip,), (0,), (), {"seed": 1, **values}, band=band))

    return await asyncio.to_thread(ask)


async def with_melody(app, daemon, **values):
    await send(daemon.port, MELODY, **values)
    await until(app, lambda: app.takes.take and app.health.connected)


async def type_into(app, pilot, name, text):
    await pilot.press("t")
    app.tuning.fields[name].focus()
    await pilot.press("enter", *text, "enter")


def shown_notes(app):
    return ordered(app.takes.take.parts[0].clip.notes)


async def open_song(app, pilot):
    Path("a.mid").write_bytes(SONG)
    await pilot.press("o", *"a.mid", "enter")
    await until(app, lambda: app.bench and app.history.file(app.bench.entry.id))
