"""The close of an answer: on a beat, on the tonic's chord, and held."""

from statistics import fmean, median

import numpy as np

from phasewalk.compose.figures import CADENCE
from phasewalk.compose.gesture import PITCHED, Brief, Gesture, Move
from phasewalk.compose.methods import Method
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones, cut_at, events_of, flattened, transposed
from phasewalk.features.steps import HALF_BAR, ON_BEAT
from phasewalk.music.table import Floats

#: It is not in `METHODS`, since it makes no takes. A fifth either way reaches every root.
ANSWER = Method(
    "answer", "", "how far it strays from the call", None, ("own chords", "own rhythm"), reach=7
)
#: A line with no more notes than this is one figure, which the answer adds to.
FIGURE = 3
#: A chord's root has no clear pitch under this A.
LOWEST = 33
#: A tune's usual ways home, in degrees from its last note. Each ends with a step.
WAYS_HOME = (
    *((2, 1), (3, 2, 1), (2, 3, 1), (4, 2, 1), (1, 2, 1), (0, 2, 1), (-1, 0, 1), (0, 1)),
    *((1, -1), (2, 1, -1), (-2, -1), (-3, -2, -1), (1, 0, -1)),
)


def is_figure(passage: Passage) -> bool:
    return len(passage.events) <= (FIGURE if passage.is_line else 1)


def is_bare(passage: Passage) -> bool:
    """It plays power chords, which get no third."""
    intervals = {(t.pitch - event[0].pitch) % 12 for event in passage.events for t in event[1:]}
    return bool(intervals) and intervals <= {0, 5, 7}


def closing_step(passage: Passage) -> int:
    """Where the call comes to rest, or else a strong beat near its end that can be held."""
    last, beat, strength = passage.notes[-1], passage.beat, passage.strength
    step, room = int(last.step), range(int(passage.notes[0].step) + 1, passage.span.stop - beat + 1)
    beats = [n for n in room if strength[n] >= ON_BEAT]
    if is_figure(passage):
        # A note may overlap the next beat a little.
        after = (n for n in beats if n > step and n >= last.end - beat / 3)
        return next(after, max([step, *beats]))
    # A player lets go up to a quarter early, of a beat on a strong one or a dotted beat elsewhere.
    is_held = last.length >= 0.75 * beat * (1 if strength[step] >= HALF_BAR else 1.5)
    if is_held and step in room:
        return step
    strong = [n for n in beats if strength[n] >= HALF_BAR]
    options = (
        *(n for n in strong if step <= n <= step + 1.5 * beat),
        *(n for n in beats if step <= n < passage.span.stop - beat),
        *(n for n in reversed(strong) if step - 2 * beat <= n < step),
        *reversed(beats),
    )
    return next(iter(options), step)


def heights_of(passage: Passage, tones: Tones) -> Floats:
    """Each event's top note on the ladder. A chromatic one takes the side away from the next."""
    exact = passage.degrees(event[-1].pitch for event in events_of(tones))
    return np.asarray(np.rint(exact + 0.3 * np.sign(exact - np.roll(exact, -1))))


def on_heights(passage: Passage, tones: Tones, heights: Floats) -> Tones:
    """The notes under each top note move with it. The fitter moves one only if it fits badly."""
    events = events_of(tones)
    degrees, sizes = passage.degrees(t.pitch for t in flattened(events)), [*map(len, events)]
    pitches = passage.pitches(degrees + (heights - degrees[np.cumsum(sizes) - 1]).repeat(sizes))
    pulls = (CADENCE * (tone is event[-1]) for event in events for tone in event)
    return [
        tone._replace(pitch=pitch, pull=pull)
        for tone, pitch, pull in zip(flattened(events), pitches, pulls, strict=True)
    ]


def _nearest(pitch: float, classes: set[int]) -> int:
    return min((p for p in range(128) if p % 12 in classes), key=lambda p: abs(p - pitch))


def _triad(passage: Passage) -> list[int]:
    return list(passage.context.key.classes[:5:2])


def _tune_home(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """The way home that joins on most smoothly and changes least."""
    passage, events, triad = brief.passage, events_of(body), _triad(brief.passage)
    last, own, ladder = body[-1].pitch, heights_of(passage, body).tolist(), passage.scale
    tonic = _nearest(last, {triad[0]})
    options = [
        (goal, [home + degree for degree in way])
        for home, goal in enumerate(ladder)
        if goal % 12 in triad and abs(goal - last) <= 9 and len(events) > FIGURE
        for way in WAYS_HOME
        if 2 * len(way) <= len(events) and home + min(way) >= 0 and home + max(way) < len(ladder)
    ]
    if not options:
        # A figure is too short to lose a note. It goes to the tonic if that is within a fourth.
        is_near = 0 < abs(tonic - last) <= 5
        return body, [tonic if is_near else _nearest(last, {*triad} - {last % 12})]

    def cost(option: tuple[int, list[int]]) -> float:
        """In degrees. A step joins best, and the tonic is worth a leap of a fourth."""
        goal, way = option
        leap = abs(way[0] - own[-len(way) - 1])
        change = fmean([abs(a - b) for a, b in zip(way, own[-len(way) :], strict=True)])
        join = abs(leap - 1) + max(leap - 2, 0) + 3 * (goal % 12 != triad[0])
        # A close above all of the call sounds like another question.
        join += 2 * (goal > passage.top)
        return float(join + change / 2 + brief.rng.random())

    goal, way = min(options, key=cost)
    tail = on_heights(passage, flattened(events[-len(way) :]), np.array(way, np.float64))
    return flattened(events[: -len(way)]) + tail, [goal]


def _root_home(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """A bass ends low, and comes there by a step or from the fifth. Its octaves stay."""
    passage, (*events, last) = brief.passage, events_of(body)
    foot = last[0].pitch
    goal = _nearest((foot + min(tone.pitch for tone in body)) / 2 + 1, {_triad(passage)[0]})
    goal += 12 * (goal < passage.scale[0])
    ways = [p for p in passage.scale if p - goal in (-5, -2, -1, 1, 2, 7)]
    if foot not in ways and len(events) >= FIGURE:
        by = min(ways, key=lambda p: abs(p - events[-1][0].pitch), default=foot) - foot
        last = transposed(last, by)
    has_octave = any(tone.pitch == last[0].pitch + 12 for tone in last)
    return flattened([*events, last]), [goal, goal + 12] if has_octave else [goal]


def _tonic_chord(brief: Brief, body: Tones) -> tuple[Tones, list[int]]:
    """The root under a close voicing, which lies where the hands were."""
    passage, triad = brief.passage, _triad(brief.passage)
    recent = [t for t in body if t.step > body[-1].step - passage.bars[0].size / 2]
    classes = {triad[0], triad[2]} if is_bare(passage) else {*triad}
    last = (passage.line_of(recent) or [max(recent, key=lambda tone: tone.pitch)])[-1].pitch
    # The top voice goes to the tonic if that is a step away.
    tonic = _nearest(last, {triad[0]})
    top = tonic if abs(tonic - last) <= 2 else _nearest(last, classes)
    bass = _nearest(min(top - 11, *(tone.pitch - 1 for tone in recent)), {triad[0]})
    bass += 12 * (bass < LOWEST)
    # Under the C below middle C, only a fifth is clear of the bass, and the third is a tenth.
    floor, least = (bass + 3, bass + 7) if bass >= 48 else (bass + 7, bass + 16)
    hand = [p for p in range(floor, min(max(top, least) + 1, 128)) if p % 12 in classes]
    count = 2 if is_bare(passage) else 3 + (max(map(len, passage.events)) > 4)
    return body, [bass, *hand[-count:]]


def closed(brief: Brief) -> Move:
    passage, step = brief.passage, closing_step(brief.passage)
    body = sorted(t for t in cut_at(brief.tones, step) if t.step <= step - 0.5)
    if not passage.is_line:
        home = _tonic_chord
    else:
        home = _root_home if passage.role == "bass" and brief.goal else _tune_home
    made, pitches = home(brief, body or sorted(brief.tones))
    # It is held for two beats, a figure's for one, or as long as the call. It is no ghost note.
    end = max(step + passage.beat * (2 - is_figure(passage)), *(t.end for t in passage.notes))
    length = min(end, passage.span.stop - 0.25) - step
    model = (passage.line or passage.notes)[-1]
    velocity = max(round(median(t.velocity for t in passage.notes)), model.velocity)
    close = [Tone(step, pitch, length, velocity, model.origin) for pitch in pitches]
    words = "resolves" if passage.is_line else "cadence"
    return (made + close if body else close), words


GESTURES = (Gesture("close", closed, PITCHED, (), is_ending=True),)
