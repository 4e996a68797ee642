"""The editor: a field for each parameter of the current method."""

from collections.abc import Collection, Mapping
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Static

from phasewalk.monitor.fields import Field
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.parameters import ADD, Parameter, Value, shown
from phasewalk.variation.settings import PARAMETERS, parameters_of

LEGEND = "◆ The device's panel sets these. Apply makes the others hold for every device."
ACTIONS = (
    ("Apply", "apply"),
    ("Load", "load_preset"),
    ("Store", "save_preset"),
    ("Reset", "reset"),
)

#: `add` and `tempo` shape the job's empty clips, so an edit to them could not be previewed.
FIXED = ("add", "tempo")
FOR_NEW_PARTS_ONLY = ("feel", "chords")
FOR_NEW_PARTS = (
    *FOR_NEW_PARTS_ONLY, "amount", "density", "register", "syncopation", "takes", "seed", "role",
    "roles", "scale", "bars", "measures", "pads", "drafts", "kit", "style",
)  # fmt: skip


def editable(values: Mapping[str, Value], *, is_adding: bool) -> list[Parameter[Any]]:
    """The parameters that have a say in a job with these values."""
    if is_adding:
        # With `add`, the roles have been named.
        unused = "role" if values.get(ADD.name, ADD.default) != ADD.default else ""
        declared = {parameter.name: parameter for parameter in PARAMETERS}
        return [declared[name] for name in FOR_NEW_PARTS if name != unused]
    used = parameters_of(str(values["method"]), raw=bool(values.get("raw")))
    return [parameter for parameter in used if parameter.name not in (*FIXED, *FOR_NEW_PARTS_ONLY)]


class TuningPane(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, Field] = {}
        self.rows = VerticalScroll(can_focus=False)
        self.help = Static(LEGEND, id="help", markup=False)

    def compose(self) -> ComposeResult:
        yield from (self.rows, self.help)
        with Horizontal(classes="buttons"):
            for label, action in ACTIONS:
                yield Button(label, action=f"app.{action}", compact=True)

    def show(self, values: Mapping[str, Value], edited: Collection[str], is_adding: bool) -> None:
        """Fields are made when first needed and hidden after, so that the focus never jumps."""
        wanted = editable(values, is_adding=is_adding)
        fresh = {p.name: Field(p, values[p.name]) for p in wanted if p.name not in self.fields}
        self.fields |= fresh
        self.rows.mount_all(fresh.values())
        places: dict[Widget, int] = {self.fields[p.name]: n for n, p in enumerate(wanted)}
        if [row for row in self.rows.children if row in places] != list(places):
            self.rows.sort_children(key=lambda row: places.get(row, len(places)))
        for name, field in self.fields.items():
            field.display = field.parameter in wanted
            field.set(values[name], edited=name in edited)

    def focus_field(self) -> None:
        self.fields["amount"].focus()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        field = next((w for w in event.widget.ancestors_with_self if isinstance(w, Field)), None)
        text = LEGEND
        if field:
            p = field.parameter
            panel = " The device's panel sets it." if p.name in PANEL_PARAMETERS else ""
            text = f"{p.help} Use {p.allowed}. Default: {shown(p.default)}.{panel}"
        self.help.update(text, layout=False)

    def on_descendant_blur(self) -> None:
        if not self.has_focus_within:
            self.help.update(LEGEND, layout=False)
