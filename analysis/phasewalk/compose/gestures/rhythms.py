"""Gestures that leave the pitches in their order: other timing, lengths or velocities."""

from collections.abc import Callable
from functools import partial

import numpy as np

from phasewalk.compose.gesture import EVERY_ROLE, PITCHED, Brief, Gesture, Move
from phasewalk.compose.gestures.contours import LAG, WHAT
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import tails
from phasewalk.compose.steering import density
from phasewalk.compose.tones import Tones, cut_at, events_of, flattened, inside, replaced
from phasewalk.dynamics.rotation import tilt


def _turned(brief: Brief, series: list[float], angle: float, lag: int) -> list[float]:
    lag = (lag - 1) % max(len(series) - 1, 1) + 1
    return list(tilt(np.array(series, float), angle, lag=lag, towards=np.ones(1)).tolist())


def turned_rhythm(brief: Brief) -> Move:
    """A quarter turn hands each gap on to a later note, so the bar still adds up."""
    tones, lag = brief.tones, brief.rng.randint(1, brief.passage.settings[LAG])
    for span in tails(brief):
        old = events_of(inside(tones, span))
        steps = [event[0].step for event in old]
        if len(old) < 3:
            continue
        gaps = np.diff([*steps, span.stop]).tolist()
        new, step = list[Tones](), steps[0]
        turned = [round(gap, 3) for gap in _turned(brief, gaps, np.pi / 2, lag)]
        for event, was, gap in zip(old, gaps, turned, strict=True):
            is_same = (step, gap) == (event[0].step, was)
            moved = [t._replace(step=step, length=min(t.length / was, 1) * gap) for t in event]
            new.append(event if is_same else moved)
            step += gap
        tones = replaced(tones, flattened(old), flattened(new))
    return tones, "rhythm turned round"


def turned_touch(brief: Brief, field: str) -> Move:
    passage, rng = brief.passage, brief.rng
    events, lag = events_of(brief.tones), rng.randint(1, passage.settings[LAG])
    old = [max(getattr(tone, field) for tone in event) for event in events]
    new = _turned(brief, old, np.pi * (0.25 + 0.5 * brief.size) * rng.uniform(0.8, 1.2), lag)
    stops, made = [*(event[0].step for event in events[1:]), passage.span.stop], []
    for event, was, now, stop in zip(events, old, new, stops, strict=True):
        for tone in event:
            if field == "length":
                longest = max(stop - tone.step, tone.length)
                made.append(tone._replace(length=min(max(tone.length * now / was, 0.5), longest)))
            else:
                made.append(tone._replace(velocity=round(tone.velocity * now / max(was, 1))))
    return made, "lengths turned round" if field == "length" else "accents turned round"


def displaced(brief: Brief) -> Move:
    """The notes at one or two places of the bar come a little early or late, in every bar."""
    passage, rng, tones = brief.passage, brief.rng, brief.tones
    places = sorted({passage.place_of[int(step)] for step in passage.onsets - passage.held})
    chosen = rng.sample(places, min(1 + round(2 * brief.size * rng.random()), len(places)))
    by = rng.choice((-1, -2, -2, 1) if passage.pulse > 2 else (-1, 1))
    for event in events_of(tones):
        was, step = event[0].step, event[0].step + by
        if passage.place_of[int(was)] not in chosen or was in passage.held:
            continue
        is_open = passage.span.start <= step < passage.span.stop and passage.open[int(step)]
        passed = (t.step for t in tones if min(was, step) <= t.step <= max(was, step))
        if is_open and all(other == was for other in passed):
            is_held = passage.role != "drums" and event[0].length > 1
            moved = [t._replace(step=step, length=t.length - by * is_held) for t in event]
            ending = [tone for tone in tones if step < tone.end <= was + 0.1]
            tones = replaced(tones, event + ending, moved + cut_at(ending, step))
    return tones, "pushed notes" if by < 0 else "laid-back notes"


def split(brief: Brief) -> Move:
    """With no room between the notes, they come once more in a rest."""
    passage, tones = brief.passage, brief.tones
    if (busier := density(brief, passage.span, brief.rng.uniform(0.2, 1.6))) != sorted(tones):
        return busier, "more notes"
    by = brief.rng.choice(passage.free_steps(passage.span) or [0]) - int(min(tones).step)
    again = (tone._replace(step=tone.step + by) for tone in tones if by)
    return tones + inside(again, passage.span), "more notes"


def thinned(brief: Brief) -> Move:
    value = -brief.size * brief.rng.uniform(0.5, 2)
    return density(brief, brief.passage.span, value), "fewer notes"


def _turning(
    what: str, play: Callable[[Brief], Move], roles: tuple[str, ...], keeps: str
) -> Gesture:
    def suits(passage: Passage) -> bool:
        """Unasked, rhythm turns only where pitch cannot."""
        if passage.settings[WHAT] == "any":
            return what == "rhythm" and (passage.lock == "pitch" or passage.is_riff)
        return passage.settings[WHAT] == what

    return Gesture(what, play, roles, ("rotate",), keeps=(keeps,), suits=suits)


GESTURES = (
    _turning("rhythm", turned_rhythm, PITCHED, "pitch"),
    _turning("length", partial(turned_touch, field="length"), EVERY_ROLE, "pitch"),
    _turning("velocity", partial(turned_touch, field="velocity"), EVERY_ROLE, "rhythm"),
    Gesture("displace", displaced, EVERY_ROLE, keeps=("pitch",), is_spare=True),
    Gesture("skip", displaced, ("melody",), suits=lambda p: p.is_riff),
    Gesture("thin", thinned, EVERY_ROLE, is_spare=True),
    Gesture("split", split, EVERY_ROLE, is_spare=True),
)
