"""New chords for a scene: in its key, under the notes that stay, and leading back to the top."""

from functools import lru_cache
from itertools import pairwise, product
from random import Random
from statistics import mode
from typing import NamedTuple

import numpy as np

from phasewalk.compose.methods import Method
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.weights import fitted
from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.chords import ROOTS, TEMPLATES
from phasewalk.features.events import run_starts
from phasewalk.features.harmony import classes_between
from phasewalk.features.keys import HOST_SCALE_FIT
from phasewalk.features.listening import SceneAnalysis
from phasewalk.music.chord import CHORDS, Chord
from phasewalk.music.key import Key
from phasewalk.music.table import (
    EARLY,
    Floats,
    Ints,
    Table,
    Ticks,
    in_order,
    joined,
    shifted,
    ticks,
)
from phasewalk.parameters import CADENCES, SCALE, Settings
from phasewalk.plans.sources import Sources

#: How much the songs' habits count beside the notes that stay.
MOTION = 0.5
#: For a note that stays: outside the chord, and a semitone above one of its notes.
OUTSIDE, RUBS = 1.2, 3.5
#: For keeping a chord that was picked to change, and the most that chance adds to any.
UNCHANGED, CHANCE = 3.0, 1.0
#: Up to this amount, the first chord stays.
OPENS_ALIKE = 0.7
#: A pitch class that sounds for this share of a chord's time belongs to it, as a ninth may.
HELD = 0.6
#: Two progressions are the same if they share the roots of this share of their beats.
SAME_CHORDS = 0.8


class Change(NamedTuple):
    #: On the scene's timeline.
    start: Ticks
    #: Pitch classes in thirds from the root up.
    chord: tuple[int, ...]
    #: Whether the parts go to it. Otherwise they play what they did.
    is_new: bool


def _scale_of(scene: SceneAnalysis) -> tuple[int, ...]:
    return Key(scene.key.key.relative_major, "major").classes


def chords_in(scene: SceneAnalysis, starts: Ints) -> list[tuple[Chord, int]]:
    """The chord that lasts longest from each of these ticks, and its degree in the major scale."""
    found, scale = scene.progression, _scale_of(scene)
    beats = (
        (found.beats.edges.searchsorted(starts, "right") - 1)
        .clip(0, len(found.chords) - 1)
        .tolist()
    )
    chords = (
        CHORDS[mode(found.chords[a : max(b, a + 1)].tolist())]
        for a, b in pairwise([*beats, len(found.chords)])
    )
    return [(chord, min(range(7), key=lambda n: (scale[n] - chord.root) % 12)) for chord in chords]


def triads_of(scene: SceneAnalysis) -> list[tuple[int, ...]]:
    """The seventh chord on each degree, or a triad if it is diminished.

    One that the scene alters, as a minor key does its dominant, stays so.
    """
    scale, played = _scale_of(scene), {CHORDS[n] for n in scene.progression.chords.tolist()}
    chords = [
        tuple(scale[(degree + 2 * n) % 7] for n in range(4 - (degree == 6))) for degree in range(7)
    ]
    for n, chord in enumerate(chords[:6]):
        thirds = {
            own.classes[1]
            for own in played
            if own.root == chord[0] and own.quality in ("", "m", "7", "m7")
        }
        thirds = {third for third in thirds if scene.shares[third]}
        chords[n] = (chord[0], *thirds, *chord[2:]) if len(thirds) == 1 else chord
    return chords


def chord_costs(scene: SceneAnalysis) -> Floats:
    """How surprising each degree is after two others, in real songs. Shape (7, 7, 7)."""
    costs = fitted()[f"{scene.key.key.plain.mode} chords"]
    return np.array([costs.get("".join(run), 0) for run in product("0123456", repeat=3)]).reshape(
        7, 7, 7
    )


@lru_cache(maxsize=32)
def is_inner_voice(scene: SceneAnalysis, index: int) -> bool:
    """A line under another, in a scene whose chords are made by its lines."""
    heights = {
        n: clip.heard["pitch"].mean()
        for n, clip in enumerate(scene.clips)
        if clip.role == "melody" and len(clip.heard)
    }
    return not _has_chords(scene) and heights.get(index, 128) < max(heights.values(), default=0)


def _has_chords(scene: SceneAnalysis) -> bool:
    return any(clip.role in ("chords", "piano") and len(clip.heard) for clip in scene.clips)


@lru_cache(maxsize=32)
def tune_stays(scene: SceneAnalysis, index: int, fixed: frozenset[int]) -> bool:
    """A line that is alone, or that only spells its chords, has to change to change them."""
    clip = scene.clips[index]
    if clip.role != "melody":
        return clip.role == "piano"
    if is_inner_voice(scene, index):
        return False
    is_alone = not any(
        other.role in ("bass", "chords", "piano") and len(other.heard) and n not in fixed
        for n, other in enumerate(scene.clips)
    )
    leaps = np.abs(np.diff(clip.heard["pitch"])) > 2
    is_arpeggio = len(leaps) >= 6 * len(clip.grid.bars) and leaps.mean() >= 0.75
    return not (is_alone or is_arpeggio)


@lru_cache(maxsize=4)
def new_chords(
    scene: SceneAnalysis,
    fixed: frozenset[int],
    amount: float,
    seed: int,
    cadences: tuple[Ticks, ...],
) -> list[Change]:
    """`fixed` are the indexes of clips that do not change. Every part of a take asks the same."""
    rng, scale, starts = Random(seed), _scale_of(scene), _slots(scene)
    olds, degrees = zip(*chords_in(scene, starts), strict=True)
    chords = triads_of(scene)
    staying, edges = _staying(scene, fixed), np.append(starts, scene.scene.end)
    costs = _misfits(staying, edges, chords) + [
        0 if len(chord) == 4 else np.inf for chord in chords
    ]
    costs += [[CHANCE * rng.random() for _ in chords] for _ in starts]
    # The end of a loop changes first.
    order = sorted(
        range(len(starts)), key=lambda n: rng.random() - n / len(starts) / 2 + 9 * (n == 0)
    )
    # A note that stays, and is foreign to the key, keeps its chord, as does a cadence.
    heard = classes_between(staying, edges)
    foreign = [[each for each in old.classes if each not in scale] for old in olds]
    closes = starts.searchsorted([t - early for t in cadences for early in (0, 1)], "right") - 1
    bound = {n for n in order if heard[n, foreign[n]].any()} | {*closes.tolist()} & {*order}
    order.sort(key=bound.__contains__)
    count = min(max(round(amount * len(starts)), 1), max(len(starts) - (amount <= OPENS_ALIKE), 1))
    count = min(count, len(starts) - len(bound))
    for rank, n in enumerate(order):
        costs[n] += 0 if rank < count else np.inf
        costs[n, degrees[n]] = UNCHANGED + CHANCE if rank < count else 0
    moves = -MOTION * np.log(np.exp(-chord_costs(scene)).mean(axis=0)).clip(min=-3.2)
    # The last chord leads back to the first, so that one is chosen first, to follow the source's.
    first = int((costs[0] + moves[degrees[-1]]).argmin())
    costs[0] = np.where(np.arange(7) == first, 0, np.inf)
    costs[-1] += moves[:, first] if len(starts) > 1 else 0
    path = cheapest_path(costs, moves).tolist()
    return [
        Change(start, chords[new], new != degree)
        for start, degree, new in zip(starts.tolist(), degrees, path, strict=True)
    ]


def _slots(scene: SceneAnalysis) -> Ints:
    """Where a chord may change: at each bar, and in its middle if a played chord does there."""
    progression, bars = scene.progression, scene.scene.bars
    changes = progression.beats.edges[run_starts(ROOTS[progression.chords])]
    if not (_has_chords(scene) or sum(clip.is_pitched for clip in scene.clips) > 2):
        changes = changes[:0]
    # As in a chorale, where most beats have a chord of their own.
    if 2 * len(changes) > 1.2 * len(bars.beats()):
        return bars.beats()
    halves = bars.halves() if len(bars) == 1 else np.intersect1d(changes, bars.halves())
    lines = bars.lines[:-1].copy()
    # A chord that comes a beat after its bar line does so in the take too.
    following = np.append(changes, scene.scene.end)[changes.searchsorted(lines)]
    is_late = (following - lines < np.diff(bars.lines) // 2) & (lines > lines[0])
    return np.union1d(np.where(is_late, np.minimum(following, scene.scene.end - 1), lines), halves)


def _staying(scene: SceneAnalysis, fixed: frozenset[int]) -> Table:
    tables = [scene.pitched[:0]]
    for index, clip in enumerate(scene.clips):
        if clip.is_pitched and len(clip.heard):
            # A loop that is shorter than the scene cannot follow all of its chords.
            if index in fixed or len(scene.scene.offsets[index]) > 1:
                tables.append(scene.played(index))
            elif tune_stays(scene, index, fixed):
                tables.append(shifted(clip.top_line, int(scene.scene.offsets[index][0])))
    return in_order(joined(tables))


def _misfits(notes: Table, edges: Ints, chords: list[tuple[int, ...]]) -> Floats:
    """Shape (slots, chords). The first half of a slot counts double."""
    middles = [(a + b) // 2 for a, b in pairwise(edges.tolist())]
    halves = classes_between(notes, np.sort(np.concatenate([edges, middles])))
    heard = 2.0 * halves[::2] + halves[1::2]
    shares = heard / np.maximum(heard.sum(axis=1, keepdims=True), 1)
    costs = [
        [
            0
            if n in chord[:3]
            else RUBS
            if (n - 1) % 12 in chord[:3]
            else OUTSIDE / (1 + (n == chord[-1]))
            for chord in chords
        ]
        for n in range(12)
    ]
    return np.asarray(2 * shares @ np.array(costs, np.float64))


def goal_for(
    sources: Sources, index: int, passage: Passage, seed: int, given: list[Change] | None
) -> Goal | None:
    """A second clip's chords, those that are given, or else new ones. None for a tune that stays."""
    heard, times = (
        sources.heard,
        passage.steps.times[:-1] + EARLY + sources.heard.scene.offsets[index][0],
    )
    if passage.method.partner == "harmony":
        return (
            _of_a_partner(sources.pitched_partners[0], times - heard.scene.bars.lines[0])
            if sources.pitched_partners
            else None
        )
    fixed = frozenset(range(len(heard.clips))).difference(sources.varied)
    keeps_tune = not given and tune_stays(heard, index, fixed)
    if len(heard.scene.offsets[index]) > 1 or (keeps_tune and passage.is_line):
        return None
    cadences = tuple(map(ticks, passage.settings.read(CADENCES)))
    changes = given or new_chords(heard, fixed, passage.amount, seed, cadences)
    at = np.searchsorted([change.start for change in changes], times, "right").clip(1) - 1
    tones = np.array([np.isin(np.arange(12), change.chord[:3]) for change in changes])
    roots, moves = np.array([(change.chord[0], change.is_new) for change in changes]).T
    # An altered note takes the place of the key's own.
    in_key = np.isin(np.arange(12), heard.key.key.classes)
    scales = tones | (in_key & ~np.roll(tones & ~in_key, -1, axis=1))
    return Goal(roots[at], tones[at], scales[at], moves[at] > 0, keeps_tune)


def _of_a_partner(partner: SceneAnalysis, times: Ints) -> Goal:
    """It goes round beside the clip. `times` are from the first bar line."""
    found, first = partner.progression, partner.scene.bars.lines[0]
    beats = found.beats.edges.searchsorted(first + times % (partner.scene.end - first), "right") - 1
    beats, firsts = beats.clip(0, len(found.chords) - 1), run_starts(found.chords)
    totals = np.add.reduceat(found.beats.sounding, firsts).repeat(
        np.diff(firsts, append=len(found.chords)), axis=0
    )
    tones = TEMPLATES[found.chords] | (totals > HELD * totals.max(axis=1, keepdims=True))
    scales = tones | (totals > 0) | np.isin(np.arange(12), partner.key.key.classes)
    return Goal(ROOTS[found.chords][beats], tones[beats], scales[beats], np.zeros(len(beats), bool))


def leaves_the_band(sources: Sources, method: Method, settings: Settings) -> bool:
    """Whether a sieve is asked for a scale or chords that the unvaried parts do not have."""
    heard, scale = sources.heard, settings.read(SCALE)
    others = [
        c.heard for n, c in enumerate(heard.clips) if c.is_pitched and n not in sources.varied
    ]
    if method.partner != "harmony" or not any(map(len, others)):
        return False
    if partners := sources.pitched_partners:
        ours, theirs = (ROOTS[each.progression.chords] for each in (heard, partners[0]))
        return bool(np.mean(ours == np.resize(theirs, len(ours))) < SAME_CHORDS)
    return scale is not None and bool(scale[joined(others)["pitch"]].mean() < HOST_SCALE_FIT)
