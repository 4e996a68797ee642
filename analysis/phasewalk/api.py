"""Phasewalk from Python.

from phasewalk import api

piece = api.read("loop.mid")
for take in api.vary(piece, method="rotate", amount=0.5, seed=7).takes:
    print(api.save(piece, take, "takes"), take.change)
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import file_stem, read_bytes, write_new
from phasewalk.formats.midi import MidiPiece
from phasewalk.formats.midi_writer import encode_clips, encode_take
from phasewalk.formats.scores.piece import ScorePiece, clips_played, clips_to_vary
from phasewalk.formats.sources import expand, read_file, recipe_in
from phasewalk.music.clip import Clip, Metre, Note, Piece
from phasewalk.music.series import Series, constant_rate, event_list, variable_rate
from phasewalk.music.table import Floats
from phasewalk.music.take import Take
from phasewalk.report.analysis import Record, analyse
from phasewalk.report.parameters import analysis_settings
from phasewalk.store.styles import load_style, place_for_style, save_style
from phasewalk.variation import pipeline
from phasewalk.variation import style as styles
from phasewalk.variation.job import Job, Progress, Result
from phasewalk.variation.parameters import MEASURES
from phasewalk.variation.recipe import Recipe, clip_hash, decode_recipe, follow_recipe

if TYPE_CHECKING:
    from music21.stream import Score, Stream

__all__ = [
    "Clip",
    "Metre",
    "Note",
    "PhasewalkError",
    "Piece",
    "Result",
    "Take",
    "analyze",
    "as_stream",
    "constant_rate",
    "event_list",
    "learn",
    "read",
    "read_all",
    "rebuild",
    "save",
    "surprise",
    "transform",
    "variable_rate",
    "vary",
    "vary_stream",
]

Source: TypeAlias = "str | Path | Piece | Clip | Stream[Any]"
Format = Literal["midi", "musicxml"]


def read(source: Source, clip: int | str | None = None) -> Piece:
    """The piece in a file or, where it has several, the one that holds `clip`."""
    return pick(read_all(source), clip)[0]


def read_all(source: Source) -> list[Piece]:
    """A piece for each work in a file, folder or corpus name, and for each clip of a Live Set.

    A clip becomes a piece of one clip.
    """
    if isinstance(source, Clip):
        return [Piece(source.name, (source,))]
    if isinstance(source, Piece):
        return [source]
    if not isinstance(source, str | PathLike):
        from phasewalk.formats.scores.parsing import read_stream

        return read_stream(source)
    paths = expand(source)
    if not paths:
        raise PhasewalkError(f"{source} has no music files. Give a folder that has, or a file.")
    return [piece for path in paths for piece in read_file(path)]


def vary(
    source: Source,
    *,
    clip: int | str | None = None,
    partners: Sequence[Source] = (),
    settings: Mapping[str, object] | None = None,
    **values: object,
) -> Result:
    """Takes of a file, piece or clip.

    `clip` picks one of a piece's clips, by name or by number from 1. `partners` are for a
    chimaera. Parameters go as keywords or, for names with a dot, in `settings`.
    """
    return run(job_for(source, clip, partners, {**(settings or {}), **values}))


def vary_stream(source: Source, **arguments: Any) -> "list[Score]":
    """The takes of a music21 Stream or a score file, as Scores. The arguments are `vary`'s."""
    pieces = read_all(source)
    piece, index = pick(pieces, arguments.pop("clip", None))
    result = vary(piece, clip=None if index is None else index + 1, **arguments)
    return [as_stream(piece, take) for take in result.takes]


def as_stream(source: Source, take: Take) -> "Score":
    """A take of a score, as an edited copy of that score."""
    from phasewalk.formats.scores.writing import take_as_score

    return take_as_score(_score(_source_of(source, take)), take)


def rebuild(
    source: Source, recipe: str | Path | Take, *, partners: Sequence[Source] = (), **values: object
) -> Result:
    """The take that a recipe describes. `recipe` is a take, or the path of one or of its JSON.

    With other sources, or with values that override the recipe's, all the takes come back.
    """
    followed, pieces = read_recipe(recipe), read_all(source)
    piece = pick(made_from(pieces, followed), None)[0]
    return follow_recipe(followed, job_for(piece, None, partners, values), run)


def made_from(pieces: Sequence[Piece], recipe: Recipe) -> Sequence[Piece]:
    """The one piece that the recipe was made from. All of them, if it is none of these."""
    if len(pieces) == 1:
        return pieces
    found = [p for p in pieces if tuple(map(clip_hash, clips_to_vary(p))) == recipe.sources]
    return found[:1] or pieces


def read_recipe(recipe: str | Path | Take) -> Recipe:
    if isinstance(recipe, Take):
        return decode_recipe(recipe.recipe)
    path = Path(recipe)
    is_json = path.suffix.lower() == ".json"
    text = (
        read_bytes(path, 1_000_000).decode("utf-8-sig", "replace")
        if is_json
        else recipe_in(read_all(path)[0])
    )
    if text is None:
        raise PhasewalkError(f"{path} carries no recipe. Give a take as Phasewalk saved it.")
    return decode_recipe(text)


def transform(
    source: Source,
    *,
    clip: int | str | None = None,
    partners: Sequence[Source] = (),
    settings: Mapping[str, object] | None = None,
    **values: object,
) -> list[Series]:
    """The series that a published method makes of one clip, before any sieve: one for each take.

    Each maps the transformed components' names to arrays. The arguments are those of `vary`.
    """
    job = job_for(source, clip, partners, {**(settings or {}), **values})
    if len(job.varied) > 1:
        raise PhasewalkError(f"The piece has {len(job.varied)} clips. Pick one with `clip`.")
    return [series for (series,) in pipeline.raw_series(job)]


def learn(sources: Sequence[Source], name: str, *, replace: bool = False) -> None:
    """Learn a style from files, pieces or clips, and store it under a name."""
    place_for_style(name, replace=replace)
    pieces = [piece for source in sources for piece in read_all(source) if piece.clips]
    save_style(name, styles.learn(pieces), replace=replace)


def analyze(
    source: Source, *, clip: int | str | None = None, style: str | None = None, **values: object
) -> Record:
    """The analysis of a piece or of one of its clips, as plain lists, numbers and text."""
    piece, index = pick(read_all(source), clip)
    clips = piece.clips if index is None else (piece.clips[index],)
    settings = analysis_settings({**values, "style": style})
    learned = None if style is None else load_style(style)
    return analyse(piece.name, clips, piece.printed_bars(), settings, learned)


def surprise(clip: Clip, style: str | None = None) -> Floats:
    """Each note's surprise in bits, from the notes before it and a style, if one is named.

    Notes that do not play get NaN.
    """
    return styles.surprises(clip, None if style is None else load_style(style))


def run(job: Job, progress: Progress = lambda _: None) -> Result:
    """The pipeline, with the user's styles."""
    return pipeline.run(job, progress, load_style)


def save(source: Source, take: Take, folder: str | Path, format: Format | None = None) -> Path:
    """Write a take of `source` as a new file in the folder, and return its path.

    Unless `format` says, a score's take is MusicXML if it has the score's length. All else is MIDI.
    """
    piece, suffix = _source_of(source, take), ".mid"
    if format not in (None, "midi", "musicxml"):
        raise PhasewalkError(f"{format!r} is not a format. Use midi or musicxml.")
    if format == "musicxml" or (not format and isinstance(piece, ScorePiece) and piece.fits(take)):
        from phasewalk.formats.scores.writing import encode_score

        data, suffix = encode_score(_score(piece), take), ".musicxml"
    elif isinstance(piece, MidiPiece):
        data = encode_take(piece, take)
    else:
        data = encode_clips(clips_played(piece, take), recipe=take.recipe)
    stem = f"{file_stem(piece.name)}-{take.method}-{take.seed}-{decode_recipe(take.recipe).take}"
    return write_new(Path(folder), stem, suffix, data)


def _source_of(source: Source, take: Take) -> Piece:
    return pick(made_from(read_all(source), decode_recipe(take.recipe)), None)[0]


def _score(piece: Piece) -> ScorePiece:
    if not isinstance(piece, ScorePiece):
        raise PhasewalkError("Only a score's takes can be notation. Use --format midi.")
    return piece


def job_for(
    source: Source, clip: int | str | None, partners: Sequence[Source], values: Mapping[str, object]
) -> Job:
    piece, index = pick(read_all(source), clip)
    if not any(clip.notes for clip in piece.clips):
        raise PhasewalkError("The file has no notes. Export a track that has some.")
    varied = range(len(piece.clips)) if index is None else [index]
    if isinstance(piece, ScorePiece) and MEASURES.name in values:
        values = {**values, MEASURES.name: piece.counted_bars(str(values[MEASURES.name]))}
    others = tuple(clips_to_vary(read(partner)) for partner in partners)
    return Job(clips_to_vary(piece), tuple(varied), others, values)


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
        raise PhasewalkError("The file has no notes. Export a track that has some.")
    numbered = {str(number): place for number, place in enumerate(places, 1)}
    if text in numbered:
        return numbered[text]
    matches = [(p, n) for p, n in places if p.clips[n].name.casefold() == text.casefold()]
    if len(matches) == 1:
        return matches[0]
    problem = "several clips are" if matches else "no clip is"
    raise PhasewalkError(
        f"In {pieces[0].name if len(pieces) == 1 else 'this file'}, {problem} called {text!r}. "
        f"Give a number from 1 to {len(places)}, as `phasewalk clips` lists them."
    )
