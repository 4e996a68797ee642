"""Stored jobs as MIDI files, and run again."""

from pathlib import Path

from msgspec.structs import replace

from phasewalk import api
from phasewalk.formats.files import file_stem, write_new
from phasewalk.formats.midi_writer import encode_clips
from phasewalk.jobs import run
from phasewalk.music.clip import Piece
from phasewalk.music.take import Take
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import decode_recipe


def export_source(job: Job, folder: Path) -> Path:
    return write_new(folder, file_stem(_piece(job).name), ".mid", encode_clips(job.clips))


def export_take(job: Job, take: Take, folder: Path) -> Path:
    return api.save(_piece(job), take, folder)


def with_recipe(job: Job, result: Result | None) -> Job:
    """The job with every value that it ran with, the seed included."""
    return replace(job, values=decode_recipe(result.takes[0].recipe).settings) if result else job


def replayed(job: Job, result: Result | None) -> Result:
    return run(with_recipe(job, result))


def _piece(job: Job) -> Piece:
    return Piece(job.title or (job.clips[job.varied[0]].name if job.varied else ""), job.clips)
