"""New bars, drawn from reservoirs that have learned the clip, or from a style."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from phasewalk.compose.drafts import signs_for, whole_hits
from phasewalk.compose.gesture import LINES, Brief, Gesture, Move
from phasewalk.compose.hits import LEVELS, pads_of
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, with_line
from phasewalk.compose.spans import some_bars
from phasewalk.compose.tones import Span, Tones, events_of, flattened, inside, replaced
from phasewalk.compose.voicings import inversions, on_rhythm
from phasewalk.features.repeats import numbered
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import DRUMS
from phasewalk.music.key import C_MAJOR
from phasewalk.music.table import BEAT, Floats
from phasewalk.parameters import STYLE, Number
from phasewalk.prediction.loops import learn_loop
from phasewalk.style import rhythm_cells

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
#: With a style: the power to which the clip's own odds count, and the notes that it hears first.
CLIP_POWER, PRIMER = 0.3, 12


class Habit(Generic[T]):
    """What a passage has on each of some steps, and a reservoir that has learned that."""

    def __init__(self, passage: Passage, steps: Sequence[float], values: Sequence[T]) -> None:
        self.passage, self.steps, self.symbols = passage, steps, numbered(values)
        self.values = list(dict.fromkeys(values))
        self.model = learn_loop(self.symbols, [passage.place_of[int(step)] for step in steps])

    def start(self, step: float) -> None:
        """Carry on from where the source is."""
        index = bisect_left(self.steps, step) % len(self.steps)
        self.state, self.last = self.model.states[index], self.symbols[index - 1]

    def odds(self, step: float) -> Floats:
        self.state, odds = self.model.step(self.state, self.last, self.passage.place_of[int(step)])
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
    passage, habit, style = brief.passage, _gaps(brief.passage), brief.passage.style
    held = sorted({*passage.held, span.stop})
    for unheard in () if passage.lock == "rhythm" else UNHEARD:
        habit.start(step := old[0])
        new = []
        while step < span.stop:
            new.append(step)
            limit = held[bisect_right(held, step)]
            options = [*passage.free_steps(Span(int(step) + 1, int(limit))), limit]
            known = dict(zip(habit.values, habit.odds(step).tolist(), strict=True))
            odds = np.array([known.get(n - step, unheard / len(options)) for n in options])
            if style:
                ticks = np.rint((np.array(options) - step) * BEAT / min(passage.beat, 4))
                phase = np.array(
                    passage.place_of[int(step)] % passage.beat * BEAT // min(passage.beat, 4)
                )
                counts = style.rhythms[0][rhythm_cells(phase, ticks.astype(np.int64))]
                odds = odds**CLIP_POWER * (counts + 0.01) * np.where(ticks <= 4 * BEAT, 1, 0.01)
            else:
                odds *= [passage.weights[int(n)] + 0.05 if n < limit else 1 for n in options]
            step, before = brief.rng.choices(options, odds.tolist())[0], step
            habit.last = int(np.abs(np.array(habit.values) - step + before).argmin())
        slack = max(len(old) * (0.7 if style else 0.25), 1) * (passage.lock != "pitch")
        if new != list(old) and abs(len(new) - len(old)) <= slack:
            return new
    return list(old)


def _contour(brief: Brief, line: Tones, new: Tones) -> list[int]:
    """A move goes from pitch to pitch as in the clip, or by as many degrees from another pitch."""
    passage, habit, ladder, style = (
        brief.passage,
        _moves(brief.passage),
        brief.passage.ladder,
        brief.passage.style,
    )
    fits = np.exp(-1.5 * brief.harmony.costs(new).clip(max=12))
    past = [
        tone.pitch for tone in (line * PRIMER + [t for t in line if t.step < new[0].step])[-PRIMER:]
    ]
    leaves, arrives = np.array(habit.values, np.int64).T
    goal = round(passage.degrees([following(passage, line, new[-1].step + 1).pitch])[0])
    habit.start(new[0].step)
    for tone, fit in zip(new, fits, strict=True):
        if style:
            # A style knows every piece in the signature of C major.
            shift, network = passage.context.key.semitones_to(C_MAJOR), style.model.experts.network
            heard, options = (np.array(past[-PRIMER:]) + shift).clip(0, 127), ladder
            state = network.run(network.inputs[heard])[-1]
            odds = style.model.next_chances(heard[None], state[None])[
                0, (ladder + shift).clip(0, 127)
            ]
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


def new_line(brief: Brief, spans: Sequence[Span] = ()) -> Move:
    """A new rhythm and contour, over the same accompaniment if there is one."""
    passage, tones = brief.passage, brief.tones
    for span in spans or some_bars(brief):
        if not (old := inside(line := passage.line_of(tones), span)):
            continue
        starts = [tone.step for tone in old]
        steps, new = _rhythm(brief, starts, span), []
        for n, (step, stop) in enumerate(pairwise([*steps, span.stop])):
            model = old[n if passage.lock == "pitch" else bisect_right(starts, step) - 1]
            length = min(stop - step, 2 * passage.beat + model.length / 2) * passage.gate
            is_same = model.step == step and stop == [*starts, span.stop][old.index(model) + 1]
            new.append(model if is_same else model._replace(step=step, length=length))
        if passage.lock != "pitch":
            pitches = _contour(brief, line, new)
            new = [
                t if t.step in passage.anchored else t._replace(pitch=p, pull=9 * PULL)
                for t, p in zip(new, pitches, strict=True)
            ]
        tones = with_line(passage, tones, old, new)
    return tones, "new bars"


def new_comping(brief: Brief) -> Move:
    """The same chords in a new rhythm, and from the middle of that in another inversion."""
    passage, tones = brief.passage, brief.tones
    for span in some_bars(brief):
        if not (old := [event[0].step for event in events_of(inside(tones, span))]):
            continue
        steps = _rhythm(brief, old if len(old) > 1 else [*old, span.stop - passage.beat], span)
        longest = max(tone.length for tone in inside(tones, span))
        if passage.lock == "none":
            tones = on_rhythm(passage, tones, span, [(int(step), longest, 1.0) for step in steps])
        events, way = events_of(inside(tones, span)), brief.rng.choice((1, 1, -1))
        later = events[len(events) // 2 :]
        ways = [inversions(passage, event) for event in later]
        new = (
            own[min(max(own.index(e) + way, 0), len(own) - 1)]
            for e, own in zip(later, ways, strict=True)
        )
        tones = replaced(tones, flattened(later), flattened(new))
    return tones, "new bars"


@lru_cache(maxsize=2)
def _loose_hits(passage: Passage) -> Habit[tuple[tuple[int, float], ...]]:
    """On each step, the pads and levels that lie off the beat, in the clip and then in its idiom."""
    pads, drums, count = pads_of(passage), passage.idiom().drums, len(passage.steps)
    hits = [[(t.step, t.pitch, 0.45 if t.velocity < 64 else 0.8) for t in passage.notes]]
    for groove, top in zip(drums.grooves.values(), drums.tops.values(), strict=False):
        lanes = (
            (pads.main(DRUMS[d][1]), whole_hits(signs_for(text, passage.context.band)))
            for d, text in (groove | top).items()
        )
        hits.append(
            [
                (step, pad, min(LEVELS[sign], 0.8))
                for pad, own in lanes
                if pad is not None
                for step, _, sign in own
            ]
        )
    values = [list[tuple[int, float]]() for _ in range(count * len(hits))]
    for lap, own in enumerate(hits[:3]):
        for step, pad, level in own:
            is_backbeat = lap and pads.kinds[pad] == "snare" and level > 0.5
            if (
                passage.strength[int(step)] < ON_BEAT
                and pad not in pads.kit.steady
                and not is_backbeat
            ):
                values[lap * count + int(step)].append((pad, level))
    values = values[: count * min(len(hits), 3)]
    return Habit(
        passage, [n % count for n in range(len(values))], [tuple(sorted(v)) for v in values]
    )


def new_hits(brief: Brief) -> Move:
    """Round the pulse and the backbone, a set of pads is drawn for each step."""
    passage, pads, tones, habit = (
        brief.passage,
        pads_of(brief.passage),
        brief.tones,
        _loose_hits(brief.passage),
    )
    for span in some_bars(brief):
        loose = [
            t
            for t in inside(tones, span)
            if passage.strength[int(t.step)] < ON_BEAT and t.pitch not in pads.kit.pulse
        ]
        tones = replaced(
            tones, loose, pads.without(loose, span, pads.all_of(*{*pads.kinds.values()}))
        )
        index = (
            brief.rng.randrange(len(habit.steps) // len(passage.steps)) * len(passage.steps)
            + span.start
        )
        habit.state, habit.last, hits = habit.model.states[index], habit.symbols[index - 1], []
        for step in range(*span):
            odds = habit.odds(step)
            habit.last = brief.rng.choices(range(len(odds)), odds.tolist())[0]
            is_bare = not passage.may_kick(step)
            own = (
                each
                for each in habit.values[habit.last]
                if not (is_bare and pads.kinds[each[0]] == "kick")
            )
            hits += [
                pads.hit(pad, step, level) for pad, level in own if passage.strength[step] < ON_BEAT
            ]
        tones = pads.with_hits(
            tones, [hit for hit in hits if passage.pads is None or hit.pitch in passage.pads]
        )
    return tones, "new bars"


IMPROVISE, LOCKS = ("improvise",), ("rhythm", "pitch")
GESTURES = (
    Gesture(
        "new-line",
        new_line,
        LINES,
        IMPROVISE,
        keeps=LOCKS,
        suits=lambda p: bool(p.line),
        parameters=(STYLE, CARRY),
    ),
    Gesture("new-comping", new_comping, ("chords",), IMPROVISE, keeps=LOCKS[:1]),
    Gesture("new-hits", new_hits, ("drums",), IMPROVISE),
)
