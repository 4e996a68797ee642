"""Starting a worker. It loads nothing heavy, because all this must come before numpy does."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from pkgutil import resolve_name

from phasewalk.threads import use_one_thread


@contextmanager
def spawning() -> Iterator[None]:
    """Hold Ctrl-C back for a moment. A worker started in here inherits that while it loads."""
    # A worker would otherwise import a stray `random.py` from the working folder as it starts.
    os.environ["PYTHONSAFEPATH"] = "1"
    if sys.platform == "win32":
        with _ctrl_c_deferred():
            yield
        return
    # The first worker would start this helper, which lets Ctrl-C through again.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        with _ctrl_c_deferred():
            yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A mask covers one thread. Another, such as a progress bar's, would still take the signal."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def start_worker() -> None:
    # Ctrl-C reaches every process of the terminal, and the parent ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    use_one_thread()


def run_worker(function: str, *arguments: object) -> None:
    """The function is named as `module:name`, so that it loads only once the worker is set up."""
    start_worker()
    resolve_name(function)(*arguments)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
