"""Applying and storing edited values."""

from functools import partial

from phasewalk.errors import PhasewalkError, counted
from phasewalk.monitor.actions.base import ask
from phasewalk.monitor.dialogs import Ask, Confirm, Pick
from phasewalk.monitor.workbench import Workbench
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.parameters import ADD, FROM_THE_FILE
from phasewalk.store import presets
from phasewalk.store.home import data_folder
from phasewalk.variation.settings import DEFAULTS

#: What a job's file implied would be wrong for another, so a preset leaves it alone.
OF_THE_FILE = {parameter.name for parameter in FROM_THE_FILE}


def action_tab(app: Workbench, name: str) -> None:
    app.set_focus(None)
    app.want_tabs(True)
    app.tabs.active = name
    app.call_after_refresh(app.tuning.focus_field if name == "tune" else app.jobs.table.focus)


def action_apply(app: Workbench) -> None:
    names = app.edited_names().difference(PANEL_PARAMETERS)
    deep = {name: value for name, value in app.values().items() if name in names}

    def apply() -> None:
        if not deep:
            raise PhasewalkError(
                "Nothing to apply. Edit a value that has no ◆: the device sets those."
            )
        tuned = presets.load_tuned(app.home) | deep
        presets.save_tuned(app.home, {k: v for k, v in tuned.items() if v != DEFAULTS[k]})
        app.tell(
            f"Every device's next request gets {', '.join(f'{k}={v}' for k, v in deep.items())}"
        )

    app.safely(apply)


def action_reset(app: Workbench) -> None:
    def reset(_: bool) -> None:
        presets.save_tuned(app.home, {})
        app.edits.clear()
        app.tried.clear()
        app.trying.clear()
        app.put_aside.clear()
        app.edit(
            {
                k: v
                for k, v in DEFAULTS.items()
                if k not in PANEL_PARAMETERS and app.values()[k] != v
            }
        )

    ask(
        app,
        Confirm("Drop the edits, and put every applied value back to its default?", "Reset"),
        reset,
    )


def action_save_preset(app: Workbench) -> None:
    of_this_job = {"seed", ADD.name, *(OF_THE_FILE - app.edited_names())}
    values = {k: v for k, v in app.values().items() if v != DEFAULTS[k] and k not in of_this_job}

    def save(name: str, overwrite: bool = False) -> None:
        if not overwrite and name.casefold() in map(
            str.casefold, presets.preset_names(data_folder())
        ):
            ask(app, Confirm(f"Replace the preset {name}?", "Replace"), partial(save, name))
        else:
            presets.save_preset(data_folder(), name, values, replace=overwrite)
            app.tell(f"Stored {counted(len(values), 'value')} as {name}")

    ask(app, Ask("A name for the preset"), save)


def action_load_preset(app: Workbench) -> None:
    def load(place: int) -> None:
        now, wanted = app.values(), DEFAULTS | presets.load_preset(data_folder(), names[place])
        kept = {"seed", ADD.name, *(name for name in OF_THE_FILE if wanted[name] == DEFAULTS[name])}
        app.edit({k: v for k, v in wanted.items() if v != now[k] and k not in kept})

    if names := presets.preset_names(data_folder()):
        ask(app, Pick("Try which preset?", names), load)
    else:
        app.tell("There are no presets yet. Press P to store one.")
