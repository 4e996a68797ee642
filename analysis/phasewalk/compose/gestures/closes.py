"""The close of an answer: on a beat, on the tonic's chord, and held."""

from statistics import median

import numpy as np

from phasewalk.compose.figures import CADENCE
from phasewalk.compose.gesture import PITCHED, Brief, Gesture, Move
from phasewalk.compose.methods import Method
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones, cut_at, events_of
from phasewalk.features.steps import HALF_BAR, ON_BEAT
from phasewalk.music.table import Floats

#: It is not in `METHODS`, since it makes no takes. A fifth either way reaches every root.
ANSWER = Method(
    "answer", "", "how far it strays from the call", None, ("own chords", "own rhythm"), reach=7
)
#: A line with no more notes than this is one figure, which the answer adds to.
FIGURE = 3
#: A tune's usual ways home, in degrees from its last note. Those from above come first, as commonest.
WAYS_HOME = (
    *((2, 1), (3, 2, 1), (2, 3, 1), (4, 2, 1), (1, 2, 1), (0, 2, 1), (-1, 0, 1), (0, 1)),
    *((1, -1), (2, 1, -1), (-2, -1), (-3, -2, -1), (1, 0, -1)),
)


def is_figure(passage: Passage) -> bool:
    return len(passage.events) <= (FIGURE if passage.is_line else 1)


def closing_step(passage: Passage) -> int:
    """Where the call comes to rest, or else the nearest strong beat that leaves time to hold it."""
    last, beat = passage.events[-1][-1], passage.beat
    step = int(last.step)
    beats = [n for n in range(passage.span.stop - beat + 1) if passage.strength[n] >= ON_BEAT]
    later = [n for n in beats if n > step]
    if is_figure(passage):
        return next((n for n in later if n >= last.end - beat / 3), later[-1] if later else step)
    # A gate or a gap takes up to a quarter from a note that is meant to last a beat and a half.
    is_held = last.length >= beat * (0.75 if passage.strength[step] >= HALF_BAR else 1.15)
    if is_held and step <= passage.span.stop - beat:
        return step
    strong = [n for n in beats if passage.strength[n] >= HALF_BAR and n > passage.notes[0].step]
    after = [n for n in strong if step <= n <= step + beat] or [
        n for n in later[:1] if passage.strength[step] < ON_BEAT
    ]
    if passage.strength[step] >= ON_BEAT and not after and later:
        return step
    return (
        after[0]
        if after
        else max(
            [n for n in strong if n >= step - 2 * beat]
            or [n for n in beats if n > passage.notes[0].step]
            or [step]
        )
    )


def heights_of(passage: Passage, tones: Tones) -> Floats:
    """Each event's top note on the ladder. A chromatic one takes the side away from the next."""
    exact = passage.degrees(event[-1].pitch for event in events_of(tones))
    return np.asarray(np.rint(exact + 0.3 * np.sign(exact - np.roll(exact, -1))))


def on_heights(passage: Passage, tones: Tones, heights: Floats) -> Tones:
    """The notes under each top note move with it. The fitter moves one only if it fits badly."""
    made = []
    for event, height in zip(events_of(tones), heights.tolist(), strict=True):
        degrees = passage.degrees(tone.pitch for tone in event)
        pitches = passage.pitches(degrees - degrees[-1] + height)
        made += [t._replace(pitch=p) for t, p in zip(event, pitches, strict=True)]
        made[-1] = made[-1]._replace(pull=CADENCE)
    return made


def _nearest(pitch: float, classes: set[int]) -> int:
    near = range(max(round(pitch) - 12, 0), min(round(pitch) + 13, 128))
    return min((p for p in near if p % 12 in classes), key=lambda p: abs(p - pitch))


def _triad(passage: Passage) -> list[int]:
    return list(passage.context.key.classes[:5:2])


def _tune_home(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """The way home that joins on most smoothly and changes least."""
    passage, events, tonic = brief.passage, events_of(body), brief.passage.context.key.tonic
    last, own = body[-1].pitch, heights_of(passage, body)
    if len(events) <= FIGURE:
        # A figure is too short to lose a note. It goes to the tonic if that is within a third.
        others = {*_triad(passage)} - {last % 12}
        goal = _nearest(last, {tonic})
        return body, [goal if 0 < abs(goal - last) <= 5 else _nearest(last, others)]

    def cost(option: tuple[int, Floats]) -> float:
        goal, way = option
        leap = abs(way[0] - own[-len(way) - 1])
        # A tune that is far from the tonic ends on the third or the fifth.
        join = abs(leap - 1) + max(leap - 2, 0) + 3 * (goal % 12 != tonic)
        return float(join + 0.4 * np.abs(way - own[-len(way) :]).mean() + brief.rng.random())

    goals = [p for p in passage.scale if p % 12 in _triad(passage)] or [_nearest(last, {tonic})]
    options = [
        (goal, way)
        for goal, home in zip(goals, passage.degrees(goals).round(), strict=True)
        for way in (home + np.array(each) for each in WAYS_HOME if 2 * len(each) <= len(events))
        if 0 <= way.min() and way.max() < len(passage.ladder) and abs(goal - last) <= 9
    ]
    goal, way = min(options, key=cost, default=(_nearest(last, {tonic}), own[-1:]))
    cut = events[-len(way)][0].step
    tail = on_heights(passage, [t for t in body if t.step >= cut], way)
    return [t for t in body if t.step < cut] + tail, [goal]


def _root_home(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """A bass ends low, and comes there by a step or from the fifth."""
    passage, last, triad = brief.passage, body[-1], _triad(brief.passage)
    goal = _nearest((last.pitch + min(t.pitch for t in body)) / 2 + 1, {triad[0]})
    goal += 12 * (goal < passage.scale[0])
    if abs(last.pitch - goal) not in (1, 2, 5, 7) and len(body) > FIGURE:
        ways = [p for p in passage.scale if abs(p - goal) in (1, 2) or p - goal in (-5, 7)]
        way = min(ways, key=lambda p: abs(p - body[-2].pitch), default=last.pitch)
        body = [*body[:-1], last._replace(pitch=way)]
    return body, [goal]


def _tonic_chord(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """The root under a close voicing, which lies where the hands were."""
    passage, triad = brief.passage, _triad(brief.passage)
    recent = [t for t in body if t.step > body[-1].step - passage.bars[0].size / 2] or body
    fullest = max(passage.events, key=len)
    is_bare = all((t.pitch - e[0].pitch) % 12 in (0, 5, 7) for e in passage.events for t in e)
    # Power chords get no third.
    classes = {*triad[::2]} if is_bare and len(fullest) > 1 else {*triad}
    tops = passage.line_of(recent) or [max(recent, key=lambda t: t.pitch)]
    top = _nearest(tops[-1].pitch - 0.1, classes)
    top = home if abs((home := _nearest(top, {triad[0]})) - tops[-1].pitch) <= 2 else top
    bass = _nearest(min(tone.pitch for tone in recent) - 1, {triad[0]})
    # Under the C below middle C, only a fifth is clear of the bass.
    floor = bass + (3 if bass >= 48 else 7)
    hand = [p for p in range(floor, min(max(top, floor + 5) + 1, 128)) if p % 12 in classes]
    return body, [bass, *hand[-max(min(len(fullest) - 1, 4), 3) :]]


def closed(brief: Brief) -> Move:
    passage, step = brief.passage, closing_step(brief.passage)
    body = sorted(t for t in cut_at(brief.tones, step) if t.step <= step - 0.5)
    if not passage.is_line:
        home = _tonic_chord
    else:
        home = _root_home if passage.role == "bass" and brief.goal else _tune_home
    made, pitches = home(brief, body or sorted(brief.tones))
    # It is held for two beats or as long as the call's last note, and is never a ghost note.
    end = max(step + passage.beat * (2 - is_figure(passage)), *(t.end for t in passage.notes))
    length = min(end, passage.span.stop - 0.25) - step
    model = max(passage.line[-1:] or passage.notes[-1:])
    velocity = max(round(median(t.velocity for t in passage.notes)), model.velocity)
    close = [Tone(step, pitch, length, velocity, model.origin) for pitch in pitches]
    words = "cadence" if not passage.is_line else "resolves"
    return made * bool(body) + close, words


GESTURES = (Gesture("close", closed, PITCHED, (), is_ending=True),)
