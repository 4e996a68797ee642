"""The thesis's methods, on one figure of a line: wavelet bands, rotations and flows."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from phasewalk.compose.figures import Contour, Figure, misfits, reshaped
from phasewalk.compose.gesture import LINES, PITCHED, TUNES, Brief, Gesture, Move
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import chord_spans
from phasewalk.compose.tones import inside, replaced, with_pitches
from phasewalk.dynamics.bands import loop_bands
from phasewalk.dynamics.flow import continuations
from phasewalk.dynamics.rotation import tilt
from phasewalk.music.table import Floats
from phasewalk.parameters import Choice, Integer, Number, Parameter

NEIGHBOURS = Integer(
    "walk.neighbours", 6, "Among how many similar places the walk picks its next move.", 1, 32
)
GRAVITY = Number(
    "walk.gravity", 0.35, "How firmly a borrowed move is pulled to the pitch it had.", 0, 1
)
WHAT = Choice(
    "rotate.what",
    "any",
    "What turns. With any, it is pitch or rhythm, as suits the clip.",
    ("any", "pitch", "rhythm", "length", "velocity"),
)
LAG = Integer("rotate.lag", 4, "How many notes back a note may borrow its shape from.", 1, 16)
PARAMETERS: dict[str, tuple[Parameter[Any], ...]] = {
    "walk": (NEIGHBOURS, GRAVITY),
    "rotate": (WHAT, LAG),
}
#: Of so many walks or turns, the one that makes the best phrase is played.
TRIES = 32
#: A line with fewer moves than this also walks by these, which are a scale and an arpeggio.
FEWEST_MOVES, PLAIN_LINE = 8, np.array([0, 2, 4, 5, 4, 3, 2, 1, 0, 2, 4, 7, 6, 4, 3, 2, 0])


def rhythm_flow(passage: Passage) -> Callable[..., Floats]:
    """`continuations` with the user's settings. A gap keeps closer to its model than a pitch."""
    gravity = 0.5 + passage.settings[GRAVITY] / 2
    return partial(continuations, neighbours=passage.settings[NEIGHBOURS], gravity=gravity)


def _on_arc(figure: Figure, peak_at: int, goal: float, rng: Random) -> Floats:
    """The detail on an arc from the entry to a peak that it can reach, and on to the goal."""
    last = len(figure.degrees) - 1
    peak = max(figure.top + rng.choice((0, 1, 1, 2)), figure.degrees.max() + 1)
    peak = min(peak, figure.ceiling, figure.entry[1] + 4 + peak_at, figure.degrees.max() + 4)
    if peak_at < last:
        goal = max(goal, peak - 2 * (last - peak_at) - 1)
    knots = {-1: figure.entry[1], last: goal, peak_at: peak}
    arc = np.interp(np.arange(last + 1), sorted(knots), [knots[n] for n in sorted(knots)])
    degrees = np.minimum(arc + figure.detail / max(np.abs(figure.detail).max(), 1.5), peak - 0.6)
    degrees[[last, peak_at]] = goal, peak
    return np.asarray(degrees)


def arched(_: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    count = len(figure.degrees)
    middle = range(count // 4, max((3 * count) // 5, count // 4 + 1))
    peak_at = max(middle, key=lambda n: figure.weights[n] + 0.3 * rng.random())
    return _on_arc(figure, peak_at, figure.goal, rng), "{} peaks and falls home"


def climbing(_: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    last = len(figure.degrees) - 1
    peak_at = max(range(max(last - 1, 0), last + 1), key=lambda n: figure.weights[n] + 0.01 * n)
    return _on_arc(figure, peak_at, figure.goal + 2, rng), "{} climbs"


def lifted(_: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    """The arc goes up a third or a fourth, or down if there is no room, under all of the detail."""
    room = figure.ceiling - figure.degrees.max()
    by = min(rng.choice((2, 2, 3)), room) if room >= 1 else -2
    degrees = figure.arc + by + figure.detail
    if len(degrees) > 3 and rng.random() < 0.5:
        degrees[-1] = max(figure.goal, degrees[-2] - 3)
    return degrees, "{} lifted" if by > 0 else "{} lowered"


def sharpened(brief: Brief, figure: Figure, _: Random) -> tuple[Floats, str]:
    """Every band is raised about the figure's foot, until its peak is the highest note yet."""
    foot, peak = figure.degrees.min(), min(figure.top + 1 + 2 * brief.size, figure.ceiling)
    shape = figure.degrees - foot + 0.5 * figure.detail.clip(min=0)
    degrees = foot + shape * min(max((peak - foot) / max(shape.max(), 0.5), 1.3), 3)
    degrees[-1] = max(figure.degrees[-1], degrees[-2] - 3) if len(degrees) > 2 else degrees[-1]
    # No move grows by more than a degree, so the notes round a peak rise with it.
    reach = np.append(0, (np.abs(np.diff(figure.degrees)) + 1).cumsum())
    degrees = (degrees - np.abs(reach - reach[:, None])).max(axis=1)
    return degrees, "{} reaches higher"


def smoothed(_: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    """The arc alone, moving by steps to where the figure lands."""
    degrees = loop_bands(np.r_[figure.entry, figure.arc, figure.goal, figure.goal], 1)[0][2:-2]
    degrees[-1], way = figure.goal, rng.choice((1, 1, -1))
    for n in range(len(degrees) - 2, -1, -1):
        away = degrees[n] - degrees[n + 1]
        way = int(np.sign(away)) if abs(away) >= 1.5 else way
        way = -way if not figure.floor <= degrees[n + 1] + way <= figure.ceiling else way
        degrees[n] = degrees[n + 1] + way
    return degrees, "{} moves by step"


def _best_phrase(brief: Brief, options: Floats, figure: Figure, rng: Random) -> Floats:
    """The row that is new, moves without wide leaps, turns once at one high point and lands."""
    rows = np.rint(options.clip(figure.floor, figure.ceiling))
    paths = np.column_stack([np.full(len(rows), figure.entry[1]), rows])
    moves, peaks = np.abs(np.diff(paths)), rows.max(axis=1)
    costs = (moves == 0).mean(axis=1) * 3 + (moves - 2).clip(min=0).sum(axis=1) * 0.6
    costs += 0.5 * np.abs(rows[:, -1] - figure.goal) + 3 * (rows == figure.degrees).mean(axis=1)
    costs += 0.4 * (figure.top - peaks).clip(-1, 3) + 0.3 * (rows == peaks[:, None]).sum(axis=1)
    ways = np.sign(np.diff(np.column_stack([paths, np.full(len(rows), figure.goal)])))
    costs += 0.7 * ((ways[:, 1:] * ways[:, :-1] < 0).sum(axis=1) - 1).clip(min=0)
    costs += misfits(brief, figure, rows.astype(np.int64))
    best = rows[(costs + [0.5 * rng.random() for _ in rows]).argmin()]
    if abs(figure.goal - best[-1]) < 2:
        best[-1] = figure.goal
    return np.asarray(best)


def turned(brief: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    """A rotation of its lag space. A half turn mirrors it, and a quarter turn delays it."""
    most = max(min(brief.passage.settings[LAG], len(figure.degrees) - 1), 1)
    angles = np.repeat([1, 0.75, 0.75, 0.5, 0.5, 0.5, 0.3, 0.3], 4) * np.pi
    lags = np.repeat([rng.randint(1, most) for _ in range(TRIES // 4)], 4)
    options = tilt(figure.degrees, angles, lag=lags, towards=np.ones((TRIES, 1)))
    options += np.arange(TRIES)[:, None] % 4
    is_flat = figure.degrees.min() == figure.degrees.max()
    degrees = figure.degrees if is_flat else _best_phrase(brief, options, figure, rng)
    return degrees, "{} turned round"


def walked(brief: Brief, figure: Figure, rng: Random) -> tuple[Floats, str]:
    """From the notes before it, by the moves that follow similar places in the line."""
    passage, settings = brief.passage, brief.passage.settings
    own = np.array([figure.ladder.height_of(tone) for tone in passage.line])
    own = own[np.diff(own, prepend=-9) != 0]
    is_poor = len(own) < FEWEST_MOVES or figure.ladder.is_chordal
    options = continuations(
        [own, PLAIN_LINE] if is_poor else [own],
        np.tile(figure.entry, (TRIES, 1)),
        len(figure.degrees),
        np.random.default_rng(rng.getrandbits(32)),
        neighbours=settings[NEIGHBOURS],
        centre=own.mean() + 1,
        gravity=settings[GRAVITY],
    )
    return _best_phrase(brief, options, figure, rng), "{} on a new path"


def new_pattern(brief: Brief) -> Move:
    """An arpeggio's pattern is rotated alike on every chord, and keeps that chord's pitches."""
    passage, rng, tones = brief.passage, brief.rng, brief.tones
    angle, lag = rng.choice((0.3, 0.5, 0.7, 1)) * np.pi, rng.randint(1, passage.settings[LAG])
    own = tones if passage.is_line else [t for t in tones if t.origin not in passage.tune]
    spans = chord_spans(passage)
    if rng.random() >= 0.3 + brief.size:
        spans = spans[len(spans) // 2 :]
    for span in spans:
        # In an accompaniment, the note that opens a chord stays, as its bass.
        old = inside(own, span) if passage.is_line else inside(own, span)[1:]
        if len(old) > 3 and len({tone.step for tone in old}) == len(old):
            pitches, ranks = np.unique([tone.pitch for tone in old], return_inverse=True)
            series = tilt(ranks.astype(float), angle, lag=lag, towards=np.ones(1))
            new = np.sort(pitches[ranks])[series.round(6).argsort(kind="stable").argsort()].tolist()
            tones = replaced(tones, old, with_pitches(old, new))
    return tones, "new arpeggio pattern"


def _turns_pitch(passage: Passage) -> bool:
    return passage.settings[WHAT] in ("any", "pitch")


def _has_arpeggios(passage: Passage) -> bool:
    is_broken = passage.role == "piano" and len(passage.events) > 1.6 * len(passage.line)
    return _turns_pitch(passage) and (passage.is_arpeggio or is_broken)


def _on_a_figure(
    name: str, contour: Contour, method: str, suits: Callable[[Passage], bool] = lambda _: True
) -> Gesture:
    play = partial(reshaped, contour=contour, on_chords=0 if method == "smooth" else 0.4)
    # Verdicts support few of these on the top voice of chords.
    roles, own = LINES if method == "contour" else PITCHED, PARAMETERS.get(method, ())
    return Gesture(name, play, roles, (method,), True, ("rhythm",), suits, parameters=own)


GESTURES = (
    _on_a_figure("walk", walked, "walk"),
    _on_a_figure("turn", turned, "rotate", _turns_pitch),
    _on_a_figure("smooth", smoothed, "smooth"),
    _on_a_figure("sharpen", sharpened, "sharpen"),
    _on_a_figure("arch", arched, "contour"),
    _on_a_figure("climb", climbing, "contour"),
    _on_a_figure("lift", lifted, "contour"),
    Gesture("pattern", new_pattern, TUNES, ("rotate",), keeps=("rhythm",), suits=_has_arpeggios),
)
