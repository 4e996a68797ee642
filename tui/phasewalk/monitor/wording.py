"""How a take differs from its source: as a musician would say it, or in figures."""

import numpy as np

from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.clip import Clip
from phasewalk.music.table import playing
from phasewalk.music.take import Take
from phasewalk.variation.insight import compared

#: Each holds up to this share of the notes.
AMOUNTS = (
    (0.0, "no pitch or rhythm changed"),
    (0.12, "a few notes changed"),
    (0.4, "some notes changed"),
    (0.6, "about half changed"),
    (1.0, "mostly changed"),
)
#: Smaller differences than these go unsaid: a ratio of notes, semitones, and a ratio of leaps.
BUSIER, HIGHER, WIDER = 1.15, 2.0, 1.25
#: The motion and the harmony of `compared`, below which each is heard as another.
SAME_MOTION, SAME_HARMONY = 0.6, 0.8


def in_figures(source: ClipAnalysis, take: Take, clip: Clip) -> str:
    figures = (f"{name} {value:.2f}" for name, value in compared(source, clip).items())
    return ", ".join([f"{take.idea or take.method}: {take.change:.0%} changed", *figures])


def in_words(source: ClipAnalysis, take: Take, clip: Clip) -> str:
    """`clip` is the take's part on show. The amount is that of the whole take."""
    amount = next((words for most, words in AMOUNTS if take.change <= most), AMOUNTS[-1][1])
    return ", ".join([f"{take.idea or take.method}: {amount}", *_differences(source, clip)])


def _differences(source: ClipAnalysis, clip: Clip) -> list[str]:
    before, after = playing(source.clip), playing(clip)
    if not (len(before) and len(after)):
        return []
    density = len(after) * source.clip.length / (len(before) * clip.length)
    said = {"busier": density >= BUSIER, "sparser": density <= 1 / BUSIER}
    if measures := compared(source, clip):
        rise = float(np.mean(after["pitch"]) - np.mean(before["pitch"]))
        said |= {
            "higher": rise >= HIGHER,
            "lower": rise <= -HIGHER,
            "wider leaps": measures["leap"] >= WIDER,
            "smoother": measures["leap"] <= 1 / WIDER,
            "a new shape": measures["motion"] < SAME_MOTION,
            "new harmony": measures["harmony"] < SAME_HARMONY,
        }
    return [words for words, is_true in said.items() if is_true]
