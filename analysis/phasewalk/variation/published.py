"""A job's way into the published methods, for `raw`."""

from phasewalk.errors import PhasewalkError
from phasewalk.parameters import (
    RAW,
    TAKES,
    Settings,
)
from phasewalk.plans.sources import Sources, Variant
from phasewalk.thesis import runner
from phasewalk.thesis.series import Series
from phasewalk.variation.hearing import hear
from phasewalk.variation.job import Job, Progress
from phasewalk.variation.refusals import check_job
from phasewalk.variation.settings import METHOD, resolve


def raw_series(job: Job) -> list[list[Series]]:
    """For each result of the published method, each varied clip's new series, before any sieve."""
    settings = resolve({**job.values, RAW.name: True})
    sources = hear(job, settings).sources
    check_job(sources, settings)
    series = runner.transformed(settings[METHOD], _inputs(sources, settings))
    return list(series)[: settings[TAKES]]


def _inputs(sources: Sources, settings: Settings) -> list[runner.Input]:
    clips = [sources.heard.clips[index] for index in sources.varied]
    partners = [p.clips for p in sources.partners if p.has_notes]
    if not (inputs := runner.inputs_of(clips, partners, settings)):
        raise PhasewalkError("The clip plays no notes. Unmute some, or move the loop.")
    return inputs


def published(
    sources: Sources, settings: Settings, progress: Progress
) -> tuple[list[Variant], list[str]]:
    outputs, remarks = runner.run(settings[METHOD], _inputs(sources, settings), progress)
    index = {clip: n for n, clip in enumerate(sources.heard.clips)}
    return [
        Variant(settings[METHOD], {index[c]: t for c, t in each.tables.items()}, end=each.end)
        for each in outputs
    ], remarks
