"""The daemon as a process of its own, in a terminal or in the background."""

import faulthandler
import platform
import signal
import sys
import threading
import time
from contextlib import suppress

from phasewalk.daemon.log import CRASHED, LOG, STARTED, STOPPED, log_path, open_log
from phasewalk.errors import PhasewalkError
from phasewalk.threads import use_one_thread
from phasewalk.version import RELEASE


def serve(port: int) -> int:
    """Until it is stopped. The exit status is 1 after a crash."""
    if file := open_log(port):
        faulthandler.enable(file)
    try:
        with suppress(KeyboardInterrupt):
            _serve(port)
    except PhasewalkError as error:
        LOG.error("Did not start. %s", error)
        raise
    except Exception:
        LOG.exception(CRASHED)
        print(f"The daemon crashed. Please report it, with {log_path(port)}", file=sys.stderr)
        return 1
    LOG.info(STOPPED)
    return 0


def serve_in_background(port: int) -> int:
    try:
        return serve(port)
    except PhasewalkError:
        # launchd starts it again after any other status, which would not cure a refusal.
        return 0


def _serve(port: int) -> None:
    use_one_thread()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Here, so that the log gets whatever goes wrong in loading them.
    from phasewalk.daemon.server import Daemon
    from phasewalk.daemon.work import give_way
    from phasewalk.osc.protocol import HOST

    # Without any one of its threads, the daemon would hold its port and do no work.
    failures: list[BaseException | None] = []
    threading.excepthook = lambda failure: failures.append(failure.exc_value)
    give_way()
    with Daemon(port) as daemon:
        system = f"Python {platform.python_version()} on {sys.platform}"
        LOG.info("%s Phasewalk %s, with %s", STARTED, RELEASE, system)
        while not (daemon.dispatcher.ready or failures):
            time.sleep(0.02)
        print(f"Listening on {HOST}:{port}. Press Ctrl-C to stop.", flush=True)
        # On Windows, Ctrl-C cannot interrupt a wait that has no time limit.
        while not (failures or daemon.stopping.wait(0.5)):
            pass
    if failures:
        raise RuntimeError("A thread of the daemon failed.") from failures[0]
