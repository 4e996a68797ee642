"""Rewrites the files, and parts of files, that follow from declarations in the code.

Run `python -m tools.generate` after changing an option, parameter, method or message. A test fails
until you do.
"""

from textwrap import fill

from phasewalk import api
from phasewalk.cli.commands import build_app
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
from tools import protocol_reference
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


def with_options():
    """The parameters that a command has an option for."""
    app = build_app()
    options = {
        name
        for command in ("vary", "add", "arrange")
        for argument in app[command].assemble_argument_collection()
        for name in argument.names
    }
    return [p for p in MUSICAL if f"--{p.name}" in options]


def without_options():
    everyday = with_options()
    return [p for p in MUSICAL if p not in everyday]


def listed(names):
    return fill(", ".join(f"`{name}`" for name in names), width=120) + "\n"


def interface():
    return listed(api.__all__)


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
    "interface": interface,
    "formats": formats,
    "methods": methods,
    "everyday": lambda: listed(p.name for p in with_options()),
    "parameters": lambda: parameters(without_options()),
    "analysis": lambda: parameters(ANALYSIS),
    "published": lambda: listed(p.name for p in PUBLISHED),
    "to_daemon": lambda: protocol_reference.messages(protocol.TO_DAEMON),
    "to_client": lambda: protocol_reference.messages(protocol.TO_CLIENT),
    "fields": protocol_reference.fields,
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
