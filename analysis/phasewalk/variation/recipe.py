"""The record of how a take was made."""

import hashlib
from functools import cache
from importlib.metadata import version

import msgspec

from phasewalk.music.clip import Clip
from phasewalk.music.table import rounded, spans_in_ticks, ticks
from phasewalk.variation.job import Job
from phasewalk.variation.parameters import Settings, Value

RECIPE_FORMAT = 1


class Recipe(msgspec.Struct, frozen=True):
    format: int
    #: The version of Phasewalk that made the take.
    version: str
    #: Hashes of the piece's clips, and of the clips that it was crossed with.
    sources: tuple[str, ...]
    partners: tuple[str, ...]
    #: Which of the piece's clips were varied, from 0.
    varied: tuple[int, ...]
    settings: dict[str, Value]
    #: Which of the job's takes this is, from 1.
    take: int


@cache
def phasewalk_version() -> str:
    return version("phasewalk")


def recipes_for(job: Job, settings: Settings, count: int) -> list[str]:
    sources, partners = tuple(map(clip_hash, job.clips)), tuple(map(clip_hash, job.partner_clips))
    common = RECIPE_FORMAT, phasewalk_version(), sources, partners, job.varied
    return [
        msgspec.json.encode(Recipe(*common, dict(settings.values), take)).decode("utf-8")
        for take in range(1, count + 1)
    ]


def decode_recipe(text: str) -> Recipe:
    return msgspec.json.decode(text, type=Recipe)


def clip_hash(clip: Clip) -> str:
    """Of the rounded view, so a clip has one hash whether it came from a file or from Live."""
    view = (
        sorted((*rounded(note), note.mute) for note in clip.notes),
        (ticks(clip.start), ticks(clip.end)),
        [(metre.numerator, metre.denominator, ticks(metre.start)) for metre in clip.metres],
        spans_in_ticks(clip.pedal).tolist(),
        spans_in_ticks(clip.bends).tolist(),
    )
    return hashlib.sha256(msgspec.json.encode(view)).hexdigest()[:16]
