"""Running a command over files and folders, so that one bad file costs only its own result."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.sources import (
    expand,
    flaws_in,
    flaws_remark,
    is_folder,
    read_file,
    recipe_in,
)
from phasewalk.music.clip import Piece

Record = dict[str, object]


class Source(NamedTuple):
    path: Path
    #: One for each work in the file, or for each clip of a Live Set.
    pieces: list[Piece]
    #: Where it lies below the folder that was given.
    subfolder: Path
    #: For a band of several files: all of them. `path` is the first.
    members: tuple[Path, ...] = ()
    #: How it was grouped with the other files.
    remarks: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.members or [self.path])) if self.path.name else "No file"


Found = tuple[Path, Source | PhasewalkError]


class Report(NamedTuple):
    """One source's result, for programs and for people."""

    records: list[Record]
    lines: list[str]


def run_over(
    paths: list[Path],
    act: Callable[[Source], Report],
    as_json: bool,
    read: Callable[[list[Path]], Iterable[Found]] | None = None,
) -> int:
    """Print each source's report, and return the exit status. `read` may group the files."""
    records: list[Record] = []
    status, joined = 0, " ".join(map(str, paths))
    if paths and os.path.lexists(joined) and not all(map(os.path.lexists, paths)):
        raise PhasewalkError(f'A name with spaces needs quotes. Write "{joined}".')
    for path, source in (read or sources_in)(paths):
        try:
            if isinstance(source, PhasewalkError):
                raise source
            report = act(source)
        except PhasewalkError as error:
            reason = str(error) if error is source else f"{getattr(source, 'label', path)}: {error}"
            print(one_line(reason), file=sys.stderr)
            report, status = Report([{"source": str(path), "error": reason}], []), 1
        records += report.records
        for line in [] if as_json else report.lines:
            print(one_line(line))
    if as_json:
        print(json.dumps(records, indent=2))
    return status


def sources_in(paths: Iterable[Path]) -> Iterator[Found]:
    for given in paths:
        try:
            files = expand(given)
        except PhasewalkError as error:
            yield given, error
            continue
        folder, found = is_folder(given), 0
        for path in files:
            try:
                pieces = read_file(path)
            except PhasewalkError as error:
                found += 1
                yield path, error
                continue
            if not (folder and recipe_in(pieces[0])):
                found += 1
                name_flaws(path, chain.from_iterable(map(flaws_in, pieces)))
                yield (
                    path,
                    Source(path, pieces, path.parent.relative_to(given) if folder else Path()),
                )
        if not found:
            reason = f"{given} has no music files besides takes. Give a folder that has, or a file."
            yield given, PhasewalkError(reason)


def name_flaws(path: str | Path, flaws: Iterable[str]) -> None:
    if remark := flaws_remark(path, flaws):
        print(one_line(remark), file=sys.stderr)
