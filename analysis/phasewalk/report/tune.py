"""The tune of a piece, and how alike its bars are."""

from dataclasses import dataclass

import numpy as np

from phasewalk.features.voices import is_one_voice, skyline, top_line
from phasewalk.music.table import BEAT, EARLY, Floats, Ints, Table, in_order, joined
from phasewalk.report.subject import Subject

#: Where a solo part rests for this long, the others have the tune.
INTERLUDE = 4 * BEAT
#: How many times in each bar the tune's pitch is read.
SAMPLES = 12
#: The scale degree of each semitone above the tonic, which major and minor then share.
DEGREES = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
SILENT = -1


@dataclass(frozen=True)
class Tune:
    notes: Table
    #: Those of a singer or a soloist, without the interludes. None if no part is one.
    solo: Table | None


def tune_of(subject: Subject) -> Tune:
    """A melody part that lies above its accompaniment, or else the top line of all the parts."""
    notes = subject.pitched
    lines = [
        part.notes
        for part in subject.parts
        if part.clip.role == "melody" and is_one_voice(part.notes)
    ]
    if not lines or len(lines[0]) == len(notes):
        return Tune(subject.line, None)
    solo = skyline(max(lines, key=lambda line: line["pitch"].mean()))
    others = notes[notes["parent"] != solo["parent"][0]]
    if solo["pitch"].mean() < np.median(others["pitch"]):
        return Tune(subject.line, None)
    starts = np.append(solo["start"], max(notes["end"].max(), solo["end"][-1] + INTERLUDE))
    ends = np.append(-INTERLUDE, solo["end"])
    rest = solo["start"].searchsorted(others["start"], "right")
    is_between = (starts - ends >= INTERLUDE)[rest] & (others["start"] >= ends[rest])
    if not is_between.any():
        return Tune(solo, solo)
    return Tune(in_order(joined([solo, top_line(others[is_between])])), solo)


def degrees_in_bars(line: Table, subject: Subject, bars: Ints) -> Ints:
    """The line's scale degree through each of the ruler's `bars`. Shape (bars, SAMPLES)."""
    ruler = subject.ruler
    starts = ruler.downbeats[bars]
    lengths = np.diff(ruler.bars.lines)[ruler.bars.index(starts)]
    times = starts[:, None] + lengths[:, None] * np.arange(SAMPLES) // SAMPLES + EARLY
    latest = line["start"].searchsorted(times, "right") - 1
    degrees = DEGREES[(line["pitch"][latest] - subject.key.key.tonic) % 12]
    # A note counts to the end of its bar, so that staccato and legato read alike.
    is_heard = (latest >= 0) & (line["end"][latest] > starts[:, None] + EARLY)
    return np.where(is_heard, degrees, SILENT)


def first_full_bar(degrees: Ints) -> int:
    """The bar after a pickup, or else the first."""
    return int(np.argmax((degrees != SILENT).mean(axis=1) > 0.5))


def likeness(first: Ints, second: Ints) -> Floats:
    """For each pair of bars, the share of the time in which their degrees agree."""
    heard = (first != SILENT) | (second != SILENT)
    return np.asarray(((first == second) & heard).sum(axis=-1) / heard.sum(axis=-1).clip(min=1))
