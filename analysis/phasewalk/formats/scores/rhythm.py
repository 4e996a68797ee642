"""Note values that show the beat. Times are beats from the bar line."""

from dataclasses import dataclass
from fractions import Fraction

HALF = Fraction(1, 2)
#: Of a beat, from the strongest.
PLAIN, IN_THREES, COMPOUND = (2, 4, 8, 16), (3, 6, 12, 24), (3, 6, 12, 24, 48)


@dataclass(frozen=True)
class Pulse:
    """How a measure is counted."""

    numerator: int
    denominator: int
    #: The beats of the bar that have passed when the measure starts, as in a pickup.
    passed: Fraction = Fraction()

    @property
    def is_compound(self) -> bool:
        return self.denominator >= 8 and self.numerator % 3 == 0

    @property
    def beat(self) -> Fraction:
        return Fraction(12, self.denominator) if self.is_compound else Fraction(1)

    @property
    def full(self) -> Fraction:
        return Fraction(4 * self.numerator, self.denominator)

    @property
    def group(self) -> Fraction:
        """The beats between the strong ones, such as the half bar of 4/4."""
        beats = self.full / self.beat
        return self.beat * (2 if beats % 2 == 0 and beats != 6 else 3 if beats % 3 == 0 else beats)


def values(
    start: Fraction, end: Fraction, pulse: Pulse, *, is_rest: bool = False
) -> list[tuple[Fraction, Fraction]]:
    """A span of a measure, cut into spans that can each be one note or rest."""
    a, b = start + pulse.passed, end + pulse.passed
    if _is_one_value(a, b, pulse, is_rest) or (cut := _strongest_within(a, b, pulse)) is None:
        return [(start, end)]
    cut -= pulse.passed
    return values(start, cut, pulse, is_rest=is_rest) + values(cut, end, pulse, is_rest=is_rest)


def _is_power_of_two(value: Fraction) -> bool:
    return (value.numerator * value.denominator).bit_count() == 1


def _is_one_value(start: Fraction, end: Fraction, pulse: Pulse, is_rest: bool) -> bool:
    length, beat, group = end - start, pulse.beat, pulse.group
    is_plain, is_dotted = _is_power_of_two(length), _is_power_of_two(length / 3)
    if start % beat + length <= beat:
        if start.denominator % 3 == 0 or end.denominator % 3 == 0:
            return _is_power_of_two(length * 3) or is_plain
        if pulse.is_compound:
            third = beat / 3
            on_thirds = start % third == 0 and (end % third == 0 or not is_rest)
            return (is_plain or is_dotted) and (on_thirds or start % third + length <= third)
        return is_plain and start % length == 0 if is_rest else is_plain or is_dotted
    if pulse.is_compound:
        return is_dotted and start % length == 0 and length % beat == 0
    if is_rest:
        return is_plain and start % length == 0 and group % 2 == 0
    if start % 1 == end % 1 == 0:
        return is_plain or is_dotted
    # An eighth's syncopation or a dotted quarter is plain, unless it hides a strong beat.
    return length in (1, 3 * HALF) and start % HALF == 0 and start % group + length <= group


def _strongest_within(start: Fraction, end: Fraction, pulse: Pulse) -> Fraction | None:
    in_threes = start.denominator % 3 == 0 or end.denominator % 3 == 0
    parts = COMPOUND if pulse.is_compound else IN_THREES if in_threes else PLAIN
    is_within_a_beat = start % pulse.beat + end - start <= pulse.beat
    if is_within_a_beat and any(time * 96 % 1 for time in (start, end)):
        return None  # Quintuplets and the like have no smaller grid.
    grids = [pulse.group, pulse.beat, *(pulse.beat / n for n in parts)]
    # Whole beats from a strong one stay together, so that 3.5 beats are 3 and a half.
    for grid in grids[1:] if start % pulse.group == 0 and end % pulse.beat else grids:
        cut = start + grid - start % grid if start % grid else end - (end % grid or grid)
        if start < cut < end:
            return cut
    return None
