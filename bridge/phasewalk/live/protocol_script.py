"""The protocol's declarations, as the device's script reads them."""

import json

from phasewalk.music.roles import ROLES
from phasewalk.music.table import BEAT
from phasewalk.osc import protocol
from phasewalk.variation.settings import DRAWN_SEEDS

CONSTANTS = (
    "VERSION", "DEFAULT_PORT", "PREFIX", "MOST_ARGUMENTS", "WINDOW", "MOST_NOTES", "MOST_BEATS",
    "BIG", "VARIED", "FIRST_PARTNER",
)  # fmt: skip


def protocol_script() -> str:
    values = {name: getattr(protocol, name) for name in CONSTANTS}
    values |= {"BEAT": BEAT, "ROLES": ROLES, "DRAWN_SEEDS": DRAWN_SEEDS}
    layouts = {
        message.name: {
            "fields": [field.name for field in message.header + message.fields],
            "row": [field.name for field in message.row],
        }
        for message in protocol.MESSAGES.values()
    }
    lines = [
        "// Generated from the daemon's declarations by `python tools/generate.py`.",
        "",
        *(f"var {name} = {json.dumps(value)};" for name, value in values.items()),
        "var MESSAGES = {",
        ",\n".join(f'    "{name}": {json.dumps(layout)}' for name, layout in layouts.items()),
        "};",
    ]
    return "\n".join(lines) + "\n"
