"""New bars, drawn from reservoirs that have learned the clip, or from a style."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from operator import mul
from typing import Generic, TypeVar

import numpy as np

from phasewalk.compose.drafts import signs_for, whole_hits
from phasewalk.compose.gesture import LINES, Brief, Gesture, Move
from phasewalk.compose.hits import GHOST, LEVELS, pads_of
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, with_line
from phasewalk.compose.spans import some_bars
from phasewalk.compose.tones import Span, Tones, events_of, inside, replaced
from phasewalk.compose.voicings import inversions, on_rhythm
from phasewalk.features.repeats import numbered
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import DRUMS
from phasewalk.music.key import C_MAJOR
from phasewalk.music.table import BEAT, Floats
from phasewalk.parameters import STYLE, Number
from phasewalk.prediction.loops import learn_loop
from phasewalk.prediction.reservoir import Singles
from phasewalk.style import Style, rhythm_cells

T = TypeVar("T", bound=Hashable)
CARRY = Number(
    "improvise.carry",
    0.5,
    "How readily the clip's moves are carried to other degrees of the scale.",
    0,
    1,
)
#: At each try for a new rhythm: the odds of a gap that the clip lacks.
UNHEARD = (0.01, 0.03, 0.1, 0.3, 1, 3)
#: A bar is new if this share of its notes is. It gets so many tries.
NEW_ENOUGH, TRIES = 0.4, 4
#: How many of the idiom's grooves a beat's reservoir learns beside it.
IDIOM_LAPS = 3
#: With a style: the power to which the clip's own odds count, and the notes that it hears first.
CLIP_POWER, PRIMER = 0.3, 12


class Habit(Generic[T]):
    """What a passage has on each of some steps, and a reservoir that has learned that."""

    def __init__(self, passage: Passage, steps: Sequence[float], values: Sequence[T]) -> None:
        self.passage, self.steps, self.symbols = passage, steps, numbered(values)
        self.values = list(dict.fromkeys(values))
        self.model = learn_loop(self.symbols, [passage.place_of[int(step)] for step in steps])
        # Most draws open alike, so each path is computed once.
        self._known = dict[tuple[int, ...], tuple[Singles, Floats]]()

    def start(self, step: float) -> None:
        self.start_at(bisect_left(self.steps, step) % len(self.steps))

    def start_at(self, index: int) -> None:
        """Carry on from where the source is."""
        self._state, self.last = self.model.states[index], self.symbols[index - 1]
        self._path: tuple[int, ...] = (index,)

    def odds(self, step: float) -> Floats:
        place = self.passage.place_of[int(step)]
        self._path += (self.last, place)
        if self._path not in self._known:
            self._known[self._path] = self.model.step(self._state, self.last, place)
        self._state, odds = self._known[self._path]
        return odds


@lru_cache(maxsize=2)
def _gaps(passage: Passage) -> Habit[float]:
    steps = [tone.step for tone in passage.line or passage.notes[:1]]
    return Habit(passage, steps, np.diff([*steps, steps[0] + passage.span.size]).tolist())


@lru_cache(maxsize=2)
def _moves(passage: Passage) -> Habit[tuple[float, float]]:
    degrees = passage.degrees(tone.pitch for tone in passage.line).round().tolist()
    return Habit(passage, [t.step for t in passage.line], list(pairwise([degrees[-1], *degrees])))


def _rhythm(brief: Brief, old: Sequence[float], span: Span) -> list[float]:
    """Other steps, and about as many. The first stays, and so do those that must be struck."""
    passage = brief.passage
    if passage.lock == "rhythm":
        return list(old)
    slack = max(len(old) * (0.7 if passage.style else 0.25), 1)
    slack = 0 if passage.lock == "pitch" else slack
    for unheard in UNHEARD:
        new = _drawn_steps(brief, old[0], span.stop, unheard)
        if new != list(old) and abs(len(new) - len(old)) <= slack:
            return new
    return list(old)


def _drawn_steps(brief: Brief, step: float, stop: int, unheard: float) -> list[float]:
    passage, habit, steps = brief.passage, _gaps(brief.passage), []
    held = sorted({*passage.held, stop})
    habit.start(step)
    while step < stop:
        steps.append(step)
        limit = held[bisect_right(held, step)]
        options = [*passage.free_steps(Span(int(step) + 1, int(limit))), limit]
        known = dict(zip(habit.values, habit.odds(step).tolist(), strict=True))
        odds = [known.get(n - step, unheard / len(options)) for n in options]
        if passage.style:
            odds = _styled_gaps(passage, passage.style, step, options, np.array(odds)).tolist()
        else:
            weights = (passage.weights[int(n)] + 0.05 if n < limit else 1 for n in options)
            odds = list(map(mul, odds, weights))
        step = brief.rng.choices(options, odds)[0]
        misses = [abs(gap - step + steps[-1]) for gap in habit.values]
        habit.last = misses.index(min(misses))
    return steps


def _styled_gaps(
    passage: Passage, style: Style, step: float, options: Sequence[float], odds: Floats
) -> Floats:
    """The odds of each next step, by the style's rhythms more than by the clip's `odds`."""
    per_beat = min(passage.beat, 4)
    ticks = np.rint((np.array(options) - step) * BEAT / per_beat)
    phase = np.array(passage.place_of[int(step)] % passage.beat * BEAT // per_beat)
    counts = style.rhythms[0][rhythm_cells(phase, ticks.astype(np.int64))]
    return np.asarray(odds**CLIP_POWER * (counts + 0.01) * np.where(ticks <= 4 * BEAT, 1, 0.01))


def _styled_pitches(passage: Passage, style: Style, past: list[int]) -> Floats:
    """The odds of each pitch of the ladder, after these."""
    # A style knows every piece in the signature of C major.
    shift, network = passage.context.key.semitones_to(C_MAJOR), style.model.experts.network
    heard = (np.array(past) + shift).clip(0, 127)
    state = network.run(network.inputs[heard])[-1]
    chances = style.model.next_chances(heard[None], state[None])[0]
    return np.asarray(chances[(passage.ladder + shift).clip(0, 127)])


def _contour(brief: Brief, line: Tones, new: Tones) -> list[int]:
    """A move goes from pitch to pitch as in the clip, or by as many degrees from another pitch."""
    passage, habit = brief.passage, _moves(brief.passage)
    ladder, style = passage.ladder, passage.style
    fits = np.exp(-1.5 * brief.harmony.costs(new).clip(max=12))
    looped = line * PRIMER + [tone for tone in line if tone.step < new[0].step]
    past = [tone.pitch for tone in looped[-PRIMER:]]
    leaves, arrives = np.array(habit.values, np.int64).T
    goal = round(passage.degrees([following(passage, line, new[-1].step + 1).pitch])[0])
    habit.start(new[0].step)
    for tone, fit in zip(new, fits, strict=True):
        if style:
            options, odds = ladder, _styled_pitches(passage, style, past[-PRIMER:])
        else:
            here = round(passage.degrees(past[-1:])[0])
            reached = here + arrives - leaves
            options = ladder.take(reached, mode="clip")
            odds = habit.odds(tone.step) * np.where(leaves == here, 1, passage.settings[CARRY] ** 2)
            odds *= (reached >= 0) & (reached < len(ladder))
            if tone is new[-1]:
                odds *= np.where(np.isin(goal - reached, arrives - leaves), 1, 0.02)
        chosen = brief.rng.choices(range(len(odds)), (odds * fit[options % 12] + 1e-12).tolist())[0]
        habit.last = 0 if style else chosen
        past.append(tone.pitch if tone.step in passage.anchored else int(options[chosen]))
    return past[-len(new) :]


def new_bars(brief: Brief, draw: Callable[[Brief, Span], Tones]) -> Move:
    """Each span is drawn again until it is new enough, or else the newest is played."""
    for span in some_bars(brief):
        old, drawn = {tone[:2] for tone in inside(brief.tones, span)}, []
        if not old:
            continue
        for _ in range(TRIES):
            tones = draw(brief, span)
            new = {tone[:2] for tone in inside(tones, span)}
            drawn.append((len(old ^ new) / (len(old) + len(new)), tones))
            if drawn[-1][0] >= NEW_ENOUGH:
                break
        brief = brief._replace(tones=max(drawn)[1])
    return brief.tones, "improvised"


def new_line(brief: Brief, span: Span) -> Tones:
    """A new rhythm and contour, over the same accompaniment if there is one."""
    passage, line = brief.passage, brief.passage.line_of(brief.tones)
    if not (old := inside(line, span)):
        return brief.tones
    starts, new = [tone.step for tone in old], []
    stops = dict(pairwise([*starts, span.stop]))
    for n, (step, stop) in enumerate(pairwise([*_rhythm(brief, starts, span), span.stop])):
        model = old[n if passage.lock == "pitch" else bisect_right(starts, step) - 1]
        length = min(stop - step, 2 * passage.beat + model.length / 2) * passage.gate
        is_same = (step, stop) == (model.step, stops[model.step])
        new.append(model if is_same else model._replace(step=step, length=length))
    if passage.lock != "pitch":
        new = [
            tone if tone.step in passage.anchored else tone._replace(pitch=pitch, pull=9 * PULL)
            for tone, pitch in zip(new, _contour(brief, line, new), strict=True)
        ]
    return with_line(passage, brief.tones, old, new)


def new_comping(brief: Brief, span: Span) -> Tones:
    """The same chords in a new rhythm, and from the middle of that in another inversion."""
    passage, tones = brief.passage, brief.tones
    old = [event[0].step for event in events_of(inside(tones, span))]
    steps = _rhythm(brief, old if len(old) > 1 else [*old, span.stop - passage.beat], span)
    longest = max(tone.length for tone in inside(tones, span))
    if passage.lock == "none":
        tones = on_rhythm(passage, tones, span, [(int(step), longest, 1.0) for step in steps])
    events, way = events_of(inside(tones, span)), brief.rng.choice((1, 1, -1))
    for event in events[len(events) // 2 :]:
        ways = inversions(passage, event)
        tones = replaced(tones, event, ways[min(max(ways.index(event) + way, 0), len(ways) - 1)])
    return tones


def _idiom_hits(passage: Passage) -> Iterator[list[tuple[int, int, float]]]:
    """Each of its idiom's grooves as steps, pads and levels, with no backbeat of its own."""
    pads, drums, band = pads_of(passage), passage.idiom().drums, passage.context.band
    for groove, top in zip(drums.grooves.values(), drums.tops.values(), strict=False):
        lanes = {pads.main(DRUMS[drum][1]): text for drum, text in (groove | top).items()}
        yield [
            (int(step), pad, min(LEVELS[sign], 0.8))
            for pad, text in lanes.items()
            if pad is not None
            for step, _, sign in whole_hits(signs_for(text, band))
            if pads.kinds[pad] != "snare" or LEVELS[sign] <= 0.5
        ]


def _is_loose(passage: Passage, step: float, pad: int) -> bool:
    """Off the beat, and no part of a steady kick."""
    kit = passage.clip.kit
    is_floor = pad in kit.steady and kit.kinds[pad] == "kick"
    return passage.strength[int(step)] < ON_BEAT and not is_floor


@lru_cache(maxsize=2)
def _loose_hits(passage: Passage) -> Habit[tuple[tuple[int, float], ...]]:
    """On each step, the loose pads and their levels: in the clip, and then in its idiom."""
    own = [(int(t.step), t.pitch, 0.45 if t.velocity < GHOST else 0.8) for t in passage.notes]
    laps, count = [own, *islice(_idiom_hits(passage), IDIOM_LAPS)], len(passage.steps)
    values = [set[tuple[int, float]]() for _ in range(count * len(laps))]
    for lap, hits in enumerate(laps):
        for step, pad, level in hits:
            if _is_loose(passage, step, pad):
                values[lap * count + step].add((pad, level))
    steps = [n % count for n in range(len(values))]
    return Habit(passage, steps, [tuple(sorted(each)) for each in values])


def new_hits(brief: Brief, span: Span) -> Tones:
    """Round what lies on the beat, a set of pads is drawn for each step."""
    passage, pads, habit = brief.passage, pads_of(brief.passage), _loose_hits(brief.passage)
    loose = [t for t in inside(brief.tones, span) if _is_loose(passage, t.step, t.pitch)]
    kept = pads.without(loose, span, pads.every())
    # It starts out as the clip does there, or as one of the idiom's grooves.
    habit.start_at(brief.rng.randrange(span.start, len(habit.steps), len(passage.steps)))
    hits = []
    for step in range(*span):
        odds = habit.odds(step)
        habit.last = brief.rng.choices(range(len(odds)), odds.tolist())[0]
        for pad, level in habit.values[habit.last]:
            is_chosen = passage.pads is None or pad in passage.pads
            is_bare = pads.kinds[pad] == "kick" and not passage.may_kick(step)
            if is_chosen and _is_loose(passage, step, pad) and not is_bare:
                hits.append(pads.hit(pad, step, level))
    own = {tone[:2]: tone for tone in loose}
    return pads.with_hits(replaced(brief.tones, loose, kept), [own.get(h[:2], h) for h in hits])


IMPROVISE, LOCKS = ("improvise",), ("rhythm", "pitch")
GESTURES = (
    Gesture(
        "new-line",
        partial(new_bars, draw=new_line),
        LINES,
        IMPROVISE,
        keeps=LOCKS,
        suits=lambda p: bool(p.line),
        parameters=(STYLE, CARRY),
    ),
    Gesture(
        "new-comping", partial(new_bars, draw=new_comping), ("chords",), IMPROVISE, keeps=LOCKS[:1]
    ),
    Gesture("new-hits", partial(new_bars, draw=new_hits), ("drums",), IMPROVISE),
)
