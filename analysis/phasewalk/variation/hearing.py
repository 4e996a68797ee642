"""A job's way into the engine: its clips are prepared, and the clean parts are listened to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, count
from typing import cast

import numpy as np
from msgspec import structs

from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import SceneAnalysis, analyse_clip, analyse_like, listen
from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, resized
from phasewalk.music.table import BEAT, Ints, ticks
from phasewalk.parameters import (
    BARS,
    KEEP,
    KIT,
    LOOP,
    MEASURES,
    PADS,
    RAW,
    ROLE,
    ROLES,
    SONG,
    Settings,
)
from phasewalk.plans.sources import Sources
from phasewalk.preparation import Prepared, Request, prepare
from phasewalk.preparation.stem import Stem
from phasewalk.variation.job import Job


@dataclass(frozen=True)
class Hearing:
    job: Job
    prepared: Prepared
    #: Those that have a part in the takes. They are the first clips of `sources`.
    stems: tuple[Stem, ...]
    as_given: SceneAnalysis
    #: At the length asked for.
    sources: Sources
    #: For each of those clips, each note's index in its stem.
    origins: list[Ints]
    #: For each of the partners' stems: each note's `parent` and `origin` among the job's partners.
    borrowed: list[Ints]


def told_role(settings: Settings) -> Role | None:
    return None if settings[ROLE] == ROLE.default else cast(Role, settings[ROLE])


def request_for(job: Job, settings: Settings, most_bars: int = 0) -> Request:
    return Request(
        varied=frozenset(job.varied),
        band=len(job.band),
        role=told_role(settings),
        roles=cast(dict[str, Role], settings.read(ROLES)),
        keep=settings.read(KEEP),
        repeats=bool(settings[BARS]) | settings[SONG],
        is_song=settings[SONG],
        most_bars=most_bars,
        finds_loop=settings[LOOP] == LOOP.default,
        is_raw=settings[RAW],
    )


def hear(
    job: Job, settings: Settings, added: Mapping[int, Role] | None = None, most_bars: int = 0
) -> Hearing:
    """`added` are the roles of the empty clips that are to be written.

    `most_bars` is the longest section of a song whose source is longer than that.
    """
    if not added and not any(job.clips[index].notes for index in job.varied):
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    request = replace(request_for(job, settings, most_bars), added=added or {})
    prepared = prepare([_on_ticks(clip) for clip in (*job.clips, *job.band)], request)
    stems = tuple(stem for stem in prepared.stems if not stem.is_band)
    varied = tuple(n for n, stem in enumerate(stems) if stem.is_varied)
    if not varied and not settings[SONG]:
        raise PhasewalkError("Every part is kept, so none can change. Keep fewer.")
    every = [analyse_clip(stem.clip, stem.verdict) for stem in prepared.stems]
    given = [replace(clip, pads=settings.read(KIT)) for clip in every[: len(stems)]]
    band, clips = every[len(stems) :], [stem.clip for stem in stems]
    heard = as_given = listen([*given, *band])
    origins, periods = [np.arange(len(clip.notes)) for clip in clips], [0.0] * len(clips)
    if settings[BARS] and not settings[SONG]:
        periods = loop_lengths(clips)
        longer = [resized(c, settings[BARS], p) for c, p in zip(clips, periods, strict=True)]
        origins = [np.array(each, np.int64) for _, each in longer]
        again = [analyse_like(clip, was) for (clip, _), was in zip(longer, given, strict=True)]
        heard = listen([*again, *band])
    partners, borrowed = _partners(job, settings)
    kept = frozenset(n for n, stem in enumerate(stems) if stem.is_kept)
    names = tuple(
        frozenset(
            name.casefold()
            for n in stem.members
            for name in (job.clips[n].name, job.clips[n].track, str(n + 1))
            if name
        )
        for stem in stems
    )
    chosen = _in_scope(heard, varied, settings)
    sources = Sources(heard, chosen, tuple(map(ticks, periods)), partners, None, kept, names)
    return Hearing(job, prepared, stems, as_given, sources, origins, borrowed)


def _on_ticks(clip: Clip) -> Clip:
    """As the daemon gets it. A loop's rounding would add up over its repeats."""
    start, end = ticks(clip.start), ticks(clip.end)
    return structs.replace(clip, start=start / BEAT, length=(end - start) / BEAT)


def _partners(job: Job, settings: Settings) -> tuple[tuple[SceneAnalysis, ...], list[Ints]]:
    scenes, borrowed, parents = [], list[Ints](), count(1)
    firsts = accumulate(map(len, job.partners), initial=1)
    for piece, first in zip(job.partners, firsts, strict=False):
        if piece:
            stems = prepare(piece, Request(is_raw=settings[RAW])).stems
            scenes.append(listen([analyse_clip(s.clip, s.verdict, next(parents)) for s in stems]))
            borrowed += (stem.sources + np.array([first, 0]) for stem in stems)
    return tuple(scenes), borrowed


def _in_scope(heard: SceneAnalysis, varied: tuple[int, ...], settings: Settings) -> tuple[int, ...]:
    drums = tuple(n for n in varied if not heard.clips[n].is_pitched)
    chosen = drums if drums and len(settings.read(PADS)) else varied
    if settings.read(MEASURES):
        # A change to a shorter loop would be heard in other bars too.
        lengths = {n: heard.clips[n].end - heard.clips[n].start for n in chosen}
        return tuple(n for n in chosen if lengths[n] == max(lengths.values()))
    return chosen
