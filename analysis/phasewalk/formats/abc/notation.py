"""A tune as a music21 Score."""

import copy
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any

from music21 import (
    articulations,
    bar,
    chord,
    clef,
    duration,
    dynamics,
    expressions,
    harmony,
    instrument,
    interval,
    key,
    metadata,
    meter,
    note,
    percussion,
    pitch,
    spanner,
    stream,
    tempo,
    tie,
)

from phasewalk.formats.abc.form import full_length, staves_of
from phasewalk.formats.abc.tune import Bar, Event, Key, Setting, Tone, Tune
from phasewalk.formats.scores.beams import join
from phasewalk.formats.scores.repeats import jump_in
from phasewalk.formats.scores.shorthand import Shorthand, shorthands

ARTICULATIONS: dict[str, Callable[[], Any]] = {
    **dict.fromkeys((">", "accent", "emphasis"), articulations.Accent),
    **{"staccato": articulations.Staccato, "tenuto": articulations.Tenuto},
    **{"upbow": articulations.UpBow, "downbow": articulations.DownBow},
    **{"wedge": articulations.Staccatissimo, "breath": articulations.BreathMark},
}
EXPRESSIONS: dict[str, Callable[[], Any]] = {
    **dict.fromkeys(("fermata", "invertedfermata"), expressions.Fermata),
    **dict.fromkeys(("mordent", "lowermordent"), expressions.Mordent),
    **dict.fromkeys(("pralltriller", "uppermordent"), expressions.InvertedMordent),
    **dict.fromkeys(("turn", "roll"), expressions.Turn),
    **{"trill": expressions.Trill, "invertedturn": expressions.InvertedTurn},
}
CLEFS = {
    **{"treble": "G2", "treble1": "G1", "bass": "F4", "bass3": "F3", "baritone": "F3"},
    **{"alto": "C3", "alto1": "C1", "alto2": "C2", "alto4": "C4", "tenor": "C4"},
    **{"soprano": "C1", "mezzosoprano": "C2", "perc": "percussion"},
}
CHORD_SYMBOL = re.compile(
    r"([A-G][#b]?)((?:m|min|maj|M|dim|aug|\+)?(?:6|7|9|11|13)?(?:sus[24]?|b5|[#b]9)?)(/[A-Ga-g][#b]?)?"
)


def score_of(tune: Tune) -> stream.Score:
    score, staves = stream.Score(), staves_of(tune)
    score.metadata = metadata.Metadata()
    for name, value in (("title", tune.title), ("composer", tune.composer)):
        if value:
            score.metadata.add(name, value)
    numbers = _numbers(staves[0])
    for place, bars in enumerate(staves):
        score.insert(0, _Staff(bars, is_top=not place).written(numbers))
    return score


def _numbers(bars: Sequence[Bar]) -> list[tuple[int, Fraction]]:
    """Each bar's number, and the beats of the metre that have passed when it starts.

    As in print, a pickup is 0, and a bar that is split by a repeat sign counts once.
    """
    numbers, number, room = [], 0, Fraction()
    for place, each in enumerate(bars):
        beats, full = each.beats, full_length(each)
        if beats <= room or (not place and beats < full and len(bars) > 1):
            numbers.append((number, max(full - (room or beats), Fraction())))
            room = max(room - beats, Fraction())
        else:
            number, room = number + 1, max(full - beats, Fraction())
            numbers.append((number, Fraction()))
    return numbers


class _Staff:
    def __init__(self, bars: Sequence[Bar], *, is_top: bool) -> None:
        self.bars, self.is_top, self.part = bars, is_top, stream.Part()
        self.first = bars[0].setting
        self.shown: Setting | None = None
        self.metre: tuple[int, int] | None = None
        self.slurs: list[Any] = []
        octaves = [t.octave for b in bars for e in b.layers[0] for t in e.tones]
        self.usual_clef = "F4" if 2 * sum(o < 4 for o in octaves) > len(octaves) else "G2"

    def written(self, numbers: Sequence[tuple[int, Fraction]]) -> stream.Part:
        part, player = self.part, instrument.Instrument()
        part.partName = player.partName = self.first.name or None
        if shift := _shift(self.first):
            player.transposition, part.atSoundingPitch = interval.Interval(shift), False
        if self.first.on_drum_channel:
            player.midiChannel = 9
        part.coreInsert(0, player)
        now, measures = Fraction(), []
        for each, (number, passed) in zip(self.bars, numbers, strict=True):
            measures.append(measure := self._measure(each))
            measure.number, measure.paddingLeft = number, passed
            part.coreInsert(now, measure)
            now += each.beats
        together = zip(self.bars, measures, strict=True)
        for passes, under in groupby(together, lambda pair: pair[0].ending):
            if passes:
                part.coreInsert(0, spanner.RepeatBracket([m for _, m in under], number=passes))
        part.coreElementsChanged()
        return part

    def _measure(self, each: Bar) -> stream.Measure:
        measure = stream.Measure()
        if (metre := each.setting.metre) and metre != self.metre:
            measure.insert(0, meter.TimeSignature(f"{metre[0]}/{metre[1]}"))
            self.metre = metre
        for layer, events in enumerate(each.layers):
            holder = stream.Voice(id=str(layer + 1)) if len(each.layers) > 1 else measure
            now, groups = Fraction(), list[list[Any]]([[]])
            for event in events:
                for mark in [*(() if layer else self._changes(event.setting)), *_marks(event)]:
                    measure.coreInsert(now, mark)
                holder.coreInsert(now, element := self._element(event))
                now += event.beats
                if not event.grace:
                    groups += [[]] if event.apart else []
                    groups[-1].append(element)
            for group in groups:
                join(group)
            if holder is not measure:
                holder.coreElementsChanged()
                measure.coreInsert(0, holder)
        measure.coreElementsChanged()
        self._close(measure, each)
        return measure

    def _close(self, measure: stream.Measure, each: Bar) -> None:
        last = each.beats - each.layers[0][-1].beats
        for mark in each.closing:
            if found := jump_in(mark[1:]) or (mark[0] == '"' and _words(mark[1:])):
                measure.insert(last, found)
        if each.label and self.is_top:
            measure.insert(0, expressions.RehearsalMark(each.label))
        if each.rests:
            shorthands(measure).append(Shorthand("multiple-rest", each.rests))
        if each.opens:
            measure.leftBarline = bar.Repeat("start")
        if each.times:
            measure.rightBarline = bar.Repeat("end", each.times if each.times > 2 else None)
        elif each.line:
            measure.rightBarline = bar.Barline(each.line)

    def _changes(self, setting: Setting) -> list[Any]:
        shown, self.shown = self.shown, setting
        changes: list[Any] = []
        if not shown or (shown.clef, shown.clef_octave) != (setting.clef, setting.clef_octave):
            sign = CLEFS.get(setting.clef, self.usual_clef)
            changes.append(clef.clefFromString(sign, setting.clef_octave))
        if not shown or shown.key != setting.key:
            changes.append(_signature(setting.key))
        return changes

    def _element(self, event: Event) -> Any:
        heads = [self._head(tone, event.setting) for tone in event.tones]
        element: Any = heads[0] if heads else note.Rest()
        if len(heads) > 1:
            is_drums = isinstance(heads[0], note.Unpitched)
            element = percussion.PercussionChord(heads) if is_drums else chord.Chord(heads)
        element.duration = _duration(event)
        if event.hidden:
            element.style.hideObjectOnPrint = True
        for name in event.decorations:
            if name in ARTICULATIONS:
                element.articulations.append(ARTICULATIONS[name]())
            elif name in EXPRESSIONS:
                element.expressions.append(sign := EXPRESSIONS[name]())
                if name == "fermata":
                    sign.type = "upright"
        for verse, (text, place) in event.lyrics.items():
            element.lyrics.append(note.Lyric(text, verse, applyRaw=True, syllabic=place))  # type: ignore[arg-type]
        for tone, head in zip(event.tones, heads, strict=True):
            if kind := ((None, "start"), ("stop", "continue"))[tone.held][tone.tied]:
                head.tie = tie.Tie(kind)
        self._slur(event, element)
        return element

    def _head(self, tone: Tone, setting: Setting) -> Any:
        if self.first.clef == "perc" and not self.first.on_drum_channel:
            return note.Unpitched(f"{tone.letter}{tone.octave}")
        accidental = "#" * tone.alter + "-" * -tone.alter
        written = pitch.Pitch(f"{tone.letter}{accidental}{tone.octave}")
        # The staff has one transposition, so a later change moves the notes themselves.
        if moved := _shift(setting) - _shift(self.first):
            written = written.transpose(moved)
        return note.Note(written)

    def _slur(self, event: Event, element: Any) -> None:
        closed = min(event.slurs_closed, len(self.slurs))
        for _ in range(closed):
            self.part.coreInsert(0, spanner.Slur(self.slurs.pop(), element))
        self.slurs += [element] * (event.slurs_opened - (event.slurs_closed - closed))


def _shift(setting: Setting) -> int:
    return setting.transpose + setting.midi_transpose


def _signature(named: Key) -> key.KeySignature:
    if not named.tonic or abs(named.sharps) > 7:
        return key.KeySignature(named.sharps if abs(named.sharps) <= 7 else 0)
    return key.Key(named.tonic, named.mode)


def _duration(event: Event) -> duration.Duration:
    if event.grace:
        return duration.GraceDuration("16th" if event.length < 1 else "eighth")
    length = duration.Duration(event.length)
    if event.tuplet and not length.tuplets and length.type != "complex":
        tuplet = duration.Tuplet(*event.tuplet)
        tuplet.setDurationType(length.type)
        tuplet.type = {"start": "start", "stop": "stop"}.get(event.tuplet_edge)  # type: ignore[assignment]
        length.appendTuplet(tuplet)
        return length
    return duration.Duration(event.beats) if event.tuplet else length


def _marks(event: Event) -> list[Any]:
    marks = [jump_in(text) or _words(text) for text in event.texts]
    for name in event.decorations:
        is_dynamic = re.fullmatch(r"p{1,4}|f{1,4}|m[pf]|sfz", name)
        marks.append(dynamics.Dynamic(name) if is_dynamic else jump_in(name))
    if event.tempo:
        marks.append(tempo.MetronomeMark(number=event.tempo))
    return [mark for mark in marks if mark is not None]


def _words(text: str) -> Any:
    if symbol := _chord_symbol(text):
        return copy.deepcopy(symbol)
    if not (words := text.lstrip("^_<>@").strip()):
        return None
    element = expressions.TextExpression(words)
    element.placement = "below" if text[0] == "_" else "above"
    return element


@lru_cache(maxsize=512)
def _chord_symbol(text: str) -> harmony.ChordSymbol | None:
    if not (found := CHORD_SYMBOL.fullmatch(text)):
        return None
    root, kind, bass = found.groups("")
    bass = bass[:2].upper() + bass[2:].replace("b", "-")
    try:
        return harmony.ChordSymbol(root.replace("b", "-") + kind + bass)
    except (ValueError, harmony.HarmonyException, pitch.PitchException):
        return None
