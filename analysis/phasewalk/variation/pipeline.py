"""The one pipeline. The device, the monitor, the command line and Python all end up in `run`."""

from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import cast

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import (
    ClipAnalysis,
    SceneAnalysis,
    analyse_clip,
    analyse_like,
    listen,
)
from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.looping import laps_of, loop_lengths, resized
from phasewalk.music.table import BEAT, Table, shifted, tick_notes, ticks
from phasewalk.music.take import Part, Take, realise, repeat_periods
from phasewalk.parameters import (
    AMOUNT,
    BARS,
    KIT,
    MEASURES,
    PADS,
    RAW,
    REDO,
    ROLE,
    SEED,
    SONG,
    STYLE,
    TAKES,
    Settings,
)
from phasewalk.processes import on_one_thread
from phasewalk.style import Style, Styles, learn
from phasewalk.thesis import runner
from phasewalk.thesis.forms import FORMS
from phasewalk.thesis.series import Series
from phasewalk.variation.job import Job, Progress, Result
from phasewalk.variation.lineage import lineage
from phasewalk.variation.measures import change
from phasewalk.variation.methods import AUTO, METHODS, partner_use
from phasewalk.variation.planning.passages import Sources
from phasewalk.variation.recipe import recipe_for, recipe_text
from phasewalk.variation.refusals import check_auto_can_stand_in, check_job, no_room
from phasewalk.variation.remarks import fits_already, is_put_on_chords, remarks_on
from phasewalk.variation.search.takes import Variant, variants
from phasewalk.variation.settings import METHOD, resolve
from phasewalk.variation.songs import songs
from phasewalk.variation.target import directions_of


@on_one_thread()
def run(job: Job, progress: Progress = lambda _: None, styles: Styles | None = None) -> Result:
    """`styles` finds stored styles, since the pipeline itself reads no disk."""
    settings = resolve(job.values)
    as_given, sources, origins = _listened(job, settings)
    check_job(sources, settings)
    if settings[SONG] and settings.read(REDO) and job.values.get(SEED.name) is None:
        raise PhasewalkError("--redo needs the song's seed, to keep the rest. Give it as --seed.")
    sources = replace(sources, style=_style(job, settings, styles))
    if settings[SONG]:
        return _arranged(job, sources, settings, progress)
    if not (settings[AMOUNT] or any(directions_of(settings))):
        made, remarks = [Variant(settings[METHOD])], list[str]()
    else:
        made, remarks = (_published if settings[RAW] else _varied)(sources, settings, progress)
    period = max(loop_lengths(job.clips)) if settings[BARS] else 0.0
    periods, clips = repeat_periods(job.clips, period), sources.heard.clips[: len(job.clips)]
    recipe, takes = recipe_for(job, settings, sources.style), []
    for number, each in enumerate(made, 1):
        parts = tuple(
            _part(job, each, *details)
            for details in zip(job.clips, clips, origins, periods, strict=True)
        )
        is_cross = partner_use(each.method) == "notes" and not settings[RAW]
        varied = [(clips[n], each.tables.get(clips[n], clips[n].table)) for n in job.varied]
        text = recipe_text(
            recipe, number, [lineage(*pair) for pair in varied if is_cross], each.idea
        )
        takes.append(
            Take(parts, each.method, settings[SEED], _change(varied), text, period, each.idea)
        )
    if not settings[RAW] and any(
        m.tables and not t.change for m, t in zip(made, takes, strict=True)
    ):
        remarks.append("A take at 0% differs only in its lengths or velocities.")
    return Result(tuple(takes), tuple(c.role for c in clips), tuple(remarks), as_given.key.name)


def _arranged(job: Job, sources: Sources, settings: Settings, progress: Progress) -> Result:
    made, remarks = songs(sources, len(job.clips), settings, progress)
    recipe, periods, takes = recipe_for(job, settings, sources.style), loop_lengths(job.clips), []
    clips = sources.heard.clips[: len(job.clips)]
    for number, song in enumerate(made, 1):
        parts, new = [], 0
        for clip, table, period in zip(clips, song.parts, periods, strict=True):
            restarts = [section.start for section in song.sections]
            laps = [ticks(by) for by, _ in laps_of(period, song.length / BEAT, restarts)]
            plain = {note for lap in laps for note in shifted(clip.table, lap).tolist()}
            changed = [note not in plain for note in table.tolist()]
            end, partners = clip.start + song.length, job.partner_clips
            parts.append(realise(table, changed, clip.clip, partners, end, period, song.sections))
            new += sum(changed)
        text = recipe_text(recipe, number, [], "", song.sections)
        share = round(new / sum(map(len, song.parts)), 3)
        takes.append(
            Take(tuple(parts), "song", settings[SEED], share, text, max(periods), "", song.sections)
        )
    return Result(
        tuple(takes), tuple(c.role for c in clips), tuple(remarks), sources.heard.key.name
    )


def raw_series(job: Job) -> list[list[Series]]:
    """For each result of the published method, each varied clip's new series, before any sieve."""
    settings = resolve({**job.values, RAW.name: True})
    _, sources, _ = _listened(job, settings)
    check_job(sources, settings)
    series = runner.transformed(FORMS[settings[METHOD]], _inputs(sources, settings))
    return list(series)[: settings[TAKES]]


def _listened(job: Job, settings: Settings) -> tuple[SceneAnalysis, Sources, list[list[int]]]:
    """The scene as it was given, the sources at the length asked for, and their notes' origins."""
    if not any(job.clips[index].notes for index in job.varied):
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    role = None if settings[ROLE] == ROLE.default else cast(Role, settings[ROLE])
    varied, parents = set(job.varied), count(1)
    given = [analyse_clip(clip, role if n in varied else None) for n, clip in enumerate(job.clips)]
    given = [replace(clip, pads=settings.read(KIT)) for clip in given]
    band = [analyse_clip(clip) for clip in job.band]
    heard = as_given = listen([*given, *band])
    origins, periods = [list(range(len(clip.notes))) for clip in job.clips], [0.0] * len(job.clips)
    if settings[BARS] and not settings[SONG]:
        periods = loop_lengths(job.clips)
        longer = [resized(c, settings[BARS], p) for c, p in zip(job.clips, periods, strict=True)]
        origins = [each for _, each in longer]
        again = [analyse_like(clip, was) for (clip, _), was in zip(longer, given, strict=True)]
        heard = listen([*again, *band])
    partners = tuple(
        listen([analyse_clip(clip, parent=next(parents)) for clip in piece])
        for piece in job.partners
        if piece
    )
    drums = tuple(n for n in job.varied if not heard.clips[n].is_pitched)
    chosen = drums if drums and len(settings.read(PADS)) else job.varied
    if settings.read(MEASURES):
        # A change to a shorter loop would be heard in other bars too.
        longest = max(heard.clips[n].end - heard.clips[n].start for n in chosen)
        chosen = tuple(n for n in chosen if heard.clips[n].end - heard.clips[n].start == longest)
    return as_given, Sources(heard, chosen, tuple(map(ticks, periods)), partners), origins


def _style(job: Job, settings: Settings, styles: Styles | None) -> Style | None:
    """For a method that takes a manner: that of the second clips, or else the style named."""
    if partner_use(settings[METHOD]) != "manner" or settings[RAW] or not settings[AMOUNT]:
        return None
    if job.partners:
        return _learned(job.partners)
    if settings[STYLE].casefold() in (STYLE.default, ""):
        return None
    if styles is None:
        raise PhasewalkError("No styles can be found from here. Use phasewalk.api.")
    return styles(settings[STYLE])


@lru_cache(maxsize=1)
def _learned(pieces: tuple[tuple[Clip, ...], ...]) -> Style:
    """Remembered, since a musician presses Vary many times over the same clips."""
    return learn([Piece("", clips) for clips in pieces])


def _inputs(sources: Sources, settings: Settings) -> list[runner.Input]:
    clips = [sources.heard.clips[index] for index in sources.varied]
    partners = [p.clips for p in sources.partners if p.has_notes]
    if not (inputs := runner.inputs_of(clips, partners, settings)):
        raise PhasewalkError("The clip plays no notes. Unmute some, or move the loop.")
    return inputs


def _published(
    sources: Sources, settings: Settings, progress: Progress
) -> tuple[list[Variant], list[str]]:
    outputs, remarks = runner.run(FORMS[settings[METHOD]], _inputs(sources, settings), progress)
    return [Variant(settings[METHOD], each.tables, end=each.end) for each in outputs], remarks


def _varied(
    sources: Sources, settings: Settings, progress: Progress
) -> tuple[list[Variant], list[str]]:
    name = settings[METHOD]
    found = variants(sources, METHODS[name], settings, progress)
    if not found and is_put_on_chords(sources, settings):
        return [Variant(name)], [fits_already(sources, settings)]
    auto_stands_in = not found and name != AUTO
    if auto_stands_in:
        check_auto_can_stand_in(sources, name)
        found = variants(sources, METHODS[AUTO], settings, progress)
    if not found:
        raise no_room(settings)
    return found, list(remarks_on(found, sources, settings, auto_stood_in=auto_stands_in))


def _part(
    job: Job, made: Variant, source: Clip, clip: ClipAnalysis, origins: list[int], period: float
) -> Part:
    table = made.tables.get(clip, clip.table).copy()
    changed = clip.changed(table).tolist()
    own = (table["parent"] == 0) & (table["origin"] >= 0)
    table["origin"][own] = np.array(origins, np.int64)[table["origin"][own]]
    return realise(table, changed, source, job.partner_clips, made.end or clip.end, period)


def _change(varied: list[tuple[ClipAnalysis, Table]]) -> float:
    """The mean over the clips, each weighted by its notes."""
    differing = notes = 0.0
    for clip, table in varied:
        heard = table[clip.changed(table) | ~np.isin(table["origin"], clip.unheard["origin"])]
        share = change(
            tick_notes(clip.heard), tick_notes(heard), clip.fine_grid, pitched=clip.is_pitched
        )
        differing += share * (len(clip.heard) + len(heard))
        notes += len(clip.heard) + len(heard)
    return round(differing / max(notes, 1), 3)
