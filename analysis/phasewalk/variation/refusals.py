"""Jobs that cannot be done as they are asked for, and the line that says why."""

from phasewalk.compose.methods import METHODS, partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.parameters import (
    ADD,
    AMOUNT,
    BARS,
    FORM,
    LOCK,
    MEASURES,
    PADS,
    RAW,
    SCALE,
    SONG,
    Settings,
)
from phasewalk.plans.sources import Sources, chosen_pads, free_notes, scopes_of
from phasewalk.thesis.forms import FORMS
from phasewalk.variation.settings import METHOD, directions_of

#: The directions that each lock rules out.
LOCKED_OUT = {"none": (), "rhythm": ("density", "syncopation"), "pitch": ("density", "register")}


def check_job(sources: Sources, settings: Settings) -> None:
    _check_settings(settings)
    _check_partners(sources, settings)
    _check_scope(sources, settings)
    pitched = [clip.role for clip in sources.heard.clips if clip.is_pitched and len(clip.heard)]
    if (
        settings[METHOD] == "reharmonize"
        and pitched == ["melody"]
        and settings[AMOUNT]
        and not settings[SONG]
    ):
        raise PhasewalkError(
            "A lone tune has no chords to change. Vary an empty clip beside it, to write some."
        )


def check_auto_can_stand_in(sources: Sources, name: str) -> None:
    """For a method that has found no take."""
    if "own notes" in METHODS[name].departures:
        raise PhasewalkError("The two clips play the same notes. Pick another second clip.")
    if "whole key" in METHODS[name].departures:
        if not sources.varied_pitched:
            raise PhasewalkError(f"Drums have no chords to {name}. Pick a pitched clip.")
        raise PhasewalkError(
            "No other chords fit the parts that stay as they are. Vary the whole scene."
        )


def no_room(sources: Sources, settings: Settings) -> PhasewalkError:
    if not settings[AMOUNT]:
        return PhasewalkError("The clip has no room to go that way. Try another direction.")
    for pair in ({lock.bass, lock.other} for lock in sources.heard.locks):
        if len(other := pair.difference(sources.varied)) == 1:
            name = sources.heard.clips[other.pop()].clip.name or "another part"
            return PhasewalkError(f"The clip is locked to {name}, which stays. Vary both together.")
    is_locked = settings[LOCK] != LOCK.default
    fix = "Take the lock off." if is_locked else "Make it longer, or add a note."
    return PhasewalkError(f"The clip leaves no room to vary it. {fix}")


def _check_settings(settings: Settings) -> None:
    name = settings[METHOD]
    if settings[RAW] and name not in FORMS:
        raise PhasewalkError(f"{name} has no published form. Name a method, or drop --raw.")
    if settings.read(ADD):
        raise PhasewalkError("add needs an empty clip for each role. Send one for each.")
    directions = directions_of(settings)
    is_limited = settings[LOCK] != LOCK.default or settings.read(MEASURES) or settings.read(PADS)
    if settings[RAW] and (is_limited or any(directions.values())):
        raise PhasewalkError(
            "--raw has no locks, scope or directions. "
            "Drop them, and choose what changes with raw.components."
        )
    if settings[SONG] and (settings[RAW] or settings.read(MEASURES) or settings.read(PADS)):
        raise PhasewalkError(
            "A song changes every bar and part. Drop --raw, --measures and --pads."
        )
    if settings[SONG] and settings[BARS] and not isinstance(settings.read(FORM), str):
        raise PhasewalkError("The form sets the song's length. Drop --bars, or --form.")
    for locked in LOCKED_OUT[settings[LOCK]]:
        if directions[locked]:
            raise PhasewalkError(
                f"The {settings[LOCK]} lock leaves no way to change the {locked}. "
                f"Take the lock off, or set {locked} to 0."
            )
    if settings[LOCK] in METHODS[name].ruled_out_by:
        raise PhasewalkError(f"The {settings[LOCK]} lock leaves no way to {name}. Take it off.")


def _check_partners(sources: Sources, settings: Settings) -> None:
    name, use = settings[METHOD], partner_use(settings[METHOD])
    if use and not all(partner.has_notes for partner in sources.partners):
        raise PhasewalkError("The second clip plays no notes. Pick one that does.")
    if use == "notes" and not sources.partners:
        raise PhasewalkError(f"{name} needs a second clip. Give --with, or press w in the monitor.")
    if "own notes" in METHODS[name].departures:
        _check_alike(sources, name)
    if use == "harmony" and not settings[RAW] and len(sources.pitched_partners) > 1:
        raise PhasewalkError(f"{name} follows the chords of one second clip. Give only one.")
    if use == "harmony" and not sources.partners and settings.read(SCALE) is None:
        raise PhasewalkError(
            f"{name} needs a scale or a second clip. "
            "Give --scale or --with, or press w in the monitor."
        )


def _check_scope(sources: Sources, settings: Settings) -> None:
    clips = [sources.heard.clips[index] for index in sources.varied]
    if clips and all(chosen_pads(clip, settings) == frozenset() for clip in clips):
        raise PhasewalkError(f"The drums have no {settings[PADS]}. Choose other pads, or all.")
    is_asked = settings[AMOUNT] or any(directions_of(settings).values())
    if is_asked and clips and not any(free_notes(clip, settings).any() for clip in clips):
        if any(scopes_of(clip, settings) is not None for clip in clips):
            raise PhasewalkError("No note that can change starts in that scope. Widen it.")
        raise PhasewalkError(
            "Every note is muted, outside the loop or under a pitch bend, and those never change. "
            "Unmute some, or move the loop."
        )


def _check_alike(sources: Sources, name: str) -> None:
    if len(sources.partners) > 1:
        raise PhasewalkError(f"{name} goes to one second clip. Give only one.")
    kinds = {clip.is_pitched for clip in sources.partners[0].clips if len(clip.heard)}
    if not kinds & {sources.heard.clips[index].is_pitched for index in sources.varied}:
        raise PhasewalkError(f"{name} cannot go between drums and pitches. Use chimaera.")
