"""The one pipeline. The device, the monitor, the command line and Python all end up in `run`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from msgspec import structs

from phasewalk.compose.measures import change
from phasewalk.compose.methods import AUTO, METHODS, partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import ClipAnalysis
from phasewalk.idioms import Idioms, own_idioms
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.table import Table, tick_notes
from phasewalk.music.take import Origin, Part, Take
from phasewalk.parameters import (
    ADD,
    AMOUNT,
    BARS,
    DIRECTIONS,
    FEEL,
    LIKE,
    RAW,
    REDO,
    ROLES,
    SEED,
    SONG,
    STYLE,
    TAKES,
    Settings,
)
from phasewalk.plans.sources import Sources, Variant
from phasewalk.style import Style, Styles, learn
from phasewalk.threads import on_one_thread
from phasewalk.variation.adding import added, hear_band, is_adding
from phasewalk.variation.hearing import Hearing, hear
from phasewalk.variation.job import Job, Progress, Result
from phasewalk.variation.labels import label_of
from phasewalk.variation.liking import as_of_the_source, hear_liked
from phasewalk.variation.lineage import lineage
from phasewalk.variation.moves import moves_text
from phasewalk.variation.recipe import Recipe, recipe_for, recipe_text
from phasewalk.variation.refusals import check_auto_can_stand_in, check_job, no_room
from phasewalk.variation.remarks import (
    fits_already,
    is_put_on_chords,
    remarks_on,
    remarks_on_hearing,
)
from phasewalk.variation.restoring import Restorer
from phasewalk.variation.settings import METHOD, directions_of, resolve


@on_one_thread()
def run(
    job: Job,
    progress: Progress = lambda _: None,
    styles: Styles | None = None,
    idioms: Callable[[str | None], Idioms] = lambda _: own_idioms(),
) -> Result:
    """`styles` and `idioms` find the user's own, since the pipeline itself reads no disk."""
    settings = resolve(job.values)
    if settings[SONG] and settings.read(REDO) and job.values.get(SEED.name) is None:
        raise PhasewalkError(
            "--redo needs the song's seed. Give its loop, and the song as --recipe or its --seed."
        )
    known = cache(lambda: idioms(settings.read(FEEL)))
    if settings[LIKE]:
        return _like(job, settings, known, styles, progress)
    if is_adding(job) and settings[SONG] and settings.read(ADD):
        return _arranged_with_new_parts(job, settings, known(), styles, progress)
    if is_adding(job):
        return _added(job, settings, known(), styles)
    hearing = hear(job, settings)
    check_job(hearing.sources, settings)
    style = _style(job, settings, styles)
    recipe = recipe_for(job, settings, style)
    if settings[SONG]:
        return _arranged(hearing, style, settings, known(), progress, recipe)
    return _takes_of(hearing, style, settings, known, progress, recipe)


def _takes_of(
    hearing: Hearing,
    style: Style | None,
    settings: Settings,
    idioms: Callable[[], Idioms],
    progress: Progress,
    recipe: Recipe,
) -> Result:
    sources = replace(hearing.sources, style=style)
    restorer = Restorer(hearing, repeats=settings[BARS] > 0)
    if not (settings[AMOUNT] or any(directions_of(settings).values())):
        made, remarks = [Variant(settings[METHOD])], list[str]()
    elif settings[RAW]:
        from phasewalk.variation.published import published

        made, remarks = published(sources, settings, progress)
    else:
        made, remarks = _varied(sources, restorer, settings, progress, idioms)
    takes = tuple(_takes(made, restorer, recipe, settings))
    is_subtle = (each.tables and not take.change for each, take in zip(made, takes, strict=True))
    if not settings[RAW] and any(is_subtle):
        remarks.append("A take at 0% differs only in its lengths or velocities.")
    key = hearing.as_given.key.name if sources.varied_pitched else ""
    return _result(hearing, takes, remarks, key)


def _like(
    job: Job,
    settings: Settings,
    idioms: Callable[[], Idioms],
    styles: Styles | None,
    progress: Progress,
) -> Result:
    liked = hear_liked(job, settings)
    check_job(liked.hearing.sources, liked.settings)
    style = _style(liked.hearing.job, settings, styles)
    recipe = structs.replace(recipe_for(job, settings, style), skipped=liked.skipped)
    result = _takes_of(liked.hearing, style, liked.settings, idioms, progress, recipe)
    return structs.replace(result, takes=tuple(as_of_the_source(t, liked) for t in result.takes))


def _added(job: Job, settings: Settings, idioms: Idioms, styles: Styles | None) -> Result:
    hearing, roles = hear_band(job, settings)
    style = _named_style(settings, styles) if "melody" in roles else None
    made, remarks, key = added(hearing, roles, settings, idioms, style)
    restorer = Restorer(hearing, repeats=any(hearing.sources.periods))
    takes = _takes(made, restorer, recipe_for(job, settings, style), settings)
    return _result(hearing, tuple(takes), remarks, key)


def _arranged_with_new_parts(
    job: Job, settings: Settings, idioms: Idioms, styles: Styles | None, progress: Progress
) -> Result:
    """The song is made from the band with one take of them, and its notes in them are all new."""
    plain = {p.name: p.default for p in (SONG, BARS, AMOUNT, *DIRECTIONS)} | {TAKES.name: 1}
    written = _added(job, Settings({**settings.values, **plain}), idioms, styles)
    clips = tuple(
        written.takes[0].parts[n].clip if n in job.varied else c for n, c in enumerate(job.clips)
    )
    told = (f"{n + 1}={written.roles[n]}" for n in job.varied)
    roles = ",".join([*told, *[settings[ROLES]] * bool(settings.read(ROLES))])
    own = Settings({**settings.values, ADD.name: ADD.default, ROLES.name: roles})
    hearing = hear(structs.replace(job, clips=clips, varied=tuple(range(len(clips)))), own)
    check_job(hearing.sources, own)
    result = _arranged(hearing, None, own, idioms, progress, recipe_for(job, settings))

    def as_new(part: Part) -> Part:
        return Part(part.clip, (Origin(0, None, True),) * len(part.origins))

    takes = (
        structs.replace(
            take, parts=tuple(as_new(p) if n in job.varied else p for n, p in enumerate(take.parts))
        )
        for take in result.takes
    )
    return structs.replace(
        result, takes=tuple(takes), remarks=tuple(dict.fromkeys(written.remarks + result.remarks))
    )


def _result(hearing: Hearing, takes: tuple[Take, ...], remarks: list[str], key: str) -> Result:
    job, roles = hearing.job, hearing.prepared.roles
    return Result(takes, roles[: len(job.clips)], (*remarks_on_hearing(hearing), *remarks), key)


def _takes(
    made: list[Variant], restorer: Restorer, recipe: Recipe, settings: Settings
) -> Iterator[Take]:
    hearing, clips, skipped = restorer.hearing, restorer.clips, restorer.skipped or recipe.skipped
    stem_of = {member: n for n, stem in enumerate(hearing.stems) for member in stem.members}
    for number, each in enumerate(made, hearing.job.plan[0] if hearing.job.plan else 1):
        parts, changed = restorer.parts(each.tables, each.end)
        idea, parents = label_of(hearing, each.ideas, changed) if each.ideas else "", []
        idea = f"the liked take + {idea}" if hearing.sources.liked and idea else idea
        if partner_use(each.method) == "notes" and not settings[RAW]:
            for n in (stem_of[index] for index in hearing.job.varied):
                table = each.tables.get(n, clips[n].table)
                parents.append(lineage(clips[n], table, restorer.traced(n, table)["parent"]))
        share = _change([(clips[n], table) for n, table in each.tables.items()])
        own = {"idea": idea, "skipped": skipped, "plan": each.plan, "moves": moves_text(each.moves)}
        text = recipe_text(recipe, take=number, parents=tuple(parents), **own)
        yield Take(
            parts, each.method, settings[SEED], share, text, restorer.period, idea, (), skipped
        )


def _arranged(
    hearing: Hearing,
    style: Style | None,
    settings: Settings,
    idioms: Idioms,
    progress: Progress,
    recipe: Recipe,
) -> Result:
    from phasewalk.plans.songs import outline_for, songs

    job, outline = hearing.job, outline_for(hearing.sources, len(hearing.stems), settings, idioms)
    loop, longest = hearing.prepared.loop, max(entry.bars for entry in outline.form)
    if loop and loop.stop - loop.first > longest:
        hearing = hear(job, settings, most_bars=longest)
    skipped = hearing.prepared.loop.start if hearing.prepared.loop else 0.0
    sources, takes = replace(hearing.sources, style=style), []
    made, remarks = songs(sources, len(hearing.stems), outline, settings, idioms, progress)
    restorer = Restorer(hearing, repeats=True, length=made[0].length, sections=made[0].sections)
    for number, song in enumerate(made, 1):
        parts, _ = restorer.parts(dict(enumerate(song.parts)))
        changed = [origin.changed for part in parts for origin in part.origins]
        share = round(sum(changed) / max(len(changed), 1), 3)
        text, period = (
            recipe_text(recipe, take=number, sections=song.sections, skipped=skipped),
            restorer.period,
        )
        takes.append(
            Take(parts, "song", settings[SEED], share, text, period, "", song.sections, skipped)
        )
    return _result(hearing, tuple(takes), remarks, hearing.as_given.key.name)


def _style(job: Job, settings: Settings, styles: Styles | None) -> Style | None:
    """For a method that takes a manner: that of the second clips, or else the style named."""
    if partner_use(settings[METHOD]) != "manner" or settings[RAW] or not settings[AMOUNT]:
        return None
    if job.partners:
        return _learned(job.partners)
    return _named_style(settings, styles)


def _named_style(settings: Settings, styles: Styles | None) -> Style | None:
    if settings[STYLE].casefold() in (STYLE.default, ""):
        return None
    if styles is None:
        raise PhasewalkError("No styles can be found from here. Use phasewalk.api.")
    return styles(settings[STYLE])


@lru_cache(maxsize=1)
def _learned(pieces: tuple[tuple[Clip, ...], ...]) -> Style:
    """Remembered, since a musician presses Vary many times over the same clips."""
    return learn([Piece("", clips) for clips in pieces])


def _varied(
    sources: Sources,
    restorer: Restorer,
    settings: Settings,
    progress: Progress,
    idioms: Callable[[], Idioms],
) -> tuple[list[Variant], list[str]]:
    from phasewalk.plans.takes import Planner, read_plan

    def search(name: str) -> list[Variant]:
        planner, plan = Planner(sources, METHODS[name], settings, idioms), restorer.hearing.job.plan
        if not plan:
            return planner.takes(progress, restorer.sound)
        attempt, plays = read_plan(plan[1])
        take = planner.take(attempt, plays, progress)
        return [take] if take.tables and take.plan == plan[1] else []

    name = settings[METHOD]
    found = search(name)
    if restorer.hearing.job.plan and not (found := found or search(AUTO)):
        raise PhasewalkError("The recipe's plan does not fit these clips. Give a --seed instead.")
    if not found and is_put_on_chords(sources, settings):
        return [Variant(name)], [fits_already(sources, settings)]
    auto_stands_in = not found and name != AUTO
    if auto_stands_in:
        check_auto_can_stand_in(sources, name)
        found = search(AUTO)
    if not found:
        raise no_room(sources, settings)
    return found, list(remarks_on(found, sources, settings, auto_stood_in=auto_stands_in))


def _change(varied: list[tuple[ClipAnalysis, Table]]) -> float:
    """The mean over the clips, each weighted by its notes."""
    differing = notes = 0.0
    for clip, table in varied:
        if not len(clip.table):
            return 1.0
        heard = table[clip.changed(table) | ~np.isin(table["origin"], clip.unheard["origin"])]
        share = change(
            tick_notes(clip.heard), tick_notes(heard), clip.fine_grid, pitched=clip.is_pitched
        )
        differing += share * (len(clip.heard) + len(heard))
        notes += len(clip.heard) + len(heard)
    return round(differing / max(notes, 1), 3)
