"""`presets` and its subcommands."""

from typing import Annotated

from cyclopts import App, Parameter

from phasewalk.errors import one_line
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
from phasewalk.variation.parameters import assignments

app = App(name="presets", help="List, save and delete presets, and tune the daemon.")
Pairs = Annotated[str, Parameter(name="KEY=VALUE")]


def _line(name: str, values: Values) -> str:
    return one_line(f"{name}: {' '.join(f'{k}={v}' for k, v in values.items()) or 'nothing'}")


@app.default
def list_presets() -> None:
    home = data_folder()
    print(_line("Tuned", load_tuned(home)))
    for name in preset_names(home):
        print(_line(name, load_preset(home, name)))


@app.command
def save(name: str, /, *pairs: Pairs, replace: bool = False) -> None:
    """Save values under a name, for --preset. --replace reuses a name."""
    save_preset(data_folder(), name, assignments(pairs), replace=replace)
    print(_line(name, load_preset(data_folder(), name)))


@app.command
def delete(name: str, /) -> None:
    """Delete a preset."""
    delete_preset(data_folder(), name)


@app.command
def tune(*pairs: Pairs) -> None:
    """Put these values, and no others, under every request to the daemon. None resets them."""
    save_tuned(data_folder(), assignments(pairs))
    print(_line("Tuned", load_tuned(data_folder())))
