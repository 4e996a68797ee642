"""What the engine sees in a clip, and how a take of it measures, for showing to people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from phasewalk.compose.measures import likeness
from phasewalk.dynamics.bands import loop_bands
from phasewalk.errors import PhasewalkError
from phasewalk.features.events import run_starts
from phasewalk.features.listening import ClipAnalysis, analyse_clip, listen
from phasewalk.features.roles import Role
from phasewalk.features.voices import skyline
from phasewalk.music.chord import CHORDS
from phasewalk.music.clip import Clip
from phasewalk.music.key import CLASS_NAMES
from phasewalk.music.table import Floats, Table, Ticks, joined, playing, shifted
from phasewalk.preparation import Request, prepare
from phasewalk.preparation.understanding import understand
from phasewalk.variation.hearing import request_for
from phasewalk.variation.job import Job
from phasewalk.variation.settings import resolve

#: Longer clips are shown and measured by their opening.
MOST_NOTES, MOST_BARS = 1500, 64
#: A chord that fits its notes less well than this is only a guess, and is not shown.
NAMED_FROM = 0.6


@dataclass(frozen=True)
class Insight:
    clip: ClipAnalysis
    grid: str
    #: The skyline's pitches or, for drums, each event's greatest velocity.
    series: Floats
    #: Its arc, then its details from the slowest.
    bands: Floats


def understood_in(job: Job) -> list[tuple[str, ...]]:
    """For each of the job's clips, what is tied to it and how it is played, in words."""
    try:
        understood, loop = understand(
            [*job.clips, *job.band], request_for(job, resolve(job.values))
        )
    except PhasewalkError:
        # The job has failed for that reason, and says so.
        return [()] * len(job.clips)
    return [(f"the loop is {loop.words}", *own.findings) for own in understood]


def insight_into(source: Clip, role: Role | None) -> Insight:
    clip = analyse_clip(source)
    clip = clip if role in (None, clip.role) else analyse_clip(source, role)
    notes, grid = clip.heard[:MOST_NOTES].copy(), clip.grid
    if not clip.is_pitched:
        notes["pitch"] = notes["velocity"]
    series = skyline(notes)["pitch"].astype(np.float64) if len(notes) else np.zeros(1)
    name = f"{grid.name}, swing {grid.swing:.0%}" if grid.swing > 0.52 else grid.name
    return Insight(clip, name, series, loop_bands(series, max(1, len(series).bit_length() - 3)))


def compared(source: ClipAnalysis, take: Clip) -> dict[str, float]:
    """Motion, harmony and leap, over the bars that the two share. Empty where they do not apply."""
    lines = source.grid.bars.lines[: MOST_BARS + 1]
    own, other = (t[t["start"] < lines[-1]][:MOST_NOTES] for t in (source.heard, playing(take)))
    return likeness(own, other, lines) if source.is_pitched and len(own) and len(other) else {}


@dataclass(frozen=True)
class Backing:
    """What sounds with one clip of a job, on that clip's timeline."""

    #: The other pitched parts.
    notes: Table
    #: Each chord's first tick and its symbol.
    chords: list[tuple[Ticks, str]]


def backing_of(clips: Sequence[Clip], index: int) -> Backing:
    """Of its first bars only, in a long piece."""
    most = 4 * MOST_BARS
    short = [
        replace(
            c,
            length=min(c.length, most),
            notes=tuple(n for n in c.notes if n.start < c.start + most),
        )
        for c in clips
    ]
    stems = prepare(short, Request()).stems
    index = next(n for n, stem in enumerate(stems) if index in stem.members)
    heard = listen([analyse_clip(stem.clip, stem.verdict) for stem in stems])
    back = -int(heard.scene.offsets[index][0])
    others = [heard.played(n) for n, c in enumerate(heard.clips) if n != index and c.is_pitched]
    notes = shifted(joined([heard.pitched[:0], *others]), back)
    if not len(heard.pitched):
        return Backing(notes, [])
    found = heard.progression
    firsts = (n for n in run_starts(found.chords).tolist() if found.fit[n] >= NAMED_FROM)
    named = ((int(found.beats.edges[n]) + back, CHORDS[found.chords[n]]) for n in firsts)
    return Backing(
        notes, [(tick, CLASS_NAMES[chord.root] + chord.quality) for tick, chord in named]
    )
