"""`serve` and `tui`."""

import signal
import sys
import time
from contextlib import nullcontext, suppress

from phasewalk.cli.options import Port
from phasewalk.daemon.server import Daemon
from phasewalk.errors import PhasewalkError
from phasewalk.osc.client import Client
from phasewalk.osc.protocol import DEFAULT_PORT, HOST


def serve(*, port: Port = DEFAULT_PORT) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Daemon(port):
        print(f"Listening on {HOST}:{port}. Press Ctrl-C to stop.", flush=True)
        while True:
            time.sleep(3600)


def tui(*, port: Port = DEFAULT_PORT) -> None:
    if not has_terminal():
        raise PhasewalkError(
            "The monitor needs a terminal. Run it in one, or use `phasewalk serve`."
        )
    with Client(port) as client:
        attached = client.hello(tries=2) is not None
    with nullcontext() if attached else Daemon(port):
        open_monitor(port, owns_daemon=not attached)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def open_monitor(port: int, *, owns_daemon: bool, note: str = "") -> None:
    # Here, so that `serve` does not load Textual.
    from phasewalk.monitor.app import Monitor

    Monitor(port, owns_daemon=owns_daemon, note=note).run()
