"""Signs that stand for other music: measure and beat repeats, and multi-bar rests.

A measure always holds the notes that are played. Its signs are kept beside them, and a take
prints a sign again wherever it is still true.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from music21 import note, stream

from phasewalk.formats.scores.layout import holders, length_of, members, remembered, sounded

#: A voice's place among its measure's holders, the beats into the measure, and the note or rest.
Entry = tuple[int, Fraction, Any]


@dataclass(frozen=True)
class Shorthand:
    #: MusicXML's name: "measure-repeat", "beat-repeat", "multiple-rest" or "slash".
    kind: str
    #: The measures that are repeated or rested, or for a beat repeat the beats.
    size: Fraction | int
    #: Where in the measure it holds. With no end, to the bar line.
    start: Fraction = Fraction()
    end: Fraction | None = None
    #: The MusicXML element that starts it, for its looks.
    xml: str = ""


def shorthands(measure: stream.Measure) -> list[Shorthand]:
    signs: list[Shorthand] = measure.editorial.setdefault("shorthands", [])
    return signs


def write_out(measures: Sequence[stream.Measure]) -> None:
    """Put notes where a repeat sign stands over rests, or over nothing."""
    for n, measure in enumerate(measures):
        for sign in remembered(measure, "shorthands") or ():
            if sign.kind == "measure-repeat" and n >= sign.size and not _notes(measure, sign):
                _put(measure, sign, _entries(measures[n - int(sign.size)]))
            elif sign.kind == "beat-repeat" and not _notes(measure, sign):
                _put(measure, sign, _beats_before(measures, n, sign))


def still_true(measures: Sequence[stream.Measure]) -> list[list[Shorthand]]:
    """For each measure, the signs to print. One that ends at the bar line has no `end`."""
    kept: list[list[Shorthand]] = [[] for _ in measures]
    decided = 0
    for n, measure in enumerate(measures):
        for sign in remembered(measure, "shorthands") or ():
            if sign.kind != "measure-repeat":
                runs_on = sign.end is None or sign.end >= length_of(measure)
                if _is_true(measures, n, sign):
                    kept[n].append(replace(sign, end=None) if runs_on else sign)
            elif n >= decided:
                # A sign for several measures stands or falls as one.
                decided = n + sign.size
                under = range(n, decided)
                if decided <= len(measures) and all(_is_true(measures, m, sign) for m in under):
                    for m in under:
                        kept[m].append(sign)
    return kept


def _is_true(measures: Sequence[stream.Measure], n: int, sign: Shorthand) -> bool:
    """Whether a player who follows the sign plays what the measure holds."""
    if sign.kind == "slash":
        return True
    if sign.kind == "multiple-rest":
        under = measures[n : n + int(sign.size)]
        return len(under) == sign.size and not any(sounded(h) for m in under for h in holders(m))
    if sign.kind == "beat-repeat":
        meant = _beats_before(measures, n, sign)
    else:
        meant = _entries(measures[n - int(sign.size)]) if n >= sign.size else []
    return bool(meant) and _heard(meant) == _heard(_notes(measures[n], sign))


def _entries(measure: stream.Measure) -> list[Entry]:
    return [
        (place, Fraction(holder.elementOffset(element)), element)
        for place, holder in enumerate(holders(measure))
        for element in [*sounded(holder), *holder.getElementsByClass(note.Rest)]
    ]


def _is_under(sign: Shorthand, offset: Fraction) -> bool:
    return sign.start <= offset and (sign.end is None or offset < sign.end)


def _notes(measure: stream.Measure, sign: Shorthand) -> list[Entry]:
    return [e for e in _entries(measure) if _is_under(sign, e[1]) and not e[2].isRest]


def _beats_before(measures: Sequence[stream.Measure], n: int, sign: Shorthand) -> list[Entry]:
    """The beats that lead up to the sign, as often as they fit under it."""
    end = length_of(measures[n]) if sign.end is None else sign.end
    entries = _entries(measures[n])
    if n and sign.start < sign.size:
        length = length_of(measures[n - 1])
        entries += [(place, at - length, e) for place, at, e in _entries(measures[n - 1])]
    return [
        (place, at + lap * sign.size, element)
        for lap in range(1, -int((sign.start - end) // sign.size) + 1)
        for place, at, element in entries
        if sign.start - sign.size <= at < sign.start and at + lap * sign.size < end
    ]


def _heard(entries: Sequence[Entry]) -> list[tuple[Fraction, Fraction, str]]:
    return sorted(
        (at, Fraction(element.quarterLength), _name(member))
        for _, at, element in entries
        if not element.isRest
        for member in members(element)
    )


def _name(member: Any) -> str:
    return str(member.displayName if isinstance(member, note.Unpitched) else member.pitch.ps)


def _put(measure: stream.Measure, sign: Shorthand, entries: Sequence[Entry]) -> None:
    if not entries:
        return
    for place, at, rest in _entries(measure):
        if _is_under(sign, at):
            holders(measure)[place].remove(rest)
    for place, at, element in entries:
        while place > len(measure.voices):
            measure.insert(0, stream.Voice(id=str(len(measure.voices) + 1)))
        again = copy.deepcopy(element)
        again.lyrics = []
        holders(measure)[place or min(len(measure.voices), 1)].insert(at, again)
