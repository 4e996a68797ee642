"""Finds what is wrong with the set-up, and names the fix."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from phasewalk.daemon.log import ended_abruptly, log_path
from phasewalk.errors import PhasewalkError, counted
from phasewalk.examples import example_clips
from phasewalk.history.database import History
from phasewalk.live.build import DEVICE_FILE, build_device
from phasewalk.live.install import device_folder
from phasewalk.live.startup import can_autostart
from phasewalk.osc.client import Client
from phasewalk.osc.port import port_is_free
from phasewalk.osc.protocol import DEFAULT_PORT, VERSION
from phasewalk.store.home import data_folder, write_whole
from phasewalk.store.presets import load_tuned
from phasewalk.variation.job import Job
from phasewalk.variation.recipe import decode_recipe
from phasewalk.version import RELEASE


class Finding(NamedTuple):
    subject: str
    healthy: bool
    text: str


def examine(port: int, folder: Path | None) -> Iterator[Finding]:
    yield _finding("Device", lambda: _device(folder))
    yield _finding("Data", _data)
    with Client(port) as client:
        yield (daemon := _finding("Daemon", lambda: _daemon(client)))
        if daemon.healthy:
            yield _finding("Round trip", lambda: _round_trip(client))


def _finding(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except PhasewalkError as error:
        return Finding(subject, False, str(error))


def port_option(port: int) -> str:
    return "" if port == DEFAULT_PORT else f" --port {port}"


def _device(chosen: Path | None) -> str:
    folder = device_folder(chosen)
    path = folder / DEVICE_FILE
    fix = f'Run `phasewalk install --to "{chosen}"`.' if chosen else "Run `phasewalk install`."
    if not path.is_file():
        raise PhasewalkError(f"It is not in {folder}. {fix}")
    if path.read_bytes() != build_device():
        raise PhasewalkError(f"{path} is from another version, or edited. {fix}")
    return str(path)


def _data() -> str:
    home = data_folder()
    with History(home) as history:
        history.check()
    write_whole(probe := home / ".probe", bytes(100_000))
    probe.unlink()
    return f"{home}, with {counted(len(load_tuned(home)), 'tuned parameter')}"


def _daemon(client: Client) -> str:
    port, welcome = client.daemon_port, client.find(tries=5)
    log = log_path(port)
    if welcome is None and port_is_free(port):
        crash = f" The last one crashed or was killed: see {log}" if ended_abruptly(port) else ""
        raise PhasewalkError(f"None runs on port {port}. Run {_ways_to_start(port)}.{crash}")
    if welcome is None:
        raise PhasewalkError(
            f"Another program holds port {port}. Close it, or use --port and the device's Port."
        )
    if welcome["version"] != VERSION:
        raise PhasewalkError(f"It is from another version. {_restart(port)}")
    found = f"port {port}, with {counted(welcome['devices'], 'device')} connected"
    return f"{found}. Its log is {log}" if log.exists() else found


def _ways_to_start(port: int) -> str:
    commands = ["install --autostart", "serve"] if can_autostart() else ["serve"]
    return ", or ".join(f"`phasewalk {command}{port_option(port)}`" for command in commands)


def _restart(port: int) -> str:
    return f"Run `phasewalk stop{port_option(port)}`, and then {_ways_to_start(port)}."


def _round_trip(client: Client) -> str:
    started = time.monotonic()
    result = client.vary(Job(example_clips()[:1], (0,), (), {"seed": 1}), keep=False)
    if (version := decode_recipe(result.takes[0].recipe).version) != RELEASE:
        raise PhasewalkError(f"The daemon is version {version}. {_restart(client.daemon_port)}")
    return f"{counted(len(result.takes), 'take')} in {(time.monotonic() - started) * 1000:.0f} ms"
