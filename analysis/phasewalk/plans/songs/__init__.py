"""Songs: a form, a table of its sections by parts, and the figures that fill that."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from math import ceil

import numpy as np

from phasewalk.compose.context import Band
from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.kit import is_programmed
from phasewalk.features.listening import SceneAnalysis, listen
from phasewalk.idioms import Idioms
from phasewalk.music.clip import MAX_NOTES
from phasewalk.music.form import Form, Section
from phasewalk.music.table import BEAT, Table, Ticks, in_order, joined, shifted
from phasewalk.parameters import BARS, FEEL, FILLS, FORM, REDO, TAKES, Settings
from phasewalk.plans.readings import band_of, feels_for
from phasewalk.plans.songs.cells import Arranger
from phasewalk.plans.songs.forms import default_form
from phasewalk.plans.songs.loops import Loop, Parts
from phasewalk.plans.songs.table import table_for
from phasewalk.plans.songs.transitions import Manner, has_roll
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
    style = _style_for(band, idioms[feel].song, is_asked=bool(settings.read(FEEL)))
    if not isinstance(asked, str):
        return Outline(asked, style, feel)
    style = style if asked == FORM.default else asked
    seconds = (scene.end - scene.start) / BEAT / bars * 60 / scene.clips[0].tempo
    form = default_form(style, bars, seconds, settings[BARS], has_drums=bool(band.drums))
    return Outline(form, style, feel)


def _style_for(band: Band, style: str, *, is_asked: bool) -> str:
    """`style` is the feel's. A kick on every beat outranks a guess that it is a song's."""
    if is_asked:
        return style
    if not band.drums:
        return "song"
    return "club" if band.has_floor and style != "beat" else style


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
    _check_size(heard, form)
    lap = min(bars, longest) if bars >= LEAST_BARS else bars * ceil(LEAST_BARS / bars)
    origins = [np.arange(len(clip.table)) for clip in heard.clips]
    source = Loop(sources, origins, [clip.clip for clip in heard.clips], settings, lambda: idioms)
    style = outline.style if "drums" in source.layers else "song"
    arranger = Arranger(source, lap, _manner(source, outline, is_club=style == "club"))
    made, silent = [], set[int]()
    for take in range(settings[TAKES]):
        rows, sheets = table_for(form, (style, outline.feel), lap, settings, take), []
        for row, following in zip_longest(rows, rows[1:]):
            sheets.append(arranger.section(row, following))
            progress((take + len(sheets) / len(rows)) / settings[TAKES])
        silent |= {n for n, sheet in enumerate(sheets, 1) if not any(map(len, sheet))}
        made.append(_joined(arranger.loop, form, sheets))
    remarks = [f"No variation was found for {n}, so it only repeats." for n in arranger.unchanged]
    remarks += [
        f"Section {number} is silent: no note is left by the parts in its brackets."
        for number, entry in enumerate(form, 1)
        if number in silent and (entry.only or entry.without)
    ]
    if redo := settings.read(REDO):
        again = ",".join(map(str, redo))
        remarks.append(f"Made again: {again}. For another try, give --redo {again},{redo[-1]}.")
    if bars > longest:
        most = counted(longest, "bar")
        remarks.append(f"No section is longer than {most}, so the rest of the source is unused.")
    return made, remarks


def _check_size(heard: SceneAnalysis, form: Form) -> None:
    notes = sum(len(heard.played(index)) for index in range(len(heard.clips)))
    laps, most = sum(entry.bars for entry in form) / len(heard.scene.bars), MAX_NOTES // 2
    if notes * laps > most:
        raise PhasewalkError(f"That song would hold over {most:,} notes. Shorten its form.")


def _manner(source: Loop, outline: Outline, *, is_club: bool) -> Manner:
    """Rolls need an acoustic kit or a loop that has one, and a long one needs dance music too.

    A user who writes a build into the form, or asks for more fills, gets both.
    """
    settings = source.settings
    is_written = outline.form == settings.read(FORM)
    writes_a_build = is_written and any(entry.name == "build" for entry in outline.form)
    is_asked = writes_a_build or settings[FILLS] > FILLS.default
    rolls = any(has_roll(source, part, notes) for part, notes in enumerate(source.heard))
    may_roll = is_asked or rolls or _is_acoustic(source, outline.feel)
    return Manner(outline.feel, is_club, may_roll, is_asked or (is_club and rolls))


def _is_acoustic(source: Loop, feel: str) -> bool:
    """The feel's fills have toms. A programmed kit outranks a guess of the feel."""
    fills = source.idioms()[feel].drums.fills.values()
    kits = (clip.kit for clip in source.parts if len(clip.heard) and not clip.is_pitched)
    is_sure = bool(source.settings.read(FEEL)) or not any(map(is_programmed, kits))
    return is_sure and any("tom" in drum for fill in fills for drum in fill)


def _joined(loop: Loop, form: Form, sheets: list[Parts]) -> Song:
    sections, pieces, bar, start = [], [], 1, 0
    for entry, sheet in zip(form, sheets, strict=True):
        length = loop.edge(entry.bars)
        sections.append(Section(entry.name, bar, entry.bars, start / BEAT, length / BEAT))
        pieces.append([shifted(notes, start) for notes in sheet])
        bar, start = bar + entry.bars, start + length
    parts = [
        _without_overlaps(shifted(joined([piece[part] for piece in pieces]), clip.start))
        for part, clip in enumerate(loop.parts)
    ]
    return Song(parts, tuple(sections), start)


def _without_overlaps(notes: Table) -> Table:
    """Where stretches meet, a note ends when its pitch is struck again."""
    notes = notes[np.lexsort((notes["start"], notes["pitch"]))]
    again = np.flatnonzero(notes["pitch"][:-1] == notes["pitch"][1:])
    notes["end"][again] = np.minimum(notes["end"][again], notes["start"][again + 1])
    return in_order(notes[notes["end"] > notes["start"]])
