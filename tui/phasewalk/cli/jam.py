"""`jam`."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk.cli.options import DEFAULT_OUT
from phasewalk.cli.sources import name_flaws
from phasewalk.cli.take_options import option
from phasewalk.duet.answers import Composer
from phasewalk.duet.channels import Source
from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.loops import Evolution
from phasewalk.duet.machine import play_through
from phasewalk.duet.replay import Replay
from phasewalk.duet.settings import AMOUNT, EVOLVE, METER, PAUSE, TEMPO, TRADE, duet_settings
from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.scores.piece import check_read
from phasewalk.formats.sources import CORPUS, SUFFIXES, flaws_in
from phasewalk.music.table import playing
from phasewalk.parameters import ROLE, SEED, Integer, Settings
from phasewalk.pieces import NO_NOTES, pick, read_all
from phasewalk.ports.backend import OWN, output_or_own
from phasewalk.ports.endings import endings_caught
from phasewalk.ports.recorder import Recorder
from phasewalk.ports.session import Session
from phasewalk.store.styles import style_or_none
from phasewalk.style import Style

BARS = Integer("bars", 0, "With --evolve, end after this many bars.", 0, 4096)
#: With no port to play to, a loop evolves for this many takes.
TAKES = 8


def jam(
    *,
    source: Annotated[
        str,
        Parameter(
            name="--in", help="A MIDI port or part of its name, or a file.", show_default=False
        ),
    ] = "",
    out: Annotated[
        str | None, Parameter(help=f"A MIDI port. With a port as --in, one is made, called {OWN}.")
    ] = None,
    trade: Annotated[str | None, option(TRADE)] = None,
    record: Annotated[Path | None, Parameter(help="Keep the duet in this MIDI file.")] = None,
    seed: Annotated[str | None, option(SEED)] = None,
    amount: Annotated[str | None, option(AMOUNT)] = None,
    style: Annotated[str | None, Parameter(help="Start from a style that `learn` made.")] = None,
    role: Annotated[str | None, option(ROLE)] = None,
    pause: Annotated[str | None, option(PAUSE)] = None,
    tempo: Annotated[str | None, option(TEMPO)] = None,
    meter: Annotated[str | None, option(METER)] = None,
    clock: Annotated[str | None, Parameter(help="Take MIDI clock from this port.")] = None,
    thru: Annotated[
        bool, Parameter(help="Send your own playing to --out too.", show_default=False)
    ] = False,
    evolve: Annotated[str | None, option(EVOLVE)] = None,
    bars: Annotated[str | None, option(BARS)] = None,
    clip: Annotated[
        str | None, Parameter(help="Of a file, only this clip: its number or name.")
    ] = None,
) -> int:
    given = {"trade": trade, "seed": seed, "amount": amount, "role": role, "pause": pause}
    settings = duet_settings(given | {"tempo": tempo, "meter": meter, "evolve": evolve})
    is_file, length = _is_file(source), BARS.parse(bars or 0)
    is_offline = is_file and out is None
    if out and out.lower().endswith(SUFFIXES):
        raise PhasewalkError("--out is a MIDI port. To write a file, give it as --record.")
    _check(settings, is_file, is_offline, clock, length, clip)
    learned = style_or_none(style)
    if is_offline:
        record = record or DEFAULT_OUT / f"{Path(source.rpartition(':')[2]).stem} duet.mid"
        length = length or TAKES * settings[EVOLVE]
    log = Log(records=record is not None)
    if is_file:
        machine: Duet | Evolution = _from_file(source, clip, settings, log, length, learned)
    else:
        machine = Duet(settings, Composer(learned), log, thru=thru)
    recorder = Recorder(machine, record) if record else None
    if is_offline and recorder:
        recorder.save(play_through(machine))
        _print_lines(log, 0)
        _say_saved(recorder, settings)
        return 0
    if isinstance(machine, Duet):
        machine.composer.warm_up(settings)
    session = Session(machine, output_or_own(out), None if is_file else source, clock, recorder)
    with endings_caught(session.stop), session:
        heard = f"Listening to {session.input.name}" if session.input else f"Playing {source}"
        _say(f"{heard}, and sending to {session.output.name}. Ctrl-C stops.")
        said = 0
        while not session.has_ended:
            time.sleep(0.05)
            session.check()
            said = _print_lines(log, said)
        if recorder:
            _say_saved(recorder, settings)
    session.raise_failure()
    return 0


def _is_file(source: str) -> bool:
    """A port's name may hold a colon or a slash too."""
    with suppress(OSError):
        if Path(source).is_file():
            return True
    return source.startswith(CORPUS) or source.lower().endswith(SUFFIXES)


def _check(
    settings: Settings,
    is_file: bool,
    is_offline: bool,
    clock: str | None,
    bars: int,
    clip: str | None,
) -> None:
    if not is_file and (settings[EVOLVE] or clip):
        raise PhasewalkError("--evolve and --clip are for a file. Give one as --in.")
    if settings[EVOLVE] and settings[TRADE]:
        raise PhasewalkError("A loop that evolves takes no turns. Drop --trade, or --evolve.")
    if bars and not settings[EVOLVE]:
        raise PhasewalkError(
            "--bars is the length of a loop that evolves. Add --evolve, or drop it."
        )
    if clock is not None and (is_offline or (is_file and not settings[EVOLVE])):
        raise PhasewalkError(
            "A file follows a clock only with --evolve and --out. Add those, or drop --clock."
        )


def _from_file(
    source: str, clip: str | None, settings: Settings, log: Log, bars: int, style: Style | None
) -> Replay | Evolution:
    piece, index = pick(read_all(source), clip)
    check_read(piece)
    name_flaws(source, flaws_in(piece))
    chosen = [n for n, c in enumerate(piece.clips) if index in (None, n) and len(playing(c))]
    if not chosen:
        raise PhasewalkError(NO_NOTES)
    if not settings[EVOLVE]:
        # A call with any drums in it would be answered with drums alone.
        calls = [n for n in chosen if not piece.clips[n].percussion] or chosen
        if len(calls) < len(chosen):
            print("The drums are left out. To answer them, pick them with --clip.", file=sys.stderr)
        return Replay(Source(piece, calls).channels(), settings, Composer(style), log)
    loop = Source(piece, chosen)
    if len(tracks := loop.tracks()) > 1:
        log.parts = tracks
    return Evolution(loop, settings, log, bars, style)


def _say_saved(recorder: Recorder, settings: Settings) -> None:
    if recorder.path:
        _say(f"Saved {recorder.path}, with seed {settings[SEED]}.")
    elif recorder.is_empty:
        print("Nothing was played, so nothing was saved.", file=sys.stderr)


def _print_lines(log: Log, after: int) -> int:
    """Those after this number. Gives the number of the last."""
    lines = log.lines.copy()
    for number, text in (line for line in lines if line[0] > after):
        _say(f"{number:>3}  {text}")
    return lines[-1][0] if lines else after


def _say(text: str) -> None:
    print(one_line(text), flush=True)
