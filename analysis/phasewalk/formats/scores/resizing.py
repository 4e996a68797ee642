"""A score at another length: its measures in written order, round and round."""

import copy
from collections.abc import Sequence
from fractions import Fraction
from math import ceil
from typing import Any

from music21 import bar, clef, expressions, key, layout, meter, note, repeat, spanner, stream

from phasewalk.formats.scores.layout import Stream, holders, layout_of, length_of
from phasewalk.formats.scores.repeats import jump_in
from phasewalk.formats.scores.rhythm import Pulse, values
from phasewalk.formats.scores.sounding import starts_of

STANDING = (clef.Clef, key.KeySignature, meter.TimeSignature)


def resized(source: stream.Score, period: Fraction, length: Fraction) -> stream.Score:
    """The engine starts the source again every `period` beats, and plays no repeat or jump."""
    score = copy.deepcopy(source)
    plan = layout_of(score)
    starts = starts_of(plan, range(len(plan.bars)))
    for _ in range(1, ceil(length / period)):
        again = copy.deepcopy(source)
        for part, more in zip(score.parts, again.parts, strict=True):
            _append(part, more)
        for line in again.getElementsByClass(spanner.Spanner).getElementsNotOfClass("StaffGroup"):
            score.insert(0, line)
    for staff, part in zip(plan.staves, (p for p in score.parts if p.hasMeasures()), strict=True):
        lines = [starts[n] + offset for n, offset in staff.places]
        pulses = [Pulse(plan.bars[n].numerator, plan.bars[n].denominator) for n, _ in staff.places]
        _lay_out(part, lines, pulses, period, length)
    kept = {id(element) for element in score.recurse()}
    for holder in (score, *score.recurse(streamsOnly=True)):
        for line in list(holder.getElementsByClass(spanner.Spanner)):
            ends = line.getSpannedElements()
            if isinstance(line, spanner.RepeatBracket) or any(id(e) not in kept for e in ends):
                holder.remove(line)
    return score


def _append(part: Stream, more: Stream) -> None:
    start = part.highestTime
    for element in more.getElementsByClass((stream.Measure, spanner.Spanner)):
        is_measure = isinstance(element, stream.Measure)
        part.coreInsert(start + more.elementOffset(element) if is_measure else 0, element)
    part.coreElementsChanged()


def _lay_out(
    part: Stream,
    lines: Sequence[Fraction],
    pulses: Sequence[Pulse],
    period: Fraction,
    length: Fraction,
) -> None:
    """`lines` and `pulses` are those of the source's own measures."""
    measures, standing = list(part.getElementsByClass(stream.Measure)), dict[type, Any]()
    part.remove(measures)
    kept: list[stream.Measure] = []
    for index, measure in enumerate(measures):
        lap, n = divmod(index, len(lines))
        # Only the first pickup stays a short measure.
        lead = lines[0] if lap and not n else Fraction()
        start = lap * period + lines[n] - lead
        end = min(lap * period + min([*lines[n + 1 : n + 2], period]), length)
        if start >= end:
            continue
        _fit(measure, lead, end - start, pulses[n])
        _remove_repeats(measure, standing, starts_again=bool(lap and not n))
        if lap:
            is_rest_of_bar = n and measure.number == measures[n - 1].number
            measure.number, measure.numberSuffix = kept[-1].number + (not is_rest_of_bar), None
            measure.showNumber = stream.enums.ShowNumber.DEFAULT
        part.coreInsert(start - lines[0], measure)
        kept.append(measure)
    part.coreElementsChanged()
    for last in kept[-1:]:
        last.rightBarline = bar.Barline("final")


def _fit(measure: stream.Measure, lead: Fraction, length: Fraction, pulse: Pulse) -> None:
    """Move the notes `lead` beats on, and fill or cut the measure to `length`."""
    filled = lead + length_of(measure)
    for holder in holders(measure) if lead or filled > length else ():
        for element in list(holder.getElementsNotOfClass((stream.Voice, bar.Barline))):
            offset = holder.elementOffset(element)
            if offset or isinstance(element, note.GeneralNote):
                holder.setElementOffset(element, offset := lead + Fraction(offset))
            if offset >= length:
                holder.remove(element)
            elif offset + element.quarterLength > length:
                element.quarterLength = length - offset
    first = holders(measure)[min(len(measure.voices), 1)]
    for span in ((Fraction(), min(lead, length)), (filled, length)):
        for start, end in values(*span, pulse, is_rest=True) if span[0] < span[1] else ():
            first.insert(start, note.Rest(quarterLength=end - start))
    if lead:
        measure.paddingLeft = 0
    if filled < length:
        measure.paddingRight = 0


def _remove_repeats(
    measure: stream.Measure, standing: dict[type, Any], *, starts_again: bool
) -> None:
    """Take out repeats and jumps, and an opening's signs that are in force already."""
    for element in list(measure):
        kind = next((kind for kind in STANDING if isinstance(element, kind)), None)
        is_words = isinstance(element, expressions.TextExpression)
        if (
            isinstance(element, bar.Repeat | repeat.RepeatExpression)
            or (isinstance(element, bar.Barline) and element.type == "final")
            or (is_words and jump_in(element.content or ""))
            or (starts_again and isinstance(element, layout.LayoutBase))
            or (starts_again and kind and standing.get(kind) == element)
        ):
            measure.remove(element)
        elif kind:
            standing[kind] = element
    if starts_again:
        measure.editorial.pop("staff_details", None)
