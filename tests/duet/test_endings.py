"""However a jam ends, its notes are released, its controls rest and its recording is kept."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from phasewalk import api
from tests.duet.jack import MISSING, PATIENCE, until
from tests.duet.test_controls import bend, control, written
from tests.duet.test_ports import JAM, sequencer
from tests.material import ROOT

needs_jack = pytest.mark.skipif(bool(MISSING), reason=MISSING)
HELD = [bend(100), control(1, 90), control(64, 127), (0x90, 60, 90)]
LET_GO = [(0x80, 60, 0), bend(64), control(1, 0), control(64, 0)]


def holding():
    """The options for a loop whose note would sound for over ten minutes."""
    source = written([*((0, message) for message in HELD), (255, (0x80, 60, 0))])
    return "--in", source, "--evolve", 256, "--tempo", 20, "--out", "dump", "--record", "a/duet.mid"


def after(change):
    """`jam`, in a Python that has run these lines."""
    script = f"import sys\n{change}\nfrom phasewalk.cli.main import main\nsys.exit(main())"
    return sys.executable, "-c", script, *JAM[3:]


def heard(dump, count):
    until(lambda: len(dump.messages()) >= count)
    return [message for _, message in dump.messages()]


def kept(folder="a"):
    (path,) = Path(folder).glob("*.mid")
    return [note.pitch for clip in api.read(path).clips for note in clip.notes]


@needs_jack
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"])
def test_a_signal(jack, name):
    dump, jam = jack.dump(), jack.start(*JAM, *holding())
    assert heard(dump, 4) == HELD
    jam.process.send_signal(getattr(signal, name))
    assert jam.process.wait(PATIENCE) == 0
    assert (heard(dump, 8), kept()) == (HELD + LET_GO, [60])


@needs_jack
def test_a_hard_kill_leaves_the_recording_so_far(jack):
    jack.dump()
    jam = jack.start(*JAM, *holding())
    until(lambda: "Playing" in jam.text() and Path("a/duet.mid").exists())
    jam.process.kill()
    jam.process.wait()
    jack.abandon()
    assert kept() == [60]


@needs_jack
def test_output_that_nobody_reads_any_more(jack):
    dump, (reader, writer) = jack.dump(), os.pipe()
    notes = [(n, message) for n in range(8) for message in [(0x80, 60, 0), *HELD]]
    options = "--in", written([*notes, (8, (0x80, 60, 0))]), "--evolve", 1, "--tempo", 300
    jam = jack.start(*JAM, *options, "--out", "dump", "--record", "a/duet.mid", stdout=writer)
    os.close(writer)
    heard(dump, 4)
    os.close(reader)
    assert jam.process.wait(PATIENCE) == 1
    until(lambda: {message for _, message in dump.messages()[-3:]} == set(LET_GO[1:]))
    statuses = [message[0] for _, message in dump.messages()]
    assert statuses.count(0x80) == statuses.count(0x90) == len(kept())


#: The releases of this step are never handed over.
FAILS = """
from pathlib import Path
from phasewalk.duet.loops import Loop
def advance(self, now, real=Loop.advance):
    if Path("fail").exists():
        self.close(now)
        raise ZeroDivisionError
    return real(self, now)
Loop.advance = advance
"""


@needs_jack
def test_an_error_in_the_middle_of_a_step(jack):
    dump, jam = jack.dump(), jack.start(*after(FAILS), *holding())
    heard(dump, 4)
    Path("fail").touch()
    assert jam.process.wait(PATIENCE) == 1
    assert "ZeroDivisionError" in jam.text()
    assert (heard(dump, 8), kept()) == (HELD + LET_GO, [60])


#: As CoreMIDI does, it shows changes only to the thread that made the first port.
ONE_THREAD = """
import threading
from phasewalk.ports.backend import Port
seen = {}
def names(self, real=Port.names):
    if threading.current_thread() is threading.main_thread():
        seen[self] = real(self)
    return seen[self]
Port.names = names
"""


@needs_jack
def test_an_output_that_goes_where_only_the_opening_thread_sees_it(jack):
    dump, jam = jack.dump(), jack.start(*after(ONE_THREAD), *holding())
    heard(dump, 4)
    jack.stop(dump.process)
    assert jam.process.wait(PATIENCE) == 1
    assert jam.text().splitlines()[-1].startswith("The MIDI output 'dump:input' has gone.")
    assert kept() == [60]


@needs_jack
def test_a_folder_that_goes(jack):
    jack.dump()
    jam = jack.start(*JAM, *holding())
    until(lambda: "Playing" in jam.text() and Path("a/duet.mid").exists())
    Path("a").rename("gone")
    Path("a").touch()
    jam.process.send_signal(signal.SIGINT)
    assert jam.process.wait(PATIENCE) == 1
    assert f"saved as {Path('home', 'recordings', 'duet.mid').resolve()}" in jam.text()
    assert kept("home/recordings") == [60]


MONITOR = """
import asyncio, fcntl, sys, termios
from pathlib import Path
from phasewalk.monitor.app import Monitor
from tests.monitor.driving import screen

async def start(pilot):
    for key, text in (("j", "player:out"), ("enter", "Answer on"), ("enter", "Listening │")):
        pilot.app.simulate_key(key)
        while text not in screen(pilot.app):
            await asyncio.sleep(0.02)
    Path("jamming").touch()

fcntl.ioctl(0, termios.TIOCSCTTY, 0)
Monitor(int(sys.argv[1]), Path("home"), Path("a")).run(auto_pilot=start)
"""


@needs_jack
@pytest.mark.parametrize("ending", ["closed terminal", "Ctrl-Q", "SIGQUIT", "lost port"])
def test_the_monitors_duet(jack, free_port, ending):
    jack.dump()
    player, (terminal, line) = sequencer(jack), os.openpty()
    jack.environment |= {"PYTHONPATH": str(ROOT), "COLUMNS": "80", "LINES": "24"}
    command = sys.executable, "-c", ONE_THREAD + MONITOR, free_port
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), line)
    monitor = jack.start(*command, start_new_session=True, **streams).process
    os.close(line)
    screen = jack.start("cat", stdin=terminal)
    until(lambda: Path("jamming").exists() or monitor.poll() is not None)
    assert monitor.returncode is None, screen.text()
    if ending == "closed terminal":
        jack.stop(screen.process)
        os.close(terminal)
    elif ending == "SIGQUIT":
        monitor.send_signal(signal.SIGQUIT)
    else:
        if ending == "lost port":
            jack.stop(player.process)
            until(lambda: b"gone." in re.sub(rb"\x1b.*?m", b"", screen.path.read_bytes()))
        os.write(terminal, b"\x11")
    assert monitor.wait(PATIENCE) == (-signal.SIGHUP if ending == "closed terminal" else 0)
    if ending == "closed terminal":
        jack.abandon()
    else:
        os.close(terminal)
    assert kept()


CONSOLE = """
import ctypes, os, time
from phasewalk.ports.endings import endings_caught

def end():
    time.sleep(0.2)
    print("ended", flush=True)

with endings_caught(end):
    # A console starts this in a new thread, and ends the process when it returns. 2 is a close.
    ctypes.windll.kernel32.CtrlRoutine(2)
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows has console events")
def test_a_console_window_that_closes_waits_for_the_ending():
    done = subprocess.run([sys.executable, "-c", CONSOLE], capture_output=True, check=False)
    assert done.stdout.split() == [b"ended"]
