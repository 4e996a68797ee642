"""The chords of a contrast, and the chord that leads to it. Degrees are those of a major scale."""

from collections.abc import Sequence
from itertools import product
from random import Random

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.features.events import run_starts
from phasewalk.music.table import Floats, Ints
from phasewalk.plans.progressions import (
    DEGREES,
    DIMINISHED,
    Change,
    chord_costs,
    chords_in,
    chords_on_degrees,
)
from phasewalk.plans.songs.loops import Loop

#: In log probability: what it costs to open as the loop does, to have its chord in the same bar,
#: to use one chord twice, and to have only the loop's chords.
SAME_OPENING, SAME_PLACE, AGAIN, NOTHING_NEW = 2.0, 0.1, 0.7, 1.5
#: The spread of chance, in the same units.
CHANCE = 0.6
#: The way into a contrast is only a guess, since any section may come before. So it counts for this
#: share, and costs no more than this.
WAY_IN, MOST_SURPRISE = 0.4, 3
RULED_OUT, TRIES_KEPT = 9, 4
#: For each degree. No bar rests on the diminished chord.
UNSTABLE = RULED_OUT * (np.arange(DEGREES) == DIMINISHED)


def is_bound_to_its_chords(loop: Loop) -> bool:
    """Whether a part that is kept, only heard, bent or perhaps drums cannot follow other chords."""
    heard = loop.sources.heard
    movable = {*loop.free, *(part for part, layer in enumerate(loop.layers) if layer == "lead")}
    pitched = {n for n, clip in enumerate(heard.clips) if clip.is_pitched and len(clip.heard)}
    backing = (clip for clip in loop.parts if clip.role != "melody")
    is_odd = any(clip.clip.bends or clip.may_be_drums for clip in backing)
    return is_odd or not pitched or not pitched <= movable


def _bar_chords(loop: Loop) -> tuple[list[int], list[int]]:
    """Each bar's start on the scene's timeline, and its degree."""
    heard = loop.sources.heard
    starts = loop.parts[0].grid.bars.lines[:-1] + heard.scene.offsets[0][0]
    return starts.tolist(), [degree for _, degree in chords_in(heard, starts)]


def changes_for(loop: Loop, seeds: Sequence[int]) -> list[Change]:
    """Chords that change as often as the loop's, and lead back to its first.

    Every phrase has the same chords, except that the last has another way home. There is a seed
    for each try, and the last try's chords differ from those of the few before it.
    """
    starts, old = _bar_chords(loop)
    chords, costs = chords_on_degrees(loop.sources.heard), chord_costs(loop.sources.heard)
    runs = len(run_starts(np.array(old)))
    held = 2 if len(old) >= PHRASE_BARS and 2 * runs <= len(old) else 1
    # A loop on one chord gets two, and any other up to four.
    bars = min(len(old), PHRASE_BARS * held) if runs > 1 else min(len(old), PHRASE_BARS)
    bars -= bars % held
    phrases = np.array(list(product(range(DEGREES), repeat=bars // held)))
    totals = _motion_costs(phrases, old, costs) + _sameness_costs(phrases, old, held)
    tried = list[Ints]()
    for seed in seeds:
        chances = np.random.default_rng(Random(seed).getrandbits(32)).gumbel(size=len(totals))
        alike = sum(2 * (phrases == each).sum(axis=1) > len(each) for each in tried[-TRIES_KEPT:])
        tried.append(phrases[(totals + CHANCE * chances + RULED_OUT * alike).argmin()])
    last = tried[-1]
    earlier = [_turned_round(last, costs)] * ((len(old) - 1) // bars)
    new = np.concatenate([*earlier, last]).repeat(held).tolist()
    return [Change(start, chords[n], True) for start, n in zip(starts, new, strict=False)]


def _motion_costs(phrases: Ints, old: list[int], costs: Floats) -> Floats:
    """How surprising each phrase is, between the loop's last two chords and its first."""
    before = next((degree for degree in reversed(old) if degree != old[-1]), 0)
    paths = np.array([[before, old[-1], *phrase, old[0]] for phrase in phrases.tolist()])
    moves = costs[paths[:, :-2], paths[:, 1:-1], paths[:, 2:]]
    way_in = WAY_IN * moves[:, 0].clip(max=MOST_SURPRISE)
    return np.asarray(way_in + moves[:, 1:].sum(axis=1) + UNSTABLE[phrases].sum(axis=1))


def _sameness_costs(phrases: Ints, old: list[int], held: int) -> Floats:
    """For being like the loop, and for coming back to a chord. Each lasts for `held` bars."""
    bars = phrases.repeat(held, axis=1)
    in_place = (bars == old[: bars.shape[1]]).sum(axis=1)
    repeats = (np.diff(np.sort(phrases)) == 0).sum(axis=1)
    opens_alike = phrases[:, 0] == old[0]
    costs = SAME_OPENING * opens_alike + SAME_PLACE * in_place**2 + AGAIN * repeats
    return np.asarray(costs + NOTHING_NEW * np.isin(phrases, old).all(axis=1))


def _turned_round(phrase: Ints, costs: Floats) -> Ints:
    """With a last chord that leads back to its own first."""
    if len(phrase) < 3:
        return phrase
    ends = costs[phrase[-3], phrase[-2]] + costs[phrase[-2], :, phrase[0]] + UNSTABLE
    ends[phrase[0]] += RULED_OUT
    return np.append(phrase[:-1], ends.argmin())


def leading_to(loop: Loop, following: list[Change]) -> list[Change]:
    """The loop's chords, of which the last leads to another section's first."""
    starts, old = _bar_chords(loop)
    chords, costs = chords_on_degrees(loop.sources.heard), chord_costs(loop.sources.heard)
    goal = chords.index(following[0].chord)
    first, second = [old[0], old[0], *old][-3:-1]
    ways = costs[first, second].clip(max=MOST_SURPRISE) + 2 * costs[second, :, goal] + UNSTABLE
    # The loop's own chord wins a near tie.
    ways[old[-1]] -= 1
    new = [*old[:-1], int(ways.argmin())]
    return [Change(t, chords[n], n != was) for t, n, was in zip(starts, new, old, strict=True)]
