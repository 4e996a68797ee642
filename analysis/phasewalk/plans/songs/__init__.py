"""Songs: a form, a table of its sections by parts, and the figures that fill that."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.kit import is_programmed
from phasewalk.features.listening import listen
from phasewalk.idioms import Idioms
from phasewalk.music.clip import MAX_NOTES
from phasewalk.music.form import Form, Section
from phasewalk.music.table import BEAT, Table, Ticks, in_order, joined, shifted
from phasewalk.parameters import BARS, FEEL, FILLS, FORM, TAKES, Settings
from phasewalk.plans.readings import band_of, feels_for
from phasewalk.plans.songs.cells import Arranger
from phasewalk.plans.songs.forms import BY_FEEL, default_form
from phasewalk.plans.songs.loops import Loop, Parts
from phasewalk.plans.songs.table import table_for
from phasewalk.plans.sources import Sources

#: A shorter loop is played round to this many bars, so that it has room for chords and fills.
LEAST_BARS = 4
#: The feel is guessed from no more bars than this.
TELLING_BARS = 16


@dataclass(frozen=True)
class Outline:
    form: Form
    #: The named form whose ways its sections are played in.
    style: str
    feel: str


@dataclass(frozen=True)
class Song:
    #: The notes of each part, on its own timeline.
    parts: Parts
    sections: tuple[Section, ...]
    length: Ticks


def outline_for(sources: Sources, count: int, settings: Settings, idioms: Idioms) -> Outline:
    """The first `count` clips are the parts."""
    heard, asked = listen(sources.heard.clips[:count]), settings.read(FORM)
    scene, bars = heard.scene, len(heard.scene.bars)
    band = band_of(heard, scene.bars.between(0, min(bars, TELLING_BARS)), 0)
    feel = feels_for(band, idioms, settings)[0]
    is_floor = band.has_floor and not (
        settings.read(FEEL) in BY_FEEL or BY_FEEL.get(feel) == "beat"
    )
    style = "club" if is_floor else BY_FEEL.get(feel, "song")
    style = style if band.drums or settings.read(FEEL) else "song"
    if not isinstance(asked, str):
        return Outline(asked, style, feel)
    style = style if asked == FORM.default else asked
    seconds = (scene.end - scene.start) / BEAT / bars * 60 / scene.clips[0].tempo
    return Outline(
        default_form(style, bars, seconds, settings[BARS], has_drums=bool(band.drums)), style, feel
    )


def songs(
    sources: Sources,
    count: int,
    outline: Outline,
    settings: Settings,
    idioms: Idioms,
    progress: Callable[[float], None],
) -> tuple[list[Song], list[str]]:
    """The first `count` clips are the parts. Gives the songs, and remarks for the user."""
    heard, form = listen(sources.heard.clips[:count]), outline.form
    bars, longest = len(heard.scene.bars), max(entry.bars for entry in form)
    notes = sum(len(heard.played(index)) for index in range(count))
    if notes * sum(entry.bars for entry in form) / bars > MAX_NOTES / 2:
        raise PhasewalkError(
            f"That song would hold over {MAX_NOTES // 2:,} notes. Shorten its form."
        )
    lap = min(bars, longest) if bars >= LEAST_BARS else bars * -(-LEAST_BARS // bars)
    source = Loop(
        sources, [np.arange(len(clip.table)) for clip in heard.clips], settings, lambda: idioms
    )
    has_drums = "drums" in source.layers
    # A user who writes a build into the form, or sets the fills, has asked for rolls.
    is_asked = settings[FILLS] > FILLS.default or (
        form == settings.read(FORM) and any(e.name == "build" for e in form)
    )
    is_acoustic = any(
        "tom" in drum for fill in idioms[outline.feel].drums.fills.values() for drum in fill
    )
    kits = (clip.kit for clip in heard.clips if len(clip.heard) and not clip.is_pitched)
    is_acoustic &= bool(settings.read(FEEL)) or not any(map(is_programmed, kits))
    arranger, made = (
        Arranger(
            source,
            lap,
            outline.feel,
            is_club=outline.style == "club" and has_drums,
            may_roll=is_asked or is_acoustic,
        ),
        [],
    )
    for take in range(settings[TAKES]):
        rows, sheets = (
            table_for(form, outline.style if has_drums else "song", lap, settings, take),
            [],
        )
        for row, following in zip(rows, [*rows[1:], None], strict=True):
            sheets.append(arranger.section(row, following))
            progress((take + len(sheets) / len(rows)) / settings[TAKES])
        made.append(_joined(arranger.loop, form, sheets))
    remarks = [
        f"No variation was found for {name}, so it only repeats." for name in arranger.unchanged
    ]
    if bars > longest:
        remarks.append(
            f"No section is longer than {counted(longest, 'bar')}, so the rest of the source is unused."
        )
    return made, remarks


def _joined(loop: Loop, form: Form, sheets: list[Parts]) -> Song:
    lengths = [loop.edge(entry.bars) for entry in form]
    starts = list(accumulate(lengths, initial=0))
    bars = accumulate((entry.bars for entry in form), initial=1)
    parts = [
        _without_overlaps(
            joined([shifted(s[n], clip.start + t) for s, t in zip(sheets, starts, strict=False)])
        )
        for n, clip in enumerate(loop.parts)
    ]
    sections = (
        Section(entry.name, bar, entry.bars, start / BEAT, length / BEAT)
        for entry, bar, start, length in zip(form, bars, starts, lengths, strict=False)
    )
    return Song(parts, tuple(sections), starts[-1])


def _without_overlaps(notes: Table) -> Table:
    """Where stretches meet, a note ends when its pitch is struck again."""
    notes = notes[np.lexsort((notes["start"], notes["pitch"]))]
    again = np.flatnonzero(notes["pitch"][:-1] == notes["pitch"][1:])
    notes["end"][again] = np.minimum(notes["end"][again], notes["start"][again + 1])
    return in_order(notes[notes["end"] > notes["start"]])
