"""The one pipeline. The device, the monitor, the command line and Python all end up in `run`."""

import numpy as np

from phasewalk.errors import PhasewalkError, counted
from phasewalk.music.series import Series
from phasewalk.music.table import Table, fingerprint, in_order
from phasewalk.music.take import Take, realise
from phasewalk.variation.attempts import attempts
from phasewalk.variation.job import Job, Result
from phasewalk.variation.measures import Profile, unmatched
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import AMOUNT, RAW, SCALE, SEED, TAKES
from phasewalk.variation.plans import AUTO
from phasewalk.variation.published.takes import published_attempts, transformed
from phasewalk.variation.recipe import recipes_for
from phasewalk.variation.settings import METHOD, resolve
from phasewalk.variation.study import Attempt, Study, study_of


def run(job: Job) -> Result:
    settings = resolve(job.values)
    study = study_of(job, settings)
    _check(study)
    untouched = Attempt([reading.table for reading in study.readings], settings[METHOD])
    make = _published if settings[RAW] else _varied
    made, remarks = make(study) if settings[AMOUNT] else ([untouched], [])
    takes = []
    for attempt, recipe in zip(made, recipes_for(job, settings, len(made)), strict=True):
        pairs = zip(attempt.tables, job.clips, strict=True)
        parts = tuple(realise(table, clip, job.partner_clips, attempt.end) for table, clip in pairs)
        takes.append(Take(parts, attempt.method, settings[SEED], _change(study, attempt), recipe))
    return Result(tuple(takes), tuple(r.role for r in study.readings), tuple(remarks))


def raw_series(job: Job) -> list[list[Series]]:
    """For each result of the published method, each varied clip's new series, before any sieve."""
    study = study_of(job, resolve({**job.values, RAW.name: True}))
    _check(study)
    return list(transformed(study, METHODS[study.settings[METHOD]]))[: study.settings[TAKES]]


def _check(study: Study) -> None:
    if not any(len(study.readings[index].table) for index in study.varied):
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    settings = study.settings
    name, method = settings[METHOD], METHODS.get(settings[METHOD])
    if settings[RAW] and not (method and method.published):
        raise PhasewalkError(f"{name} has no published form. Name a method, or drop --raw.")
    if method and method.partner:
        if not all(study.partners):
            raise PhasewalkError("The second clip plays no notes. Pick one that does.")
        if not study.partners and method.partner == "notes":
            raise PhasewalkError(f"{name} needs a second clip. Pick one, or give one with --with.")
        if not study.partners and settings.read(SCALE) is None:
            raise PhasewalkError(f"{name} needs a scale or a second clip. Give --scale or --with.")
    if settings[AMOUNT] and not any(len(study.readings[index].free) for index in study.varied):
        raise PhasewalkError(
            "Every note is muted, outside the loop or under a pitch bend, and those never change. "
            "Unmute some, or move the loop."
        )


def _published(study: Study) -> tuple[list[Attempt], list[str]]:
    made, more = published_attempts(study, METHODS[study.settings[METHOD]])
    remarks = ["The family has more members. Ask for more takes."] * more
    if len(made) < study.settings[TAKES]:
        remarks.append(f"These settings give {counted(len(made), 'different result')}.")
    if any(all(map(_same, a.tables, (r.table for r in study.readings))) for a in made):
        remarks.append("Once sieved, a result is the same as the source. Try a higher amount.")
    return made, remarks


def _same(first: Table, second: Table) -> bool:
    return fingerprint(first) == fingerprint(second)


def _varied(study: Study) -> tuple[list[Attempt], list[str]]:
    name, remarks = study.settings[METHOD], []
    made = attempts(study, name)
    if not made and name != AUTO:
        made = attempts(study, AUTO)
        instead = " and ".join(sorted({attempt.method for attempt in made}))
        remarks.append(f"{name} found nothing to change here, so {instead} stood in.")
    if not made:
        raise PhasewalkError("The clip leaves no room to vary it. Make it longer, or add a note.")
    if len(made) < study.settings[TAKES]:
        remarks.append(
            f"This clip gives only {counted(len(made), 'different take')}. "
            "Another method or amount, or a longer clip, may give more."
        )
    return made, remarks


def _change(study: Study, attempt: Attempt) -> float:
    costs: list[float] = []
    for index in study.varied:
        reading, table = study.readings[index], attempt.tables[index]
        unheard = ~reading.changed(table) & np.isin(table["origin"], reading.unheard["origin"])
        grid, drums = reading.grid, reading.role == "drums"
        source = Profile(in_order(reading.heard), grid, grid.bars.lines, drums)
        for side in unmatched(source, source.of(in_order(table[~unheard]))):
            costs += side
    return round(sum(costs) / max(len(costs), 1), 3)
