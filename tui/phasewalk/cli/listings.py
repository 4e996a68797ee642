"""`clips` and `parameters`."""

from phasewalk.cli.options import Json, Paths
from phasewalk.cli.sources import Record, Report, Source, run_over
from phasewalk.errors import counted
from phasewalk.music.roles import detect_role
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import shown
from phasewalk.variation.plans import AUTO, AUTO_SUMMARY
from phasewalk.variation.settings import PARAMETERS


def clips(paths: Paths, /, *, as_json: Json = False) -> int:
    return run_over(paths, _list_clips, as_json)


def _list_clips(source: Source) -> Report:
    records: list[Record] = []
    lines = [f"{source.path}: {counted(len(source.piece.clips), 'clip')}"]
    for number, clip in enumerate(source.piece.clips, 1):
        role, notes = detect_role(clip).role, len(clip.notes)
        records.append(
            {
                "source": str(source.path),
                "clip": number,
                "name": clip.name,
                "role": role,
                "beats": clip.length,
                "notes": notes,
            }
        )
        size = f"{clip.length:>7.6g} beats {counted(notes, 'note'):>12}"
        lines.append(f"{number:>4}  {role:<7}{size}  {clip.name}")
    return Report(records, lines)


def parameters() -> None:
    print(f"Methods\n  {AUTO:<10}{AUTO_SUMMARY}.")
    for method in METHODS.values():
        print(f"  {method.name:<10}{method.summary}. Amount is {method.amount}.")
    print("\nParameters, with their defaults")
    for parameter in PARAMETERS:
        print(f"  {parameter.name}={shown(parameter.default)}")
        print(f"      {parameter.help} Use {parameter.allowed}.")
