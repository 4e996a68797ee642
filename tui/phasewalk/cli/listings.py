"""`clips` and `parameters`."""

from phasewalk.cli.options import Json, Paths
from phasewalk.cli.sources import Record, Report, Source, run_over
from phasewalk.errors import counted
from phasewalk.features.roles import detect_role
from phasewalk.formats.live_sets import SetPiece
from phasewalk.formats.scores.piece import Unread
from phasewalk.parameters import shown
from phasewalk.variation.methods import METHODS
from phasewalk.variation.settings import PARAMETERS


def clips(paths: Paths, /, *, as_json: Json = False) -> int:
    return run_over(paths, _list_clips, as_json)


def _list_clips(source: Source) -> Report:
    records: list[Record] = []
    found = [(piece, clip) for piece in source.pieces for clip in piece.clips]
    lines = [f"{source.path}: {counted(len(found), 'clip') if found else '0 clips (no notes)'}"]
    for number, (piece, clip) in enumerate(found, 1):
        where = {"work": piece.name} if len(source.pieces) > 1 else {}
        if isinstance(piece, SetPiece):
            where = {"track": piece.track, "view": piece.view}
        role, notes = detect_role(clip).role, len(clip.notes)
        records.append(
            {
                "source": str(source.path),
                "clip": number,
                "name": clip.name,
                "role": role,
                "beats": clip.length,
                "notes": notes,
                **where,
            }
        )
        size = f"{clip.length:>7.6g} beats {counted(notes, 'note'):>12}"
        aside = ", ".join(text for text in where.values() if text != clip.name)
        lines.append(f"{number:>4}  {role:<7}{size}  {clip.name}{f' ({aside})' if aside else ''}")
    for piece in source.pieces:
        if isinstance(piece, Unread):
            records.append({"source": str(source.path), "work": piece.name, "error": piece.reason})
            lines.append(f"Skipped {piece.name}: {piece.reason}")
    return Report(records, lines)


def parameters() -> None:
    print("Methods")
    for method in METHODS.values():
        print(f"  {method.name:<12}{method.summary}. Amount is {method.amount}.")
    print("\nParameters, with their defaults")
    for parameter in PARAMETERS:
        print(f"  {parameter.name}={shown(parameter.default)}")
        print(f"      {parameter.help} Use {parameter.allowed}.")
