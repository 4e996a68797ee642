"""The system's MIDI ports, through RtMidi. The library loads only when a port is asked for."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

from phasewalk.duet.messages import Message, Seconds, Timed
from phasewalk.errors import PhasewalkError

if TYPE_CHECKING:
    from supriya_midi import MidiIn, MidiOut

#: The name of the ports that Phasewalk makes itself, where the system lets it.
OWN = "Phasewalk"
LOOPBACK = (
    "use the Default App Loopback of Windows MIDI Services, or install loopMIDI and add a port"
)
#: Messages that may wait to be read.
QUEUE = 8192
MOST_NAMED = 8


def can_make_ports() -> bool:
    return sys.platform != "win32"


@cache
def _library() -> ModuleType:
    if sys.platform == "linux":
        # A JACK server refuses the wheel's own copy of its library, so the system's goes first.
        with suppress(OSError):
            ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
        os.environ.setdefault("JACK_NO_START_SERVER", "1")
    import supriya_midi

    return supriya_midi


def _systems() -> tuple[str, ...]:
    on_linux = (
        ("UNIX_JACK",) if "JACK_DEFAULT_SERVER" in os.environ else ("LINUX_ALSA", "UNIX_JACK")
    )
    return {"darwin": ("MACOSX_CORE",), "win32": ("WINDOWS_MM",)}.get(sys.platform, on_linux)


@contextmanager
def _quietly() -> Iterator[None]:
    """The C libraries print their complaints, and we have a line of our own."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


def none_of(kind: str) -> PhasewalkError:
    other = f"give {OWN} as the port, and pick that there" if can_make_ports() else LOOPBACK
    return PhasewalkError(f"There is no MIDI {kind}. Plug in an instrument or, for a DAW, {other}.")


def chosen(names: list[str], wanted: str, kind: str) -> int:
    """The port with this name, or else the only one whose name holds it."""
    text = wanted.strip().casefold()
    found = [n for n, name in enumerate(names) if name.casefold() == text]
    found = found[:1] or [n for n, name in enumerate(names) if text and text in name.casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        raise none_of(kind)
    listed = ", ".join(repr(names[n]) for n in (found or range(len(names)))[:MOST_NAMED])
    subject = f"Several MIDI {kind}s are" if found else f"No MIDI {kind} is"
    problem = f"{subject} called {wanted!r}" if text else f"No MIDI {kind} was named"
    own = f", or {OWN} to make one" if can_make_ports() and not found else ""
    raise PhasewalkError(f"{problem}. Use one of {listed}{own}.")


class Port:
    KIND = ""
    _port: "MidiIn | MidiOut"

    def __init__(self, make: Callable[[ModuleType, Any], "MidiIn | MidiOut"]) -> None:
        self.name, self.is_own = "", False
        for system in _systems():
            self._problem = ""
            with _quietly(), suppress(RuntimeError, ImportError):
                self._port = make(_library(), _library().RtMidiAPI[system])
                # The library's own would raise, from inside a driver's thread.
                self._port.set_error_callback(self._complain)
                self._port.get_ports()
                if not self._problem:
                    return
                self.close()
        fix = (
            "Start JACK, or load ALSA's snd-seq"
            if sys.platform == "linux"
            else "Restart the computer"
        )
        raise PhasewalkError(
            f"This computer has no MIDI ports. {fix}. A file needs none: `phasewalk jam --in FILE`."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def names(self) -> list[str]:
        return self._port.get_ports()

    def open(self, wanted: str) -> Self:
        """Closes itself if it cannot."""
        try:
            self.is_own = can_make_ports() and wanted.strip().casefold() == OWN.casefold()
            with _quietly():
                if self.is_own:
                    self.name = OWN
                    self._port.open_virtual_port(OWN)
                else:
                    names = self.names()
                    self.name = names[number := chosen(names, wanted, self.KIND)]
                    self._port.open_port(number, self.KIND)
            if self._problem:
                raise PhasewalkError(
                    f"The MIDI {self.KIND} {self.name!r} cannot be opened. "
                    "Close the program that has it, or choose another."
                )
        except BaseException:
            self.close()
            raise
        return self

    def check(self) -> None:
        """Raises if the port has gone."""
        # Windows numbers its ports at the end of their names, anew when one comes or goes.
        stem = str.rstrip if can_make_ports() else lambda name: name.rstrip("0123456789")
        if not (self.is_own or stem(self.name) in map(stem, self.names())):
            raise PhasewalkError(
                f"The MIDI {self.KIND} {self.name!r} has gone. Connect it, and start again."
            )

    def close(self) -> None:
        if not self._port.is_deleted:
            with _quietly():
                self._port.close_port()
                # Its callback refers back to this, so it would never be freed.
                self._port.cancel_error_callback()
                self._port.delete()

    def _complain(self, _kind: object, text: str, _data: object = None) -> None:
        self._problem = text


class Input(Port):
    KIND = "input"
    _port: "MidiIn"

    def __init__(self) -> None:
        super().__init__(lambda library, api: library.MidiIn(api, f"{OWN} in", QUEUE))
        self._port.ignore_types(timing=False)
        self._last = self._polled = 0.0

    def receive(self, now: Seconds) -> list[Timed]:
        """Each with the time at which it came, by the driver's count since the one before.

        It is polled, since a callback would make the driver's thread wait for Python.
        """
        messages: list[Timed] = []
        while len(messages) < QUEUE and (received := self._port.get_message()):
            self._last = min(max(self._last + received[1], self._polled), now)
            messages.append(Timed(self._last, tuple(received[0])))
        self._polled = now
        return messages


class Output(Port):
    KIND = "output"
    _port: "MidiOut"

    def __init__(self) -> None:
        super().__init__(lambda library, api: library.MidiOut(api, f"{OWN} out"))

    def send(self, message: Message) -> None:
        self._port.send_message(message)


def port_names(kind: type[Input] | type[Output]) -> list[str]:
    """Those that can be asked for, with Phasewalk's own last."""
    with kind() as port:
        others = [name for name in port.names() if not (can_make_ports() and name.startswith(OWN))]
    return [*others, OWN] if can_make_ports() else others


def output_or_own(name: str | None) -> str:
    if name is None and not can_make_ports():
        raise PhasewalkError(
            f"Windows lets no program make a MIDI port. Give --out: for a DAW, {LOOPBACK}."
        )
    return OWN if name is None else name
