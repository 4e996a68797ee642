"""Figures of a line: a rhythm from the passage, whose contour a method then shapes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.bass import RUNS
from phasewalk.compose.gesture import TUNES, Brief, Move
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, rhythm_for, stays, with_line
from phasewalk.compose.spans import answers, tails, turnarounds
from phasewalk.compose.tones import Span, Tone, Tones, inside, replaced
from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.features.steps import ON_BEAT
from phasewalk.music.table import Floats, Ints

#: What it costs, for each semitone, to move a last note that a figure has come home to.
CADENCE = 2.0
#: A bass's figure counts the notes of its chord, of which the root is this one.
ROOT = 4


class Figure(NamedTuple):
    """Heights are degrees of a scale, or in a bass of a chord. Arrays have an entry for each note."""

    tones: Tones
    degrees: Floats
    #: Its wavelet approximation, and the rest.
    arc: Floats
    detail: Floats
    #: How well each note would bear a climax.
    weights: list[float]
    #: The last two notes before it, and where it should land.
    entry: Floats
    goal: float
    #: The lowest that is allowed, the source's highest, and the highest that is allowed.
    floor: float
    top: float
    ceiling: float


#: Gives a figure's new heights, and words for them with `{}` where the figure is named.
Contour = Callable[[Brief, Figure, Random], tuple[Floats, str]]


def reshaped(brief: Brief, contour: Contour) -> Move:
    """Each span gets the same chances, and a repeat the same heights, so that it changes alike."""
    passage, tones, words, made = brief.passage, brief.tones, "", dict[object, list[int]]()
    is_riff = passage.role not in TUNES or (
        len({*passage.groups}) == 1 and brief.rng.random() < brief.size
    )
    is_turnaround = passage.role == "bass" and brief.rng.random() > brief.size - 0.15
    spans = turnarounds(brief) if is_turnaround else tails(brief) if is_riff else answers(brief)
    seed = brief.rng.random()
    for span in spans:
        rng, line = Random(seed), passage.line_of(tones)
        if is_riff and passage.role != "chords" and not is_turnaround:
            span = Span(span.start + span.size // 2 // passage.beat * passage.beat, span.stop)
        old, new = inside(line, span), rhythm_for(passage, line, span, rng)
        free = [tone for tone in new if not stays(passage, tone)]
        if len(free) < 2 - (passage.role == "chords"):
            continue
        line = replaced(line, old, new)
        key = tuple(t.step - span.start for t in free), is_riff and passage.role == "bass" or span
        if key not in made:
            figure = _figure(brief, line, free, (old or free)[-1])
            degrees, words = contour(brief, figure, rng)
            made[key] = _moving(degrees, figure, [tone.pitch for tone in free], new != old)
        shaped = [_at_height(passage, *each) for each in zip(free, made[key], strict=True)]
        target = following(passage, line, free[-1].step + 0.1)
        if passage.role == "bass" and target.step - free[-1].step <= passage.beat:
            if span == spans[-1] or target.pitch != ladder_at(passage, free[-1].step)[ROOT]:
                count = 1 + (len(shaped) > 3)
                shaped[-count:] = run_to(
                    brief, shaped[-count - 1].pitch, shaped[-count:], target.pitch
                )
        elif old and shaped[-1].pitch == old[-1].pitch and passage.role != "chords":
            shaped[-1] = shaped[-1]._replace(pull=CADENCE)
        if passage.role == "chords" and passage.lock == "none":
            # A voice that leaps away would leave its chord hollow.
            shaped += [
                t for t, up in zip(free, shaped, strict=True) if up.pitch - t.pitch > 2 and t in old
            ]
        elif passage.is_line and passage.lock == "none":
            # A second voice would not suit the new notes.
            steps = {tone.step for tone in free}
            old += [tone for tone in tones if tone.step in steps]
        tones = with_line(passage, tones, old, replaced(new, free, shaped))
    names = {"bass": "line", "chords": "top voice"}
    return tones, words.format(names.get(passage.role, "riff" if is_riff else "answer"))


def ladder_at(passage: Passage, step: float) -> list[int]:
    """The pitches that a figure's heights stand for."""
    if passage.role != "bass":
        return passage.scale
    return passage.arpeggios[passage.chord_of[min(max(int(step), 0), len(passage.steps))]]


def _rungs(passage: Passage, step: float) -> Sequence[int]:
    """The heights that are allowed on a step."""
    ladder, low, high = ladder_at(passage, step), passage.scale[0], passage.scale[-1]
    if passage.role != "bass":
        return range(len(ladder))
    rungs = (n for n, p in enumerate(ladder) if low <= p <= high or (step, p) in passage.octaves)
    return list(rungs) or [ROOT]


def _nearest(values: Sequence[int], value: int) -> int:
    """The index in a rising sequence."""
    above = min(bisect_left(values, value), len(values) - 1)
    return above - (above > 0 and value - values[above - 1] <= values[above] - value)


def _at_height(passage: Passage, tone: Tone, height: int) -> Tone:
    rungs = _rungs(passage, tone.step)
    pitch = ladder_at(passage, tone.step)[rungs[_nearest(rungs, height)]]
    return Tone(
        tone.step, pitch, *tone[2:6], 0.0 if (tone.step, pitch) in passage.octaves else PULL
    )


def height_of(passage: Passage, tone: Tone) -> float:
    return float(_nearest(ladder_at(passage, tone.step), tone.pitch))


def _figure(brief: Brief, line: Tones, free: Tones, closing: Tone) -> Figure:
    passage = brief.passage
    entry = ([free[0]] * 2 + [tone for tone in line if tone.step < free[0].step])[-2:]
    after, ladder = following(passage, line, free[-1].step + 0.1), ladder_at(passage, free[-1].step)
    last = [tone._replace(step=free[-1].step) for tone in (after, closing)]
    series = np.array([height_of(passage, tone) for tone in (*entry, *free, *last)])
    heights, (next_up, home) = series[2:-2], series[-2:]
    is_leading = after.step - free[-1].step <= passage.beat and passage.role != "chords"
    if is_leading and (passage.role == "bass" or abs(home - next_up) > 2):
        home = next_up + (1 if next_up <= series[:-2].mean() + (passage.role == "bass") else -1)
    arc = loop_bands(series[:-1], 1 + (len(free) > 5))[0][2:-1]
    weights = [
        min(t.length / passage.beat, 1.5) + 0.15 * passage.strength[int(t.step)] for t in free
    ]
    rungs = max((_rungs(passage, tone.step) for tone in (free[0], free[-1])), key=len)
    top = height_of(passage, free[-1]._replace(pitch=passage.top))
    top = max(top, ROOT + 3) if passage.role == "bass" else top
    if passage.role == "chords":
        below = brief.harmony.walls[0][int(free[-1].step)]
        rungs = [n for n in rungs if ladder[n] > below + 1] or rungs
    return Figure(
        free, heights, arc, heights - arc, weights, series[:2], home, rungs[0], top, rungs[-1]
    )


def misfits(brief: Brief, figure: Figure, rows: Ints) -> Floats:
    """What the chords charge for each row of heights."""
    ladders = np.array([ladder_at(brief.passage, tone.step) for tone in figure.tones])
    notes = np.arange(len(figure.tones))
    costs = brief.harmony.costs(figure.tones)[notes, ladders[notes, rows] % 12]
    return np.asarray(0.6 * costs.clip(max=2).sum(axis=1))


def _moving(degrees: Floats, figure: Figure, old: list[int], is_new: bool) -> list[int]:
    """Rounded, and with no repeated note but those that the figure had."""
    steps = np.rint(degrees.clip(figure.floor, figure.ceiling)).astype(np.int64).tolist()
    for n in range(len(steps) - 2, -1, -1):
        if steps[n] == steps[n + 1] and (is_new or old[n] != old[n + 1]):
            rises = (degrees[n] - degrees[n + 1] or degrees[n - 1] - degrees[n] or 1) > 0
            steps[n] += (
                1 if steps[n] <= figure.floor or (rises and steps[n] < figure.ceiling) else -1
            )
    return list(steps)


def run_to(brief: Brief, last: int, tones: Tones, target: int) -> Tones:
    """Up to three notes of a bass that lead smoothly from the last pitch to the next."""
    passage = brief.passage
    costs = brief.harmony.costs([tone._replace(pitch=target) for tone in tones]).tolist()
    is_short = (
        2 * tones[-1].length <= passage.beat and passage.strength[int(tones[-1].step)] < ON_BEAT
    )

    def cost(run: tuple[int, ...]) -> float:
        pitches = [min(max(target + step, 0), 127) for step in run[-len(tones) :]]
        leap, outside = abs(pitches[0] - last), [not passage.allowed[pitch] for pitch in pitches]
        outside[-1] &= not (is_short and abs(run[-1]) == 1 and pitches[-1] > passage.scale[0])
        fits = sum(row[pitch % 12] for row, pitch in zip(costs, pitches, strict=True))
        awkward = 1.2 if leap == 0 else 3 if leap in (6, 10, 11) or leap > 12 else 0.06 * leap
        return float(RUNS[run] + fits + awkward + 99 * sum(outside) + 0.3 * brief.rng.random())

    steps = min(RUNS, key=cost)[-len(tones) :]
    return [t._replace(pitch=target + step, pull=0.0) for t, step in zip(tones, steps, strict=True)]
