"""`serve`, `stop` and `tui`."""

import signal
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from phasewalk.cli.options import DEFAULT_OUT, Out, Port, has_terminal
from phasewalk.daemon.server import Daemon
from phasewalk.daemon.work import give_way
from phasewalk.errors import PhasewalkError
from phasewalk.live.startup import stop_daemon
from phasewalk.osc.client import Client
from phasewalk.osc.port import port_is_free
from phasewalk.osc.protocol import DEFAULT_PORT, HOST
from phasewalk.store.home import data_folder


def serve(*, port: Port = DEFAULT_PORT) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    give_way()
    with suppress(KeyboardInterrupt), Daemon(port) as daemon:
        while not daemon.dispatcher.ready:
            time.sleep(0.02)
        print(f"Listening on {HOST}:{port}. Press Ctrl-C to stop.", flush=True)
        # On Windows, Ctrl-C cannot interrupt a wait that has no time limit.
        while not daemon.stopping.wait(0.5):
            pass


def stop(*, port: Port = DEFAULT_PORT) -> None:
    print("The daemon has stopped." if stop_daemon(port) else f"No daemon runs on port {port}.")


def tui(*, port: Port = DEFAULT_PORT, out: Out = DEFAULT_OUT) -> None:
    if not has_terminal():
        raise PhasewalkError(
            "The monitor needs a terminal. Run it in one, or use `phasewalk serve`."
        )
    with Client(port) as client:
        attached = not port_is_free(port) and client.find() is not None
    with nullcontext() if attached else Daemon(port):
        open_monitor(port, data_folder(), out, owns_daemon=not attached)


def open_monitor(port: int, home: Path, out: Path, *, owns_daemon: bool, note: str = "") -> None:
    # Here, so that `serve` does not load Textual.
    from phasewalk.monitor.app import Monitor

    Monitor(port, home, out, owns_daemon=owns_daemon, note=note).run()
