"""A take as an edited copy of its score. Only the notes that differ are touched."""

import copy
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import floor, lcm
from typing import Any

from msgspec.structs import replace
from music21 import expressions, key, metadata, note, pitch, stream, tie

from phasewalk.formats.scores.engraving import OF_ONE_PITCH, Engraver
from phasewalk.formats.scores.layout import Head, Staff, layout_of, remembered
from phasewalk.formats.scores.piece import RECIPE_FIELD, ScorePiece
from phasewalk.formats.scores.resizing import resized
from phasewalk.formats.scores.rhythm import values
from phasewalk.formats.scores.sounding import Sound, sounds_of, starts_of
from phasewalk.formats.scores.tablature import set_frets, tuning_of
from phasewalk.music.clip import Note
from phasewalk.music.table import BEAT, ticks
from phasewalk.music.take import Part, Take

DIVISIONS = (4, 6, 8, 12, 16, 5, 7, 32)
#: Files round their tuplets, so a third of a beat can arrive as 0.332.
NEAR = 0.004
SHARPS = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FLATS = ("C", "D-", "D", "E-", "E", "F", "G-", "G", "A-", "A", "B-", "B")
NEUTRAL = ("C", "C#", "D", "E-", "E", "F", "F#", "G", "G#", "A", "B-", "B")


def edited(piece: ScorePiece, take: Take) -> stream.Score:
    if piece.fits(take):
        score = copy.deepcopy(piece.score)
    else:
        length = Fraction(ticks(take.parts[0].clip.length), BEAT)
        score = resized(piece.score, Fraction(ticks(take.period), BEAT) or length, length)
    source, layout = layout_of(piece.score), layout_of(score)
    once = range(len(layout.bars))
    starts, engraver = starts_of(layout, once), Engraver(score, layout)
    copies = dict(zip(source.staves, layout.staves, strict=True))
    tunings = {staff: tuning_of(staff) for staff in source.staves}
    for staves, part in zip(source.parts, take.parts, strict=True):
        views = [(staves, 0), *(([tab], shift) for staff in staves for tab, shift in staff.doubles)]
        strings = [p - shift for view, shift in views for s in view for p in tunings[s].values()]
        for view, shift in views:
            own = [copies[staff] for staff in view]
            sounds = [sound for sound in sounds_of(own, once, starts) if sound.leads_to is None]
            models = [head for staff in view for head in staff.heads]
            editor = _Editor(own, sounds, starts, engraver, models)
            editor.apply(_playable(part, min(strings, default=0), shift))
            if take.method == "build" and view is staves:
                editor.mark_crescendo(part)
    engraver.finish()
    if any(tunings.values()):
        for staff, tuning in zip(layout_of(score).staves, tunings.values(), strict=True):
            if tuning:
                set_frets(staff, tuning)
    score.metadata = score.metadata or metadata.Metadata()
    score.metadata.setCustom(RECIPE_FIELD, take.recipe)
    return score


def _playable(part: Part, lowest: int, shift: int) -> Part:
    """A new note that lies below the lowest string goes up by octaves."""
    notes = tuple(
        replace(n, pitch=shift + max(n.pitch, lowest + (n.pitch - lowest) % 12 if o.changed else 0))
        for n, o in zip(part.clip.notes, part.origins, strict=True)
    )
    return replace(part, clip=replace(part.clip, notes=notes))


class _Editor:
    """Brings one instrument's staves into line with its part of a take."""

    def __init__(
        self,
        staves: Sequence[Staff],
        sounds: Sequence[Sound],
        starts: Sequence[Fraction],
        engraver: Engraver,
        models: Sequence[Head],
    ) -> None:
        """`models` are the source's heads, of which a shorter take's staves may have none."""
        self.staves, self.sounds, self.engraver = staves, sounds, engraver
        self.onsets = [sound.start for sound in sounds]
        #: The score's own times by their ticks, in which a quintuplet is not exact.
        self.times = {ticks(float(t)): t for s in sounds for t in (s.start, s.start + s.length)}
        #: For each beat that holds a quintuplet or the like, the parts that it divides into.
        self.tuplets: dict[int, int] = {}
        for time in (time for time in self.times.values() if time * 96 % 1):
            self.tuplets[floor(time)] = lcm(self.tuplets.get(floor(time), 2), time.denominator)
        #: For each staff, the start of each measure and then the end.
        self.lines = {
            staff: [*(starts[bar] + offset for bar, offset in staff.places), starts[-1]]
            for staff in staves
        }
        self.spellings = {staff: _spellings(staff) for staff in staves}
        self.drums = {
            head.pitch: copy.deepcopy(head.member)
            for head in {head.pitch: head for head in models}.values()
            if isinstance(head.member, note.Unpitched)
        }

    def apply(self, part: Part) -> None:
        free: dict[tuple[Fraction, Fraction], list[Sound]] = defaultdict(list)
        for sound in self.sounds:
            free[sound.start, sound.start + sound.length].append(sound)
        left = [
            (new, self._span(new), origin.index if origin.parent == 0 else None)
            for new, origin in zip(part.clip.notes, part.origins, strict=True)
        ]
        # Notes that stay claim their heads first, and then a new pitch takes over a head that
        # has its rhythm. Only what remains needs writing afresh.
        for same_pitch in (True, False):
            waiting, left = left, []
            for new, span, index in waiting:
                own = None if index is None or index >= len(self.sounds) else self.sounds[index]
                fits = [
                    sound
                    for sound in free[span]
                    if sound.heads[0].pitch == new.pitch or not (same_pitch or self.drums)
                ]
                if fits:
                    chosen = own if own and own in fits else fits[0]
                    free[span].remove(chosen)
                    self._retune(chosen, new)
                else:
                    left.append((new, span, index))
        for sound in (sound for sounds in free.values() for sound in sounds):
            for head in sound.heads:
                self.engraver.remove(head, self._measure(head))
        for new, span, _ in sorted(left, key=lambda entry: (entry[1], -entry[0].pitch)):
            self._write(new, *span)

    def mark_crescendo(self, part: Part) -> None:
        """From the first note that a build changed. A page does not show velocities."""
        notes = zip(part.clip.notes, part.origins, strict=True)
        if changed := [note.start for note, origin in notes if origin.changed]:
            staff, start = self.staves[0], self._notated(min(changed))
            lines = self.lines[staff]
            index = max(bisect_right(lines[:-1], start) - 1, 0)
            words = expressions.TextExpression("cresc. poco a poco")
            words.placement = "below"
            staff.measures[index].insert(max(start - lines[index], Fraction()), words)

    def _span(self, new: Note) -> tuple[Fraction, Fraction]:
        start, end = self._notated(new.start), self._notated(new.end)
        shortest = Fraction(1, self.tuplets.get(floor(start), 8))
        return start, end if end > start else start + shortest

    def _notated(self, beat: float) -> Fraction:
        """A time that the score has, a plain division of the beat, or else the nearest 16th."""
        tick = ticks(beat)
        for near in (tick, tick - 1, tick + 1):
            if near in self.times:
                return self.times[near]
        # Between a third and a seventh of a beat lies a length that has no note value.
        if parts := self.tuplets.get(floor(beat)):
            return Fraction(round(beat * parts), parts)
        for parts in DIVISIONS:
            if abs(beat - round(beat * parts) / parts) < NEAR:
                return Fraction(round(beat * parts), parts)
        return Fraction(round(beat * 4), 4)

    def _measure(self, head: Head) -> stream.Measure:
        return head.staff.measures[self._index(head)]

    def _index(self, head: Head) -> int:
        return bisect_right(head.staff.places, (head.bar, head.offset)) - 1

    def _retune(self, sound: Sound, new: Note) -> None:
        for head in sound.heads:
            if head.pitch != new.pitch:
                head.member.pitch = self._spelled(new.pitch, head.staff, self._index(head))
                head.element.clearCache()
                _remove_fingering(head)
                self.engraver.respell(self._measure(head))
            if round(new.velocity) != sound.heads[0].velocity:
                head.member.volume.velocity = round(new.velocity)

    def _spelled(self, midi: int, staff: Staff, index: int) -> pitch.Pitch:
        written = midi - staff.shifts[index]
        spelled = pitch.Pitch(self.spellings[staff][written % 12], octave=4)
        # C0 is the lowest note that MusicXML can hold.
        spelled.octave = max(4 + (written - round(spelled.ps)) // 12, 0)
        return spelled

    def _write(self, new: Note, start: Fraction, end: Fraction) -> None:
        """On the staff of the nearest note of the source, tied across any bar lines."""
        at = bisect_left(self.onsets, start)
        model = min(
            self.sounds[max(at - 8, 0) : at + 8],
            key=lambda sound: abs(sound.heads[0].pitch - new.pitch) + 4 * abs(sound.start - start),
            default=None,
        )
        staff = model.heads[0].staff if model else self.staves[0]
        lines = self.lines[staff]
        pieces = [
            (index, *span)
            for index, begin, finish in _within_measures(lines, start, end)
            for line, pulse in [(lines[index], self.engraver.pulse(staff.measures[index]))]
            for span in values(begin - line, finish - line, pulse)
        ]
        for n, (index, begin, finish) in enumerate(pieces):
            member: Any = note.Note(self._spelled(new.pitch, staff, index))
            if new.pitch in self.drums:
                drum = self.drums[new.pitch]
                member = note.Unpitched(drum.displayName, storedInstrument=drum.storedInstrument)
                member.notehead = drum.notehead
            member.quarterLength = finish - begin
            if len(pieces) > 1:
                member.tie = tie.Tie(
                    "start" if n == 0 else "stop" if n == len(pieces) - 1 else "continue"
                )
            if round(new.velocity) != staff.marked_velocity(index, begin):
                member.volume.velocity = round(new.velocity)
            self.engraver.add(member, staff.measures[index], begin)


def _within_measures(
    lines: Sequence[Fraction], start: Fraction, end: Fraction
) -> Iterator[tuple[int, Fraction, Fraction]]:
    first = max(bisect_right(lines, start) - 1, 0)
    for index, (left, right) in enumerate(
        pairwise(lines[first : bisect_left(lines, end) + 1]), first
    ):
        if max(left, start) < min(right, end):
            yield index, max(left, start), min(right, end)


def _remove_fingering(head: Head) -> None:
    """A string, fret or finger was for the old pitch."""
    if remembered(head.member, "stop"):
        del head.member.editorial["stop"]
    marks = head.element.articulations
    marks[:] = [mark for mark in marks if not isinstance(mark, OF_ONE_PITCH)]


def _spellings(staff: Staff) -> list[str]:
    """For each written pitch class: the staff's usual name for it, else the key signature's."""
    signature = staff.part.recurse().getElementsByClass(key.KeySignature).first()
    sharps = (signature and signature.sharps) or 0
    names = list(SHARPS if sharps > 1 else FLATS if sharps < -1 else NEUTRAL)
    used = Counter(
        head.member.pitch.name
        for head in staff.heads
        if isinstance(head.member, note.Note) and head.member.pitch.isTwelveTone()
    )
    for name, _ in reversed(used.most_common()):
        names[pitch.Pitch(name).pitchClass] = name
    return names
