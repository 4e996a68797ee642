"""`vary` and `arrange`."""

import dataclasses
from typing import Annotated

from phasewalk import jobs
from phasewalk.cli.options import Paths
from phasewalk.cli.take_files import write_takes
from phasewalk.cli.take_options import Options, option
from phasewalk.parameters import ADD, FEEL, FILLS, FORM, REDO, SONG, TAKES

DEFAULTS = Options()


def vary(paths: Paths, /, *, options: Options = DEFAULTS) -> int:
    return write_takes(paths, options, lambda _, job: jobs.run(job))


def arrange(
    paths: Paths,
    /,
    *,
    form: Annotated[str | None, option(FORM)] = None,
    feel: Annotated[str | None, option(FEEL)] = None,
    add: Annotated[str | None, option(ADD)] = None,
    fills: Annotated[str | None, option(FILLS)] = None,
    redo: Annotated[list[str] | None, option(REDO)] = None,
    options: Options = DEFAULTS,
) -> int:
    own = {FORM.name: form, FEEL.name: feel, ADD.name: add, FILLS.name: fills, SONG.name: "yes"}
    own[REDO.name] = ",".join(redo) if redo else None
    lines = [f"{name}={value}" for name, value in own.items() if value is not None]
    one = [] if options.recipe else [f"{TAKES.name}=1"]
    options = dataclasses.replace(options, assigned=[*one, *options.assigned, *lines])
    return write_takes(paths, options, lambda _, job: jobs.run(job))
