"""The one pipeline. The device, the monitor, the command line and Python all end up in `run`."""

import numpy as np

from phasewalk.errors import PhasewalkError, counted
from phasewalk.music.table import in_order
from phasewalk.music.take import Take, realise
from phasewalk.variation.attempts import Attempt, Study, attempts, study_of
from phasewalk.variation.job import Job, Result
from phasewalk.variation.measures import Profile, unmatched
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import AMOUNT, SEED, TAKES
from phasewalk.variation.plans import AUTO
from phasewalk.variation.recipe import recipes_for
from phasewalk.variation.settings import METHOD, resolve


def run(job: Job) -> Result:
    settings = resolve(job.values)
    study = study_of(job, settings)
    _check(study)
    untouched = Attempt([reading.table for reading in study.readings], settings[METHOD])
    made, remarks = _varied(study) if settings[AMOUNT] else ([untouched], [])
    takes = []
    for attempt, recipe in zip(made, recipes_for(job, settings, len(made)), strict=True):
        pairs = zip(attempt.tables, job.clips, strict=True)
        parts = tuple(realise(table, clip, job.partner_clips) for table, clip in pairs)
        takes.append(Take(parts, attempt.method, settings[SEED], _change(study, attempt), recipe))
    return Result(tuple(takes), tuple(r.role for r in study.readings), tuple(remarks))


def _check(study: Study) -> None:
    if not any(len(study.readings[index].table) for index in study.varied):
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    name = study.settings[METHOD]
    if name != AUTO and METHODS[name].crosses:
        if not study.partners:
            raise PhasewalkError(f"{name} needs a second clip. Pick one, or give one with --with.")
        if not all(study.partners):
            raise PhasewalkError("The second clip plays no notes. Pick one that does.")


def _varied(study: Study) -> tuple[list[Attempt], list[str]]:
    name, remarks = study.settings[METHOD], []
    if not any(len(study.readings[index].free) for index in study.varied):
        raise PhasewalkError(
            "Every note is muted, outside the loop or under a pitch bend, and those never change. "
            "Unmute some, or move the loop."
        )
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
