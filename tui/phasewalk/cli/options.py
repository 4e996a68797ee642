"""Options that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from phasewalk.parameters import ROLE

Paths = Annotated[
    list[Path],
    Parameter(name="PATH", help="MIDI files, Live Sets, scores, folders or corpus:NAME."),
]
Json = Annotated[
    bool,
    Parameter(name="--json", help="Print one JSON array and nothing else.", show_default=False),
]
Together = Annotated[
    bool | None,
    Parameter(
        negative="--each",
        help="The files are one band, or each is taken by itself. "
        "Default: files of one part each are one band for add and arrange.",
    ),
]
Roles = Annotated[
    list[str] | None,
    Parameter(
        name="--role",
        help="What the clips are, or NAME=ROLE for one of them. Repeatable. "
        f"Use {ROLE.allowed}. Default: {ROLE.default}.",
    ),
]
Out = Annotated[Path, Parameter(help="The folder for the takes.")]
FormatName = Literal["midi", "musicxml", "dawproject"]
FORMAT_HELP = "dawproject is for Bitwig, Studio One and Cubase."
FormatOption = Annotated[
    FormatName | None,
    Parameter(help=f"{FORMAT_HELP} Default: musicxml for a score, and otherwise midi."),
]
Wav = Annotated[
    bool, Parameter(help="Also write audio, with the band, up to 30 minutes.", show_default=False)
]
Replace = Annotated[bool, Parameter(help="Reuse a name.", show_default=False)]
DEFAULT_OUT = Path("phasewalk-takes")


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
