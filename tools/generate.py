"""Rewrites the files, and parts of files, that follow from declarations in the code.

Run `python -m tools.generate` after changing a command, parameter, method or message. A test fails
until you do.
"""

import inspect

from phasewalk import api
from phasewalk.compose.methods import METHODS
from phasewalk.history.database import HISTORY_FORMAT
from phasewalk.osc import protocol
from phasewalk.parameters import SEED, shown
from phasewalk.report.parameters import ANALYSIS
from phasewalk.store.presets import PRESET_FORMAT
from phasewalk.store.styles import STYLE_FORMAT
from phasewalk.store.taste import TASTE_FORMAT
from phasewalk.variation.recipe import RECIPE_FORMAT
from phasewalk.variation.settings import MUSICAL, PUBLISHED
from tools import command_reference
from tools.device_sources import protocol_script, with_menus
from tools.pages import PAGES, ROOT, filled, table


def methods():
    rows = [[f"`{m.name}`", m.summary, m.amount] for m in METHODS.values()]
    return table(["Method", "You hear", "Amount is"], rows)


def parameters(declared):
    rows = [
        [f"`{p.name}`", "drawn" if p is SEED else shown(p.default), p.allowed, p.help]
        for p in declared
    ]
    return table(["Parameter", "Default", "Values", "Meaning"], rows)


def messages(declared):
    def numbers(message):
        names = " ".join(field.name for field in message.header + message.fields)
        row = " ".join(field.name for field in message.row)
        return f"`{names}`" + (f", then up to {message.most_rows} of `{row}`" if row else "")

    rows = [[f"`{protocol.PREFIX}{m.name}`", numbers(m), m.help] for m in declared]
    return table(["Address", "Numbers", "Meaning"], rows)


def fields():
    users = {}
    for message in protocol.MESSAGES.values():
        for field in message.header + message.fields + message.row:
            users.setdefault(field, []).append(message.name)
    rows = [
        [
            f"`{f.name}`",
            "many" if len(names) > 3 else ", ".join(names),
            f"{f.low} to {f.high}",
            f.help,
        ]
        for f, names in users.items()
    ]
    return table(["Field", "In", "Range", "Meaning"], rows)


def interface():
    def row(name, thing):
        label = f"`{name}`" if inspect.isclass(thing) else f"`{name}()`"
        return [label, " ".join(inspect.getdoc(thing).split("\n\n")[0].split())]

    return table(["Name", "Is, or gives"], [row(name, getattr(api, name)) for name in api.__all__])


def formats():
    versions = {
        "History": HISTORY_FORMAT,
        "Presets and tuned values": PRESET_FORMAT,
        "Style": STYLE_FORMAT,
        "Taste": TASTE_FORMAT,
        "Recipe": RECIPE_FORMAT,
        "Protocol, and the device's parameters": protocol.VERSION,
    }
    return table(["Format", "Version"], versions.items())


BLOCKS = {
    "commands": command_reference.commands,
    "options": command_reference.options,
    "interface": interface,
    "formats": formats,
    "methods": methods,
    "parameters": lambda: parameters(MUSICAL),
    "analysis": lambda: parameters(ANALYSIS),
    "published": lambda: parameters(PUBLISHED),
    "to_daemon": lambda: messages(protocol.TO_DAEMON),
    "to_client": lambda: messages(protocol.TO_CLIENT),
    "fields": fields,
}


def generated():
    """What each file should hold."""
    patcher = ROOT / "max_patches" / "Phasewalk.maxpat"
    return {
        patcher: with_menus(patcher.read_text(encoding="utf-8")),
        patcher.with_name("phasewalk.protocol.js"): protocol_script(),
        **{page: filled(page, "generated", lambda name: BLOCKS[name]()) for page in PAGES},
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8", newline="\n")
