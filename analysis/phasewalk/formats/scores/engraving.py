"""Taking notes out of measures and putting others in, so that each measure still adds up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import fmean
from typing import Any

from music21 import articulations, chord, key, note, percussion, stream

from phasewalk.formats.scores.beams import beam_by_beat, lacks_beams
from phasewalk.formats.scores.layout import (
    Head,
    Layout,
    Placed,
    Stream,
    holders,
    is_silent,
    length_of,
    members,
    placed_notes,
    sounded,
)
from phasewalk.formats.scores.lyrics import place_lyrics
from phasewalk.formats.scores.rhythm import Pulse, values

OF_ONE_PITCH = (
    articulations.Fingering,
    articulations.StringIndication,
    articulations.FretIndication,
)


@dataclass
class _Rework:
    """A measure whose rhythm is changing."""

    measure: stream.Measure
    length: Fraction
    #: The ids of its voices that have changed.
    changed: set[int] = field(default_factory=set)
    #: Notes and rests that have gone, whose lyrics, slurs and marks must move to another.
    gone: list[tuple[Fraction, Any, Stream]] = field(default_factory=list)


class Engraver:
    def __init__(self, score: stream.Score, layout: Layout) -> None:
        self.staves = layout.staves
        self.unbeamed = list(filter(lacks_beams, layout.staves))
        self.pulses = {
            id(measure): Pulse(bar.numerator, bar.denominator, Fraction(measure.paddingLeft))
            for staff in layout.staves
            for measure, (n, _) in zip(staff.measures, staff.places, strict=True)
            for bar in [layout.bars[n]]
        }
        self.spanners = list(score.spannerBundle)
        self.reworks: dict[int, _Rework] = {}
        self.respelled: set[int] = set()

    def pulse(self, measure: stream.Measure) -> Pulse:
        return self.pulses[id(measure)]

    def respell(self, measure: stream.Measure) -> None:
        self.respelled.add(id(measure))

    def remove(self, head: Head, measure: stream.Measure) -> None:
        rework = self._rework(measure)
        if len(members(head.element)) > 1:
            # Chord.remove goes by equality, and would take the wrong one of a unison.
            kept = [member for member in members(head.element) if member is not head.member]
            head.element.notes = kept
            head.element.clearCache()
        else:
            self._take_out(head.element, head.holder, rework)

    def add(self, member: Any, measure: stream.Measure, offset: Fraction) -> None:
        """In a voice that is silent there, else in a chord of that rhythm, else in a new voice."""
        rework, end = self._rework(measure), offset + Fraction(member.quarterLength)
        voices: list[Stream] = [*measure.voices] or [measure]
        clashes = [
            [(at, e) for at, e in placed_notes(voice) if at < end and offset < _end(at, e)]
            for voice in voices
        ]
        silent = [voice for voice, clash in zip(voices, clashes, strict=True) if not clash]
        if not silent:
            for voice, ((at, element), *_) in zip(voices, clashes, strict=True):
                if (at, _end(at, element)) == (offset, end) and not is_silent(element):
                    self._join(element, member, voice, rework)
                    return
        # A voice that has just lost notes is the one that the new note belongs to.
        silent.sort(key=lambda voice: id(voice) not in rework.changed)
        home = silent[0] if silent else self._new_voice(rework)
        home.insert(offset, member)
        rework.changed.add(id(home))

    def finish(self) -> None:
        for rework in self.reworks.values():
            voices = holders(rework.measure)
            # One voice shows the rests, so that a note added beside it brings no more of them.
            lead = next((voice for voice in voices if placed_notes(voice)), voices[len(voices) > 1])
            for voice in (voice for voice in voices if id(voice) in rework.changed):
                self._fill_with_rests(voice, rework, hidden=voice is not lead)
                place_lyrics(voice, [(at, e) for at, e, home in rework.gone if home is voice])
                _bracket(voice)
                beam_by_beat(voice, self.pulse(rework.measure))
            for offset, element, voice in rework.gone:
                self._move_marks(element, offset, voice)
        for measure in (measure for staff in self.unbeamed for measure in staff.measures):
            for voice in holders(measure):
                beam_by_beat(voice, self.pulse(measure))
        for staff in self.staves:
            signature = None
            for measure in staff.measures:
                signature = measure.keySignature or signature
                if id(measure) in self.respelled:
                    _set_accidentals(measure, signature)
                    _set_stems(measure, is_tablature=staff.is_tablature)

    def _rework(self, measure: stream.Measure) -> _Rework:
        self.respell(measure)
        if id(measure) not in self.reworks:
            self.reworks[id(measure)] = _Rework(measure, length_of(measure))
        return self.reworks[id(measure)]

    def _take_out(self, element: Any, voice: Stream, rework: _Rework) -> None:
        rework.gone.append((Fraction(voice.elementOffset(element)), element, voice))
        rework.changed.add(id(voice))
        voice.remove(element)

    def _join(self, element: Any, member: Any, voice: Stream, rework: _Rework) -> None:
        offset, together = voice.elementOffset(element), [*members(element), member]
        self._take_out(element, voice, rework)
        if any(isinstance(each, note.Unpitched) for each in together):
            joined: Any = percussion.PercussionChord(together)
        else:
            joined = chord.Chord(sorted(together, key=lambda each: each.pitch.ps))
        joined.duration = element.duration
        voice.insert(offset, joined)

    def _new_voice(self, rework: _Rework) -> Stream:
        measure = rework.measure
        if not measure.voices:
            first = stream.Voice(id="1")
            for element in [*sounded(measure), *measure.getElementsByClass(note.Rest)]:
                first.insert(measure.elementOffset(element), element)
                measure.remove(element)
            measure.insert(0, first)
            rework.changed = {id(first)}
            rework.gone = [(offset, element, first) for offset, element, _ in rework.gone]
        taken = {str(voice.id) for voice in measure.voices}
        voice = stream.Voice(id=next(str(n) for n in range(1, 999) if str(n) not in taken))
        measure.insert(0, voice)
        return voice

    def _fill_with_rests(self, voice: Stream, rework: _Rework, hidden: bool) -> None:
        for rest in list(voice.getElementsByClass(note.Rest)):
            self._take_out(rest, voice, rework)
        now, notes, pulse = Fraction(), placed_notes(voice), self.pulse(rework.measure)
        if not notes and rework.length == pulse.full:
            voice.insert(0, rest := note.Rest(quarterLength=rework.length, fullMeasure=True))
            rest.style.hideObjectOnPrint = hidden
            return
        for start, end in [*((at, _end(at, e)) for at, e in notes), (rework.length, rework.length)]:
            if start > now:
                for begin, finish in values(now, start, pulse, is_rest=True):
                    rest = note.Rest(quarterLength=finish - begin)
                    rest.style.hideObjectOnPrint = hidden
                    voice.insert(begin, rest)
            now = max(now, end)

    def _move_marks(self, old: Any, offset: Fraction, voice: Stream) -> None:
        """From a note or rest that has gone, to the nearest that is there now."""
        anything = [(Fraction(voice.elementOffset(e)), e) for e in voice.notesAndRests]
        notes = [] if old.isRest else placed_notes(voice)
        nearest = _nearest(notes or anything, offset)
        if nearest is old:
            return
        for kind in ("articulations", "expressions"):
            has = (*map(type, getattr(nearest, kind)), *OF_ONE_PITCH)
            marks = [mark for mark in getattr(old, kind) if not isinstance(mark, has)]
            setattr(old, kind, [])
            getattr(nearest, kind).extend(marks if notes or old.isRest else ())
        for spanner in self.spanners:
            if old in spanner:
                # A slur needs two notes, so its ends must not both move to the same one.
                apart = [(at, e) for at, e in notes if e not in spanner]
                spanner.replaceSpannedElement(old, _nearest(apart, offset) if apart else nearest)


def _bracket(voice: Stream) -> None:
    for element in voice.notesAndRests:
        for tuplet in element.duration.tuplets:
            tuplet.type = None
    stream.makeNotation.makeTupletBrackets(voice, inPlace=True)


def _set_accidentals(measure: stream.Measure, signature: key.KeySignature | None) -> None:
    opening = [e for voice in holders(measure) for at, e in placed_notes(voice) if not at]
    heads = [head for element in opening for head in members(element) if head.isNote]
    measure.makeAccidentals(
        useKeySignature=signature or False,
        overrideStatus=True,
        cautionaryNotImmediateRepeat=False,
        tiePitchSet={h.pitch.nameWithOctave for h in heads if h.tie and h.tie.type != "start"},
        inPlace=True,
    )


def _set_stems(measure: stream.Measure, *, is_tablature: bool) -> None:
    """Up in the highest voice and down in the others. In one voice, the program works it out."""
    voices = [notes for voice in holders(measure) if (notes := sounded(voice))]
    elements = [element for notes in voices for element in notes]
    stems = {head.stemDirection for element in elements for head in (element, *members(element))}
    if is_tablature or any(not element.pitches for element in elements):
        # Tablature and drums have one way of stems throughout, or none.
        for element in elements if len(stems - {"unspecified"}) == 1 else ():
            element.stemDirection = next(iter(stems - {"unspecified"}))
        return
    voices.sort(key=lambda notes: -fmean(p.ps for element in notes for p in element.pitches))
    for place, notes in enumerate(voices):
        direction = "unspecified" if len(voices) == 1 else "down" if place else "up"
        for head in (h for e in notes if e.quarterLength for h in (e, *members(e))):
            if head.stemDirection != "noStem":
                head.stemDirection = direction
        for head in (head for element in notes for head in members(element) if head.tie):
            head.tie.placement = None


def _end(offset: Fraction, element: Any) -> Fraction:
    return offset + Fraction(element.quarterLength)


def _nearest(placed: Sequence[Placed], offset: Fraction) -> Any:
    return min(placed, key=lambda entry: abs(entry[0] - offset))[1]
