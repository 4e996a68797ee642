"""More takes like one that the user likes: it is varied in place of the source, and its idea held.

The liked take is the job's one partner, as it is now, so it may have been edited or comped.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from phasewalk.compose.methods import partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, resized
from phasewalk.music.table import rounded
from phasewalk.music.take import Origin, Part, Take
from phasewalk.parameters import ADD, BARS, LIKE, RAW, ROLES, SONG, Settings, Value
from phasewalk.plans.sources import Idea
from phasewalk.variation.adding import hear_band, is_adding
from phasewalk.variation.hearing import Hearing, hear
from phasewalk.variation.job import Job
from phasewalk.variation.matching import matched, place_of, places_in
from phasewalk.variation.restoring import Restorer
from phasewalk.variation.settings import METHOD


class Liked(NamedTuple):
    #: The liked take in its band, as the source of a job with these settings.
    hearing: Hearing
    settings: Settings
    #: The real source, at the take's length, and how it was repeated to reach that.
    plain: tuple[Part, ...]
    period: float
    skipped: float
    #: By the index of a clip: which of the partner's clips is its take.
    matches: dict[int, int]


def hear_liked(job: Job, settings: Settings) -> Liked:
    _check(job, settings)
    matches, (theirs,) = _matches(job), job.partners
    source, roles = _hear_source(job, settings, [theirs[n] for n in matches.values()])
    restorer = Restorer(source, repeats=any(source.sources.periods))
    plain, _ = restorer.parts({})
    clips = [part.clip for part in plain]
    at_length = _at_length(theirs, settings[BARS])
    for index, n in matches.items():
        clips[index] = structs.replace(clips[index], notes=at_length[n].notes)
    if all(places_in(a) == places_in(b.clip) for a, b in zip(clips, plain, strict=True)):
        raise PhasewalkError("The take has the notes of its source. Pick one that differs.")
    # A repeat's notes have other indexes than the partner's.
    matches = matches if at_length is theirs else {}
    own: dict[str, Value] = {p.name: p.default for p in (ADD, BARS, LIKE)}
    inner = Settings({**settings.values, **own, ROLES.name: roles or ROLES.default})
    hearing = hear(structs.replace(job, clips=tuple(clips), partners=()), inner)
    sources = replace(hearing.sources, liked=_ideas(hearing, plain))
    return Liked(
        replace(hearing, sources=sources), inner, plain, restorer.period, restorer.skipped, matches
    )


def _check(job: Job, settings: Settings) -> None:
    if len(job.partners) != 1:
        raise PhasewalkError(
            "This needs the one take that was liked. Give it as --like, and no --with."
        )
    if settings[SONG]:
        raise PhasewalkError("--like is not for songs. Keep the song's seed, and use --redo.")
    if settings[RAW] or partner_use(settings[METHOD]) in ("notes", "harmony"):
        raise PhasewalkError("--like cannot go with --raw or a cross. Drop one.")


def _matches(job: Job) -> dict[int, int]:
    """A part that was added has one of the take's further clips, in their order."""
    (theirs,) = job.partners
    if len(theirs) == len(job.varied) < len(job.clips):
        # These are the varied clips alone, which a layer of the band might otherwise claim.
        own = matched([job.clips[index] for index in job.varied], theirs)
        found = {job.varied[index]: n for index, n in own.items()}
    else:
        found = matched(job.clips, theirs)
    further = [n for n, clip in enumerate(theirs) if clip.notes and n not in found.values()]
    empty = [index for index in job.varied if not job.clips[index].notes]
    if is_adding(job):
        found |= dict(zip(empty, further, strict=False))
    if not found or (is_adding(job) and len(further) < len(empty)):
        raise PhasewalkError("That is no take of this source. Give the one that it came from.")
    return found


def _at_length(clips: Sequence[Clip], bars: int) -> Sequence[Clip]:
    """Played round or cut, if another length is asked for."""
    if bars in (0, max(len(bars_of(clip)) for clip in clips)):
        return clips
    periods = loop_lengths(clips)
    return [resized(clip, bars, period)[0] for clip, period in zip(clips, periods, strict=True)]


def _hear_source(job: Job, settings: Settings, takes: Sequence[Clip]) -> tuple[Hearing, str]:
    """At the take's length. Also gives the roles of parts, with those of any that were added."""
    source, told = structs.replace(job, partners=()), [settings[ROLES]] * bool(settings.read(ROLES))
    own, theirs = (max(len(bars_of(c)) for c in clips) for clips in (job.clips, takes))
    longer = Settings({**settings.values, BARS.name: settings[BARS] or theirs * (theirs > own)})
    if not is_adding(job):
        return hear(source, longer), ",".join(told)
    hearing, roles = hear_band(source, longer)
    added = (f"{n + 1}={role}" for n, role in zip(job.varied, roles, strict=True))
    return hearing, ",".join([*added, *told])


def _ideas(hearing: Hearing, plain: Sequence[Part]) -> dict[int, Idea]:
    """For each stem that the take changed."""
    clips, ideas = hearing.job.clips, dict[int, Idea]()
    for number, stem in enumerate(hearing.stems):
        old = {index: places_in(plain[index].clip) for index in stem.members}
        new = (
            origin
            for origin, (index, n) in enumerate(stem.sources.tolist())
            if n >= 0 and place_of(clips[index].notes[n]) not in old[index]
        )
        now = {index: places_in(clips[index]) for index in stem.members}
        gone = (n for i in stem.members for n in plain[i].clip.notes if place_of(n) not in now[i])
        idea = Idea(frozenset(new), frozenset(rounded(note)[:2] for note in gone))
        ideas |= {number: idea} if any(idea) else {}
    return ideas


def as_of_the_source(take: Take, liked: Liked) -> Take:
    """With each note traced to the source if that has it, and otherwise to the liked take."""
    parts = tuple(
        _traced(part, plain, liked.matches.get(index))
        for index, (part, plain) in enumerate(zip(take.parts, liked.plain, strict=True))
    )
    sides = [
        (places_in(parts[index].clip), places_in(liked.plain[index].clip))
        for index in liked.hearing.job.varied
    ]
    sides = [(new, old) for new, old in sides if new != old]
    change = sum(len(a ^ b) for a, b in sides) / max(sum(len(a) + len(b) for a, b in sides), 1)
    return structs.replace(
        take, parts=parts, change=round(change, 3), period=liked.period, skipped=liked.skipped
    )


def _traced(part: Part, plain: Part, match: int | None) -> Part:
    unchanged = dict[object, list[int]]()
    for n, note in enumerate(plain.clip.notes):
        unchanged.setdefault((rounded(note), note.mute), []).append(n)
    order = sorted(range(len(plain.clip.notes)), key=lambda n: plain.clip.notes[n].start)
    starts, notes, origins = [plain.clip.notes[n].start for n in order], [], []
    for note, origin in zip(part.clip.notes, part.origins, strict=True):
        if same := unchanged.get((rounded(note), note.mute)):
            notes.append(plain.clip.notes[n := same.pop()])
            origins.append(plain.origins[n])
            continue
        notes.append(note)
        if match is not None and origin.index is not None:
            origins.append(Origin(match + 1, origin.index, True))
        else:
            near = order[min(bisect_left(starts, note.start), len(order) - 1)] if order else None
            origins.append(Origin(0, None if near is None else plain.origins[near].index, True))
    return Part(structs.replace(plain.clip, notes=tuple(notes)), tuple(origins))
