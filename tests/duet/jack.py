"""A JACK server of the tests' own, on the dummy driver, and Debian's programs as its clients."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

from filelock import FileLock

from phasewalk.duet.messages import Timed

RATE = 48_000
FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
PROGRAMS = ("jackd", "jack_midiseq", "jack_midi_clock", "jack_midi_dump", "fluidsynth", "stdbuf")
MISSING = (
    ""
    if all(map(shutil.which, PROGRAMS)) and FONT.exists()
    else "Debian's jackd2, jack-midi-clock, fluidsynth and timgm6mb-soundfont are absent"
)
#: Only a fault takes this long, however busy the machine is.
PATIENCE = 90
#: JACK has places for eight servers, and gives that of a dead one only to a server of its name.
SERVER = "phasewalk-tests"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return found


class Client:
    def __init__(self, process, path):
        self.process, self.path = process, path

    def text(self):
        return self.path.read_text(encoding="utf-8")

    def press_enter(self):
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def messages(self):
        """For jack_midi_dump, whose lines are a frame, a colon, bytes in hex and some words."""
        timed = []
        for row in self.text().split("\n")[:-1]:
            frame, _, rest = row.partition(":")
            if frame.strip().isdigit():
                words = [word for word in rest.split()[:3] if len(word) == 2]
                timed.append(Timed(int(frame) / RATE, tuple(int(word, 16) for word in words)))
        return timed


class Jack:
    def __init__(self, period=1024):
        self._folder = tempfile.TemporaryDirectory(prefix="phasewalk-")
        self.folder, self.processes = Path(self._folder.name), []
        self._numbers = count()
        self.period = period
        # One server at a time: all share the name, and JACK's one database of metadata.
        self._turn = FileLock(Path(tempfile.gettempdir(), f"{SERVER}.lock"))
        self.environment = {
            "JACK_DEFAULT_SERVER": SERVER,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }

    def __enter__(self):
        self._turn.acquire()
        # In synchronous mode it waits for a client that is late, so a busy machine loses nothing.
        driver = ["-d", "dummy", "-r", RATE, "-p", self.period]
        self.log = self.start("jackd", "-n", SERVER, "-r", "-S", "-t", 5000, *driver)
        self.server = self.log.process
        try:
            until(lambda: self.server.poll() is not None or "system:" in self.run("jack_lsp"))
            assert self.server.poll() is None, self.log.text()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop(self.server)
        for process in self.processes:
            process.kill()
            process.communicate()
        for path in Path("/dev/shm").glob(f"jack*{SERVER}*"):
            path.unlink()
        self._turn.release()
        self._folder.cleanup()

    def start(self, *command, **options):
        path = self.folder / f"{next(self._numbers)}.txt"
        with path.open("wb") as file:
            # FluidSynth ends when its input does.
            streams = {"stdin": subprocess.PIPE, "stdout": file, "stderr": subprocess.STDOUT}
            process = subprocess.Popen(
                list(map(str, command)), env=os.environ | self.environment, **streams | options
            )
        self.processes.append(process)
        return Client(process, path)

    def stop(self, process):
        process.send_signal(signal.SIGINT)
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def run(self, *command, words=""):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": PATIENCE}
        return subprocess.run(
            command, env=os.environ | self.environment, input=words, check=False, **options
        ).stdout

    def wait_for(self, port):
        return until(lambda: [n for n in self.run("jack_lsp").splitlines() if port in n])[0]

    def abandon(self):
        """After a client has been killed, when the server may hang if it is asked anything."""
        self.server.kill()

    def connect(self, source, sink):
        """A client's ports are listed a moment before they can be connected."""
        source, sink = self.wait_for(source), self.wait_for(sink)

        def is_connected():
            self.run("jack_connect", source, sink)
            return sink in self.run("jack_lsp", "-c", source)

        until(is_connected)

    def dump(self, name="dump"):
        client = self.start("stdbuf", "-oL", "jack_midi_dump", "-a", name)
        self.wait_for(f"{name}:input")
        return client
