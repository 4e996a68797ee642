"""Melodies: a call and its answer, on contours from a flow and under a wavelet arc.

A contour counts steps of the scale from 4, the middle of the tune's register.
"""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import AVOID, PHRASE_BARS, Context
from phasewalk.compose.drafts import Draft, for_the_band, in_turn
from phasewalk.compose.fit import Shape, fit
from phasewalk.dynamics.flow import continuations
from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit, bar_of, hits_in
from phasewalk.music.table import Floats, Ints

MIDDLE = 4
#: The tune's middle lies this far over the chords' top, between the G above middle C and the next.
CLEARANCE, LOWEST_MIDDLE, HIGHEST_MIDDLE = 7, 68, 81
#: A bar may be moved by this many steps of the scale, to fit its chords.
SHIFTS = np.arange(-3, 4)
#: What it costs to move a note off its shape, for each semitone. A repeat holds on harder.
PULL = 0.22
#: The notes of a call that a flow goes on from.
OPENING = 3
#: In steps of the scale: how high the arc rises over the answer.
ARCS = (1.5, 2.5)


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
    written = [np.array([int(sign) for sign in text if sign.isdigit()]) for text in calls.values()]
    models = [np.round(line * 7 / 12) for line in lines] or [*written, *_band_lines(context)]
    openings = np.array([np.resize(written[list(calls).index(name)], OPENING) for name in chosen])
    flows = continuations(
        models, openings, 2 * band.usual_bar.steps, np.random.default_rng(rng.getrandbits(32))
    )
    plans = []
    for name, flow, opening in zip(chosen, flows, openings, strict=True):
        is_flowing = bool(lines) or rng.random() < 0.35
        contour = np.concatenate([opening, flow]) if is_flowing else None
        texts = calls[name], answers[rng.choice(list(answers))], calls[rng.choice(list(calls))]
        plan = _plan(context, idiom, texts, contour, name)
        plans.append(
            _under_an_arc(plan, context, rng.choice(ARCS)) if len(plan.starts) > 3 else plan
        )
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
    top = np.percentile(chords.highest[chords.sounds], 75) if chords else 0
    middle = min(max(top + CLEARANCE, LOWEST_MIDDLE + 2 * (not chords)), HIGHEST_MIDDLE)
    if melody:
        # A second tune lies a sixth from the first.
        other = np.median(melody.highest[melody.sounds])
        middle = other + (9 if other < 74 else -9)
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
    bars = [
        bar_of(*sources[figure], bar) for figure, bar in zip(form, context.band.bars, strict=True)
    ]
    hits: list[Hit] = [h for h in hits_in("".join(bars)) if not context.band.stops[int(h.step)]]
    starts = np.array([int(hit.step) for hit in hits], np.int64)
    contour, bar = np.array([float(hit.sign) for hit in hits]), context.steps.bar[starts]
    figures = np.array(form)[bar]
    if flow is not None:
        place = np.arange(len(starts)) - bar.searchsorted(bar)
        place += np.count_nonzero(bar == 0) * (figures == 1)
        contour[figures < 2] = flow.clip(MIDDLE - 3, MIDDLE + 4)[place[figures < 2] % len(flow)]
    lengths = np.array([hit.length for hit in hits])
    idea = (name,) if flow is None else (name, "on a new path")
    return Plan(starts, lengths, contour, figures, "idiom" if flow is None else "flow", idea)


def _under_an_arc(plan: Plan, context: Context, height: float) -> Plan:
    """Each answer keeps its detail, on an arc that rises out of the call and falls home."""
    contour, bar = plan.contour.copy(), context.steps.bar[plan.starts]
    arc, *details = loop_bands(plan.contour, 2)
    for end in np.unique(bar[plan.figures == 2]).tolist():
        before = np.flatnonzero(bar == end - 1)
        own = np.concatenate([before[max(len(before) - 2, OPENING) :], np.flatnonzero(bar == end)])
        if len(own) > 2:
            rise = np.interp(np.linspace(0, 1, len(own)), [0, 0.3, 1], [height / 2, height, 0])
            new = np.linspace(arc[own[0]], MIDDLE, len(own)) + rise
            contour[own] = np.round(new + np.sum(details, axis=0)[own])
    return plan._replace(contour=contour)


def _shape(plan: Plan, context: Context, ladder: Ints) -> Shape:
    """Each bar is first moved as a whole to where it fits, and a repeat stays if it can."""
    starts, steps = plan.starts, context.steps
    costs = context.costs_of(starts, starts + np.ceil(plan.lengths).astype(np.int64))
    # A long, accented or last note must fit. A short one may pass.
    is_last = np.diff(starts, append=len(steps)) > plan.lengths + 1
    weights = (
        (plan.lengths / 4).clip(max=1.5)
        + 0.35 * (steps.strength[starts] >= ON_BEAT)
        + 0.5 * is_last
    )
    costs *= weights[:, None]
    bar = steps.bar[starts]
    firsts = np.flatnonzero(np.diff(bar, prepend=-1))
    lasts = np.append(firsts[1:], len(starts)) - 1
    for last in lasts[plan.figures[lasts] == 2].tolist():
        costs[last] += _restlessness(context, int(context.changes.at[starts[last]]))
    moved = ladder[(plan.contour.astype(np.int64)[:, None] + SHIFTS + 12).clip(0, len(ladder) - 1)]
    by_bar = np.add.reduceat(np.take_along_axis(costs, moved % 12, 1).clip(max=2), firsts)
    by_bar += 0.14 * np.abs(SHIFTS) + 0.2 * (SHIFTS < -1)
    figures, homes, shifts = plan.figures[firsts], dict[int, int](), [len(SHIFTS) // 2]
    for n, figure in enumerate(figures.tolist()):
        total = by_bar[n] + 0.3 * np.abs(SHIFTS - SHIFTS[shifts[-1]]) * (figure % 3 > 0)
        if figure in homes:
            total += 0.45 * (np.arange(len(SHIFTS)) != homes[figure])
        else:
            total += 0.6 * by_bar[figures == figure].mean(axis=0)
        shifts.append(int(total.argmin()))
        homes.setdefault(figure, shifts[-1])
    wanted = moved[np.arange(len(starts)), np.repeat(shifts[1:], lasts - firsts + 1)]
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
    after = context.costs_of(np.minimum(change, ends - 1), ends)[
        np.arange(len(starts)), pitches % 12
    ]
    lengths = np.where((change < ends) & (after >= AVOID), change - starts, plan.lengths)
    velocities = 88 + 3 * context.steps.strength[starts] + (pitches - pitches.mean()).clip(-6, 8)
    notes = np.column_stack([starts, pitches, lengths, np.round(velocities + 4 * (lengths > 2))])
    return Draft(notes, plan.gesture, plan.idea)
