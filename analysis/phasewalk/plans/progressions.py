"""New chords for a scene: in its key, under the notes that stay, and leading back to the top."""

from collections.abc import Sequence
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
#: The degrees of a major scale, from 0, and the one whose triad is diminished.
DEGREES, DIMINISHED = 7, 6
#: In log probability: no move between two chords is taken as less likely than this.
LEAST_LIKELY = -3.2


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
    chords, scale = scene.progression.chords.tolist(), _scale_of(scene)
    beats = scene.progression.beats.edges.searchsorted(starts, "right") - 1
    found = []
    for first, stop in pairwise([*beats.clip(0, len(chords) - 1).tolist(), len(chords)]):
        chord = CHORDS[mode(chords[first : max(stop, first + 1)])]
        steps_up = [(each - chord.root) % 12 for each in scale]
        found.append((chord, steps_up.index(min(steps_up))))
    return found


def chords_on_degrees(scene: SceneAnalysis) -> list[tuple[int, ...]]:
    """The seventh chord on each degree, or a triad if it is diminished.

    One that the scene alters, as a minor key does its dominant, stays so.
    """
    scale, played = _scale_of(scene), {CHORDS[n] for n in scene.progression.chords.tolist()}
    plain = [chord.classes for chord in played if chord.quality in ("", "m", "7", "m7")]
    chords = list[tuple[int, ...]]()
    for degree in range(DEGREES):
        root, third, fifth, seventh = (scale[(degree + n) % DEGREES] for n in (0, 2, 4, 6))
        if degree == DIMINISHED:
            chords.append((root, third, fifth))
            continue
        thirds = {own[1] for own in plain if own[0] == root and scene.shares[own[1]]}
        chords.append((root, thirds.pop() if len(thirds) == 1 else third, fifth, seventh))
    return chords


def chord_costs(scene: SceneAnalysis) -> Floats:
    """How surprising each degree is after two others, in real songs. Shape (7, 7, 7)."""
    costs = fitted()[f"{scene.key.key.plain.mode} chords"]
    runs = map("".join, product("0123456", repeat=3))
    return np.array([costs.get(run, 0) for run in runs]).reshape(DEGREES, DEGREES, DEGREES)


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
    rng, starts, chords = Random(seed), _slots(scene), chords_on_degrees(scene)
    olds, degrees = zip(*chords_in(scene, starts), strict=True)
    staying, edges = _staying(scene, fixed), np.append(starts, scene.scene.end)
    costs = _misfits(staying, edges, chords)
    costs += [[CHANCE * rng.random() for _ in chords] for _ in starts]
    costs[:, DIMINISHED] = np.inf
    bound = _under_foreign_notes(scene, olds, staying, edges) | _in_cadences(starts, cadences)
    changing = _to_change(len(starts), bound, amount, rng)
    for slot, degree in enumerate(degrees):
        if slot in changing:
            costs[slot, degree] = UNCHANGED + CHANCE
        else:
            costs[slot] = _only(degree)
    path = _cheapest_round(costs, chord_costs(scene), degrees[-1])
    return [
        Change(start, chords[new], new != degree)
        for start, degree, new in zip(starts.tolist(), degrees, path, strict=True)
    ]


def _only(degree: int) -> Floats:
    return np.where(np.arange(DEGREES) == degree, 0, np.inf)


def _under_foreign_notes(
    scene: SceneAnalysis, chords: Sequence[Chord], staying: Table, edges: Ints
) -> set[int]:
    """The slots in which a note that stays belongs to their chord, and not to the key."""
    scale, heard = _scale_of(scene), classes_between(staying, edges)
    foreign = ([each for each in chord.classes if each not in scale] for chord in chords)
    return {slot for slot, classes in enumerate(foreign) if heard[slot, classes].any()}


def _in_cadences(starts: Ints, cadences: Sequence[Ticks]) -> set[int]:
    """The slots on which cadences arrive, and those before them."""
    times = [time - early for time in cadences for early in (0, 1)]
    return set((starts.searchsorted(times, "right") - 1).tolist())


def _to_change(count: int, bound: set[int], amount: float, rng: Random) -> set[int]:
    """Of this many slots. The end of a loop changes first, and its opening last."""
    ranks = [rng.random() - slot / count / 2 for slot in range(count)]
    free = [slot for slot in range(count) if slot not in bound]
    free.sort(key=lambda slot: (slot == 0, ranks[slot]))
    most = count - 1 if amount <= OPENS_ALIKE else count
    return set(free[: max(min(round(amount * count), most), 1)])


def _cheapest_round(costs: Floats, surprises: Floats, before: int) -> list[int]:
    """A degree for each slot. The last leads back to the first, which follows `before`."""
    moves = -MOTION * np.log(np.exp(-surprises).mean(axis=0)).clip(min=LEAST_LIKELY)
    first = int((costs[0] + moves[before]).argmin())
    costs = np.vstack([_only(first), costs[1:]])
    if len(costs) > 1:
        costs[-1] += moves[:, first]
    return list(cheapest_path(costs, moves).tolist())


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
    costs = [[_misfit(pitch_class, chord) for chord in chords] for pitch_class in range(12)]
    return np.asarray(2 * shares @ np.array(costs, np.float64))


def _misfit(pitch_class: int, chord: tuple[int, ...]) -> float:
    if pitch_class in chord[:3]:
        return 0
    if (pitch_class - 1) % 12 in chord[:3]:
        return RUBS
    return OUTSIDE / 2 if pitch_class == chord[-1] else OUTSIDE


def goal_for(
    sources: Sources, index: int, passage: Passage, seed: int, given: list[Change] | None
) -> Goal | None:
    """A second clip's chords, the given ones, or else new ones. None for a tune that stays."""
    heard, partners = sources.heard, sources.pitched_partners
    times = passage.steps.times[:-1] + EARLY + heard.scene.offsets[index][0]
    if passage.method.partner == "harmony":
        return _of_a_partner(partners[0], times - heard.scene.bars.lines[0]) if partners else None
    fixed = frozenset(range(len(heard.clips))).difference(sources.varied)
    keeps_tune = not given and tune_stays(heard, index, fixed)
    if len(heard.scene.offsets[index]) > 1 or (keeps_tune and passage.is_line):
        return None
    cadences = tuple(map(ticks, passage.settings.read(CADENCES)))
    changes = given or new_chords(heard, fixed, passage.amount, seed, cadences)
    return _of_changes(changes, heard.key.key, times, keeps_tune=keeps_tune)


def _of_changes(changes: list[Change], key: Key, times: Ints, *, keeps_tune: bool) -> Goal:
    at = np.searchsorted([change.start for change in changes], times, "right").clip(1) - 1
    tones = np.array([np.isin(np.arange(12), change.chord[:3]) for change in changes])
    roots = np.array([change.chord[0] for change in changes])
    moves = np.array([change.is_new for change in changes])
    # An altered note takes the place of the key's own.
    in_key = np.isin(np.arange(12), key.classes)
    scales = tones | (in_key & ~np.roll(tones & ~in_key, -1, axis=1))
    return Goal(roots[at], tones[at], scales[at], moves[at], keeps_tune)


def _of_a_partner(partner: SceneAnalysis, times: Ints) -> Goal:
    """It goes round beside the clip. `times` are from the first bar line."""
    found, first = partner.progression, partner.scene.bars.lines[0]
    beats = found.beats.edges.searchsorted(first + times % (partner.scene.end - first), "right") - 1
    beats, firsts = beats.clip(0, len(found.chords) - 1), run_starts(found.chords)
    lengths = np.diff(firsts, append=len(found.chords))
    totals = np.add.reduceat(found.beats.sounding, firsts).repeat(lengths, axis=0)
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
