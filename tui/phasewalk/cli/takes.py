"""`vary` and `arrange`."""

import dataclasses
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk import jobs
from phasewalk.cli.options import Paths
from phasewalk.cli.take_files import write_takes
from phasewalk.cli.take_options import HIDDEN, MidiByDefault, Options, SceneClip, option, reworded
from phasewalk.parameters import ADD, AMOUNT, BARS, FILLS, FORM, REDO, SONG, TAKES

SONGS = dataclasses.replace(TAKES, default=1, help="How many different songs to make.")


@Parameter(name="*")
@dataclasses.dataclass(frozen=True)
class SongOptions(Options):
    amount: Annotated[
        str | None, reworded(AMOUNT, "How far drops, choruses and A stray from the loop.")
    ] = None
    takes: Annotated[str | None, option(SONGS)] = None
    bars: Annotated[str | None, reworded(BARS, "The song's length. 0 is two to three minutes.")] = (
        None
    )
    clip: SceneClip = None
    format: MidiByDefault = None
    measures: Annotated[str | None, HIDDEN] = None
    pads: Annotated[str | None, HIDDEN] = None
    liked: Annotated[Path | None, Parameter(name="--like"), HIDDEN] = None
    raw: Annotated[bool | None, HIDDEN] = None


DEFAULTS, SONG_DEFAULTS = Options(), SongOptions()


def vary(paths: Paths, /, *, options: Options = DEFAULTS) -> int:
    return write_takes(paths, options, lambda _, job: jobs.run(job))


def arrange(
    paths: Paths,
    /,
    *,
    form: Annotated[str | None, option(FORM)] = None,
    add: Annotated[str | None, option(ADD)] = None,
    fills: Annotated[str | None, option(FILLS)] = None,
    redo: Annotated[list[str] | None, option(REDO)] = None,
    options: SongOptions = SONG_DEFAULTS,
) -> int:
    own = {FORM.name: form, ADD.name: add, FILLS.name: fills, SONG.name: "yes"}
    own[REDO.name] = ",".join(redo) if redo else None
    lines = [f"{name}={value}" for name, value in own.items() if value is not None]
    one = [] if options.recipe else [f"{SONGS.name}={SONGS.default}"]
    options = dataclasses.replace(options, assigned=[*one, *options.assigned, *lines])
    return write_takes(paths, options, lambda _, job: jobs.run(job))
