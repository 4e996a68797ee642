"""Taking notes out of measures and putting others in, so that the page still adds up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from music21 import beam, chord, key, note, percussion, stream
from music21.exceptions21 import Music21Exception

from phasewalk.formats.scores.layout import Head, Stream, holders, length_of, members, sounded

Placed = tuple[Fraction, Any]


@dataclass
class _Rework:
    """A measure whose rhythm is changing."""

    measure: stream.Measure
    length: Fraction
    #: The ids of its voices that have changed.
    changed: set[int] = field(default_factory=set)
    #: Notes and rests that have gone, whose lyrics, slurs and marks need a new home.
    gone: list[tuple[Fraction, Any, Stream]] = field(default_factory=list)


class Engraver:
    def __init__(self, score: stream.Score) -> None:
        self.spanners = list(score.spannerBundle)
        self.reworks: dict[int, _Rework] = {}
        self.respelled: dict[int, stream.Measure] = {}

    def respell(self, measure: stream.Measure) -> None:
        self.respelled[id(measure)] = measure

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
            [(at, e) for at, e in _notes(voice) if at < end and offset < _end(at, e)]
            for voice in voices
        ]
        silent = [voice for voice, clash in zip(voices, clashes, strict=True) if not clash]
        if not silent:
            for voice, ((at, element), *_) in zip(voices, clashes, strict=True):
                if (at, _end(at, element)) == (offset, end):
                    self._join(element, member, voice, rework)
                    return
        # A voice that has just lost notes is the one that the new note belongs to.
        silent.sort(key=lambda voice: id(voice) not in rework.changed)
        home = silent[0] if silent else self._new_voice(rework)
        home.insert(offset, member)
        rework.changed.add(id(home))

    def finish(self) -> None:
        for rework in self.reworks.values():
            for place, voice in enumerate(holders(rework.measure)):
                if id(voice) in rework.changed:
                    self._fill_with_rests(voice, rework, hidden=place > 1)
            for offset, element, voice in rework.gone:
                self._hand_on(element, offset, voice)
            if rework.changed:
                _beam(rework.measure)
        for measure in self.respelled.values():
            # In one voice a stem follows its pitch, and the notation program works that out.
            for element in sounded(measure):
                if not isinstance(element, note.Unpitched | percussion.PercussionChord):
                    element.stemDirection = "unspecified"
            signature = measure.keySignature or measure.getContextByClass(key.KeySignature)
            measure.makeAccidentals(
                useKeySignature=signature or False,
                overrideStatus=True,
                cautionaryNotImmediateRepeat=False,
                inPlace=True,
            )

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
        now, notes = Fraction(), _notes(voice)
        for start, end in [*((at, _end(at, e)) for at, e in notes), (rework.length, rework.length)]:
            if start > now:
                rest = note.Rest(quarterLength=start - now)
                rest.style.hideObjectOnPrint = hidden
                voice.insert(now, rest)
            now = max(now, end)

    def _hand_on(self, old: Any, offset: Fraction, voice: Stream) -> None:
        """Give what hung on a note or rest that has gone to the nearest that is there now."""
        anything = [(Fraction(voice.elementOffset(e)), e) for e in voice.notesAndRests]
        notes = [] if old.isRest else _notes(voice)
        heir = _nearest(notes or anything, offset)
        if heir is old:
            return
        if lyrics := list(old.lyrics):
            old.lyrics = []
            unsung = [[(at, e) for at, e in group if not e.lyrics] for group in (notes, anything)]
            _sing(_nearest(unsung[0] or unsung[1] or anything, offset), lyrics)
        for kind in ("articulations", "expressions"):
            has = set(map(type, getattr(heir, kind)))
            marks = [mark for mark in getattr(old, kind) if type(mark) not in has]
            setattr(old, kind, [])
            getattr(heir, kind).extend(marks if notes or old.isRest else ())
        for spanner in self.spanners:
            if old in spanner:
                # A slur needs two notes, so its ends must not both move to the same one.
                apart = [(at, e) for at, e in notes if e not in spanner]
                spanner.replaceSpannedElement(old, _nearest(apart, offset) if apart else heir)


def _sing(element: Any, lyrics: Sequence[note.Lyric]) -> None:
    """Where a measure is left with fewer notes than syllables, they share a note."""
    verses = {lyric.number: lyric for lyric in element.lyrics}
    for lyric in lyrics:
        if lyric.number in verses:
            verses[lyric.number].text = f"{verses[lyric.number].text} {lyric.text}"
        else:
            element.lyrics.append(lyric)


def _beam(measure: stream.Measure) -> None:
    for voice in holders(measure):
        for _, element in _notes(voice):
            element.beams = beam.Beams()
        for element in voice.notesAndRests:
            for tuplet in element.duration.tuplets:
                tuplet.type = None
        stream.makeNotation.makeTupletBrackets(voice, inPlace=True)
    # A measure that overflows its metre cannot be beamed, and is no less right with flags.
    with suppress(Music21Exception):
        measure.makeBeams(inPlace=True)


def _notes(voice: Stream) -> list[Placed]:
    """Less grace notes, which take no time."""
    return [(Fraction(voice.elementOffset(e)), e) for e in sounded(voice) if e.quarterLength]


def _end(offset: Fraction, element: Any) -> Fraction:
    return offset + Fraction(element.quarterLength)


def _nearest(placed: Sequence[Placed], offset: Fraction) -> Any:
    return min(placed, key=lambda entry: abs(entry[0] - offset))[1]
