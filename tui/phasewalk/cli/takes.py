"""`vary` and `send`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from phasewalk import api
from phasewalk.api import run
from phasewalk.cli.options import DEFAULT_OUT, Json, Out, Paths, Port
from phasewalk.cli.sources import Report, Source, run_over
from phasewalk.errors import PhasewalkError, counted
from phasewalk.formats.files import write_new
from phasewalk.formats.scores.piece import clips_played, clips_to_vary
from phasewalk.formats.sources import CORPUS, SUFFIXES
from phasewalk.formats.wav import encode_wav
from phasewalk.osc.client import Client, NoDaemonError
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset
from phasewalk.variation import parameters
from phasewalk.variation.job import Job, Result
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import (
    AMOUNT,
    BARS,
    LOCK,
    MEASURES,
    RAW,
    ROLE,
    SCALE,
    SEED,
    STYLE,
    TAKES,
    assignments,
)
from phasewalk.variation.recipe import decode_recipe, follow_recipe
from phasewalk.variation.settings import METHOD, PARAMETERS, PUBLISHED, resolve

FILE_AND_CLIP = re.compile(
    rf"({CORPUS}[^:]+|.+?(?:{'|'.join(map(re.escape, SUFFIXES))})):(.+)", re.I
)


def _option(parameter: parameters.Parameter[Any]) -> Parameter:
    default = "" if parameter is SEED else f" Default: {parameter.default}."
    return Parameter(help=f"{parameter.help} Use {parameter.allowed}.{default}")


# Values stay text here, so that the parameter's own declaration checks them.
@Parameter(name="*")
@dataclass(frozen=True)
class Options:
    method: Annotated[str | None, _option(METHOD)] = None
    amount: Annotated[str | None, _option(AMOUNT)] = None
    takes: Annotated[str | None, _option(TAKES)] = None
    seed: Annotated[str | None, _option(SEED)] = None
    role: Annotated[str | None, _option(ROLE)] = None
    lock: Annotated[str | None, _option(LOCK)] = None
    bars: Annotated[str | None, _option(BARS)] = None
    measures: Annotated[str | None, _option(MEASURES)] = None
    style: Annotated[str | None, _option(STYLE)] = None
    preset: Annotated[str | None, Parameter(help="Start from a saved preset.")] = None
    recipe: Annotated[Path | None, Parameter(help="Make this take again, from its source.")] = None
    scale: Annotated[str | None, _option(SCALE)] = None
    raw: Annotated[bool | None, Parameter(help=RAW.help)] = None
    partners: Annotated[
        list[str],
        Parameter(
            name="--with",
            help="A second clip, as FILE or FILE:CLIP. Repeatable.",
            show_default=False,
        ),
    ] = field(default_factory=list)
    clip: Annotated[str | None, Parameter(help="Vary only this clip: its number or name.")] = None
    assigned: Annotated[
        list[str],
        Parameter(
            name="--set",
            help="KEY=VALUE, for any of `phasewalk parameters`. Repeatable.",
            show_default=False,
        ),
    ] = field(default_factory=list)
    wav: Annotated[bool, Parameter(help="Also write each take as audio.", show_default=False)] = (
        False
    )
    format: Annotated[
        api.Format | None, Parameter(help="Default: musicxml for a score, and otherwise midi.")
    ] = None
    out: Out = DEFAULT_OUT
    as_json: Json = False

    def values(self, base: Mapping[str, object]) -> dict[str, object]:
        """The parameters that were given, checked against what they override."""
        named = {p.name: getattr(self, p.name) for p in PARAMETERS if hasattr(self, p.name)}
        given = assignments(self.assigned) | {k: v for k, v in named.items() if v is not None}
        given = {**(load_preset(data_folder(), self.preset) if self.preset else {}), **given}
        if self.style and METHOD.name not in base:
            given.setdefault(METHOD.name, "improvise")
        if self.partners and METHOD.name not in base:
            given.setdefault(METHOD.name, "chimaera")
        settings = resolve({**base, **given})
        method = METHODS.get(settings[METHOD])
        unused = [p.name for p in PUBLISHED if p.name in given]
        if unused and not settings[RAW]:
            raise PhasewalkError(f"{unused[0]} belongs to the published methods. Add --raw.")
        if self.style and (self.partners or settings[RAW] or settings[METHOD] != "improvise"):
            raise PhasewalkError("--style is for improvise, with no --with or --raw. Drop one.")
        if self.partners and not (settings[RAW] or (method and method.partner)):
            raise PhasewalkError(
                f"{settings[METHOD]} uses no second clip. Drop --with, or use chimaera."
            )
        # One seed serves all the sources, so that one number repeats the whole run.
        return {name: settings.values[name] for name in (*given, *{SEED.name} - set(base))}


DEFAULTS = Options()


def vary(paths: Paths, /, *, options: Options = DEFAULTS) -> int:
    return write_takes(paths, options, run)


def send(paths: Paths, /, *, options: Options = DEFAULTS, port: Port = DEFAULT_PORT) -> int:
    with Client(port) as client:
        absent = False

        def ask(job: Job) -> Result:
            nonlocal absent
            # A folder must not wait for the same silence once for each file.
            if absent:
                raise NoDaemonError(port)
            try:
                return client.vary(job)
            except NoDaemonError:
                absent = True
                raise

        return write_takes(paths, options, ask)


def write_takes(paths: list[Path], options: Options, engine: Callable[[Job], Result]) -> int:
    recipe = api.read_recipe(options.recipe) if options.recipe else None
    values = options.values(recipe.settings if recipe else {})
    partners = [_partner(text) for text in options.partners]

    def takes_of(piece: api.Piece, clip: int | None, source: Source) -> _Written:
        job = api.job_for(piece, clip, partners, values)
        result = follow_recipe(recipe, job, engine) if recipe else engine(job)
        label = f"{source.path}: {piece.name}" if len(source.pieces) > 1 else str(source.path)
        return _write(piece, result, label, options.out / source.subfolder, options)

    def act(source: Source) -> Report:
        pieces = api.made_from(source.pieces, recipe) if recipe else source.pieces
        if options.clip is None and len(pieces) > 1:
            done = _each(pieces, lambda piece: takes_of(piece, None, source))
        else:
            piece, index = api.pick(source.pieces if options.clip else pieces, options.clip)
            done = takes_of(piece, None if index is None else index + 1, source)
        record = {"source": str(source.path), "takes": done.takes, "roles": done.roles}
        return Report([{**record, "remarks": done.remarks}], done.lines)

    return run_over(paths, act, options.as_json)


@dataclass
class _Written:
    takes: list[dict[str, object]] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def _each(pieces: Sequence[api.Piece], takes_of: Callable[[api.Piece], _Written]) -> _Written:
    """Most Sets have a clip that is empty or too plain to vary, which must not stop the rest."""
    done = _Written()
    for piece in pieces:
        try:
            if not any(clip.notes for clip in piece.clips):
                raise PhasewalkError("It has no notes.")
            one = takes_of(piece)
        except NoDaemonError:
            raise
        except PhasewalkError as error:
            remark = f"Skipped {piece.name}: {error}"
            one = _Written(remarks=[remark], lines=[remark])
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
        lines.append(f"  {take.method:<9}{take.change:>4.0%} changed  {path}")
        parents = decode_recipe(take.recipe).parents
        lines += [f"{'':<11}bars: {' '.join(bars)}" for bars in parents if len(bars) <= 32]
        figures = {"method": take.method, "seed": take.seed, "change": take.change}
        written: dict[str, object] = {"path": str(path), **figures}
        if options.wav:
            audio = encode_wav(clips_played(piece, take), result.roles)
            written["wav"] = str(write_new(path.parent, path.stem, ".wav", audio))
        takes.append(written | ({"parents": parents} if parents else {}))
    lines += [f"  {remark}" for remark in result.remarks]
    return _Written(takes, roles, list(result.remarks), lines)


def _partner(text: str) -> api.Piece:
    match = FILE_AND_CLIP.fullmatch(text)
    pieces = api.read_all(match[1] if match else text)
    if not any(piece.clips for piece in pieces):
        raise PhasewalkError(f"{text} has no notes. Give --with a file that has some.")
    if len(pieces) > 1 and not match:
        raise PhasewalkError(
            f"{text} holds {len(pieces)} separate pieces. Name a clip, as in --with {text}:1."
        )
    piece, index = api.pick(pieces, match[2] if match else None)
    return piece if index is None else api.read(clips_to_vary(piece)[index])
