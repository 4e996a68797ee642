"""`add`."""

import dataclasses
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk import jobs
from phasewalk.cli.take_files import write_takes
from phasewalk.cli.take_options import Options, option
from phasewalk.errors import PhasewalkError
from phasewalk.music.symbols import SYMBOL
from phasewalk.parameters import ADD, CHORDS, FEEL, TEMPO

DEFAULTS = Options()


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
    feel: Annotated[str | None, option(FEEL)] = None,
    tempo: Annotated[str | None, option(TEMPO)] = None,
    options: Options = DEFAULTS,
) -> int:
    if Path(roles).suffix:
        raise PhasewalkError(f"Name the part before the files, as in: phasewalk add bass {roles}")
    if chords and any(
        SYMBOL.fullmatch(str(p)) and not (p.suffix or p.exists()) for p in paths or ()
    ):
        raise PhasewalkError('Put the chords in quotes, as in --chords "Am F C G".')
    own = {ADD.name: roles, CHORDS.name: chords, FEEL.name: feel, TEMPO.name: tempo}
    lines = [f"{name}={value}" for name, value in own.items() if value is not None]
    options = dataclasses.replace(options, assigned=[*options.assigned, *lines])
    return write_takes(paths or [], options, lambda _, job: jobs.run(job))
