"""Keeping a duet in a file."""

from pathlib import Path

from phasewalk.duet.conversation import Duet
from phasewalk.duet.loops import Loop
from phasewalk.duet.messages import Seconds
from phasewalk.duet.replay import Replay
from phasewalk.duet.timeline import Timeline
from phasewalk.formats.files import write_new
from phasewalk.formats.sources import MIDI_SUFFIXES


def check_writable(path: Path) -> None:
    """Before the playing, which would otherwise be lost."""
    _write(path, b"").unlink()


def save_recording(machine: Duet | Loop, end: Seconds, path: Path) -> Path | None:
    """With a number added if the name is taken. None if nothing was played."""
    log, clock = machine.log, machine.clock
    if log.is_empty:
        return None
    if isinstance(machine, Replay):
        line = machine.line
    elif isinstance(machine, Loop) and not clock.has_ticked:
        line = Timeline([0.0], [0.0], clock.period)
    elif isinstance(machine, Duet) and not clock.has_ticked:
        line = log.timeline(machine.period(end), clock.bar)
    else:
        line = log.timeline(clock.period, clock.bar)
    return _write(path, log.encode(line, machine.metre, end))


def _write(path: Path, data: bytes) -> Path:
    if path.suffix.lower() in MIDI_SUFFIXES:
        return write_new(path.parent, path.stem, path.suffix, data)
    return write_new(path.parent, path.name or "duet", ".mid", data)
