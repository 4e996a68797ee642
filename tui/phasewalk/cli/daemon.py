"""`serve`, `stop` and `tui`."""

from contextlib import nullcontext
from pathlib import Path

from phasewalk.cli.options import DEFAULT_OUT, Out, has_terminal
from phasewalk.cli.port_options import Port
from phasewalk.daemon import serving
from phasewalk.daemon.log import open_log
from phasewalk.daemon.server import Daemon
from phasewalk.errors import PhasewalkError
from phasewalk.live.startup import stop_daemon
from phasewalk.osc.client import Client
from phasewalk.osc.port import port_is_free
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.store.home import data_folder


def serve(*, port: Port = DEFAULT_PORT) -> int:
    return serving.serve(port)


def stop(*, port: Port = DEFAULT_PORT) -> None:
    print("The daemon has stopped." if stop_daemon(port) else f"No daemon runs on port {port}.")


def tui(*, port: Port = DEFAULT_PORT, out: Out = DEFAULT_OUT) -> None:
    if not has_terminal():
        raise PhasewalkError(
            "The monitor needs a terminal. Run it in one, or use `phasewalk serve`."
        )
    with Client(port) as client:
        attached = not port_is_free(port) and client.find() is not None
    if not attached:
        open_log(port)
    with nullcontext() if attached else Daemon(port):
        open_monitor(port, data_folder(), out, owns_daemon=not attached)


def open_monitor(port: int, home: Path, out: Path, *, owns_daemon: bool, note: str = "") -> None:
    # Here, so that `serve` does not load Textual.
    from phasewalk.monitor.app import Monitor

    Monitor(port, home, out, owns_daemon=owns_daemon, note=note).run()
