"""Songs: a form, and for each of its sections a plan that calls on the other methods."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import numpy as np

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.listening import listen
from phasewalk.music.clip import MAX_NOTES
from phasewalk.music.form import Section
from phasewalk.music.table import BEAT, Table, Ticks, in_order, joined, shifted
from phasewalk.parameters import BARS, FORM, REDO, SEED, TAKES, Settings
from phasewalk.variation.job import Progress
from phasewalk.variation.planning.passages import Sources
from phasewalk.variation.songs.forms import default_form, genre_of
from phasewalk.variation.songs.sections import Arranger, Cue

#: A shorter loop is played round to this many bars, so that it has room for chords and fills.
LEAST_BARS = 4
#: Each section's name and its bars.
Form = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Song:
    #: The notes of each part, on its own timeline.
    parts: list[Table]
    sections: tuple[Section, ...]
    length: Ticks


def form_for(sources: Sources, count: int, settings: Settings) -> Form:
    """The first `count` clips are the parts."""
    heard = listen(sources.heard.clips[:count])
    scene, bars = heard.scene, len(heard.scene.bars)
    seconds = (scene.end - scene.start) / BEAT / bars * 60 / scene.clips[0].tempo
    return settings.read(FORM) or default_form(genre_of(heard.clips), bars, seconds, settings[BARS])


def songs(
    sources: Sources, count: int, form: Form, settings: Settings, progress: Progress
) -> tuple[list[Song], list[str]]:
    """The first `count` clips are the parts. Gives the songs, and remarks for the user."""
    heard = listen(sources.heard.clips[:count])
    bars = len(heard.scene.bars)
    longest, total = max(length for _, length in form), sum(length for _, length in form)
    notes = sum(len(heard.played(index)) for index in range(count))
    if notes * total / bars > MAX_NOTES / 2:
        raise PhasewalkError(
            f"That song would hold over {MAX_NOTES // 2:,} notes. Shorten its form."
        )
    lap = min(bars, longest) if bars >= LEAST_BARS else bars * -(-LEAST_BARS // bars)
    arranger, made = Arranger(sources, count, lap, settings), []
    for take in range(settings[TAKES]):
        cues, sheets = list(_cues(form, settings, take)), []
        for cue in cues:
            sheets.append(arranger.section(cue))
            progress((take + len(sheets) / len(cues)) / settings[TAKES])
        made.append(_joined(arranger, cues, sheets))
    unused = (
        f"No section is longer than {counted(longest, 'bar')}, so the rest of the source is unused."
    )
    return made, [unused] if bars > longest else []


def _cues(form: Form, settings: Settings, take: int) -> Iterator[Cue]:
    """Each section has seeds of its own, so that making one again leaves the others alone."""
    redo, times = settings.read(REDO), Counter[str]()
    known = {*range(1, len(form) + 1), *(name for name, _ in form)}
    if unknown := [each for each in redo if each not in known]:
        raise PhasewalkError(
            f"The song has no section {unknown[0]}. Redo one by its name, or from 1 to {len(form)}."
        )

    def seed(*key: object) -> int:
        return Random(repr((settings[SEED], take, *key))).randrange(SEED.high)

    for number, (name, bars) in enumerate(form, 1):
        own, shared = redo.count(number), redo.count(name)
        theme = seed(name, shared, own and (number, own))
        yield Cue(
            name,
            bars,
            times[name],
            own + shared,
            seed(number, own, shared),
            theme,
            form[number - 2][0] if number > 1 else None,
            form[number][0] if number < len(form) else None,
        )
        times[name] += 1


def _joined(arranger: Arranger, cues: list[Cue], sheets: list[list[Table]]) -> Song:
    lengths = [arranger.loop.edge(cue.bars) for cue in cues]
    starts = list(accumulate(lengths, initial=0))
    bars = accumulate((cue.bars for cue in cues), initial=1)
    parts = [
        _without_overlaps(
            joined([shifted(s[n], clip.start + t) for s, t in zip(sheets, starts, strict=False)])
        )
        for n, clip in enumerate(arranger.loop.parts)
    ]
    sections = (
        Section(cue.name, bar, cue.bars, start / BEAT, length / BEAT)
        for cue, bar, start, length in zip(cues, bars, starts, lengths, strict=False)
    )
    return Song(parts, tuple(sections), starts[-1])


def _without_overlaps(notes: Table) -> Table:
    """Where stretches meet, a note ends when its pitch is struck again."""
    notes = notes[np.lexsort((notes["start"], notes["pitch"]))]
    again = np.flatnonzero(notes["pitch"][:-1] == notes["pitch"][1:])
    notes["end"][again] = np.minimum(notes["end"][again], notes["start"][again + 1])
    return in_order(notes[notes["end"] > notes["start"]])
