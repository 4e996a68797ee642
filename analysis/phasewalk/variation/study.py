"""A job with its clips read, and the form in which takes of it are handed back."""

from dataclasses import dataclass
from itertools import count

from phasewalk.music.clip import Clip
from phasewalk.music.table import Table
from phasewalk.variation.job import Job
from phasewalk.variation.parameters import ROLE, Settings
from phasewalk.variation.reading import Reading, read


@dataclass(frozen=True)
class Study:
    settings: Settings
    readings: tuple[Reading, ...]
    varied: tuple[int, ...]
    #: For each piece to cross with, its clips that play something.
    partners: tuple[tuple[Reading, ...], ...]

    @property
    def clips(self) -> list[Clip]:
        return [reading.clip for reading in self.readings]


@dataclass(frozen=True)
class Attempt:
    """Every note of every clip, and the method that did most."""

    tables: list[Table]
    method: str
    #: The tick at which the take ends, if not where its source does.
    end: int | None = None


def study_of(job: Job, settings: Settings) -> Study:
    readings = tuple(
        read(clip, settings[ROLE] if index in job.varied else ROLE.default)
        for index, clip in enumerate(job.clips)
    )
    parents = count(1)
    pieces = [[read(clip, parent=next(parents)) for clip in piece] for piece in job.partners]
    partners = tuple(tuple(clip for clip in piece if len(clip.heard)) for piece in pieces)
    return Study(settings, readings, job.varied, partners)


def likest(reading: Reading, others: tuple[Reading, ...]) -> Reading:
    """The nearest in role and register."""

    def distance(other: Reading) -> tuple[bool, float]:
        apart = abs(other.heard["pitch"].mean() - reading.heard["pitch"].mean())
        mixed = (other.role == "drums") != (reading.role == "drums")
        return mixed, float(apart) + 6 * (other.role != reading.role)

    return min(others, key=distance)
