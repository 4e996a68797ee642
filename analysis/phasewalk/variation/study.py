"""A job with its clips read, and the form in which takes of it are handed back."""

from dataclasses import dataclass
from itertools import count

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.repeats import period_of, resized
from phasewalk.music.table import Ints, Table, ticks
from phasewalk.variation.job import Job, Progress
from phasewalk.variation.parameters import BARS, MEASURES, ROLE, Settings
from phasewalk.variation.reading import Reading, read
from phasewalk.variation.style import Style

#: A partner of another role is as unlike as one this many semitones further off.
OTHER_ROLE = 6


@dataclass(frozen=True)
class Study:
    settings: Settings
    #: Of the clips at the length asked for.
    readings: tuple[Reading, ...]
    #: For each of their notes, its index in the job's own clip.
    origins: tuple[Ints, ...]
    #: The beats after which the source repeats, or 0 if it keeps its length.
    period: float
    varied: tuple[int, ...]
    #: For each piece to cross with, its clips that play something.
    partners: tuple[tuple[Reading, ...], ...]
    progress: Progress
    style: Style | None = None

    @property
    def clips(self) -> list[Clip]:
        return [reading.clip for reading in self.readings]


@dataclass(frozen=True)
class Attempt:
    """Every note of every clip, and the method that did most."""

    tables: list[Table]
    method: str
    #: The tick at which the take ends, if it has run past the end of the clips.
    end: int | None = None


def study_of(job: Job, settings: Settings, progress: Progress = lambda _: None) -> Study:
    if not any(job.clips[index].notes for index in job.varied):
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    period = period_of(job.clips) if settings[BARS] else 0.0
    readings, origins = [], []
    for index, source in enumerate(job.clips):
        clip, origin = (
            resized(source, settings[BARS], period)
            if period
            else (source, range(len(source.notes)))
        )
        role = settings[ROLE] if index in job.varied else ROLE.default
        readings.append(read(clip, role, scope=_scope(clip, settings)))
        origins.append(np.array(origin, dtype=np.int64))
    parents = count(1)
    pieces = [[read(clip, parent=next(parents)) for clip in piece] for piece in job.partners]
    partners = tuple(tuple(clip for clip in piece if len(clip.heard)) for piece in pieces)
    return Study(settings, tuple(readings), tuple(origins), period, job.varied, partners, progress)


def likest(reading: Reading, others: tuple[Reading, ...]) -> Reading:
    """The nearest in role and register."""

    def distance(other: Reading) -> tuple[bool, float]:
        apart = abs(other.heard["pitch"].mean() - reading.heard["pitch"].mean())
        mixed = (other.role == "drums") != (reading.role == "drums")
        return mixed, float(apart) + OTHER_ROLE * (other.role != reading.role)

    return min(others, key=distance)


def _scope(clip: Clip, settings: Settings) -> tuple[int, int] | None:
    """The ticks between which the chosen bars lie. Bar 1 starts at beat 0, as on Live's ruler."""
    measures = settings.read(MEASURES)
    if measures is None:
        return None
    lines = bars_of(replace(clip, start=0, length=max(clip.end, 0))).lines
    first, last = measures
    if first >= len(lines):
        raise PhasewalkError(
            f"There is no bar {first} in {counted(len(lines) - 1, 'bar')}. Choose earlier measures."
        )
    start, end = lines[[max(first - 1, 0), min(last, len(lines) - 1)]].tolist()
    return max(start, ticks(clip.start)), min(end, ticks(clip.end))
