"""A take that has each of its bars from one of a job's takes, or from the source."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from phasewalk.compose.measures import change
from phasewalk.errors import PhasewalkError
from phasewalk.features.events import event_onsets
from phasewalk.features.grid import find_grid, subdivided
from phasewalk.features.roles import Role
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.looping import repeated, repeated_sources
from phasewalk.music.splicing import Sound, cut_of, splice, without_false_seams
from phasewalk.music.table import BEAT, playing, rounded, tick_notes, ticks
from phasewalk.music.take import Origin, Part, Take, unchanged
from phasewalk.variation.job import Job, Result

METHOD_NAME = "comp"
#: For each bar: the number of a take, or 0 for the source.
Picks = tuple[int, ...]


def bar_count(take: Take) -> int:
    return max(len(bars_of(part.clip)) for part in take.parts)


def comp_of(job: Job, result: Result, picks: Picks) -> Take:
    """With no recipe. A part that is shorter than the rest follows the picks of its own bars."""
    takes, model = result.takes, result.takes[0]
    if len(picks) != bar_count(model) or not set(picks) <= set(range(len(takes) + 1)):
        raise PhasewalkError("The comp is of other takes than these. Pick its bars again.")
    if any(_shape(takes[number - 1]) != _shape(model) for number in set(picks) - {0}):
        raise PhasewalkError("Those takes differ in length or form. Pick takes like the first.")
    if model.sections and 0 in picks:
        raise PhasewalkError("The source is only the song's loop. Pick a take for each bar.")
    sources = _source_parts(job, model)
    parts = []
    for index, (source, role) in enumerate(zip(sources, result.roles, strict=True)):
        offered = {n: takes[n - 1].parts[index] if n else source for n in {1, *picks}}
        parts.append(_spliced(offered, picks, role))
    before, after = ([each[n].clip for n in job.varied] for each in (sources, parts))
    share = change_between(before, after, [result.roles[n] for n in job.varied])
    return replace(
        model, parts=tuple(parts), method=METHOD_NAME, change=share, recipe="", idea=_idea(picks)
    )


def _shape(take: Take) -> object:
    return [ticks(part.clip.length) for part in take.parts], take.sections, take.skipped


def _source_parts(job: Job, model: Take) -> list[Part]:
    """The source, played round to the takes' length."""
    parts = []
    loops = repeated_sources(job.clips, model.period, model.skipped)
    for (clip, period), own in zip(loops, model.parts, strict=True):
        if period:
            longer, indexes = repeated(clip, period, own.clip.length)
            parts.append(Part(longer, tuple(Origin(0, index, False) for index in indexes)))
        else:
            parts.append(unchanged(clip))
    return parts


def _spliced(offered: dict[int, Part], picks: Picks, role: Role) -> Part:
    """`offered` has the first take, whose bars all share."""
    parts, numbers, model = list(offered.values()), list(offered), offered[1].clip
    lines: list[int] = bars_of(model).lines.tolist()
    bars = (cut_of(numbers.index(picks[n]), lines, n, n + 1) for n in range(len(lines) - 1))
    cuts = without_false_seams(bars)
    sounds = [_sounds(part.clip, role) for part in parts]
    notes, origins = [], []
    for placed in splice(sounds, cuts, origin=lines[0]):
        source = cuts[placed.cut].source
        note, origin = parts[source].clip.notes[placed.index], parts[source].origins[placed.index]
        was = sounds[source][placed.index]
        if (placed.start, placed.end) != (was.start, was.end):
            start = note.start if placed.start == was.start else placed.start / BEAT
            note = replace(note, start=start, duration=placed.end / BEAT - start)
            origin = replace(origin, changed=True)
        notes.append(note)
        origins.append(origin)
    return Part(replace(model, notes=tuple(notes)), tuple(origins))


def _sounds(clip: Clip, role: Role) -> list[Sound]:
    """A muted note, or one before the loop, is not heard, and so is not struck again."""
    sounds, first = [], ticks(clip.start)
    for note in clip.notes:
        start, pitch, end, _ = rounded(note)
        is_hit = role == "drums" or note.mute or start < first
        sounds.append(Sound(start, end, 128 * note.mute + pitch, is_hit))
    return sounds


def _idea(picks: Picks) -> str:
    """
    >>> _idea((3, 3, 0, 1))
    'bars 1-2 of take 3, 3 of the source, 4 of take 1'
    """
    runs, first = [], 1
    for number, same in groupby(picks):
        last = first + len(list(same)) - 1
        bars = f"{first}-{last}" if last > first else str(first)
        runs.append(f"{bars} of {f'take {number}' if number else 'the source'}")
        first = last + 1
    if len(runs) > 6:
        return f"{len(runs)} spans"
    return ("bars " if picks[:1] == picks[1:2] else "bar ") + ", ".join(runs)


def change_between(sources: Sequence[Clip], clips: Sequence[Clip], roles: Sequence[Role]) -> float:
    """A take's `change`, for clips that the engine did not make."""
    shares, weights = [0.0], [0]
    for source, clip, role in zip(sources, clips, roles, strict=True):
        before, after = playing(source), playing(clip)
        onsets = event_onsets(before)
        grid = subdivided(find_grid(onsets, bars_of(source)), onsets, None)
        shares.append(change(tick_notes(before), tick_notes(after), grid, pitched=role != "drums"))
        weights.append(len(before) + len(after))
    return round(float(np.dot(shares, weights)) / max(sum(weights), 1), 3)
