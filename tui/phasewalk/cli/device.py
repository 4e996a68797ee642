"""`install`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk.live.install import device_folder, install_device


def install(
    *, to: Annotated[Path | None, Parameter(help="Put the device in this folder instead.")] = None
) -> None:
    print(f"Installed {install_device(to or device_folder())}")
    print("Run `phasewalk serve`, then drag Phasewalk onto a MIDI track in Live.")
