"""`presets` and its subcommands."""

import sys
from functools import partial
from typing import Annotated

from cyclopts import App, Parameter

from phasewalk.cli.options import Replace
from phasewalk.errors import PhasewalkError, one_line
from phasewalk.parameters import assignments
from phasewalk.store.home import data_folder
from phasewalk.store.presets import (
    Values,
    delete_preset,
    load_preset,
    load_tuned,
    preset_names,
    save_preset,
    save_tuned,
)

app = App(name="presets", help="List, save and delete presets, and tune the daemon.")
Pairs = Annotated[str, Parameter(name="KEY=VALUE")]


def _line(name: str, values: Values) -> str:
    return one_line(f"{name}: {' '.join(f'{k}={v}' for k, v in values.items()) or 'nothing'}")


@app.default
def list_presets() -> int:
    home, status = data_folder(), 0
    named = ((name, partial(load_preset, home, name)) for name in preset_names(home))
    for name, load in (("Tuned", partial(load_tuned, home)), *named):
        try:
            print(_line(name, load()))
        except PhasewalkError as error:
            print(one_line(str(error)), file=sys.stderr)
            status = 1
    return status


@app.command
def save(name: str, /, *pairs: Pairs, replace: Replace = False) -> None:
    """Save values under a name, for --preset."""
    save_preset(data_folder(), name, assignments(pairs), replace=replace)
    print(_line(name, load_preset(data_folder(), name)))


@app.command
def delete(name: str, /) -> None:
    """Delete a preset."""
    delete_preset(data_folder(), name)


@app.command
def tune(*pairs: Pairs) -> None:
    """Put these values, and no others, under every request to the daemon. With none, reset."""
    save_tuned(data_folder(), assignments(pairs))
    print(_line("Tuned", load_tuned(data_folder())))
