"""`vary` and `send`."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.cli.options import Paths, Port
from phasewalk.cli.sources import Report, Source, run_over
from phasewalk.cli.take_options import Options, option, partner_named
from phasewalk.errors import PhasewalkError, counted
from phasewalk.formats.files import write_new
from phasewalk.formats.live_sets import SetPiece
from phasewalk.formats.scores.piece import check_read, clips_played
from phasewalk.formats.sources import SourceFile, source_file
from phasewalk.formats.wav import encode_wav
from phasewalk.history.database import History
from phasewalk.osc.client import Client, NoDaemonError
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.parameters import FORM, REDO, SONG, TAKES
from phasewalk.store.home import HOME_VARIABLE, data_folder
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import decode_recipe, follow_recipe

DEFAULTS = Options()
#: Runs a job that was made from this file.
Engine = Callable[[Path, Job], Result]
OTHER_HISTORY = (
    "The daemon has another data folder, so its history gets the notes and not the file. "
    f"Give both the same {HOME_VARIABLE}."
)


def vary(paths: Paths, /, *, options: Options = DEFAULTS) -> int:
    return write_takes(paths, options, lambda _, job: jobs.run(job))


def arrange(
    paths: Paths,
    /,
    *,
    form: Annotated[str | None, option(FORM)] = None,
    redo: Annotated[str | None, option(REDO)] = None,
    options: Options = DEFAULTS,
) -> int:
    own = {FORM.name: form, REDO.name: redo, SONG.name: "yes"}
    lines = [f"{name}={value}" for name, value in own.items() if value is not None]
    one = [] if options.recipe else [f"{TAKES.name}=1"]
    options = dataclasses.replace(options, assigned=[*one, *options.assigned, *lines])
    return write_takes(paths, options, lambda _, job: jobs.run(job))


def send(paths: Paths, /, *, options: Options = DEFAULTS, port: Port = DEFAULT_PORT) -> int:
    with Client(port) as client:
        return write_takes(paths, options, through_daemon(client, data_folder()))


def through_daemon(client: Client, home: Path) -> Engine:
    """Only notes go to the daemon, so the file is put in the history from here."""
    absent = False

    def ask(path: Path, job: Job) -> Result:
        nonlocal absent
        # A folder must not wait for the same silence once for each file.
        if absent:
            raise NoDaemonError(client.daemon_port)
        file, before = source_file(path), client.request
        try:
            result = client.vary(job)
        except NoDaemonError:
            absent = True
            raise
        finally:
            # A job that failed can be mended in the monitor, so it too needs its file.
            remarks = attach(file) if file and client.request > before else ()
        return replace(result, remarks=(*result.remarks, *remarks))

    def attach(file: SourceFile) -> tuple[str, ...]:
        try:
            with History(home) as history:
                if not (job_id := history.find(client.token, client.request)):
                    return (OTHER_HISTORY,)
                history.attach(job_id, file)
        except PhasewalkError as error:
            return (f"The file was not stored with its job. {error}",)
        return ()

    return ask


def write_takes(paths: list[Path], options: Options, engine: Engine) -> int:
    recipe = jobs.read_recipe(options.recipe) if options.recipe else None
    values = options.values(recipe.settings if recipe else {})
    is_song = {**(recipe.settings if recipe else {}), **values}.get(SONG.name)
    partners = [partner_named(text) for text in options.partners]

    def act(source: Source) -> Report:
        def vary_piece(piece: api.Piece, clip: int | None = None) -> Result:
            job, run = (
                jobs.job_for(piece, clip, partners, values, recipe),
                partial(engine, source.path),
            )
            return follow_recipe(recipe, job, run) if recipe else run(job)

        def write(piece: api.Piece, result: Result) -> _Written:
            label = f"{source.path}: {piece.name}" if len(source.pieces) > 1 else str(source.path)
            return _write(piece, result, label, options.out / source.subfolder, options)

        pieces = jobs.made_from(source.pieces, recipe) if recipe else source.pieces
        if is_song and isinstance(pieces[0], SetPiece):
            piece = jobs.scene_in(source.pieces, options.clip, recipe)
            done = write(piece, vary_piece(piece))
        elif options.clip is None and len(pieces) > 1:
            done = _each(pieces, vary_piece, write)
        else:
            piece, index = jobs.pick(source.pieces if options.clip else pieces, options.clip)
            done = write(piece, vary_piece(piece, None if index is None else index + 1))
        record = {"source": str(source.path), "takes": done.takes, "roles": done.roles}
        return Report([{**record, "remarks": done.remarks}], done.lines)

    return run_over(paths, act, options.as_json)


@dataclass
class _Written:
    takes: list[dict[str, object]] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def _each(
    pieces: Sequence[api.Piece],
    vary_piece: Callable[[api.Piece], Result],
    write: Callable[[api.Piece, Result], _Written],
) -> _Written:
    """Most Sets have a clip that is empty or too plain to vary, which must not stop the rest."""
    done = _Written()
    for piece in pieces:
        try:
            check_read(piece)
            if not any(clip.notes for clip in piece.clips):
                raise PhasewalkError("It has no notes.")
            result = vary_piece(piece)
        except NoDaemonError:
            raise
        except PhasewalkError as error:
            remark = f"Skipped {piece.name}: {error}"
            one = _Written(remarks=[remark], lines=[remark])
        else:
            one = write(piece, result)
        done.takes += [{**take, "piece": piece.name} for take in one.takes]
        done.roles += one.roles
        done.remarks += one.remarks
        done.lines += one.lines
    if not done.takes:
        raise PhasewalkError(f"None of its {len(pieces)} pieces gave a take. {done.remarks[0]}")
    return done


def _write(
    piece: api.Piece, result: Result, label: str, folder: Path, options: Options
) -> _Written:
    roles: list[str] = [result.roles[n] for n in decode_recipe(result.takes[0].recipe).varied]
    count = counted(len(result.takes), "take")
    lines = [f"{label} ({', '.join(roles)}): {count}, seed {result.takes[0].seed}"]
    takes = []
    for take in result.takes:
        path = api.save(piece, take, folder, options.format)
        lines.append(f"  {take.method:<9}{take.change:>4.0%} changed  {path}  {take.idea}".rstrip())
        parents = decode_recipe(take.recipe).parents
        lines += [f"{'':<11}bars: {' '.join(bars)}" for bars in parents if len(bars) <= 32]
        figures = {
            "method": take.method,
            "seed": take.seed,
            "change": take.change,
            "idea": take.idea,
        }
        written: dict[str, object] = {"path": str(path), **figures}
        if take.sections:
            from phasewalk.formats.song_picture import encode_picture

            picture = write_new(path.parent, path.stem, ".png", encode_picture(take, result.roles))
            written["picture"] = str(picture)
            written["sections"] = [
                {"name": s.name, "first_bar": s.first_bar, "bars": s.bars} for s in take.sections
            ]
            lines += [
                f"{'':<11}{' '.join(f'{s.name}:{s.bars}' for s in take.sections)}",
                f"{'':<11}{picture}",
            ]
        if options.wav:
            audio = encode_wav(clips_played(piece, take), result.roles)
            written["wav"] = str(write_new(path.parent, path.stem, ".wav", audio))
        takes.append(written | ({"parents": parents} if parents else {}))
    lines += [f"  {remark}" for remark in result.remarks]
    return _Written(takes, roles, list(result.remarks), lines)
