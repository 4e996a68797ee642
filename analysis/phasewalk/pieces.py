"""From the sources and clips that a user names to pieces."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.formats.bands import band_name, join
from phasewalk.formats.set_piece import SetPiece
from phasewalk.formats.sources import expand, is_folder, read_file, recipe_in
from phasewalk.music.checks import check_clip
from phasewalk.music.clip import Clip, Piece

if TYPE_CHECKING:
    from music21.stream import Stream

Source: TypeAlias = "str | Path | Piece | Clip | Stream[Any] | list[Any] | tuple[Any, ...]"
#: One clip or several, each by its name or its number from 1.
Wanted: TypeAlias = int | str | Sequence[int | str] | None
NO_NOTES = "The file has no notes. Export a track that has some."


def read(source: Source, clip: int | str | None = None) -> Piece:
    """The piece in a file or, where it has several, the one that holds `clip`."""
    return pick(read_all(source), clip)[0]


def read_all(source: Source) -> list[Piece]:
    """A piece for each work in a file, folder or corpus name, and for each clip of a Live Set.

    A clip becomes a piece of one clip, and a list of sources becomes one band.
    """
    if isinstance(source, list | tuple):
        return [_as_one_band(source)]
    if isinstance(source, Clip):
        source = Piece(source.name, (source,))
    if isinstance(source, Piece):
        # Each format's own kind of piece was checked as it was read.
        for clip in source.clips if type(source) is Piece else ():
            check_clip(clip)
        return [source]
    if not isinstance(source, str | PathLike):
        from phasewalk.formats.scores.parsing import read_stream

        return read_stream(source)
    return [piece for piece, _ in pieces_at(source)]


def _as_one_band(sources: Sequence[Source]) -> Piece:
    pieces = [piece for piece in map(read, sources) if any(clip.notes for clip in piece.clips)]
    if not pieces:
        raise PhasewalkError(NO_NOTES)
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    return join(pieces, band_name(paths) if paths else "band") if len(pieces) > 1 else pieces[0]


def originals_in(source: Source) -> list[Piece]:
    """As `read_all`, but the takes in a folder are left out, as the commands leave them."""
    is_library = isinstance(source, str | Path) and is_folder(source)
    return [piece for piece in read_all(source) if not (is_library and recipe_in(piece))]


def pieces_at(source: str | Path) -> list[tuple[Piece, Path]]:
    """Each piece in a file, folder or corpus name, with the file that holds it."""
    paths = expand(source)
    if not paths:
        raise PhasewalkError(f"{source} has no music files. Give a folder that has, or a file.")
    return [(piece, path) for path in paths for piece in read_file(path)]


def listed(sources: "Sequence[Source] | Source") -> Sequence[Source]:
    """A lone path or Stream can be iterated too, by letters or by parts, but is one source."""
    lone = isinstance(sources, str | PathLike | Piece | Clip) or hasattr(sources, "flatten")
    return [cast(Source, sources)] if lone else cast(Sequence[Source], sources)


def pick(pieces: Sequence[Piece], wanted: int | str | None) -> tuple[Piece, int | None]:
    """The piece that holds the clip with this name or number, and the clip's index in it.

    Numbers run from 1 through all the pieces. With no clip wanted, there must be only one piece.
    """
    if wanted is None:
        if len(pieces) > 1:
            raise PhasewalkError(
                f"The source holds {len(pieces)} separate pieces. "
                "Pick a clip, as `phasewalk clips` lists them."
            )
        return pieces[0], None
    text = str(wanted).strip()
    places = [(piece, index) for piece in pieces for index in range(len(piece.clips))]
    if not places:
        raise PhasewalkError(NO_NOTES)
    numbered = {str(number): place for number, place in enumerate(places, 1)}
    if text in numbered:
        return numbered[text]
    matches = [(p, n) for p, n in places if p.clips[n].name.casefold() == text.casefold()]
    matches = matches or [
        (p, n) for p, n in places if p.clips[n].track.casefold() == text.casefold() != ""
    ]
    if len(matches) == 1:
        return matches[0]
    problem = "several clips are" if matches else "no clip is"
    names = ", ".join(f"{number} for {p.clips[n].name}" for number, (p, n) in numbered.items())
    numbers = f"a number from 1 to {len(places)}, as `phasewalk clips` lists them"
    raise PhasewalkError(
        f"In {pieces[0].name if len(pieces) == 1 else 'this file'}, {problem} called {text!r}. "
        f"Give {names if len(names) <= 100 else numbers}."
    )


def pick_all(pieces: Sequence[Piece], wanted: Wanted) -> tuple[Piece, list[int]]:
    """As `pick`, for several clips. Those of a Live Set become one piece, with their band."""
    words = [wanted] if isinstance(wanted, int | str) else list(wanted or ())
    places = [pick(pieces, word) for word in words] or [pick(pieces, None)]
    first, indexes = places[0][0], [index for _, index in places if index is not None]
    if all(piece is first for piece, _ in places):
        return first, indexes
    chosen = list({id(piece): piece for piece, _ in places if isinstance(piece, SetPiece)}.values())
    if not isinstance(first, SetPiece) or len({piece.track for piece in chosen}) < len(chosen):
        raise PhasewalkError("Those clips do not sound together. Pick clips of one piece or scene.")
    tracks = {piece.track for piece in chosen}
    others = tuple(clip for clip in first.band() if clip.name not in tracks)
    clips = tuple(piece.clips[0] for piece in chosen)
    return replace(first, clips=clips, band=lambda: others), []
