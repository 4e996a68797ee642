"""What the user is told about a job's takes."""

from collections.abc import Iterator

from phasewalk.compose.methods import AUTO, METHODS, partner_use
from phasewalk.compose.steering import WORDS
from phasewalk.errors import counted
from phasewalk.parameters import AMOUNT, LOCK, PADS, SCALE, TAKES, Settings
from phasewalk.plans.progressions import leaves_the_band
from phasewalk.plans.sources import Sources, Variant
from phasewalk.variation.hearing import Hearing
from phasewalk.variation.labels import MOST_PARTS, part_names
from phasewalk.variation.settings import METHOD, directions_of


def remarks_on_hearing(hearing: Hearing) -> Iterator[str]:
    """What was understood of the source, where that might surprise."""
    names, loop, count = part_names(hearing), hearing.prepared.loop, len(hearing.job.clips)
    for finding in hearing.prepared.findings:
        if finding.is_remark and (own := [names[n] for n in finding.clips if n < count]):
            who = ", ".join(own) if len(own) <= MOST_PARTS else counted(len(own), "part")
            yield f"{who}: {finding.text}."
    if loop and not loop.is_whole:
        yield f"The loop is {loop.words}."
    if loop and (left_out := [names[n] for n in loop.left_out]):
        yield f"No section is long enough to reach {', '.join(left_out)}. Give --form a longer one."


def remarks_on(
    found: list[Variant], sources: Sources, settings: Settings, *, auto_stood_in: bool
) -> Iterator[str]:
    name, scale, pitched = settings[METHOD], settings.read(SCALE), sources.varied_pitched
    if not auto_stood_in and leaves_the_band(sources, METHODS[name], settings):
        yield "The other parts keep their own harmony, so the takes may clash with them."
    if is_put_on_chords(sources, settings) or "own notes" in METHODS[name].departures:
        theirs = (sources.pitched_partners or sources.partners)[0].scene
        if len(theirs.bars) > len(sources.heard.scene.bars):
            yield f"To follow all of the second clip, ask for {len(theirs.bars)} bars."
    if settings.read(PADS) and len(pitched) == len(sources.varied):
        yield "Pads are for drums, so all of the clip was varied."
    for direction, value in directions_of(settings).items():
        word = WORDS[direction][value > 0]
        stuck = sum(all(word not in own for own in v.ideas.values()) for v in found) if value else 0
        if stuck == len(found):
            yield f"There is no room to make it {word}."
        elif stuck:
            yield f"There was no room to make {counted(stuck, 'take')} {word}."
    if scale is not None and pitched:
        fits = all(scale[clip.heard["pitch"]].all() for clip in pitched)
        if {"own notes", "whole key"}.intersection(METHODS[name].departures):
            yield f"{name} does not use a scale. To move the take into one, use sieve."
        elif partner_use(name) != "harmony":
            yield from () if fits else ["Only new notes are in that scale. To move all, use sieve."]
        elif fits and not sources.partners:
            yield "The clip is in that scale already, so the takes move it to other degrees."
    if auto_stood_in:
        yield f"{name} found nothing to change here, so {AUTO} stood in."
    if len(found) < settings[TAKES] and settings[AMOUNT]:
        freer = "no lock" if settings[LOCK] != LOCK.default else "a longer clip"
        yield (
            f"This clip gives only {counted(len(found), 'different take')}. "
            f"Another method or amount, or {freer}, may give more."
        )


def is_put_on_chords(sources: Sources, settings: Settings) -> bool:
    """Whether the job moves pitched clips onto a second clip's chords."""
    return (
        partner_use(settings[METHOD]) == "harmony"
        and settings[LOCK] != "pitch"
        and bool(sources.pitched_partners and sources.varied_pitched)
    )


def fits_already(sources: Sources, settings: Settings) -> str:
    """Why such a job has changed nothing."""
    if settings.read(SCALE) is None and len(sources.heard.clips) == len(sources.varied):
        return "The clip already fits the second clip's chords."
    return "The clip fits the second clip's chords as well as its scale and the other parts allow."
