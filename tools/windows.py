"""Installs, upgrades and uses Phasewalk with Windows Python under Wine.

    python -m tools.windows
    python -m tools.windows suite [PYTEST ARGUMENTS]    runs the tests there instead

It needs Linux with `wine64`, `micromamba`, `uv` and `git`, and about 3 GB in a temporary folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from phasewalk.live.startup import LABEL, RUN_KEY
from phasewalk.osc.client import Client
from phasewalk.osc.port import Port, port_is_free
from phasewalk.version import RELEASE
from tests.live.test_round_trip import expected, takes_on
from tests.material import MELODY, midi_file
from tests.simlive.live import Live
from tools.pages import ROOT

FIRST_RELEASE = "73537ca"
# Debian keeps these out of the path.
WINE_FOLDERS = f"{os.environ['PATH']}{os.pathsep}/usr/lib/wine"


def on_linux(*command, **options):
    subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL, **options)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """A Wine prefix with Python, and a virtual environment as `uv tool install` would make one."""

    def __init__(self, folder):
        self.folder, self.base, self.tool = folder, folder / "python", folder / "my tools"
        self.user = folder / "prefix" / "drive_c" / "users"
        libraries = [self.base, self.base / "Library" / "bin"]
        self.environment = {k: v for k, v in os.environ.items() if k != "PHASEWALK_HOME"} | {
            "WINEPREFIX": str(folder / "prefix"),
            "WINEARCH": "win64",
            "WINEDEBUG": "-all",
            # numpy crashes with Wine's own ucrtbase.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b;winedbg.exe=d",
            "WINEPATH": ";".join(map(windows_path, libraries)),
        }

    def set_up(self):
        packages = ["-c", "conda-forge", "--platform", "win-64", "python=3.11"]
        on_linux("micromamba", "create", "-q", "-y", "-p", self.base, *packages)
        self.run("wineboot", "-i")
        self.run("winecfg", "-v", "win10")
        (self.user,) = (path for path in self.user.iterdir() if path.name != "Public")
        # These are links to the real home folder.
        for link in [path for path in self.user.iterdir() if path.is_symlink()]:
            link.unlink()
            link.mkdir()
        (self.user / "Documents" / "Ableton" / "User Library").mkdir(parents=True)
        (self.user / "secrets.py").write_text("raise SystemExit('stray')", encoding="utf-8")

    def run(self, *command, check=True, folder=None, seconds=600):
        # Python under Wine needs pipes, and a daemon that it starts would keep one of ours open.
        with tempfile.TemporaryFile() as output:
            relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=output)
            status = subprocess.run(
                [shutil.which("wine64", path=WINE_FOLDERS), *map(str, command)],
                input=b"",
                stdout=relay.stdin,
                stderr=relay.stdin,
                env=self.environment,
                cwd=folder or self.folder,
                timeout=seconds,
                check=False,
            ).returncode
            relay.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                relay.wait(1)
            relay.kill()
            relay.wait()
            output.seek(0)
            text = output.read().decode("utf-8", "replace")
        assert not (check and status), f"{command} gave {status}: {text}"
        return text

    def phasewalk(self, *arguments, check=True):
        python = self.tool / "Scripts" / "python.exe"
        return self.run(python, "-m", "phasewalk.cli", *arguments, check=check)

    def install(self, checkout):
        """Windows Python removes the old files, so a library that is still loaded stops it."""
        tool = windows_path(self.tool)
        self.run(self.base / "python.exe", "-m", "venv", "--clear", "--without-pip", tool)
        platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11"]
        target = ["--target", self.tool / "Lib" / "site-packages", "--link-mode", "copy"]
        on_linux("uv", "pip", "install", "-q", "--reinstall", *platform, *target, checkout)

    def login_command(self):
        listed = self.run("reg", "query", f"HKCU\\{RUN_KEY}", "/v", LABEL, check=False)
        return listed.partition("REG_SZ")[2].strip()

    def log_in(self):
        """Run the registry's command line as it stands, from the home folder."""
        script = (
            "import subprocess as s, sys; s.Popen(sys.argv[1], cwd=sys.argv[2], creationflags=8)"
        )
        self.run(
            self.base / "python.exe", "-c", script, self.login_command(), windows_path(self.user)
        )

    def switch_off(self):
        """Ends every process of this prefix, and no others."""
        server = shutil.which("wineserver", path=WINE_FOLDERS)
        for option in ("-k", "-w"):
            subprocess.run([server, option], env=self.environment, check=False)


def answers(port):
    with Client(port) as client:
        return client.find(600, ready=True) is not None


def round_trip(amxd, port):
    with closing(Live()) as live:
        device = live.load(amxd, Port=port, Seed=7, Hold=1)
        device.wait_for_link()
        source = live.add_clip(device.track, MELODY)
        device.vary()
        assert takes_on(device.track, source) == expected(MELODY, seed=7)
        for button in ("Next", "Next", "Keep", "Discard"):
            device.use(button)
        assert takes_on(device.track, source) == expected(MELODY, seed=7)[1:2]
        assert live.console == []


def steps(windows, port):
    """Yields the name of each step once it has passed."""
    on_port, first = ["--port", port], windows.folder / "first"
    windows.set_up()
    on_linux("git", "clone", "-q", ROOT, first)
    on_linux("git", "checkout", "-q", FIRST_RELEASE, cwd=first)
    windows.install(first)
    # That release could not start beside a stray module.
    stray = (windows.user / "secrets.py").rename(windows.user / "secrets.txt")
    windows.phasewalk("install", "--autostart", *on_port)
    stray.rename(windows.user / "secrets.py")
    windows.phasewalk("send", midi_file(windows.folder / "loop.mid", MELODY).name, *on_port)
    yield "install 0.1.0, and send it a loop"

    loaded = next(windows.tool.rglob("_multiarray_umath*.pyd"))
    script = "import os, sys; os.remove(sys.argv[1])"
    refusal = windows.run(
        windows.base / "python.exe", "-c", script, windows_path(loaded), check=False
    )
    assert "PermissionError" in refusal
    yield "Wine, like Windows, will not remove a library that its daemon has loaded"

    windows.phasewalk("stop", *on_port)
    time.sleep(2)
    windows.install(ROOT)
    assert "The daemon is running" in windows.phasewalk("install", *on_port)
    assert windows.phasewalk("--version").strip() == RELEASE
    (job,) = json.loads(windows.phasewalk("history", "--json"))
    assert len(job["takes"]) == 4
    yield "upgrade from 0.1.0 as the changelog says, keeping the history"

    windows.install(ROOT)
    windows.phasewalk("doctor", *on_port)
    windows.phasewalk("install", *on_port)
    assert len(list(windows.user.glob("AppData/Local/Phasewalk/daemon/*"))) == 1
    yield "upgrade with the daemon running"

    windows.switch_off()
    assert port_is_free(port)
    assert "crashed or was killed" in windows.phasewalk("doctor", *on_port, check=False)
    yield "doctor points to the log of a daemon that was killed"

    assert windows.login_command().startswith(windows_path(windows.base / "pythonw.exe"))
    windows.log_in()
    assert answers(port)
    yield "start at login"

    (device,) = windows.user.rglob("Phasewalk.amxd")
    round_trip(device.read_bytes(), port)
    yield "Vary, Next, Keep and Discard from the simulated Live, with the same notes as on Linux"

    windows.phasewalk("uninstall", *on_port)
    assert (port_is_free(port), windows.login_command(), device.exists()) == (True, "", False)
    assert not list(windows.user.glob("AppData/Local/Phasewalk/daemon/*"))
    yield "uninstall"


def suite(windows, arguments):
    """On a copy of the checkout's last commit. Gives pytest's report."""
    checkout = windows.folder / "checkout"
    windows.set_up()
    on_linux("git", "clone", "-q", ROOT, checkout)
    windows.install(f"{checkout}[test]")
    # The installed package must not hide the checkout, which some tests read.
    packages = windows.tool / "Lib" / "site-packages"
    shutil.rmtree(packages / "phasewalk")
    roots = (windows_path(checkout / name) for name in ("analysis", "bridge", "tui"))
    (packages / "checkout.pth").write_text("\n".join(roots), encoding="utf-8")
    python = windows.tool / "Scripts" / "python.exe"
    command = [python, "-m", "pytest", "-q", "-rfE", "--tb=short", *arguments]
    return windows.run(*command, check=False, folder=checkout, seconds=7200)


def main():
    for program in ("wine64", "micromamba", "uv", "git"):
        if not shutil.which(program, path=WINE_FOLDERS):
            sys.exit(f"{program} is not installed. Install it, and run this again.")
    with closing(Port()) as probe:
        port = probe.number
    with tempfile.TemporaryDirectory() as folder:
        windows = Windows(Path(folder))
        try:
            if sys.argv[1:2] == ["suite"]:
                print(suite(windows, sys.argv[2:]))
            else:
                for step in steps(windows, port):
                    print("ok ", step, flush=True)
        finally:
            windows.switch_off()


if __name__ == "__main__":
    main()
