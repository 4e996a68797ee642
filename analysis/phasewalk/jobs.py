"""From what a user names (a source, a clip, a recipe) to a job, and running that."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import detect_role
from phasewalk.formats.files import read_bytes, with_home
from phasewalk.formats.scores.numbering import bar_numbers, counted_measures
from phasewalk.formats.scores.piece import ScorePiece, check_read, clips_to_vary
from phasewalk.formats.set_piece import SetPiece
from phasewalk.formats.sources import recipe_in
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.take import Take
from phasewalk.parameters import (
    ADD,
    AMOUNT,
    BARS,
    CADENCES,
    CHORDS,
    COUNTERPOINT,
    FEEL,
    KIT,
    LIKE,
    LOOP,
    MEASURES,
    REACH,
    ROLE,
    ROLES,
    SONG,
    STYLE,
    TASTE,
    TEMPO,
    Settings,
    with_roles_apart,
)
from phasewalk.pieces import NO_NOTES, Source, Wanted, listed, pick, pick_all, read, read_all
from phasewalk.preparation import Request, prepare
from phasewalk.store.home import data_folder
from phasewalk.store.idioms import load_idioms
from phasewalk.store.styles import load_style
from phasewalk.store.taste import taste_value
from phasewalk.variation import pipeline
from phasewalk.variation.hearing import told_role
from phasewalk.variation.job import Job, Progress, Result
from phasewalk.variation.matching import matched
from phasewalk.variation.recipe import Recipe, clip_hash, decode_recipe, have_hashes
from phasewalk.variation.settings import METHOD, resolve

MOST_SCENES_TRIED = 200
#: The names of added parts.
TRACKS = {"bass": "Bass", "drums": "Drums", "chords": "Chords", "melody": "Lead"}
#: For parts that are written with no file and no feel.
USUAL_TEMPO = 110
#: The source of such parts.
NOTHING = Piece("new", ())


def implied_method(values: Mapping[str, object], has_partners: bool) -> dict[str, object]:
    """The method that a style or a second clip asks for, to be overridden by one that is named."""
    if str(values.get(STYLE.name) or STYLE.default).casefold() != STYLE.default:
        return {METHOD.name: "improvise"}
    return {METHOD.name: "chimaera"} if has_partners else {}


def job_for(
    piece: Piece,
    index: int | Sequence[int] | None,
    partners: Sequence[Source],
    values: Mapping[str, object],
    recipe: Recipe | None = None,
    fit: Sequence[Source] = (),
    like: "Source | Take | None" = None,
) -> Job:
    """`index` picks the clips to vary. `recipe` is one that the job is to follow.

    The clips of `fit` are heard, and have no part in the takes. `like` is a take of the piece.
    """
    if like is not None:
        clips, implied = _liked(piece, like)
        own = {} if recipe else {**implied, LIKE.name: True}
        job = job_for(piece, index, partners, {**own, **values}, recipe, fit)
        return replace(job, partners=(clips, *job.partners))
    if (taste := values.get(TASTE.name)) is not None:
        values = {**values, TASTE.name: taste_value(data_folder(), taste, by_default=False)}
    check_read(piece)
    chosen = [index] if isinstance(index, int) else index
    varied, values = sorted(set(chosen or range(len(piece.clips)))), with_roles_apart(values)
    if (measures := values.get(MEASURES.name)) is not None:
        counted = counted_measures(bar_numbers(piece), measures, values.get(BARS.name))
        values = {**values, MEASURES.name: counted}
    given = {k: v for k, v in values.items() if v is not None and (k, v) != (KIT.name, KIT.default)}
    band = band_of(piece, fit)
    settings = resolve({**(recipe.settings if recipe else {}), **given})
    if settings[METHOD] == "reharmonize" and _is_a_lone_tune((*piece.clips, *band), settings):
        given[ADD.name] = "chords"
        settings = resolve({**settings.values, **given})
    if settings.read(ADD):
        return with_parts_to_add(Job(piece.clips, (), (), given, piece.name, band), settings)
    if not any(clip.notes for clip in piece.clips):
        raise PhasewalkError(NO_NOTES)
    values = {**values, **_from_the_file(piece, settings[SONG]), **given}
    others = tuple(clips_to_vary(read(partner)) for partner in listed(partners))
    clips = clips_to_vary(piece, for_song=settings[SONG])
    return Job(clips, tuple(varied), others, values, piece.name, band)


def _liked(piece: Piece, take: "Source | Take") -> tuple[tuple[Clip, ...], dict[str, object]]:
    """Its clips, and the values that give the source the same parts and length."""
    if isinstance(take, Take):
        clips, text = tuple(part.clip for part in take.parts), take.recipe
    else:
        clips, text = clips_to_vary(own := read(take)), recipe_in(own) or ""
    if text:
        settings = decode_recipe(text).settings
        kept = (p.name for p in (ADD, BARS, SONG, ROLE, ROLES, FEEL, CHORDS, TEMPO))
        return clips, {name: settings[name] for name in kept if name in settings}
    # A DAW drops the recipe, so parts that were added are known by being further ones.
    known = matched(piece.clips, clips).values()
    further = [clip for n, clip in enumerate(clips) if clip.notes and n not in known and known]
    roles = (detect_role(clip).role.replace("piano", "chords") for clip in further)
    return clips, {ADD.name: ",".join(roles)} if further else {}


def band_of(piece: Piece, fit: Sequence[Source]) -> tuple[Clip, ...]:
    """The clips that are only heard: those that play with a Set's clip, and those of `fit`."""
    own = piece.band() if isinstance(piece, SetPiece) else ()
    return own + tuple(clip for each in listed(fit) for clip in read(each).clips if clip.notes)


def _is_a_lone_tune(clips: Sequence[Clip], settings: Settings) -> bool:
    if settings[SONG] or settings.read(ADD) or not settings[AMOUNT] or not clips:
        return False
    stems = prepare(clips, Request(role=told_role(settings))).stems
    return [s.verdict.role for s in stems if s.is_pitched and len(s.heard)] == ["melody"]


def with_parts_to_add(job: Job, settings: Settings) -> Job:
    """With an empty clip for each role of `add`, on the band's timeline. Only those are varied."""
    if clips := [*job.clips, *job.band]:
        model = max(clips, key=lambda clip: clip.length)
    else:
        idiom = load_idioms(feel := settings.read(FEEL)).get(feel or "")
        tempo = settings[TEMPO] or (round(sum(idiom.tempo) / 2) if idiom else USUAL_TEMPO)
        model = Clip((), 4 * (len(settings.read(CHORDS)) or 4), tempos=((0.0, tempo),))
    empty = Clip((), model.length, model.start, model.metres, loops=model.loops)
    empty = replace(empty, tempos=model.tempos, host_scale=model.host_scale)
    taken = {word for clip in clips for word in re.findall(r"\w+", clip.name.casefold())}
    added = [
        replace(
            empty, name="New " * (TRACKS[r].lower() in taken) + TRACKS[r], percussion=r == "drums"
        )
        for r in settings.read(ADD)
    ]
    varied = range(len(job.clips), len(job.clips) + len(added))
    return replace(job, clips=(*job.clips, *added), varied=tuple(varied))


def _from_the_file(piece: Piece, is_song: bool) -> dict[str, object]:
    if not isinstance(piece, ScorePiece):
        return {}
    last = max(note.start for clip in clips_to_vary(piece, for_song=is_song) for note in clip.notes)
    fermatas = piece.fermatas_played() if is_song else piece.fermatas
    cadences = ",".join(f"{beat:.9g}" for beat in sorted({*fermatas, last}))
    implied: dict[str, object] = {COUNTERPOINT.name: True, CADENCES.name: cadences, KIT.name: "own"}
    if not is_song:
        # Its takes are written into its own measures.
        implied[LOOP.name] = "whole"
    if piece.room_below is not None and piece.room_below < REACH.default:
        implied[REACH.name] = max(piece.room_below, 0)
    return implied


def scene_in(pieces: Sequence[Piece], wanted: Wanted, recipe: Recipe | None = None) -> Piece:
    """A Set's clip with its band, as one piece. With no clip wanted, the fullest in Session."""
    chosen = pieces if wanted is None else [pick_all(pieces, wanted)[0]]
    session = [p for p in chosen if isinstance(p, SetPiece) and p.view == "session"]
    scenes = [
        Piece(piece.name, (*piece.clips, *piece.band()))
        for piece in (session or chosen)[:MOST_SCENES_TRIED]
        if isinstance(piece, SetPiece)
    ]
    scenes = list(made_from(scenes, recipe)) if recipe else scenes
    return max(scenes, key=lambda scene: (bool(scene.clips[0].notes), len(scene.clips)))


def is_of_a_scene(values: Mapping[str, object]) -> bool:
    """Whether a job with these values takes a whole band: a song, or a new part."""
    song, add = (p.parse(values.get(p.name) or p.default) for p in (SONG, ADD))
    return bool(song or ADD.reader(str(add)))


def source_of(pieces: Sequence[Piece], recipe: Recipe) -> Piece:
    """The piece that a take was made from. For a Set's song or new part, that is a whole scene."""
    if is_of_a_scene(recipe.settings) and isinstance(pieces[0], SetPiece):
        return scene_in(pieces, None, recipe)
    return pick(made_from(pieces, recipe), None)[0]


def made_from(pieces: Sequence[Piece], recipe: Recipe) -> Sequence[Piece]:
    """The one piece that the recipe was made from. All of them, if it is none of these."""
    if len(pieces) == 1:
        return pieces
    found = [p for p in pieces if any(have_hashes(c, recipe.given) for c in versions_of(p))]
    if not found and len(recipe.sources) > 1 and isinstance(pieces[0], SetPiece):
        numbers = {clip_hash(p.clips[0]): n for n, p in reversed(list(enumerate(pieces, 1)))}
        if numbers.keys() >= set(recipe.sources):
            return [pick_all(pieces, [numbers[digest] for digest in recipe.sources])[0]]
    return found[:1] or pieces


def versions_of(piece: Piece) -> tuple[tuple[Clip, ...], ...]:
    """The clips that a job may have been given: as written, or as played."""
    return clips_to_vary(piece), piece.clips


def read_recipe(recipe: str | Path | Take) -> Recipe:
    if isinstance(recipe, Take):
        return decode_recipe(recipe.recipe)
    path = Path(with_home(str(recipe)))
    is_json = path.suffix.lower() == ".json"
    text = (
        read_bytes(path, 1_000_000).decode("utf-8-sig", "replace")
        if is_json
        else recipe_in(read_all(path)[0])
    )
    if text is None:
        raise PhasewalkError(f"{path} carries no recipe. Give a take as Phasewalk saved it.")
    return decode_recipe(text)


def run(job: Job, progress: Progress = lambda _: None) -> Result:
    """The pipeline, with the user's styles and idioms."""
    return pipeline.run(job, progress, load_style, load_idioms)
