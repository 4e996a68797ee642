"""`analyze`."""

import codecs
import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phasewalk.cli.options import Json, Paths
from phasewalk.cli.sources import name_flaws
from phasewalk.corpus.runs import run_files
from phasewalk.corpus.tasks import Request
from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.files import file_stem, write_new
from phasewalk.formats.sources import expand, is_folder, read_file
from phasewalk.music.clip import Piece
from phasewalk.parameters import MEASURES, assignments
from phasewalk.report import chord_table, figures, page, tables, text
from phasewalk.report.analysis import Record
from phasewalk.report.fingerprint import distance
from phasewalk.report.notation import annotated_musicxml
from phasewalk.report.parameters import SEED, STYLE, analysis_settings
from phasewalk.store.styles import style_or_none

LABEL_WIDTH, LEAST_WIDTH, MOST_ALIKE = 13, 25, 20
#: What only the figures, the notation and the CSV of notes need.
BULK = ("rows", "line", "work")


@Parameter(name="*")
@dataclass(frozen=True)
class Options:
    clip: Annotated[str | None, Parameter(help="Only this clip: its number or name.")] = None
    measures: Annotated[str | None, Parameter(help="Only these bars, such as 17-24.")] = None
    style: Annotated[str | None, Parameter(help=STYLE.help)] = None
    seed: Annotated[str | None, Parameter(help=SEED.help)] = None
    assigned: Annotated[
        list[str], Parameter(name="--set", help="KEY=VALUE. Repeatable.", show_default=False)
    ] = field(default_factory=list)
    like: Annotated[Path | None, Parameter(help="Rank by likeness of motion to this file.")] = None
    estimates: Annotated[
        bool, Parameter(help="Also show the sieves, and how orderly each voice is.", negative="")
    ] = False
    as_json: Json = False
    csv: Annotated[Path | None, Parameter(help="Write a row for each piece to this file.")] = None
    chords_csv: Annotated[Path | None, Parameter(help="Write the chords, bar by bar.")] = None
    notes_csv: Annotated[Path | None, Parameter(help="Write a row for each note.")] = None
    html: Annotated[Path | None, Parameter(help="Write one self-contained page.")] = None
    svg: Annotated[Path | None, Parameter(help="Write the figures into this folder.")] = None
    musicxml: Annotated[
        Path | None, Parameter(help="Write each score with its analysis into this folder.")
    ] = None
    romantext: Annotated[
        Path | None, Parameter(help="Write each piece's numerals into this folder.")
    ] = None
    scheduler: Annotated[str | None, Parameter(help="A Dask scheduler's address.")] = None

    def request(self) -> Request:
        named = {MEASURES.name: self.measures, STYLE.name: self.style, SEED.name: self.seed}
        given = assignments(self.assigned) | {k: v for k, v in named.items() if v is not None}
        settings = analysis_settings(given)
        style = style_or_none(settings[STYLE])
        return Request(settings, style, self.clip, estimates=self.estimates or self.as_json)


DEFAULTS = Options()


def analyze(paths: Paths, /, *, options: Options = DEFAULTS) -> int:
    request = options.request()
    model = _fingerprint_of(options.like) if options.like else None
    records, sections, notes = list[Record](), list[str](), list[bytes]()
    chords, failed = list[bytes](), False
    for record in _records(paths, request, options.scheduler):
        if model and record.get("fingerprint"):
            record["distance"] = distance(model, record["fingerprint"])
        if options.html:
            in_full = len(sections) < page.MOST_IN_FULL and "error" not in record
            piece = _piece_of(record) if in_full else None
            sections.append(page.section_of(record, piece, options.estimates))
        if "error" in record:
            print(one_line(text.error_of(record)), file=sys.stderr)
        else:
            notes += [tables.encode_rows(tables.note_rows(record))] if options.notes_csv else []
            if options.chords_csv:
                chords.append(tables.encode_rows(tables.harmony_rows(record)))
            for picture in figures.pictures(record) if options.svg else ():
                name = f"{_stem(record)}-{picture.name}.svg"
                _write(Path(options.svg or "", name), picture.svg.encode("utf-8"))
            failed |= not _export(record, options)
        records.append({key: value for key, value in record.items() if key not in BULK})
    if model:
        records.sort(key=lambda record: record.get("distance", 2))
    if analysed := [record for record in records if "error" not in record]:
        _write_for_all(records, sections, notes, chords, options)
    if options.as_json:
        print(json.dumps(records, indent=2))
    else:
        _show(analysed, options)
    return int(failed or any("error" in record for record in records))


def _write_for_all(
    records: list[Record],
    sections: list[str],
    notes: list[bytes],
    chords: list[bytes],
    options: Options,
) -> None:
    # The mark at the start is what makes Excel read UTF-8.
    if options.csv:
        rows = [tables.PIECE_HEADING, *map(tables.piece_row, records)]
        _write(options.csv, codecs.BOM_UTF8 + tables.encode_rows(rows))
    for path, heading, pieces in (
        (options.notes_csv, tables.NOTE_HEADING, notes),
        (options.chords_csv, tables.CHORD_HEADING, chords),
    ):
        if path:
            _write(path, b"".join([codecs.BOM_UTF8, tables.encode_rows([heading]), *pieces]))
    if options.html:
        _write(options.html, page.page_of(sections))


def _records(paths: Sequence[Path], request: Request, scheduler: str | None) -> Iterator[Record]:
    named = [(given, expand(given)) for given in paths]
    files = [
        (path, replace(request, skip_takes=is_folder(given)))
        for given, found in named
        for path in found
    ]
    done: Iterable[list[Record]] = run_files(files, scheduler)
    if len(files) > 1 and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        done = track(done, "Analysing", len(files), console=Console(stderr=True), transient=True)
    with_music = set[Path]()
    for records in done:
        for first in records[:1]:
            with_music.add(Path(first["source"]))
            name_flaws(first["source"], (f for each in records for f in each.get("flaws", ())))
        yield from records
    for given, found in named:
        if with_music.isdisjoint(found):
            reason = f"{given} has no music files besides takes. Give a folder that has, or a file."
            yield {"source": str(given), "error": reason}


_pieces_in = lru_cache(maxsize=1)(read_file)


def _piece_of(record: Record) -> Piece:
    """Read again, since a record may come from another process or an earlier run."""
    return _pieces_in(Path(record["source"]))[record["work"]]


def _stem(record: Record) -> str:
    return file_stem("-".join([*text.corpus_folders(record), record["name"]]))


def _export(record: Record, options: Options) -> bool:
    """Whether all that was asked for could be written."""
    stem = _stem(record)
    try:
        if options.romantext:
            from phasewalk.report.annotation import roman_text

            if not record["tonal"].get("chords"):
                raise PhasewalkError(
                    f"It has no numerals for --romantext. {record['tonal']['remarks'][0]}"
                )
            _write(
                options.romantext / f"{stem}.rntxt",
                roman_text(_piece_of(record), record).encode("utf-8"),
            )
        if options.musicxml:
            if not record["range"]:
                raise PhasewalkError("It has only drums, so nothing to mark. Drop --musicxml.")
            _write(
                options.musicxml / f"{stem}-analysis.musicxml",
                annotated_musicxml(_piece_of(record), record),
            )
    except PhasewalkError as error:
        print(one_line(f"{text.title_of(record)}: {error}"), file=sys.stderr)
        return False
    return True


def _fingerprint_of(path: Path) -> list[float]:
    record = next(_records([path], Request(analysis_settings({})), None), {})
    if not record.get("fingerprint"):
        raise PhasewalkError(record.get("error", f"{path} has too few pitches. Give a longer one."))
    return list(record["fingerprint"])


def _write(path: Path, data: bytes) -> None:
    written = write_new(path.parent, path.stem, path.suffix, data)
    print(one_line(f"Wrote {written}"), file=sys.stderr)


def _show(records: list[Record], options: Options) -> None:
    like = options.like
    ranked = [record for record in records if "distance" in record][:MOST_ALIKE]
    for record in ranked:
        print(one_line(f"{record['distance']:.3f}  {record['name']}  {text.source_of(record)}"))
    if like and ranked:
        print(one_line(f"The nearest make good partners for a chimaera: vary {like} --with FILE"))
    for record in () if ranked else records:
        print(one_line(f"{text.title_of(record)}: {text.headline(record)}"))
        if len(records) == 1:
            _show_lines(text.summary(record))
            _show_chords(record)
            _show_lines(text.estimate_lines(record) if options.estimates else ())
    if records:
        whose = "hashes in --json" if len(records) > 1 else records[0]["input"]
        print(one_line(text.provenance({**records[0], "input": whose})))


def _show_lines(lines: Iterable[tuple[str, str]]) -> None:
    for label, line in lines:
        _show_wrapped(f"  {label:<{LABEL_WIDTH}}", line)


def _show_chords(record: Record) -> None:
    """The last column wraps."""
    table = [chord_table.HEADING, *chord_table.chord_cells(record)]
    if len(table) < 2:
        return
    widths = [max(map(len, column)) for column in zip(*table, strict=True)][:-1]
    print()
    for *cells, remarks in table:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        _show_wrapped(f"  {'  '.join(padded)}  ", remarks)
    _show_wrapped("  ", chord_table.READING)
    print()


def _show_wrapped(opening: str, line: str) -> None:
    width = max(shutil.get_terminal_size().columns, len(opening) + LEAST_WIDTH)
    wrapper = textwrap.TextWrapper(width, opening, " " * len(opening), break_on_hyphens=False)
    print(wrapper.fill(one_line(line)) or opening.rstrip())
