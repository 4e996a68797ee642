"""`clips` and `parameters`."""

import dataclasses
from functools import partial

from msgspec.structs import replace

from phasewalk.cli.bands import bands_in
from phasewalk.cli.options import Json, Paths, Roles, Together
from phasewalk.cli.sources import Record, Report, Source, run_over
from phasewalk.compose.methods import METHODS
from phasewalk.errors import counted
from phasewalk.formats.scores.piece import Unread
from phasewalk.formats.set_piece import SetPiece
from phasewalk.music.clip import Piece
from phasewalk.parameters import SEED, Settings, shown, with_roles_apart
from phasewalk.preparation.choosing import clips_named
from phasewalk.preparation.understanding import understand
from phasewalk.report.parameters import ANALYSIS
from phasewalk.variation.hearing import request_for
from phasewalk.variation.job import Job
from phasewalk.variation.settings import MUSICAL, PUBLISHED, resolve

#: A Set with more clips than this has each listed without its band, which keeps the time linear.
MOST_WITH_BANDS = 200


def clips(
    paths: Paths, /, *, role: Roles = None, together: Together = None, as_json: Json = False
) -> int:
    settings = resolve(with_roles_apart({"role": role}))
    read = partial(bands_in, together=bool(together), by_default=False)
    return run_over(paths, partial(_list_clips, settings), as_json, read)


def _describe(source: Source, piece: Piece, settings: Settings, first: int) -> Report:
    """`first` is the number of the piece's first clip."""
    where = {"work": piece.name} if len(source.pieces) > 1 else {}
    job = Job(piece.clips, tuple(range(len(piece.clips))), (), {})
    if isinstance(piece, SetPiece):
        where = {"track": piece.track, "view": piece.view}
        job = replace(job, band=piece.band() if len(source.pieces) <= MOST_WITH_BANDS else ())
    request = request_for(job, settings)
    if len(source.pieces) > 1:
        # A name is meant for the one piece that has it.
        named = {k: v for k, v in request.roles.items() if clips_named(k, piece.clips)}
        request = dataclasses.replace(request, roles=named)
    understood, loop = understand([*job.clips, *job.band], request)
    records, lines = list[Record](), list[str]()
    for number, (clip, own) in enumerate(zip(piece.clips, understood, strict=False), first):
        records.append(
            {
                "source": str(source.path),
                "clip": number,
                "name": clip.name,
                "role": own.role,
                "beats": clip.length,
                "notes": len(clip.notes),
                "loop": {"start": loop.start, "beats": loop.length},
                "tied_to": [first + n for n in own.tied_to if n < len(piece.clips)],
                "findings": list(own.findings),
                **where,
            }
        )
        size = f"{clip.length:>7.6g} beats {counted(len(clip.notes), 'note'):>12}"
        aside = ", ".join(text for text in where.values() if text != clip.name)
        name = f"{clip.name}{f' ({aside})' if aside else ''}"
        lines.append(f"{number:>4}  {own.role:<7}{size}  {name}")
        lines += [f"{'':<13}{finding}" for finding in own.findings]
    if not loop.is_whole or len(source.pieces) == 1:
        lines.append(f"{'':<6}The loop is {loop.words}.")
    return Report(records, lines)


def _list_clips(settings: Settings, source: Source) -> Report:
    records, count = list[Record](), sum(len(piece.clips) for piece in source.pieces)
    heading = f"{source.label}: {counted(count, 'clip') if count else '0 clips (no notes)'}"
    lines = [*source.remarks, heading]
    for piece in (piece for piece in source.pieces if piece.clips):
        described = _describe(source, piece, settings, len(records) + 1)
        records += described.records
        lines += described.lines
    for piece in source.pieces:
        if isinstance(piece, Unread):
            records.append({"source": str(source.path), "work": piece.name, "error": piece.reason})
            lines.append(f"Skipped {piece.name}: {piece.reason}")
    return Report(records, lines)


def parameters() -> None:
    print("Methods")
    for method in METHODS.values():
        print(f"  {method.name:<12}{method.summary}. Amount is {method.amount}.")
    groups = {"Parameters": MUSICAL, "For --raw": PUBLISHED, "For analyze": ANALYSIS}
    for heading, declared in groups.items():
        print(f"\n{heading}, with their defaults")
        for parameter in declared:
            default = " (drawn)" if parameter is SEED else f"={shown(parameter.default)}"
            print(f"  {parameter.name}{default}")
            print(f"      {parameter.help} Use {parameter.allowed}.")
