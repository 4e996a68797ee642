"""The editor: a field for each parameter of the current method."""

from collections.abc import Collection, Mapping

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Button, Static

from phasewalk.monitor.fields import Field
from phasewalk.osc.protocol import PANEL_PARAMETERS
from phasewalk.parameters import Value, shown
from phasewalk.variation.settings import parameters_of

LEGEND = "◆ The device's panel sets these. Apply makes the others hold for every device."
ACTIONS = (
    ("Apply", "apply"),
    ("Load", "load_preset"),
    ("Store", "save_preset"),
    ("Reset", "reset"),
)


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

    def show(self, values: Mapping[str, Value], edited: Collection[str]) -> None:
        """Fields are made when first needed and hidden after, so that the focus never jumps."""
        wanted = parameters_of(str(values["method"]), raw=bool(values["raw"]))
        fresh = {p.name: Field(p, values[p.name]) for p in wanted if p.name not in self.fields}
        self.fields |= fresh
        self.rows.mount_all(fresh.values())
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
