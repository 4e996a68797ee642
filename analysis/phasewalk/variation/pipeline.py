"""The one pipeline. The device, the monitor, the command line and Python all end up in `run`."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from phasewalk.errors import PhasewalkError, counted
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.harmony import class_shares, key_name
from phasewalk.music.series import Series
from phasewalk.music.table import Table, among, fingerprint, joined
from phasewalk.music.take import Part, Take, realise
from phasewalk.processes import on_one_thread
from phasewalk.variation.attempts import attempts
from phasewalk.variation.donors import lineage
from phasewalk.variation.job import Job, Progress, Result
from phasewalk.variation.measures import Gauge, batch_of
from phasewalk.variation.methods import METHODS, partner_use
from phasewalk.variation.parameters import AMOUNT, LOCK, MEASURES, RAW, SCALE, SEED, STYLE, TAKES
from phasewalk.variation.plans import AUTO
from phasewalk.variation.published.takes import published_attempts, transformed
from phasewalk.variation.reading import Reading
from phasewalk.variation.recipe import recipe_for, recipe_text
from phasewalk.variation.settings import METHOD, resolve
from phasewalk.variation.study import Attempt, Study, study_of
from phasewalk.variation.style import Style, Styles, learn


@on_one_thread()
def run(job: Job, progress: Progress = lambda _: None, styles: Styles | None = None) -> Result:
    """`styles` finds stored styles, since the pipeline itself reads no disk."""
    settings = resolve(job.values)
    study = study_of(job, settings, progress)
    _check(study)
    study = replace(study, style=_style(job, study, styles))
    untouched = Attempt([reading.table for reading in study.readings], settings[METHOD])
    make = _published if settings[RAW] else _varied
    made, remarks = make(study) if settings[AMOUNT] else ([untouched], [])
    recipe, takes = recipe_for(job, settings, study.style), []
    for number, (attempt, change) in enumerate(zip(made, _changes(study, made), strict=True), 1):
        parts = tuple(_part(job, study, attempt, index) for index in range(len(job.clips)))
        crossed = partner_use(attempt.method) == "notes" and not settings[RAW]
        parents = [lineage(study.readings[n], attempt.tables[n]) for n in job.varied if crossed]
        text = recipe_text(recipe, number, parents)
        takes.append(Take(parts, attempt.method, settings[SEED], change, text, study.period))
    if settings[AMOUNT] and not settings[RAW] and not all(take.change for take in takes):
        remarks.append("A take at 0% differs only in its lengths or velocities.")
    return Result(tuple(takes), tuple(r.role for r in study.readings), tuple(remarks), _key(study))


def raw_series(job: Job) -> list[list[Series]]:
    """For each result of the published method, each varied clip's new series, before any sieve."""
    study = study_of(job, resolve({**job.values, RAW.name: True}))
    _check(study)
    return list(transformed(study, METHODS[study.settings[METHOD]]))[: study.settings[TAKES]]


def _check(study: Study) -> None:
    settings = study.settings
    name, method = settings[METHOD], METHODS.get(settings[METHOD])
    if settings[RAW] and not (method and method.published):
        raise PhasewalkError(f"{name} has no published form. Name a method, or drop --raw.")
    if settings[RAW] and (settings[LOCK] != LOCK.default or settings.read(MEASURES)):
        raise PhasewalkError(
            "--raw has no locks or scope. Drop them, and choose what changes with raw.components."
        )
    if method and method.partner:
        if not all(study.partners):
            raise PhasewalkError("The second clip plays no notes. Pick one that does.")
        if not study.partners and method.partner == "notes":
            raise PhasewalkError(
                f"{name} needs a second clip. Give --with, or press w in the monitor."
            )
        if not study.partners and method.partner == "harmony" and settings.read(SCALE) is None:
            raise PhasewalkError(
                f"{name} needs a scale or a second clip. "
                "Give --scale or --with, or press w in the monitor."
            )
    if settings[AMOUNT] and not any(len(study.readings[index].free) for index in study.varied):
        if any(study.readings[index].scope for index in study.varied):
            raise PhasewalkError("No note that can change starts in that scope. Widen it.")
        raise PhasewalkError(
            "Every note is muted, outside the loop or under a pitch bend, and those never change. "
            "Unmute some, or move the loop."
        )


def _style(job: Job, study: Study, styles: Styles | None) -> Style | None:
    """For a method that takes a manner: that of the second clips, or else the style named."""
    settings = study.settings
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


def _published(study: Study) -> tuple[list[Attempt], list[str]]:
    made, more = published_attempts(study, METHODS[study.settings[METHOD]])
    remarks = ["The family has more members. Ask for more takes."] * more
    if len(made) < study.settings[TAKES]:
        remarks.append(f"These settings give {counted(len(made), 'different result')}.")
    source = [fingerprint(reading.table) for reading in study.readings]
    if any(list(map(fingerprint, attempt.tables)) == source for attempt in made):
        remarks.append("Once sieved, a result is the same as the source. Try a higher amount.")
    return made, remarks


def _varied(study: Study) -> tuple[list[Attempt], list[str]]:
    name, remarks = study.settings[METHOD], []
    locked = study.settings[LOCK] != LOCK.default
    made = attempts(study, name)
    if not made and name != AUTO:
        made = attempts(study, AUTO)
        instead = " and ".join(sorted({attempt.method for attempt in made}))
        remarks.append(f"{name} found nothing to change here, so {instead} stood in.")
    if not made:
        fix = "Take the lock off." if locked else "Make it longer, or add a note."
        raise PhasewalkError(f"The clip leaves no room to vary it. {fix}")
    if len(made) < study.settings[TAKES]:
        freer = "no lock" if locked else "a longer clip"
        remarks.append(
            f"This clip gives only {counted(len(made), 'different take')}. "
            f"Another method or amount, or {freer}, may give more."
        )
    return made, remarks


def _key(study: Study) -> str:
    pitched = [reading.heard for reading in study.readings if reading.role != "drums"]
    return key_name(class_shares(joined(pitched))) if pitched else ""


def _part(job: Job, study: Study, attempt: Attempt, index: int) -> Part:
    reading, table = study.readings[index], attempt.tables[index].copy()
    changed = reading.changed(table).tolist()
    own = (table["parent"] == 0) & (table["origin"] >= 0)
    table["origin"][own] = study.origins[index][table["origin"][own]]
    return realise(
        table,
        changed,
        job.clips[index],
        job.partner_clips,
        attempt.end or reading.end,
        study.period,
    )


def _changes(study: Study, made: list[Attempt]) -> list[float]:
    differing, notes = np.zeros((2, len(made)))
    for index in study.varied:
        reading = study.readings[index]
        if len(reading.heard):
            takes = batch_of([_heard(reading, attempt.tables[index]) for attempt in made])
            lines, sizes = reading.grid.bars.lines, len(reading.heard) + takes.total()
            gauge = Gauge(reading.heard, reading.grid, lines, reading.role == "drums")
            differing, notes = differing + sizes * gauge.change(takes), notes + sizes
    return [round(change, 3) for change in (differing / notes.clip(min=1)).tolist()]


def _heard(reading: Reading, table: Table) -> Table:
    return table[reading.changed(table) | ~among(table["origin"], reading.unheard["origin"])]
