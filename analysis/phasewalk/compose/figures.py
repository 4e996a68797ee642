"""Figures of a line: a rhythm from the passage, whose contour a method then shapes."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.bass import RUNS
from phasewalk.compose.gesture import TUNES, Brief, Move
from phasewalk.compose.ladders import ROOT, Ladder
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, rhythm_for, stays, with_line
from phasewalk.compose.spans import answers, tails, turnarounds
from phasewalk.compose.tones import Span, Tone, Tones, inside, is_awkward, replaced, with_pitches
from phasewalk.dynamics.bands import loop_bands
from phasewalk.music.table import Floats, Ints

#: What it costs, for each semitone, to move a last note that a figure has come home to.
CADENCE = 2.0


class Figure(NamedTuple):
    """Degrees are heights on its ladder. Arrays have an entry for each note."""

    ladder: Ladder
    tones: Tones
    degrees: Floats
    #: Its wavelet approximation.
    arc: Floats
    #: How well each note would bear a climax.
    weights: list[float]
    #: The last two notes before it, and where it should land.
    entry: Floats
    goal: float
    #: The lowest that is allowed, the source's highest, and the highest that is allowed.
    floor: float
    top: float
    ceiling: float

    @property
    def detail(self) -> Floats:
        return self.degrees - self.arc


#: Gives a figure's new heights, and words for them with `{}` where the figure is named.
Contour = Callable[[Brief, Figure, Random], tuple[Floats, str]]


def reshaped(brief: Brief, contour: Contour, *, on_chords: float) -> Move:
    """Each span gets the same chances, and a repeat the same shape, so that it changes alike.

    `on_chords` is the chance that a bass moves through its chords, and not along the scale.
    """
    passage, tones, words = brief.passage, brief.tones, ""
    (spans, name), seed, shapes = _spans(brief), brief.rng.random(), dict[object, list[int]]()
    ladder = Ladder(passage, passage.role == "bass" and brief.rng.random() < on_chords)
    fewest = 1 if passage.role == "chords" else 2
    for span in (span for span in spans if span.size > 0):
        rng, line = Random(seed), passage.line_of(tones)
        old, new = inside(line, span), rhythm_for(passage, line, span, rng)
        free = [tone for tone in new if not stays(passage, tone)]
        # Where a piano's tune seems to rest, it has more often gone lower.
        if len(free) < fewest or (passage.role == "piano" and len(old) < 2):
            continue
        line = replaced(line, old, new)
        own = [int(ladder.height_of(tone)) for tone in free]
        key = _likeness(ladder, span, free, own)
        # Heights on a chord suit any chord, and a shape on the scale moves with its figure.
        base = 0 if ladder.is_chordal else own[0]
        if key not in shapes:
            figure = _figure(brief, ladder, line, free, (old or free)[-1])
            degrees, words = contour(brief, figure, rng)
            heights = _moving(degrees, figure, [tone.pitch for tone in free], new != old)
            shapes[key] = [height - base for height in heights]
        shaped = [ladder.moved(t, base + by) for t, by in zip(free, shapes[key], strict=True)]
        shaped = _landed(brief, line, old, shaped, is_last=span == spans[-1])
        if passage.role == "chords" and passage.lock == "none":
            # A voice that leaps away would leave its chord hollow.
            pairs = zip(free, shaped, strict=True)
            shaped += [was for was, now in pairs if now.pitch - was.pitch > 2 and was in old]
        elif passage.is_line and passage.lock == "none":
            # A second voice would not suit the new notes.
            steps = {tone.step for tone in free}
            old += [tone for tone in tones if tone.step in steps]
        tones = with_line(passage, tones, old, replaced(new, free, shaped))
    return tones, words.format("arpeggio" if ladder.is_chordal else name)


def _likeness(ladder: Ladder, span: Span, free: Tones, heights: list[int]) -> object:
    """What two figures have in common if they are to get the same shape."""
    rhythm = tuple(tone.step - span.stop for tone in free)
    if ladder.is_chordal or ladder.passage.role == "chords":
        return rhythm
    return rhythm, tuple(height - heights[0] for height in heights)


def _spans(brief: Brief) -> tuple[list[Span], str]:
    """Where the figures lie, and what a producer would call one."""
    passage, rng = brief.passage, brief.rng
    if passage.role == "chords":
        # One voice of a chord is heard as a line if it keeps moving, but that would crowd a tune.
        is_free = brief.size > 0.25 and not passage.context.band.melody
        return passage.bars if is_free else tails(brief), "top voice"
    if passage.role == "bass" and rng.random() > brief.size - 0.15:
        return [_unbroken(passage, span) for span in turnarounds(brief)], "line"
    is_one_bar = len({*passage.groups}) == 1
    if passage.role in TUNES and not (is_one_bar and rng.random() < brief.size):
        return answers(brief), "answer"
    beat = passage.beat
    halves = [Span(bar.start + bar.size // 2 // beat * beat, bar.stop) for bar in tails(brief)]
    return [_unbroken(passage, s) if passage.role == "bass" else s for s in halves], "riff"


def _unbroken(passage: Passage, span: Span) -> Span:
    """The last long stretch between notes that stay. Each of those keeps a beat of its length."""
    kept = [tone for tone in inside(passage.line, span) if stays(passage, tone)]
    starts = [span.start, *(int(t.step + min(max(t.length, 1), passage.beat)) for t in kept)]
    stops = [*(int(tone.step) for tone in kept), span.stop]
    return max(map(Span, starts, stops), key=lambda each: (min(each.size, passage.beat), each.stop))


def _landed(brief: Brief, line: Tones, old: Tones, shaped: Tones, *, is_last: bool) -> Tones:
    """A bass runs to the note that follows. A tune that ends as it did is held to that."""
    passage, last = brief.passage, shaped[-1]
    target = following(passage, line, last.step + 0.1)
    if passage.role == "bass" and target.step - last.step <= passage.beat:
        root = Ladder(passage, is_chordal=True).at(last.step)[ROOT]
        if is_last or target.pitch != root:
            count = 1 + (len(shaped) > 3)
            run = run_to(brief, shaped[-count - 1].pitch, shaped[-count:], target.pitch)
            return shaped[:-count] + run
    elif old and last.pitch == old[-1].pitch and passage.role != "chords":
        return [*shaped[:-1], last._replace(pull=CADENCE)]
    return shaped


def _figure(brief: Brief, ladder: Ladder, line: Tones, free: Tones, closing: Tone) -> Figure:
    """`closing` is the source's last note there."""
    passage, end, is_bass = brief.passage, free[-1].step, brief.passage.role == "bass"
    entry = ([free[0]] * 2 + [tone for tone in line if tone.step < free[0].step])[-2:]
    after = following(passage, line, end + 0.1)
    last = [tone._replace(step=end) for tone in (after, closing)]
    series = np.array([ladder.height_of(tone) for tone in (*entry, *free, *last)])
    degrees, (next_up, goal) = series[2:-2], series[-2:]
    is_leading = after.step - end <= passage.beat and passage.role != "chords"
    if is_leading and (is_bass or abs(goal - next_up) > 2):
        goal = next_up + (1 if next_up <= series[:-2].mean() + is_bass else -1)
    arc = loop_bands(series[:-1], 1 + (len(free) > 5))[0][2:-1]
    weights = [
        min(t.length / passage.beat, 1.5) + 0.15 * passage.strength[int(t.step)] for t in free
    ]
    heights = max((ladder.heights(step) for step in (free[0].step, end)), key=len)
    top = ladder.height_of(free[-1]._replace(pitch=passage.top))
    if ladder.is_chordal:
        top = max(top, ROOT + 3)
    if passage.role == "chords":
        below = brief.harmony.walls[0][int(end)]
        heights = [n for n in heights if passage.scale[n] > below + 1] or heights
    return Figure(
        ladder, free, degrees, arc, weights, series[:2], goal, heights[0], top, heights[-1]
    )


def misfits(brief: Brief, figure: Figure, rows: Ints) -> Floats:
    """What the chords charge for each row of heights."""
    pitches = np.array([figure.ladder.at(tone.step) for tone in figure.tones])
    notes = np.arange(len(figure.tones))
    costs = brief.harmony.costs(figure.tones)[notes, pitches[notes, rows] % 12]
    return np.asarray(0.6 * costs.clip(max=2).sum(axis=1))


def _moving(degrees: Floats, figure: Figure, old: list[int], is_new: bool) -> list[int]:
    """Rounded, and with no repeated note but those that the figure had."""
    steps = np.rint(degrees.clip(figure.floor, figure.ceiling)).astype(np.int64).tolist()
    for n in range(len(steps) - 2, -1, -1):
        if steps[n] == steps[n + 1] and (is_new or old[n] != old[n + 1]):
            rises = (degrees[n] - degrees[n + 1] or degrees[n - 1] - degrees[n] or 1) > 0
            goes_up = steps[n] <= figure.floor or (rises and steps[n] < figure.ceiling)
            steps[n] += 1 if goes_up else -1
    return list(steps)


def run_to(brief: Brief, last: int, tones: Tones, target: int) -> Tones:
    """Up to three notes of a bass that lead smoothly from the last pitch to the next."""
    passage = brief.passage
    costs = brief.harmony.costs([tone._replace(pitch=target) for tone in tones]).tolist()
    may_approach = passage.is_passing(tones[-1])

    def cost(run: tuple[int, ...]) -> float:
        pitches = [min(max(target + step, 0), 127) for step in run[-len(tones) :]]
        is_approach = may_approach and abs(run[-1]) == 1 and pitches[-1] > passage.scale[0]
        outside = sum(not passage.allowed[p] for p in (pitches[:-1] if is_approach else pitches))
        fits = sum(row[pitch % 12] for row, pitch in zip(costs, pitches, strict=True))
        joining = _cost_of_joining(abs(pitches[0] - last))
        return float(RUNS[run] + fits + joining + 99 * outside + 0.3 * brief.rng.random())

    steps = min(RUNS, key=cost)[-len(tones) :]
    return with_pitches(tones, [target + step for step in steps], pull=0.0)


def _cost_of_joining(leap: int) -> float:
    """A repeated note stalls, and a tritone or a seventh is worse."""
    if leap == 0:
        return 1.2
    return 3 if is_awkward(leap) else 0.06 * leap
