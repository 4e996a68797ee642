import asyncio
from contextlib import suppress

from msgspec.structs import replace

from phasewalk.daemon.server import Daemon
from phasewalk.errors import PhasewalkError
from phasewalk.monitor.app import ConfirmQuit, Monitor
from phasewalk.osc.client import Client
from phasewalk.osc.protocol import VERSION
from phasewalk.variation.job import Job
from tests.material import MELODY


async def until(pilot, condition):
    for _ in range(400):
        if condition():
            return
        await pilot.pause(0.05)
    raise AssertionError("the monitor never showed it")


def send(port, name, **values):
    with Client(port) as client, suppress(PhasewalkError):
        client.vary(Job((replace(MELODY, name=name),), (0,), (), values))


def rows(app):
    return [[cell.plain for cell in app.table.get_row_at(n)] for n in range(app.table.row_count)]


def test_jobs_show_as_they_arrive_and_across_a_restart(free_port):
    async def watch():
        app = Monitor(free_port)
        async with app.run_test(size=(80, 24)) as pilot:
            await until(pilot, lambda: "no daemon" in app.health.content)
            with Daemon(free_port, workers=1):
                await asyncio.to_thread(send, free_port, "[bold]夜[/]", method="walk")
                await until(pilot, lambda: [row[4] for row in rows(app)] == ["done"])
                assert rows(app)[0][:6] == ["1", "[bold]夜[/]", "25", "walk", "done", "4"]
            await until(pilot, lambda: "no daemon" in app.health.content)
            with Daemon(free_port, workers=1):
                await asyncio.to_thread(send, free_port, "second", method="chimaera")
                await until(pilot, lambda: [row[4] for row in rows(app)] == ["done", "failed"])
                await until(pilot, lambda: "needs a second clip" in app.detail.content)

    asyncio.run(watch())


def test_quitting_asks_before_it_stops_a_daemon_that_a_device_uses(daemon):
    async def leave():
        app = Monitor(daemon.port, owns_daemon=True)
        async with app.run_test() as pilot:
            with Client(daemon.port) as device:
                device.send("hello", version=VERSION, device=1)
            await until(pilot, lambda: app.devices)
            await pilot.press("q")
            assert isinstance(app.screen, ConfirmQuit)
            await pilot.press("escape")
            assert app.return_code is None
            await pilot.press("q")
            await pilot.click("#stop")
        assert app.return_code == 0

    asyncio.run(leave())
