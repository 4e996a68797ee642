"""Where everything in a score is written: its measures, and each note head in them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from music21 import (
    chord,
    clef,
    dynamics,
    harmony,
    instrument,
    layout,
    meter,
    note,
    stream,
    tempo,
)

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.repeats import playing_order, signs_of

#: General MIDI pads for a drum staff whose file names none, by the usual place of each drum.
DRUM_STAFF = {
    **{"D4": 44, "E4": 35, "F4": 36, "G4": 41, "A4": 43, "B4": 45},
    **{"C5": 38, "D5": 47, "E5": 48, "F5": 51, "G5": 42, "A5": 49},
}
PLAIN_VELOCITY = 80

Stream = stream.Stream[Any]


@dataclass(eq=False)
class Head:
    """One note head. A chord has several, and so has a tied note."""

    #: The note or chord, and the note within it, which may be the same object.
    element: Any
    member: Any
    #: The measure or voice that holds the element.
    holder: Stream
    staff: "Staff"
    #: The index of its bar, and its beats from that bar's start.
    bar: int
    offset: Fraction
    #: 0 for a grace note.
    length: Fraction
    #: As it sounds.
    pitch: int
    velocity: int

    @property
    def tie(self) -> str:
        return self.member.tie.type if self.member.tie else ""


@dataclass(eq=False)
class Staff:
    part: Stream
    measures: list[stream.Measure]
    #: For each measure, the index of the bar in which it starts and its beats from that start.
    places: list[tuple[int, Fraction]] = field(default_factory=list)
    #: For each measure, the semitones from written to sounding pitch.
    shifts: list[int] = field(default_factory=list)
    heads: list[Head] = field(default_factory=list)
    #: For each dynamic mark: its measure's index and its beats into that, and its velocity.
    dynamics: list[tuple[tuple[int, Fraction], int]] = field(default_factory=list)
    #: The tablatures that show this staff's part again, with the semitones from it to each.
    doubles: list[tuple["Staff", int]] = field(default_factory=list)

    @property
    def is_tablature(self) -> bool:
        return isinstance(self.measures[0].clef, clef.TabClef)

    def marked_velocity(self, index: int, offset: Fraction) -> int:
        before = bisect_right(self.dynamics, (index, offset), key=lambda mark: mark[0])
        return self.dynamics[before - 1][1] if before else PLAIN_VELOCITY


@dataclass
class Bar:
    number: str
    length: Fraction
    numerator: int
    denominator: int
    #: Beats from its start, and quarter notes a minute.
    tempos: list[tuple[Fraction, float]] = field(default_factory=list)

    @property
    def full(self) -> Fraction:
        return Fraction(4 * self.numerator, self.denominator)


@dataclass
class Layout:
    bars: list[Bar]
    #: The indexes of the bars, as they are played.
    order: list[int]
    #: The staves of each instrument that has notes.
    parts: list[list[Staff]]
    #: With those that are silent or only show another's notes.
    staves: list[Staff]


def layout_of(score: stream.Score) -> Layout:
    staves = [Staff(part, list(part.getElementsByClass(stream.Measure))) for part in score.parts]
    staves = [staff for staff in staves if staff.measures]
    if not staves:
        return Layout([], [], [], [])
    most = max(len(staff.measures) for staff in staves)
    aligned = [staff.measures for staff in staves if len(staff.measures) == most]
    bars = list(_bars(aligned))
    starts = [Fraction(measure.offset) for measure in aligned[0]]
    parts: dict[object, list[Staff]] = {}
    for staff in staves:
        _fill(staff, bars, None if len(staff.measures) == most else starts, score)
        parts.setdefault(instrument_of(staff.part), []).append(staff)
    _set_doubles_apart(list(parts.values()))
    heard = [part for part in parts.values() if any(staff.heads for staff in part)]
    return Layout(bars, playing_order(signs_of(score, aligned)), heard, staves)


def instrument_of(part: Stream) -> object:
    """The same for the staves of one MusicXML part."""
    name, joined, _ = str(part.id).rpartition("-Staff")
    return name if joined else id(part)


def remembered(element: Any, name: str) -> Any:
    """What `musicxml` has noted on a note or measure, or None."""
    return element.editorial.get(name) if element.hasEditorialInformation else None


def own_velocity(member: Any) -> int | None:
    """None for a rest, and for a note that follows the dynamic marks."""
    has_own = isinstance(member, note.NotRest) and member.hasVolumeInformation()
    return member.volume.velocity if has_own else None


def is_silent(element: Any) -> bool:
    """Cue notes show what another plays, and a lone slash stands for no pitch."""
    is_slash = isinstance(element, note.Note) and element.notehead == "slash"
    return is_slash or all(remembered(member, "cue") for member in members(element))


def _set_doubles_apart(parts: Sequence[list[Staff]]) -> None:
    """Tablature under a staff, in its part or in the next, is the same notes and sounds once."""
    for n, part in enumerate(parts):
        for tab in [staff for staff in part if staff.is_tablature and staff.heads]:
            beside = [p for p in parts[max(n - 1, 0) : n + 2] if p and _is_one_player(p[0], tab)]
            for other in (part, *beside):
                staves = [staff for staff in other if not staff.is_tablature]
                shift = _doubling(tab, staves, 0.5 if other is part else 0.9)
                if shift is not None:
                    staves[0].doubles.append((tab, shift))
                    part.remove(tab)
                    break


def _is_one_player(staff: Staff, tab: Staff) -> bool:
    name, tab_name = ((getattr(s.part, "partName", "") or "").lower() for s in (staff, tab))
    programs = [getattr(s.part.getInstrument(), "midiProgram", None) for s in (staff, tab)]
    is_alike = programs[0] is not None and programs[0] == programs[1]
    return is_alike or not tab_name or tab_name == name or "tab" in tab_name


def _doubling(tab: Staff, staves: Sequence[Staff], share: float) -> int | None:
    """The semitones from the staves to the tablature, if it has this share of their notes."""
    theirs = {(head.bar, head.offset, head.pitch) for staff in staves for head in staff.heads}
    for shift in (0, -12, 12):
        own = {(head.bar, head.offset, head.pitch - shift) for head in tab.heads}
        if len(own & theirs) >= share * max(len(own), len(theirs)):
            return shift
    return None


def holders(measure: stream.Measure) -> list[Stream]:
    return [measure, *measure.voices]


def sounded(holder: Stream) -> list[Any]:
    """Its notes and chords. To music21, a chord symbol is a chord too."""
    return [element for element in holder.notes if not isinstance(element, harmony.Harmony)]


def members(element: Any) -> Sequence[Any]:
    return element.notes if isinstance(element, chord.ChordBase) else (element,)


def _bars(staves: Sequence[Sequence[stream.Measure]]) -> Iterator[Bar]:
    signature = (4, 4)
    for measures in zip(*staves, strict=True):
        for found in reversed([m.getElementsByClass(meter.TimeSignature) for m in measures]):
            if (first := found.first()) and first.numerator and 0 < first.denominator <= 64:
                signature = first.numerator, first.denominator
        if signature[0] > 255 or signature[1].bit_count() != 1:
            raise PhasewalkError(
                f"has the time signature {signature[0]}/{signature[1]}, which MIDI cannot hold. "
                "Write those bars with tuplets, or split them."
            )
        # A whole-bar rest is as long as a full bar even in a pickup, so notes have the say.
        telling = [m for m in measures if any(map(sounded, holders(m)))] or measures
        length = max(map(length_of, telling)) or Fraction(4 * signature[0], signature[1])
        yield Bar(measures[0].measureNumberWithSuffix(), length, *signature)


def length_of(measure: stream.Measure) -> Fraction:
    ends = (
        Fraction(holder.elementOffset(element)) + Fraction(element.quarterLength)
        for holder in holders(measure)
        for element in holder.notesAndRests
        if not isinstance(element, harmony.Harmony)
    )
    return max(ends, default=Fraction())


def _fill(
    staff: Staff, bars: Sequence[Bar], starts: Sequence[Fraction] | None, score: stream.Score
) -> None:
    """`starts` is for a staff that is barred in its own way, whose notes are placed by time."""

    def place(index: int, offset: Fraction) -> tuple[int, Fraction]:
        if starts is None:
            return index, offset
        time = Fraction(staff.part.elementOffset(staff.measures[index])) + offset
        bar = max(bisect_right(starts, time) - 1, 0)
        return bar, time - starts[bar]

    transposed = False in (staff.part.atSoundingPitch, score.atSoundingPitch)
    players = list(staff.part.getElementsByClass(instrument.Instrument))
    shift, velocity = 0, PLAIN_VELOCITY
    looks = staff.measures[0].getElementsByClass(layout.StaffLayout)
    plays = not any(look.staffType.value in ("cue", "ossia") for look in looks)
    for index, measure in enumerate(staff.measures):
        while players and players[0].offset <= measure.offset:
            shift = _shift(players.pop(0))
        timed = [(Fraction(h.elementOffset(e)), e, h) for h in holders(measure) for e in h]
        timed.sort(key=lambda entry: (entry[0], isinstance(entry[1], note.GeneralNote)))
        for offset, element, holder in timed:
            if isinstance(element, instrument.Instrument):
                shift = _shift(element)
            elif isinstance(element, dynamics.Dynamic):
                velocity = min(max(round(24 + 103 * element.volumeScalar), 1), 127)
                staff.dynamics.append(((index, offset), velocity))
            elif isinstance(element, tempo.MetronomeMark) and (bpm := element.getQuarterBPM()):
                bar, beat = place(index, offset)
                bars[bar].tempos.append((beat, min(max(float(bpm), 10), 999)))
            elif isinstance(element, note.NotRest) and not isinstance(element, harmony.Harmony):
                where = (holder, staff, *place(index, offset), Fraction(element.quarterLength))
                for member in members(element) if plays and not is_silent(element) else ():
                    sound = _pitch(member, shift * transposed), own_velocity(member) or velocity
                    staff.heads.append(Head(element, member, *where, *sound))
        staff.places.append(place(index, Fraction()))
        staff.shifts.append(shift * transposed)


def _shift(player: instrument.Instrument) -> int:
    return round(player.transposition.semitones) if player.transposition else 0


def _pitch(member: Any, shift: int) -> int:
    if isinstance(member, note.Unpitched):
        pad = getattr(member.storedInstrument, "percMapPitch", None)
        return pad or DRUM_STAFF.get(member.displayName, member.displayPitch().midi)
    return min(max(int(member.pitch.ps + 0.5) + shift, 0), 127)


Placed = tuple[Fraction, Any]


def placed_notes(voice: Stream) -> list[Placed]:
    """Less grace notes, which take no time."""
    return [(Fraction(voice.elementOffset(e)), e) for e in sounded(voice) if e.quarterLength]
