"""Stored jobs as files, and run again."""

from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from phasewalk.formats.files import file_stem, write_new
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.formats.saving import Format
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.formats.sources import SourceFile, decode_file
from phasewalk.jobs import NOTHING, run, versions_of
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.looping import repeated_sources
from phasewalk.music.table import NO_ORIGIN, from_rows, rounded, ticks
from phasewalk.music.take import Take, realise
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import decode_recipe, picks_in, with_comp

NOTES_ONLY = "The history lacks this job's file, so it has no bends, controllers or programs."

# A score takes seconds to read, and each of its takes needs it.
_decoded = lru_cache(maxsize=1)(decode_file)


def piece_of(job: Job, file: SourceFile | None) -> Piece:
    """The job's source as its file has it or, with no file, just its clips."""
    for piece in sorted(_decoded(file) if file else (), key=lambda piece: piece.name != job.title):
        if _clips_of(job, piece):
            return piece
    return Piece(job.title or (job.clips[job.varied[0]].name if job.varied else ""), job.clips)


def _clips_of(job: Job, piece: Piece) -> tuple[Clip, ...]:
    """The piece's clips that have the job's notes. A release may read the rest otherwise."""

    def notes(clips: tuple[Clip, ...]) -> list[list[tuple[int, ...]]]:
        return [[(ticks(clip.length),), *map(rounded, clip.notes)] for clip in clips]

    # The job's last clips may be empty ones, for parts to add.
    whole = (
        (*clips, *(c for c in job.clips[len(clips) :] if not c.notes))
        for clips in versions_of(piece)
    )
    return next((clips for clips in whole if notes(clips) == notes(job.clips)), ())


def lacks_its_file(job: Job, piece: Piece) -> bool:
    """Only a job that was made from a file, or from a scene in Live, has a title of its own."""
    has_title = job.title not in ("", NOTHING.name)
    return has_title and type(piece) is Piece and not all(c.loops or c.once for c in job.clips)


def export_source(
    piece: Piece, file: SourceFile | None, folder: Path, format: Format | None = None
) -> Path:
    if file is None or (format == "midi" and isinstance(piece, ScorePiece)):
        data = encode_clips(piece.clips, name=piece.name)
        return write_new(folder, file_stem(piece.name), ".mid", data)
    name = Path(file.name)
    return write_new(folder, file_stem(name.stem), name.suffix, file.data)


def exact(take: Take, job: Job, piece: Piece) -> Take:
    """The daemon saw only rounded notes. This gives the take the piece's own."""
    parts, clips = [], _clips_of(job, piece)
    sources = repeated_sources(clips, take.period, take.skipped)
    for part, (clip, period) in zip(take.parts, sources, strict=True):
        table = from_rows(
            (*rounded(note), origin.parent, NO_ORIGIN if origin.index is None else origin.index)
            for note, origin in zip(part.clip.notes, part.origins, strict=True)
        )
        changed, end = [origin.changed for origin in part.origins], ticks(part.clip.end)
        parts.append(realise(table, changed, clip, job.partner_clips, end, period, take.sections))
    return replace(take, parts=tuple(parts))


def with_recipe(job: Job, result: Result | None) -> Job:
    """The job with every value that it ran with, the seed included."""
    return replace(job, values=decode_recipe(result.takes[0].recipe).settings) if result else job


def replayed(job: Job, result: Result | None) -> Result:
    again, picks = run(with_recipe(job, result)), picks_in(result) if result else ()
    return with_comp(job, again, picks) if picks else again
