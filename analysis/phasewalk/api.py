"""Phasewalk from Python. The names in `__all__` are its public interface.

from phasewalk import api

piece = api.read("loop.mid")
for take in api.vary(piece, method="rotate", amount=0.5, seed=7).takes:
    print(api.save(piece, take, "takes"), take.change)
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from phasewalk import style as styles
from phasewalk.errors import PhasewalkError
from phasewalk.formats.bands import BandPiece, split
from phasewalk.formats.comps import Comp, encode_comp, join_spans
from phasewalk.formats.files import file_stem, with_home, write_new
from phasewalk.formats.saving import Format, as_score, encode_like
from phasewalk.formats.scores.piece import signature_of
from phasewalk.formats.set_piece import SetPiece
from phasewalk.jobs import (
    NOTHING,
    implied_method,
    is_of_a_scene,
    job_for,
    read_recipe,
    run,
    scene_in,
    source_of,
)
from phasewalk.music.checks import check_clip
from phasewalk.music.clip import Clip, Metre, Note, Piece
from phasewalk.music.form import Section
from phasewalk.music.key import named
from phasewalk.music.splicing import Seam
from phasewalk.music.table import Floats
from phasewalk.music.take import Origin, Part, Take
from phasewalk.pieces import Source, Wanted, listed, originals_in, pick, pick_all, read, read_all
from phasewalk.spans import Asked, comp_name, spans_of
from phasewalk.store.styles import load_style, place_for_style, save_style
from phasewalk.thesis.series import Series, constant_rate, event_list, variable_rate
from phasewalk.variation.job import Result
from phasewalk.variation.recipe import decode_recipe, follow_recipe

if TYPE_CHECKING:
    from music21.stream import Score

    from phasewalk.report.analysis import Record

__all__ = [
    "Clip",
    "Comp",
    "Metre",
    "Note",
    "Origin",
    "Part",
    "PhasewalkError",
    "Piece",
    "Result",
    "Section",
    "Take",
    "add",
    "analyze",
    "arrange",
    "as_stream",
    "comp",
    "constant_rate",
    "event_list",
    "learn",
    "read",
    "read_all",
    "rebuild",
    "save",
    "save_comp",
    "save_parts",
    "surprise",
    "transform",
    "variable_rate",
    "vary",
    "vary_stream",
]


def vary(
    source: Source,
    *,
    clip: Wanted = None,
    partners: Sequence[Source] = (),
    fit: Sequence[Source] = (),
    like: "Source | Take | None" = None,
    settings: Mapping[str, object] | None = None,
    **values: object,
) -> Result:
    """Takes of a file, piece or clip, or of a list of them as one band.

    `clip` picks some of a piece's clips, by name or by number from 1. The sources in `fit` are
    heard, and never changed. The takes keep the idea of the take `like`. With no `method`,
    `partners` give a chimaera and a `style` improvises. Parameters go as keywords or, for names
    with a dot, in `settings`.
    """
    pieces, given = read_all(source), {**(settings or {}), **values}
    if is_of_a_scene(given) and isinstance(pieces[0], SetPiece):
        pieces, clip = [scene_in(pieces, clip)], None
    piece, index = pick_all(pieces, clip)
    given = implied_method(given, bool(listed(partners))) | given
    result = run(job_for(piece, index, partners, given, fit=fit, like=like))
    return replace(result, key=result.key and named(result.key).spelt(signature_of(piece)))


def arrange(source: Source, *, clip: Wanted = None, **arguments: Any) -> Result:
    """A song from a loop or a scene. The arguments are `vary`'s, with `form` and `redo`."""
    takes = {"takes": 1} if "takes" not in (arguments.get("settings") or ()) else {}
    return vary(source, clip=clip, **{**takes, **arguments, "song": True})


def add(roles: str | Sequence[str], source: "Source | None" = None, **arguments: Any) -> Result:
    """Takes that hold the band of a source, if there is one, and new parts in these roles.

    The arguments are `vary`'s, with `chords`, `feel` and `tempo`.
    """
    return vary(NOTHING if source is None else source, **{**arguments, "add": roles})


def comp(*spans: Asked, seam: Seam = "split") -> Comp:
    """Bars of several sources, joined in the order given.

    A span is text such as "A.mid:1-2", a whole source, or a pair such as `(take, "3-4")`. They may
    also come as one list. `seam` is split, shorten or keep, for a note that is held across one.
    """
    if seam not in get_args(Seam):
        raise PhasewalkError(f"{seam!r} is no way to treat a seam. Use split, shorten or keep.")
    chosen = spans_of(spans[0] if len(spans) == 1 and isinstance(spans[0], list) else spans)
    return join_spans(chosen, comp_name(chosen), seam)


def vary_stream(source: Source, **arguments: Any) -> "list[Score]":
    """The takes of a music21 Stream or a score file, as Scores. The arguments are `vary`'s."""
    pieces = read_all(source)
    piece, indexes = pick_all(pieces, arguments.pop("clip", None))
    result = vary(piece, clip=[index + 1 for index in indexes], **arguments)
    return [as_stream(piece, take) for take in result.takes]


def as_stream(source: Source, take: Take) -> "Score":
    """A take of a score, as an edited copy of that score."""
    from phasewalk.formats.scores.writing import take_as_score

    return take_as_score(as_score(_source_of(source, take)), take)


def rebuild(
    source: "Source | None",
    recipe: str | Path | Take,
    *,
    partners: Sequence[Source] = (),
    fit: Sequence[Source] = (),
    like: "Source | Take | None" = None,
    **values: object,
) -> Result:
    """A `Result` with the take that a recipe describes. `recipe` is a take, or the path of one.

    The path may also be that of the recipe's JSON.

    With other sources, or with values that override the recipe's, all the takes come back.
    """
    followed = read_recipe(recipe)
    piece = source_of(read_all(NOTHING if source is None else source), followed)
    job = job_for(piece, None, partners, values, followed, fit, like)
    return follow_recipe(followed, job, run)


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
    from phasewalk.variation.published import raw_series

    job = job_for(*pick(read_all(source), clip), partners, {**(settings or {}), **values})
    if len(job.varied) > 1:
        raise PhasewalkError(f"The piece has {len(job.varied)} clips. Pick one with `clip`.")
    return [series for (series,) in raw_series(job)]


def learn(sources: Sequence[Source], name: str, *, replace: bool = False) -> None:
    """Learn a style from files, pieces or clips, and store it under a name."""
    place_for_style(name, replace=replace)
    pieces = [piece for source in listed(sources) for piece in originals_in(source) if piece.clips]
    save_style(name, styles.learn(pieces), replace=replace)


def analyze(
    source: Source, *, clip: int | str | None = None, style: str | None = None, **values: object
) -> "Record":
    """The analysis of a piece or of one of its clips, as plain lists, numbers and text."""
    from phasewalk.report.analysis import analyse
    from phasewalk.report.parameters import analysis_settings

    piece, index = pick(read_all(source), clip)
    settings = analysis_settings({**values, "style": style})
    learned = None if style is None else load_style(style)
    return analyse(piece, index, settings, learned)


def surprise(clip: Clip, style: str | None = None) -> Floats:
    """Each note's surprise in bits, from the notes before it and a style, if one is named.

    Notes that do not play get NaN.
    """
    check_clip(clip)
    return styles.surprises(clip, None if style is None else load_style(style))


def save(
    source: "Source | None", take: Take, folder: str | Path, format: Format | None = None
) -> Path:
    """Write a take of `source` as a new file in the folder, and return its path.

    Unless `format` says, a score's take is MusicXML. All else is MIDI.
    """
    piece = _source_of(source, take)
    data, suffix = encode_like(piece, take, format)
    return write_new(Path(with_home(str(folder))), _stem_of(piece, take), suffix, data)


def save_comp(comp: Comp, folder: str | Path, format: Format | None = None) -> Path:
    """Write a comp as a new file in the folder, and return its path."""
    if not isinstance(comp, Comp):
        raise PhasewalkError(f"A {type(comp).__name__} is no comp. Give what `comp` returned.")
    data, suffix = encode_comp(comp, format)
    return write_new(Path(with_home(str(folder))), f"{file_stem(comp.name)}-comp", suffix, data)


def save_parts(source: Source, take: Take, folder: str | Path) -> list[Path]:
    """Write a take of a list of sources as a MIDI file for each, and return their paths."""
    band = _source_of(source, take)
    if not isinstance(band, BandPiece):
        raise PhasewalkError("That source is one file, and no list of parts. Use save.")
    labels = [m.name for m in band.members] + [p.clip.name for p in take.parts[len(band.clips) :]]
    files = zip(labels, split(band, encode_like(band, take)[0]), strict=True)
    folder, stem = Path(with_home(str(folder))), _stem_of(band, take)
    names = ((name.removeprefix(band.name).strip(" -_.") or name, data) for name, data in files)
    return [write_new(folder, f"{stem}-{file_stem(n[-24:])}", ".mid", data) for n, data in names]


def _stem_of(piece: Piece, take: Take) -> str:
    return f"{file_stem(piece.name)}-{take.method}-{take.seed}-{decode_recipe(take.recipe).take}"


def _source_of(source: "Source | None", take: Take) -> Piece:
    if not isinstance(take, Take):
        raise PhasewalkError(f"A {type(take).__name__} is no take. Give one of a result's `takes`.")
    recipe = decode_recipe(take.recipe)
    piece = source_of(read_all(NOTHING if source is None else source), recipe)
    if len(piece.clips) not in (len(take.parts), len(recipe.given)):
        raise PhasewalkError("The take is not of that source. Give the one that was varied.")
    return piece
