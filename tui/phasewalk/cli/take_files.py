"""Making each source's takes, saving them, and saying what was saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path

from phasewalk import api, jobs
from phasewalk.cli.bands import bands_in
from phasewalk.cli.sources import Report, Source, run_over
from phasewalk.cli.take_options import Options, partner_named
from phasewalk.errors import NoDaemonError, PhasewalkError, counted
from phasewalk.formats.bands import BandPiece
from phasewalk.formats.files import write_new
from phasewalk.formats.scores.piece import check_read, clips_played
from phasewalk.formats.set_piece import SetPiece
from phasewalk.formats.sources import recipe_in
from phasewalk.pieces import pick_all
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import decode_recipe, follow_recipe

#: Runs a job that was made from this source.
Engine = Callable[[Source, Job], Result]


def write_takes(paths: list[Path], options: Options, engine: Engine) -> int:
    recipe = jobs.read_recipe(options.recipe) if options.recipe else None
    values = options.values(recipe.settings if recipe else {})
    liked = api.read(options.liked) if options.liked else None
    # A take's recipe tells which clips of a Set, or which files, it was made from.
    made = recipe or (decode_recipe(text) if liked and (text := recipe_in(liked)) else None)
    is_whole = jobs.is_of_a_scene({**(made.settings if made else {}), **values})
    partners = [partner_named(text) for text in options.partners]
    fit = [partner_named(text, "--fit") for text in options.fit]

    def act(source: Source) -> Report:
        def vary_piece(piece: api.Piece, index: Sequence[int] = ()) -> Result:
            job = jobs.job_for(piece, index, partners, values, recipe, fit, liked)
            run = partial(engine, source)
            return follow_recipe(recipe, job, run) if recipe else run(job)

        def write(piece: api.Piece, result: Result) -> _Written:
            label = f"{source.path}: {piece.name}" if len(source.pieces) > 1 else source.label
            return _write(piece, result, label, source, options, fit)

        pieces = jobs.made_from(source.pieces, made) if made else source.pieces
        if is_whole and isinstance(pieces[0], SetPiece):
            piece = jobs.scene_in(source.pieces, options.clip, made)
            done = write(piece, vary_piece(piece))
        elif options.clip is None and len(pieces) > 1:
            done = _each(pieces, vary_piece, write)
        else:
            piece, index = pick_all(source.pieces if options.clip else pieces, options.clip)
            done = write(piece, vary_piece(piece, index))
        record = {
            "source": str(source.path) if paths else "",
            "takes": done.takes,
            "roles": done.roles,
        }
        record |= {"sources": list(map(str, source.members))} if source.members else {}
        remarks = [*source.remarks, *done.remarks]
        return Report([{**record, "remarks": remarks}], [*source.remarks, *done.lines])

    # A take of a band is made again from the same files.
    is_band = is_whole or (made is not None and len(paths) > 1 and len(made.sources) > 1)
    is_band |= liked is not None and len(paths) > 1
    read = partial(bands_in, together=options.together, by_default=is_band)
    nothing = [(Path(), Source(Path(), [jobs.NOTHING], Path()))]
    return run_over(paths, act, options.as_json, read if paths else lambda _: nothing)


@dataclass
class _Written:
    takes: list[dict[str, object]] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def _each(
    pieces: Sequence[api.Piece],
    vary_piece: Callable[[api.Piece], Result],
    write: Callable[[api.Piece, Result], _Written],
) -> _Written:
    """Most Sets have a clip that is empty or too plain to vary, which must not stop the rest."""
    done = _Written()
    for piece in pieces:
        try:
            check_read(piece)
            if not any(clip.notes for clip in piece.clips):
                raise PhasewalkError("It has no notes.")
            result = vary_piece(piece)
        except NoDaemonError:
            raise
        except PhasewalkError as error:
            remark = f"Skipped {piece.name}: {error}"
            one = _Written(remarks=[remark], lines=[remark])
        else:
            one = write(piece, result)
        done.takes += [{**take, "piece": piece.name} for take in one.takes]
        done.roles += one.roles
        done.remarks += one.remarks
        done.lines += one.lines
    if not done.takes:
        raise PhasewalkError(f"None of its {len(pieces)} pieces gave a take. {done.remarks[0]}")
    return done


def _write(
    piece: api.Piece,
    result: Result,
    label: str,
    source: Source,
    options: Options,
    fit: Sequence[api.Piece],
) -> _Written:
    folder = options.out / source.subfolder
    varied = decode_recipe(result.takes[0].recipe).varied
    roles: list[str] = [result.roles[n] for n in varied]
    count = counted(len(result.takes), "take")
    lines = [f"{label} ({', '.join(roles)}): {count}, seed {result.takes[0].seed}"]
    takes, width = [], max(9, *(len(take.method) for take in result.takes))
    for take in result.takes:
        path = api.save(piece, take, folder, options.format)
        share = f"{take.change:>4.0%} changed" if len(take.parts) == len(piece.clips) else ""
        lines.append(f"  {take.method:<{width}}{share}  {path}  {take.idea}".rstrip())
        parents = decode_recipe(take.recipe).parents
        lines += [f"{'':<11}bars: {' '.join(bars)}" for bars in parents if len(bars) <= 32]
        figures = {
            "method": take.method,
            "seed": take.seed,
            "change": take.change,
            "idea": take.idea,
        }
        written: dict[str, object] = {"path": str(path), **figures}
        if isinstance(piece, BandPiece):
            files = api.save_parts(piece, take, folder)
            pairs = zip_longest(source.members, files, fillvalue="")
            written["parts"] = [{"source": str(own), "path": str(file)} for own, file in pairs]
        if take.sections:
            from phasewalk.formats.song_picture import encode_picture

            picture = write_new(path.parent, path.stem, ".png", encode_picture(take, result.roles))
            written["picture"] = str(picture)
            written["sections"] = [
                {"name": s.name, "first_bar": s.first_bar, "bars": s.bars} for s in take.sections
            ]
            lines += [
                f"{'':<11}{' '.join(f'{s.name}:{s.bars}' for s in take.sections)}",
                f"{'':<11}{picture}",
            ]
        if options.wav or options.compare:
            from phasewalk.formats.wav import encode_wav

            band, before = jobs.band_of(piece, fit), piece.clips if options.compare else ()
            audio = encode_wav(clips_played(piece, take), result.roles, band, before)
            written["wav"] = str(write_new(path.parent, path.stem, ".wav", audio))
        takes.append(written | ({"parents": parents} if parents else {}))
    if isinstance(piece, BandPiece):
        lines.append(f"  Each part is also a file by itself, such as {files[-1].name}.")
    lines += [f"  {remark}" for remark in result.remarks]
    return _Written(takes, roles, list(result.remarks), lines)
