"""Running the daemon with no terminal: now, and at each login."""

import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from phasewalk.errors import PhasewalkError
from phasewalk.osc.client import Client
from phasewalk.osc.port import port_is_free
from phasewalk.store.home import HOME_VARIABLE, write_whole

LABEL = "org.phasewalk.daemon"
RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
#: Tries to wait through while a daemon starts or stops.
PATIENCE = 100


def serve_command(port: int) -> list[str]:
    # pythonw opens no console window.
    python = Path(sys.executable)
    windowless = python.with_name("pythonw.exe") if sys.platform == "win32" else python
    return [str(windowless), "-m", "phasewalk.cli", "serve", "--port", str(port)]


def start_daemon(port: int) -> None:
    """Start one that outlives this process and its terminal."""
    process = subprocess.Popen(
        serve_command(port),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path.home(),
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    with Client(port) as client:
        for _ in range(PATIENCE):
            if process.poll() is not None:
                break
            if client.find(tries=1, ready=True):
                return
    raise PhasewalkError("The daemon did not start. Run `phasewalk serve` to see why.")


def stop_daemon(port: int) -> bool:
    """Whether there was one."""
    with Client(port) as client:
        if not client.find(tries=2):
            return False
        for _ in range(PATIENCE):
            client.send("stop")
            if port_is_free(port):
                return True
            list(client.listen(0.1))
    raise PhasewalkError(f"The daemon on port {port} did not stop. Close it where it was started.")


def can_autostart() -> bool:
    return sys.platform in ("darwin", "win32")


def autostarts() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            return bool(winreg.QueryValueEx(key, LABEL))
    return _agent().exists()


def enable_autostart(port: int) -> None:
    if not can_autostart():
        raise PhasewalkError(
            "--autostart is for macOS and Windows. Run `phasewalk serve` yourself."
        )
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            command = subprocess.list2cmdline(serve_command(port))
            winreg.SetValueEx(key, LABEL, 0, winreg.REG_SZ, command)
    else:
        # launchd does not see what a shell has set.
        home = {name: value for name, value in os.environ.items() if name == HOME_VARIABLE}
        agent = {"Label": LABEL, "ProgramArguments": serve_command(port), "RunAtLoad": True}
        contents = plistlib.dumps(agent | {"EnvironmentVariables": home})
        write_whole(_agent(), contents, "Check that the folder is yours.")


def disable_autostart() -> None:
    if sys.platform == "win32":
        import winreg

        with (
            suppress(FileNotFoundError),
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
        ):
            winreg.DeleteValue(key, LABEL)
    else:
        _agent().unlink(missing_ok=True)


def _agent() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
