"""A piece made ready for analysis: its parts in the chosen bars, and a ruler to cite places by."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.music.bars import Bars, bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, Ints, Table, in_order, joined, ticks
from phasewalk.variation.reading import Reading, read

Place = dict[str, str | float]


@dataclass(frozen=True)
class Ruler:
    #: Each bar as it is played: the tick of its downbeat, and its printed number.
    downbeats: Ints
    numbers: list[str]
    bars: Bars

    def index(self, times: Ints) -> Ints:
        return np.searchsorted(self.downbeats[1:], times, side="right")

    def places(self, times: Ints) -> list[Place]:
        """Beats count from 1, in the metre's felt beat."""
        index = self.index(times)
        beats = 1 + (times - self.downbeats[index]) / self.bars.pulses[self.bars.index(times)]
        pairs = zip(index.tolist(), beats.round(3).tolist(), strict=True)
        return [{"bar": self.numbers[bar], "beat": beat} for bar, beat in pairs]


@dataclass(frozen=True)
class Voice:
    name: str
    reading: Reading
    #: Those that play in the chosen bars, in order.
    notes: Table


@dataclass(frozen=True)
class Subject:
    parts: list[Voice]
    ruler: Ruler
    #: All the notes but the drums', in order. `parent` is each one's place in `parts`.
    pitched: Table


def subject_of(
    clips: tuple[Clip, ...],
    printed: tuple[tuple[float, str], ...],
    measures: tuple[int, int] | None,
) -> Subject:
    if not any(clip.notes for clip in clips):
        raise PhasewalkError("It has no notes. Give a file that has some.")
    bars = bars_of(max(clips, key=lambda clip: clip.end))
    if printed:
        ruler = Ruler(np.array([ticks(b) for b, _ in printed]), [n for _, n in printed], bars)
    else:
        # Bar 1 starts at beat 0, as on a DAW's ruler.
        first = 1 + int(bars.lines[0] // (bars.lines[1] - bars.lines[0]))
        ruler = Ruler(bars.lines[:-1], [str(first + n) for n in range(len(bars))], bars)
    low, high = measures or (-np.inf, np.inf)
    numbers = [int((re.findall(r"-?\d+", text) or ["0"])[0]) for text in ruler.numbers]
    chosen, parts = np.array([low <= number <= high for number in numbers]), list[Voice]()
    namesakes = Counter[str]()
    for clip in clips:
        reading = read(clip)
        # A downbeat that is played a little early still opens its bar.
        notes = reading.heard[chosen[ruler.index(reading.heard["start"] + BEAT // 16)]]
        notes["parent"] = len(parts)
        if len(notes):
            # The channels of one MIDI track share its name, and rows tell parts apart by name.
            namesakes[clip.name] += 1
            suffix = f" ({namesakes[clip.name]})" if namesakes[clip.name] > 1 else ""
            parts.append(Voice(clip.name + suffix, reading, notes))
    if not parts:
        raise PhasewalkError(f"No note plays there. Choose measures up to {max(numbers)}.")
    pitched = [part.notes for part in parts if part.reading.role != "drums"]
    return Subject(parts, ruler, in_order(joined(pitched or [parts[0].notes[:0]])))
