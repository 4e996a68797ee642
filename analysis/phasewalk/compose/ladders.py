"""The pitches that a figure's heights stand for: a scale's, or for a bass each chord's own."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone

#: On the ladder of a chord, the height of its root.
ROOT = 4


class Ladder(NamedTuple):
    passage: Passage
    is_chordal: bool

    def at(self, step: float) -> list[int]:
        """A pitch for each height."""
        passage = self.passage
        if not self.is_chordal:
            return passage.scale
        return passage.arpeggios[passage.chord_of[min(max(int(step), 0), len(passage.steps))]]

    def heights(self, step: float) -> Sequence[int]:
        """Those that are allowed."""
        scale, octaves, pitches = self.passage.scale, self.passage.octaves, self.at(step)
        if not self.is_chordal:
            return range(len(pitches))
        allowed = [
            height
            for height, pitch in enumerate(pitches)
            if scale[0] <= pitch <= scale[-1] or (step, pitch) in octaves
        ]
        return allowed or [ROOT]

    def height_of(self, tone: Tone) -> float:
        return float(_nearest(self.at(tone.step), tone.pitch))

    def moved(self, tone: Tone, height: int) -> Tone:
        """With its pitch left to the fitter, unless it is a bass's octave."""
        heights = self.heights(tone.step)
        pitch = self.at(tone.step)[heights[_nearest(heights, height)]]
        is_octave = (tone.step, pitch) in self.passage.octaves
        return Tone(tone.step, pitch, *tone[2:6], 0.0 if is_octave else PULL)


def _nearest(values: Sequence[int], value: int) -> int:
    """The index in a rising sequence."""
    above = min(bisect_left(values, value), len(values) - 1)
    return above - (above > 0 and value - values[above - 1] <= values[above] - value)
