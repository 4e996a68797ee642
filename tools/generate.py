"""Rewrites the files, and parts of files, that follow from declarations in the code.

Run it after changing a parameter, a method or a message. A test fails until you do.
"""

import re
from pathlib import Path

from phasewalk.live.protocol_script import protocol_script
from phasewalk.osc import protocol
from phasewalk.report.parameters import ANALYSIS
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import SEED, shown
from phasewalk.variation.plans import AUTO, AUTO_SUMMARY
from phasewalk.variation.settings import MUSICAL, PUBLISHED

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(
        "| " + " | ".join(c.replace("|", "\\|") for c in line) + " |\n" for line in lines
    )


def methods():
    rows = [[f"`{m.name}`", m.summary, m.amount] for m in METHODS.values()]
    auto = [f"`{AUTO}`", AUTO_SUMMARY, "how much changes"]
    return table(["Method", "You hear", "Amount is"], [auto, *rows])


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


BLOCKS = {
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
    files = {ROOT / "max_patches" / "phasewalk.protocol.js": protocol_script()}
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text(encoding="utf-8")
        files[page] = BLOCK.sub(lambda match: match[1] + BLOCKS[match[2]]() + match[3], text)
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8", newline="\n")
