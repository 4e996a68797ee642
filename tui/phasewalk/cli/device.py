"""`install`, `uninstall` and `doctor`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.prompt import Confirm

from phasewalk.cli.options import has_terminal
from phasewalk.cli.port_options import LoginPort
from phasewalk.errors import one_line
from phasewalk.live import startup
from phasewalk.live.doctor import examine, port_option
from phasewalk.live.install import device_folder, install_device, remove_device
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.store.home import data_folder

Folder = Annotated[
    Path | None, Parameter(help="Live's User Library, or any folder for the device.")
]


def install(
    *,
    to: Folder = None,
    autostart: Annotated[bool, Parameter(help="Start the daemon now and at each login.")] = False,
    port: LoginPort = None,
) -> None:
    print(f"Installed {install_device(device_folder(to))}")
    port = _port(port)
    usual = to is None and startup.can_autostart()
    if autostart or (usual and (startup.autostart_port() or (has_terminal() and _agrees()))):
        startup.install_daemon(port)
        print("The daemon is running, and will start at each login.")
        if warning := startup.login_warning():
            print(warning)
        print("In Live, drag Phasewalk from the User Library onto a MIDI track.")
    else:
        print(f"Run `phasewalk serve{port_option(port)}`, then drag Phasewalk onto a MIDI track.")
    print("If a firewall then asks about Live or Max, you can refuse: only this computer is used.")


def _port(given: int | None) -> int:
    return given or startup.autostart_port() or DEFAULT_PORT


def _agrees() -> bool:
    try:
        return Confirm.ask("Start the daemon now, and each time you log in?", default=True)
    except EOFError:
        return False


def uninstall(*, to: Folder = None, port: LoginPort = None) -> None:
    if to is None:
        stopped = startup.uninstall_daemon(_port(port))
        print(f"The daemon {'has stopped, and ' if stopped else ''}will not start at login.")
    print(remove_device(device_folder(to)))
    print(f"Your history, presets and styles are still in {data_folder()}")


def doctor(*, to: Folder = None, port: LoginPort = None) -> int:
    status = 0
    for finding in examine(_port(port), to):
        print(one_line(f"{'ok' if finding.healthy else 'FIX':<5}{finding.subject}: {finding.text}"))
        status |= not finding.healthy
    return status
