"""The parts of the device that follow from the daemon's declarations."""

import json
import re

from phasewalk.compose.methods import METHODS
from phasewalk.features.roles import ROLES
from phasewalk.formats import set_bands
from phasewalk.music.form import LOOP_SECTIONS, NAMED_FORMS
from phasewalk.music.table import BEAT
from phasewalk.osc import protocol
from phasewalk.parameters import FEELS
from phasewalk.variation.settings import DRAWN_SEEDS, METHOD

CONSTANTS = (
    "VERSION", "DEFAULT_PORT", "PREFIX", "MOST_ARGUMENTS", "WINDOW", "MOST_NOTES", "MOST_BEATS",
    "BIG", "VARIED", "HEARD", "FIRST_PARTNER",
)  # fmt: skip
MENUS = {
    "Method": [name.capitalize() for name in METHOD.choices],
    "Form": [name.capitalize() for name in NAMED_FORMS],
    "Feel": ["Auto", *FEELS],
}


def ranges_of(message):
    return [[field.low, field.high] for field in message.header + message.fields + message.row]


def protocol_script():
    values = {name: getattr(protocol, name) for name in CONSTANTS}
    values |= {"BEAT": BEAT, "ROLES": ROLES, "DRAWN_SEEDS": DRAWN_SEEDS}
    values["LOOP_SECTIONS"] = LOOP_SECTIONS
    values |= {name: getattr(set_bands, name) for name in dir(set_bands) if name.endswith("_HEARD")}
    values["PARTNER_USES"] = {name: each.partner for name, each in METHODS.items() if each.partner}
    layouts = {
        message.name: {
            "fields": [field.name for field in message.header + message.fields],
            "row": [field.name for field in message.row],
        }
        | ({"ranges": ranges_of(message)} if message in protocol.TO_CLIENT else {})
        for message in protocol.MESSAGES.values()
    }
    lines = [
        "// Generated from the daemon's declarations by `python -m tools.generate`.",
        "",
        *(f"var {name} = {json.dumps(value)};" for name, value in values.items()),
        "var MESSAGES = {",
        ",\n".join(f'    "{name}": {json.dumps(layout)}' for name, layout in layouts.items()),
        "};",
    ]
    return "\n".join(lines) + "\n"


def with_menus(patcher):
    """The patcher's text with each menu's items. It has one box on each line."""

    def menu(line):
        names = MENUS[line[1]]
        items = json.dumps(names)
        box = re.sub(r'(?<="parameter_enum": )\[.*?\]', items, line[0])
        return re.sub(r'(?<="parameter_mmax": )\d+', str(len(names) - 1), box)

    return re.sub(rf'.*"parameter_longname": "({"|".join(MENUS)})".*', menu, patcher)
