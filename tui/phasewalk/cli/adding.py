"""`add`."""

import dataclasses
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk import jobs
from phasewalk.cli.take_files import write_takes
from phasewalk.cli.take_options import HIDDEN, MidiByDefault, Options, SceneClip, option, reworded
from phasewalk.errors import PhasewalkError
from phasewalk.music.symbols import SYMBOL
from phasewalk.parameters import (
    ADD,
    AMOUNT,
    BARS,
    CHORDS,
    MEASURES,
    PADS,
    ROLE,
    SCALE,
    STYLE,
    TEMPO,
)


@Parameter(name="*")
@dataclasses.dataclass(frozen=True)
class PartOptions(Options):
    amount: Annotated[
        str | None, reworded(AMOUNT, "How much is left to chance. At 0, the best-ranked parts.")
    ] = None
    role: Annotated[
        list[str] | None,
        Parameter(help=f"NAME=ROLE, for a part of the band. Repeatable. Use {ROLE.allowed}."),
    ] = None
    bars: Annotated[
        str | None, reworded(BARS, "The length, which the band repeats to fill. 0 is automatic.")
    ] = None
    measures: Annotated[str | None, reworded(MEASURES, "The only bars to write.")] = None
    pads: Annotated[str | None, reworded(PADS, "The only drums to write.")] = None
    style: Annotated[str | None, reworded(STYLE, "A style for a melody.")] = None
    scale: Annotated[
        str | None, reworded(SCALE, "The scale of the new parts. With auto, the band's own.")
    ] = None
    clip: SceneClip = None
    format: MidiByDefault = None
    method: Annotated[str | None, HIDDEN] = None
    keep: Annotated[list[str] | None, HIDDEN] = None
    lock: Annotated[str | None, HIDDEN] = None
    raw: Annotated[bool | None, HIDDEN] = None
    partners: Annotated[list[str], Parameter(name="--with"), HIDDEN] = dataclasses.field(
        default_factory=list
    )


DEFAULTS = PartOptions()


def add(
    roles: Annotated[
        str, Parameter(name="ROLES", help="bass, drums, chords or melody, or several with commas.")
    ],
    paths: Annotated[
        list[Path] | None,
        Parameter(name="PATH", help="The band: MIDI files, a Live Set, a score or a folder."),
    ] = None,
    /,
    *,
    chords: Annotated[str | None, option(CHORDS)] = None,
    tempo: Annotated[str | None, option(TEMPO)] = None,
    options: PartOptions = DEFAULTS,
) -> int:
    if Path(roles).suffix:
        raise PhasewalkError(f"Name the part before the files, as in: phasewalk add bass {roles}")
    if chords and any(
        SYMBOL.fullmatch(str(p)) and not (p.suffix or p.exists()) for p in paths or ()
    ):
        raise PhasewalkError('Put the chords in quotes, as in --chords "Am F C G".')
    own = {ADD.name: roles, CHORDS.name: chords, TEMPO.name: tempo}
    lines = [f"{name}={value}" for name, value in own.items() if value is not None]
    options = dataclasses.replace(options, assigned=[*options.assigned, *lines])
    return write_takes(paths or [], options, lambda _, job: jobs.run(job))
