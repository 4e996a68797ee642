"""Running the daemon with no terminal: now, and at each login."""

import os
import plistlib
import re
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from xml.parsers.expat import ExpatError

from phasewalk.daemon.log import log_path
from phasewalk.errors import PhasewalkError
from phasewalk.live.copies import make_copy, remove_copies
from phasewalk.osc.client import Client
from phasewalk.osc.port import port_is_free
from phasewalk.store.home import HOME_VARIABLE, data_folder, write_whole

LABEL = "org.phasewalk.daemon"
RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
#: The daemon's command ends in its port, or in the name of its copy, which opens with the port.
PORT_IN_COMMAND = re.compile(r'(\d+)(?:-\w+)?"?$')
#: Tries to wait through while a daemon starts or stops.
PATIENCE = 300
#: What macOS keeps from a program that starts at login. Relative paths are in the home folder.
PROTECTED = (
    "Desktop",
    "Documents",
    "Downloads",
    "Library/CloudStorage",
    "Library/Mobile Documents",
    "/Volumes",
)


def install_daemon(port: int) -> None:
    """Start this version's daemon now and at each login, in place of any that runs."""
    if not can_autostart():
        raise PhasewalkError(
            "--autostart is for macOS and Windows. Run `phasewalk serve` yourself."
        )
    if (earlier := autostart_port()) and earlier != port:
        uninstall_daemon(earlier)
    copy = make_copy(port) if _needs_copy() else None
    command = serve_command(port, copy)
    _enable_autostart(command, port)
    stop_daemon(port)
    _start_daemon(command, port)
    remove_copies(port, keep=copy)


def _needs_copy() -> bool:
    # An environment's Python is a link to another, but reads the files beside the link.
    folders = [Path(sys.executable).parent, *map(Path, import_module("phasewalk").__path__)]
    return sys.platform == "win32" or any(map(_is_protected, folders))


def _is_protected(path: Path) -> bool:
    home = Path.home().resolve()
    return sys.platform == "darwin" and any(
        path.resolve().is_relative_to(home / folder)
        # A home folder on another disk is no reason.
        and not home.is_relative_to(home / folder)
        for folder in PROTECTED
    )


def login_warning() -> str:
    """About what a copy of the code does not cure, or nothing."""
    for path, fix in (
        (data_folder(), f"Set {HOME_VARIABLE} to another folder"),
        (_base_python(), "Use a Python that is somewhere else"),
    ):
        if _is_protected(path):
            return f"macOS may keep the daemon from {path} at login. {fix}, and install again."
    return ""


def _base_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable))


def uninstall_daemon(port: int) -> bool:
    """Whether one was running."""
    _disable_autostart()
    stopped = stop_daemon(port)
    remove_copies(port)
    return stopped


def serve_command(port: int, copy: Path | None) -> list[str]:
    """-P and -I keep stray modules in the working folder from being imported."""
    if copy is None:
        return [sys.executable, "-P", "-m", "phasewalk.daemon", str(port)]
    # A virtual environment's own pythonw.exe may open a console, and an upgrade replaces it.
    base = _base_python()
    python = base.with_name("pythonw.exe") if sys.platform == "win32" else base
    return [str(python), "-I", str(copy)]


def _start_daemon(command: list[str], port: int) -> None:
    """Start one that outlives this process and its terminal."""
    flags = ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path.home(),
        env=os.environ | _home_setting(),
        start_new_session=True,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in flags),
    )
    with Client(port) as client:
        for _ in range(PATIENCE):
            if process.poll() is not None:
                break
            if client.find(tries=1, ready=True):
                return
    raise PhasewalkError(f"The daemon did not start. See why in {log_path(port)}")


def _home_setting() -> dict[str, str]:
    return {HOME_VARIABLE: str(data_folder().absolute())} if os.environ.get(HOME_VARIABLE) else {}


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


def autostart_port() -> int | None:
    """That of the daemon that starts at login, if one does."""
    command = ""
    # An entry that is missing or damaged starts nothing.
    with suppress(OSError, ValueError, LookupError, ExpatError):
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
                command = winreg.QueryValueEx(key, LABEL)[0]
        else:
            command = plistlib.loads(_agent().read_bytes())["ProgramArguments"][-1]
    found = PORT_IN_COMMAND.search(command)
    return int(found[1]) if found else None


def _enable_autostart(command: list[str], port: int) -> None:
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
            winreg.SetValueEx(key, LABEL, 0, winreg.REG_SZ, subprocess.list2cmdline(command))
    else:
        agent = {
            "Label": LABEL,
            "ProgramArguments": command,
            "RunAtLoad": True,
            # Otherwise launchd throttles its processor and disk.
            "ProcessType": "Interactive",
            "KeepAlive": {"SuccessfulExit": False},
            "StandardErrorPath": str(log_path(port).absolute()),
            # launchd does not see what a shell has set.
            "EnvironmentVariables": _home_setting(),
        }
        write_whole(_agent(), plistlib.dumps(agent), "Check that the folder is yours.")


def _disable_autostart() -> None:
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
