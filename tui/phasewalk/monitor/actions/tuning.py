"""Applying and storing edited values."""

from functools import partial

from phasewalk.errors import PhasewalkError, counted
from phasewalk.monitor.actions.base import Actions
from phasewalk.monitor.dialogs import Ask, Confirm, Pick
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.store import presets
from phasewalk.store.home import data_folder
from phasewalk.variation.settings import DEFAULTS


class TuningActions(Actions):
    def action_tab(self, name: str) -> None:
        self.set_focus(None)
        self.tabs.active = name
        self.call_after_refresh(
            self.tuning.focus_field if name == "tune" else self.jobs.table.focus
        )

    def action_apply(self) -> None:
        names = self.edited_names().difference(PANEL_PARAMETERS)
        deep = {name: value for name, value in self.values().items() if name in names}

        def apply() -> None:
            if not deep:
                raise PhasewalkError(
                    "Nothing to apply. Edit a value that has no ◆: the device sets those."
                )
            tuned = presets.load_tuned(self.home) | deep
            presets.save_tuned(self.home, {k: v for k, v in tuned.items() if v != DEFAULTS[k]})
            self.tell(
                f"Every device's next request gets {', '.join(f'{k}={v}' for k, v in deep.items())}"
            )

        self.safely(apply)

    def action_reset(self) -> None:
        def reset(_: bool) -> None:
            presets.save_tuned(self.home, {})
            self.edits.clear()
            self.tried.clear()
            self._put_aside.clear()
            self.edit(
                {
                    k: v
                    for k, v in DEFAULTS.items()
                    if k not in PANEL_PARAMETERS and self.values()[k] != v
                }
            )

        self.ask(
            Confirm("Drop the edits, and put every applied value back to its default?", "Reset"),
            reset,
        )

    def action_save_preset(self) -> None:
        values = {k: v for k, v in self.values().items() if v != DEFAULTS[k] and k != "seed"}

        def save(name: str, overwrite: bool = False) -> None:
            if not overwrite and name.casefold() in map(
                str.casefold, presets.preset_names(data_folder())
            ):
                self.ask(Confirm(f"Replace the preset {name}?", "Replace"), partial(save, name))
            else:
                presets.save_preset(data_folder(), name, values, replace=overwrite)
                self.tell(f"Stored {counted(len(values), 'value')} as {name}")

        self.ask(Ask("A name for the preset"), save)

    def action_load_preset(self) -> None:
        def load(place: int) -> None:
            now, wanted = self.values(), DEFAULTS | presets.load_preset(data_folder(), names[place])
            self.edit({k: v for k, v in wanted.items() if v != now[k] and k != "seed"})

        if names := presets.preset_names(data_folder()):
            self.ask(Pick("Try which preset?", names), load)
        else:
            self.tell("There are no presets yet. Press P to store one.")
