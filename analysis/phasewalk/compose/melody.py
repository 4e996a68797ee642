"""Melodies: a call and its answer, on contours from a flow and under a wavelet arc.

A contour counts steps of the scale from 4, the middle of the tune's register.
"""

import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import AVOID, PHRASE_BARS, Context
from phasewalk.compose.drafts import Draft, for_the_band, in_turn
from phasewalk.compose.fit import Shape, fit
from phasewalk.dynamics.bands import loop_bands
from phasewalk.dynamics.flow import continuations
from phasewalk.features.events import run_starts
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import bar_of, hits_in, read_figure
from phasewalk.music.table import Floats, Ints

MIDDLE = 4
#: The tune's middle lies this far over the chords' top, within these pitches.
CLEARANCE, LOWEST_MIDDLE, HIGHEST_MIDDLE = 6, 71, 77
#: The tune may be moved by this many steps of the scale, to fit its chords.
SHIFTS = np.arange(-2, 3)
#: What it costs to move the whole tune, the more so down towards the chords.
AWAY = 0.06 * np.abs(SHIFTS) + 0.1 * (SHIFTS < -1)
#: What it costs to move a bar away from the rest of the tune. Shape (shifts, shifts).
APART = np.array([0, 0.5, 1.3, 9, 9])[np.abs(SHIFTS - SHIFTS[:, None])]
#: What it costs to move a note off its shape, for each semitone. A repeat holds on harder.
PULL = 0.22
#: The notes of a call that a flow goes on from, and how many it adds before they come round.
OPENING, MOST_FLOWING = 3, 12
#: In steps of the scale: how high the arc rises over the answer.
ARCS = (0.0, 1.0)
#: Each bar's figure in a contrast of eight. Real ones repeat the rhythm of under a third of theirs.
CONTRAST = (0, 1, 0, 2, 3, 4, 3, 2)


class Plan(NamedTuple):
    """Each array has an entry for each note."""

    starts: Ints
    lengths: Floats
    contour: Floats
    #: 0 and 1 are the call's two bars, and 2 is the answer. A bridge's are 3 and 4.
    figures: Ints
    gesture: str
    idea: tuple[str, ...]


def write_melody(
    context: Context, idiom: Idiom, count: int, rng: Random, lines: Sequence[Ints] = ()
) -> list[Draft]:
    """`lines` are the pitches of the user's style, which the flow then follows."""
    band, ladder = context.band, _ladder(context, idiom)
    calls, answers = (
        for_the_band(each, band) for each in (idiom.melody.calls, idiom.melody.answers)
    )
    chosen = list(islice(in_turn(list(calls), rng), count))
    written = {name: list(map(int, re.findall(r"\d", text))) for name, text in calls.items()}
    models = [np.round(line * 7 / 12) for line in lines]
    models = models or [*map(np.array, written.values()), *_band_lines(context)]
    openings = np.array([(written[name] * OPENING)[:OPENING] for name in chosen])
    flows = continuations(
        models, openings, MOST_FLOWING, np.random.default_rng(rng.getrandbits(32))
    )
    plans = []
    for number, (name, flow, opening) in enumerate(zip(chosen, flows, openings, strict=True)):
        # The first time round, each call is as it was written.
        is_flowing = bool(lines) or (number >= len(calls) and rng.random() < 0.5)
        answer = answers[rng.choice(list(answers))] if rng.random() < 0.5 else _closed(calls[name])
        texts = calls[name], answer, calls[rng.choice(list(calls))]
        contour = np.concatenate([opening, flow]) if is_flowing else None
        plan = _plan(context, idiom, texts, contour, name)
        plans.append(_under_an_arc(plan, context, rng.choice(ARCS)))
    plans = [plan for plan in plans if len(plan.starts)]
    pitches = fit([_shape(plan, context, ladder) for plan in plans], context)
    return [_draft(plan, line, context) for plan, line in zip(plans, pitches, strict=True)]


def _ladder(context: Context, idiom: Idiom) -> Ints:
    """The scale's pitches, so that a contour's value plus 12 indexes them."""
    tonic, chords, melody = context.key.relative_major, context.band.chords, context.band.melody
    classes = np.flatnonzero(
        np.diff(context.changes.firsts) @ context.scales >= len(context.steps) / 2
    )
    if idiom.melody.scale == "pentatonic":
        classes = np.setdiff1d(classes, [(tonic + 5) % 12, (tonic + 11) % 12])
    top = chords.level(0.75, of_tops=True) if chords else 0
    middle = min(max(top + CLEARANCE, LOWEST_MIDDLE + 2 * (not chords)), HIGHEST_MIDDLE)
    if melody:
        # A second tune lies a sixth from the first.
        other = melody.level(0.5, of_tops=True)
        middle = other + (9 if other < 74 else -9)
    middle = context.level or middle
    pitches = (classes + 12 * np.arange(-4, 16)[:, None]).ravel()
    at = int(np.abs(pitches - middle - 12 * context.register).argmin())
    return np.asarray(pitches[at - 12 - MIDDLE : at + 12 + MIDDLE])


def _band_lines(context: Context) -> list[Floats]:
    """The top lines of the band's tune and chords, in steps of a scale, without their repeats."""
    lines = []
    for roll in (context.band.melody, context.band.chords):
        tops = np.round(roll.highest[roll.onsets][:64] * 7 / 12)
        lines.append(tops[np.diff(tops, prepend=-1) != 0])
    return lines


@lru_cache(maxsize=1024)
def _closed(call: str) -> str:
    """The call's second bar as an answer: with no pickup, and with its last note held."""
    beats = read_figure(call)[-1]
    signs, size = "".join(beats), len(beats[0])
    last = max((m.start() for m in re.finditer(r"\d", signs[: -size - 1])), default=0)
    signs = (signs[:last] + str(MIDDLE)).ljust(len(signs) - 2, "-") + ".."
    return " ".join(textwrap.wrap(signs, size, break_on_hyphens=False))


def _form(bars: int, is_riff: bool) -> list[int]:
    """Each bar's figure. Every fourth phrase but one is a bridge, and a riff is answered later."""
    form = []
    for bar in range(bars):
        phrase, place = divmod(bar, PHRASE_BARS)
        is_closed = not (is_riff and phrase % 2 == 0)
        is_end = (bar == bars - 1 and bar > 0) or (place == PHRASE_BARS - 1 and is_closed)
        form.append(2 if is_end else place % 2 + 3 * (phrase % 4 == 2 and bars > 12))
    return form


def _plan(
    context: Context, idiom: Idiom, texts: tuple[str, str, str], flow: Floats | None, name: str
) -> Plan:
    call, answer, bridge = texts
    sources = (call, 0), (call, 1), (answer, 0), (bridge, 0), (bridge, 1)
    form = _form(len(context.band.bars), idiom.melody.form == "riff")
    form = list(CONTRAST) if context.is_contrast and len(form) == len(CONTRAST) else form
    bars = [
        bar_of(*sources[figure], bar) for figure, bar in zip(form, context.band.bars, strict=True)
    ]
    hits = hits_in("".join(bars))
    starts = np.array([int(hit.step) for hit in hits], np.int64)
    contour, bar = np.array([float(hit.sign) for hit in hits]), context.steps.bar[starts]
    figures = np.array(form)[bar]
    if flow is not None:
        place = np.arange(len(starts)) - bar.searchsorted(bar)
        place += np.count_nonzero(bar == 0) * (figures == 1)
        contour[figures < 2] = flow.clip(MIDDLE - 2, MIDDLE + 3)[place[figures < 2] % len(flow)]
    lengths = np.array([hit.length for hit in hits])
    idea = (name,) if flow is None else (name, "on a new path")
    gesture = "idiom" if flow is None else "flow"
    return Plan(starts, lengths, contour, figures, gesture, idea)


def _under_an_arc(plan: Plan, context: Context, height: float) -> Plan:
    """Each answer keeps its detail, on an arc that rises out of the call and falls home."""
    if not height or len(plan.starts) <= OPENING:
        return plan
    contour, bar = plan.contour.copy(), context.steps.bar[plan.starts]
    arc = loop_bands(plan.contour, 2)[0]
    for end in set(bar[plan.figures == 2].tolist()):
        before, first, stop = bar.searchsorted([end - 1, end, end + 1]).tolist()
        first = min(max(first - 2, before + OPENING), first)
        if stop - first > 2:
            top = max(arc[first], MIDDLE) + height
            new = np.interp(range(first, stop), [first, first + 1, stop - 1], [top, top, MIDDLE])
            contour[first:stop] += np.round(new - arc[first:stop])
    return plan._replace(
        contour=contour.clip(max=plan.contour.max() + 1), idea=(*plan.idea, "with a lift")
    )


def _shape(plan: Plan, context: Context, ladder: Ints) -> Shape:
    """The tune is first moved as a whole to where it fits, and then a bar that still does not."""
    starts, steps, contour = plan.starts, context.steps, plan.contour.astype(np.int64)
    costs = context.costs_of(starts, starts + np.ceil(plan.lengths).astype(np.int64))
    # A long or accented note must fit, and so must one before a leap or a rest. Others may pass.
    is_left = np.concatenate([starts[1:], [len(steps)]]) - starts > plan.lengths + 1
    is_left[:-1] |= np.abs(contour[1:] - contour[:-1]) > 1
    weights = np.minimum(plan.lengths / 4, 1.5) + 0.35 * (steps.strength[starts] >= ON_BEAT)
    # A chord's note from outside the key is the one that tells of that chord.
    costs -= 0.3 * (context.changes.tones[context.changes.at[starts]] & context.is_foreign)
    costs *= (1.3 * weights + 0.5 * is_left)[:, None]
    bar = steps.bar[starts]
    firsts = run_starts(bar)
    lasts = np.concatenate([firsts[1:], [len(starts)]]) - 1
    for last in lasts[plan.figures[lasts] == 2].tolist():
        costs[last] += _restlessness(context, int(context.changes.at[starts[last]]))
    moved, notes = ladder.take(contour[:, None] + SHIFTS + 12, mode="clip"), np.arange(len(starts))
    by_bar = np.add.reduceat(np.minimum(costs[notes[:, None], moved % 12], 2), firsts)
    apart = by_bar[:, None] + APART
    home = (apart.min(axis=2).mean(axis=0) + AWAY).argmin()
    wanted = moved[notes, apart[:, home].argmin(axis=1).repeat(lasts - firsts + 1)]
    return Shape(wanted, np.full(len(starts), PULL), costs)


def _restlessness(context: Context, chord: int) -> Floats:
    """For a phrase's last note: nothing for the tonic if the chord has it, then its triad."""
    root, costs = int(context.changes.roots[chord]), np.full(12, 1.5)
    for degree, cost in ((1, 0.2), (3, 0.3), (5, 0.4)):
        costs[(root + context.degree(chord, degree)) % 12] = cost
    costs[context.key.tonic] -= 0.4
    return costs


def _draft(plan: Plan, pitches: Ints, context: Context) -> Draft:
    """A note that the next chord would rub against ends before that."""
    starts, changes = plan.starts, context.changes
    change = changes.firsts[changes.at[starts] + 1]
    ends = starts + np.ceil(plan.lengths).astype(np.int64)
    lengths = plan.lengths.copy()
    for n in np.flatnonzero(change < ends).tolist():
        rub = context.costs[ends[n], pitches[n] % 12] - context.costs[change[n], pitches[n] % 12]
        if rub / (ends[n] - change[n]) >= AVOID:
            lengths[n] = change[n] - starts[n]
    velocities = 83 + 3 * context.steps.strength[starts] + np.minimum(pitches - pitches.min(), 12)
    notes = np.array([starts, pitches, lengths, velocities + 4 * (lengths > 2)]).T
    return Draft(notes, plan.gesture, plan.idea)
