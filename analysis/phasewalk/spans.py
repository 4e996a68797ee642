"""From what a user types, such as `A.mid:1-2`, to the bars that a comp joins."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from phasewalk.errors import PhasewalkError, counted
from phasewalk.formats.comps import Span, bar_lines_of
from phasewalk.formats.files import with_home
from phasewalk.formats.scores.numbering import bar_numbers
from phasewalk.formats.scores.piece import check_read, clips_played
from phasewalk.formats.sources import FILE_AND_CLIP, SET_SUFFIXES, is_folder, recipe_in
from phasewalk.jobs import NOTHING
from phasewalk.music.clip import Piece
from phasewalk.music.scene import written_out
from phasewalk.music.take import Take
from phasewalk.parameters import bar_range
from phasewalk.pieces import Source, pick, read_all

#: Text, a whole source, or a source and its bars.
Asked: TypeAlias = "Source | Take | tuple[Source | Take, str | int]"
MOST_SPANS = 1000
BARS = re.compile(r"[\d\s,.\u2013-]*")
EXAMPLE = "as in A.mid:1-2 B.mid:3-4"
#: What a take's file has after its source's name.
TAKE_SUFFIX = re.compile(r"-[a-z]+-\d+-\d+( \(\d+\))?(?=$|-)|-comp( \(\d+\))?$")


def split_span(text: str) -> tuple[str, str | None, str | None]:
    r"""The file, the clip and the bars.

    >>> split_span(r"C:\Takes\A.mid:1-2"), split_span("C:A.mid")
    (('C:\\Takes\\A.mid', None, '1-2'), ('C:A.mid', None, None))
    >>> split_span("Song.als:Bass:3"), split_span("Song.als:3")
    (('Song.als', 'Bass', '3'), ('Song.als', '3', None))
    """
    if os.path.lexists(with_home(text)):
        return text, None, None
    head, colon, tail = text.rpartition(":")
    is_a_clip = head.lower().endswith(SET_SUFFIXES[0]) and tail.isdecimal()
    has_bars = bool(colon and head and BARS.fullmatch(tail)) and not is_a_clip
    rest, bars = (head, tail) if has_bars else (text, None)
    named = FILE_AND_CLIP.fullmatch(rest)
    return (named[1], named[2], bars) if named else (rest, None, bars)


def spans_of(asked: Sequence[Asked]) -> list[Span]:
    """In the order given. A source that is named several times is read once."""
    if not asked:
        raise PhasewalkError(f"No bars were named. Give files and their bars, {EXAMPLE}.")
    _check_count(len(asked))
    spans: list[Span] = []
    files: dict[str, list[Piece]] = {}
    others: dict[int, Piece] = {}
    for each in asked:
        source, bars = _source_and_bars(each)
        if isinstance(source, str | os.PathLike):
            path, clip, typed = split_span(os.fspath(source))
            if path not in files:
                files[path] = _read(path)
            piece, bars = _piece_in(files[path], path, clip), typed if bars is None else bars
            label = path if clip is None else f"{path}:{clip}"
        else:
            if id(source) not in others:
                others[id(source)] = _piece_of(source)
            piece = others[id(source)]
            label = piece.name or "The clip"
        spans += _spans_in(piece, bars, label)
        _check_count(len(spans))
    return spans


def _check_count(count: int) -> None:
    if count > MOST_SPANS:
        raise PhasewalkError(f"A comp joins up to {MOST_SPANS:,} spans. Give fewer.")


def _source_and_bars(asked: Asked) -> "tuple[Source | Take, str | None]":
    if not isinstance(asked, tuple):
        return asked, None
    if len(asked) != 2 or not isinstance(asked[1], str | int):
        raise PhasewalkError('A span is a source and its bars. Give one such as (take, "1-2").')
    return asked[0], str(asked[1])


def _read(path: str) -> list[Piece]:
    if "\0" in path or (BARS.fullmatch(path) and not os.path.lexists(path)):
        raise PhasewalkError(f"{path!r} is no file. Put bars after a file and a colon, {EXAMPLE}.")
    if is_folder(with_home(path)) or "*" in Path(path).name:
        raise PhasewalkError(f"{path} is not one file. Name each file with its bars, {EXAMPLE}.")
    return read_all(path)


def _piece_in(pieces: Sequence[Piece], path: str, clip: str | None) -> Piece:
    if clip is None and len(pieces) > 1:
        raise PhasewalkError(
            f"{path} holds {len(pieces)} separate pieces. "
            f"Name a clip before the bars, as in {path}:1:1-2."
        )
    if clip is not None and len(pieces) == 1 and not path.lower().endswith(SET_SUFFIXES):
        raise PhasewalkError(f"{clip!r} is not bars of {path}. Give numbers, {EXAMPLE}.")
    return pick(pieces, clip)[0]


def _piece_of(source: "Source | Take") -> Piece:
    if isinstance(source, Take):
        piece = Piece(source.parts[0].clip.name, tuple(clips_played(NOTHING, source)))
    else:
        piece = pick(read_all(source), None)[0]
    is_plain = type(piece) is Piece and piece.clips
    return Piece(piece.name, tuple(written_out(piece.clips))) if is_plain else piece


def _spans_in(piece: Piece, bars: str | None, label: str) -> list[Span]:
    check_read(piece)
    if not any(c.start <= n.start < c.end and not n.mute for c in piece.clips for n in c.notes):
        raise PhasewalkError(f"{label} has no notes. Give a file that has some.")
    count = len(bar_lines_of(piece)) - 1
    if bars is None:
        return [Span(piece, 0, count, label)]
    numbers, items = bar_numbers(piece) or range(1, count + 1), bars.split(",")
    _check_count(len(items))
    low, high = min(numbers), max(numbers)
    spans = []
    for item in (item.strip() for item in items):
        try:
            first, last = bar_range(item.removesuffix("-"))
        except ValueError:
            raise PhasewalkError(
                f"{item[:20]!r} is not bars of {label}. Give a bar from {low} to {high}, "
                "or a first and a later one, as in 3 or 1-2."
            ) from None
        last = max(last, high) if item.endswith("-") else last
        chosen = [bar for bar, number in enumerate(numbers) if first <= number <= last]
        if first < low or last > high or not chosen:
            missing = last if last > high >= first >= low else first
            raise PhasewalkError(
                f"{label} has no bar {missing}. "
                f"It has {counted(count, 'bar')}: choose from {low} to {high}."
            )
        spans.append(Span(piece, chosen[0], chosen[-1] + 1, label))
    return spans


def comp_name(spans: Sequence[Span]) -> str:
    """The name of the first piece or, if that is a take or a comp, of its source."""
    piece = spans[0].piece
    is_ours = recipe_in(piece) or "-comp" in piece.name
    return TAKE_SUFFIX.sub("", piece.name) if is_ours else piece.name
