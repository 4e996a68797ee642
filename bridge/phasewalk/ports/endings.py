"""Catching the ways in which a terminal or the system ends a program."""

import ctypes
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Ctrl-Z is among them, since a suspended program would leave its notes on.
SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
#: A Windows console's events for a closed window, a log-off and a shutdown.
CLOSINGS = (2, 5, 6)


@contextmanager
def endings_caught(end: Callable[[], object], *, hang_up_kills: bool = False) -> Iterator[None]:
    """`end` is called from any thread. The process may be gone as soon as it returns."""

    def caught(number: int, _: object) -> None:
        end()
        if hang_up_kills and signal.Signals(number).name == "SIGHUP":
            signal.signal(number, before[number])
            signal.raise_signal(number)

    numbers = [getattr(signal, name) for name in SIGNALS if hasattr(signal, name)]
    before = {number: signal.getsignal(number) for number in numbers}
    try:
        for number in numbers:
            signal.signal(number, caught)
        with _closing_caught(end):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _closing_caught(end: Callable[[], object]) -> Iterator[None]:
    """Windows ends the process before a signal handler can run. It waits five seconds for this."""
    if sys.platform == "win32":

        def caught(event: int) -> bool:
            if event in CLOSINGS:
                end()
            return False

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(caught)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield
