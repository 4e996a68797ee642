"""The analyst: a key and a whole numeral for each frame, and the cadences.

The network scores chords and keys as pairs. The cadences are read from the likeliest chords, the
keys are chosen to suit both, and then the chords are chosen again in those keys.
"""

from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.chords import ABOVE, best_chords
from phasewalk.features.events import run_starts
from phasewalk.features.frames import Frames
from phasewalk.features.local_keys import local_keys
from phasewalk.features.numeral_network import CADENCES, GOALS, KINDS, hear_frames
from phasewalk.features.weights import Weights, fitted_arrays
from phasewalk.music.chord import QUALITIES
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, Floats, Ints, Mask
from phasewalk.prediction.readout import log_softmax, softmax

#: In log probability. A new chord costs this, and this share of the network's odds against one.
NEW_CHORD, AGAINST_CHANGE = 0.5, 0.5
#: A new quality or inversion on the same root costs this much more.
NEW_FIGURE = 0.5
#: And an inversion costs this more if its bass is so many semitones above that of its downbeat.
AFTERBEAT, BASS_REACH = 6.0, 9
#: What a key gains from a cadence that is certain.
CADENCE_SAY = 6.0
#: A cadence is named from this chance, and the next must be this many ticks away.
LEAST_CADENCE, CADENCE_GAP = 0.35, 2 * BEAT
#: The kinds that its chords and key allow must have this chance between them.
LEAST_ALLOWED = 0.2
#: The inversions that each of `KINDS` may have. Shape (kinds, 4).
FIXED = {"sus4": 0, "sus2": 0, "Cad": 0, "Ger": 1, "Fr": 2, "It": 1}
INVERSIONS = np.array(
    [[n == FIXED[k] if k in FIXED else n < len(QUALITIES[k]) for n in range(4)] for k in KINDS]
)
#: Which of `GOALS` each may have. Shape (kinds, goals).
APPLIES = np.array([[True, k in ("", "7", "aug"), k in ("dim", "m7b5", "dim7")] for k in KINDS])
#: For each cadence, the semitones from the tonic up to the roots that it may end on.
ARRIVALS = dict(zip(CADENCES[1:], ((0,), (0,), (7,), (8, 9), (0,)), strict=True))
TONICS = np.arange(len(KEYS)) % 12


@dataclass(frozen=True)
class Numerals:
    """Each array has one entry for each of the `frames`."""

    frames: Frames
    #: Indexes into `KEYS`.
    keys: Ints
    #: Pitch classes, and indexes into `KINDS`.
    roots: Ints
    kinds: Ints
    inversions: Ints
    #: The semitones from the root up to the chord that it is applied to, or 0.
    goals: Ints
    #: From 0 to 1: the chance that an analyst would write this whole numeral.
    confidence: Floats
    #: The frames on which the numeral or the key changes.
    firsts: Ints
    #: By frame: one of `CADENCES`.
    cadences: dict[int, str]


def find_numerals(
    frames: Frames,
    home: Key,
    key_bars: int,
    spelt: Mask,
    fermatas: Ints,
    weights: Weights | None = None,
) -> Numerals:
    """A new key must hold for about `key_bars` bars.

    `spelt` marks the roots of the diminished sevenths that a score spells. Shape (frames, 12).
    `fermatas` are ticks.
    """
    weights = weights or fitted_arrays("numerals")
    heads = hear_frames(frames, weights)
    _respell(heads["kind"][:, :, KINDS.index("dim7")], spelt)
    # Chords are in the order of `CHORDS`: each kind in turn, on each root.
    chords, modes = (softmax(_by_kind(heads[name]).astype(float)) for name in ("kind", "mode"))
    pairs = np.exp(_by_kind(weights["in_key"][:, ABOVE[-np.arange(12)]].reshape(24, 12, -1)))
    key_chances = _shares(modes * (chords @ pairs.T))
    chord_chances = _shares(chords * (modes @ pairs))
    costs = _change_costs(heads["change"][:, :, 0], frames)
    first, _ = best_chords(np.log(chord_chances), costs, costs + NEW_FIGURE)
    endings: Floats = softmax(np.logaddexp.reduce(heads["cadence"], axis=1)).astype(np.float64)
    closes = _closes(endings, first, frames)
    held = (frames.edges[:-1].searchsorted(fermatas, "right") - 1).clip(min=0).tolist()
    of_key = _key_scores(key_chances, first, closes | dict.fromkeys(held, 1), endings)
    keys = local_keys(of_key, first, frames, home, key_bars)
    in_key = _shares(np.asarray(chords * pairs[keys]))
    found, _ = best_chords(np.log(in_key * chord_chances) / 2, costs, costs + NEW_FIGURE)
    rows, (kinds, roots) = np.arange(len(keys)), np.divmod(found, 12)
    is_new = np.diff(24 * found + keys, prepend=-1) != 0
    of_inversion = heads["inversion"][rows, roots] + weights["inversion_of_kind"][kinds]
    inversions, inversion_chance = _within(
        of_inversion, INVERSIONS[kinds], np.where(is_new, 0, costs + _inversion_costs(frames))
    )
    of_goal, is_allowed = _goal_scores(heads["goal"][rows, roots], keys, found, weights)
    goals, goal_chance = _within(of_goal, is_allowed, np.where(is_new, 0, np.inf))
    whole = key_chances[rows, keys] * in_key[rows, found] * inversion_chance * goal_chance
    firsts = np.union1d(np.flatnonzero(is_new), run_starts(inversions))
    return Numerals(
        frames=frames,
        keys=keys,
        roots=roots,
        kinds=kinds,
        inversions=inversions,
        goals=np.array(GOALS)[goals],
        confidence=_calibrated(_means(whole, firsts), *weights["calibration"]),
        firsts=firsts,
        cadences=_cadences(closes, endings, keys, roots, inversions),
    )


def _by_kind(scores: Floats) -> Floats:
    """From (rows, 12, kinds) to (rows, kinds * 12)."""
    return scores.transpose(0, 2, 1).reshape(len(scores), -1)


def _shares(rows: Floats) -> Floats:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True) + 1e-12)


def _respell(scores: Floats, spelt: Mask) -> None:
    """Gives the spelt root the score of all four that sound alike."""
    alike = ABOVE[:, ::3]
    is_told = spelt[:, alike].sum(axis=2) == 1
    together = np.logaddexp.reduce(scores[:, alike], axis=2)
    scores[is_told] = np.where(spelt, together, scores - 8)[is_told]


def _change_costs(changes: Floats, frames: Frames) -> Floats:
    odds = np.logaddexp.reduce(changes, axis=1)
    costs = (NEW_CHORD - AGAINST_CHANGE * odds).clip(min=0)
    return np.where(frames.is_struck | frames.is_on_beat, costs, np.inf)


def _inversion_costs(frames: Frames) -> Floats:
    """An afterbeat chord lies far above its bar's bass, and is no new inversion."""
    opening = np.maximum.accumulate(np.arange(len(frames.basses)) * frames.is_downbeat)
    return NEW_FIGURE + AFTERBEAT * (frames.basses - frames.basses[opening] > BASS_REACH)


def _closes(endings: Floats, chords: Ints, frames: Frames) -> dict[int, float]:
    """The frames on which a cadence is likely, each with its chance."""
    chances, found = 1 - endings[:, 0], dict[int, float]()
    # The network may spread one cadence over the frames of its chord.
    roots, starts = chords % 12, frames.edges[:-1]
    is_free = frames.is_heard.copy()
    for frame in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > 0.05)].tolist():
        near = slice(*starts.searchsorted(starts[frame] + np.array([1 - CADENCE_GAP, CADENCE_GAP])))
        total = float(chances[near] @ (roots[near] == roots[frame]))
        if is_free[frame] and total >= LEAST_CADENCE:
            found[frame], is_free[near] = min(total, 1), False
    return found


def _key_scores(chances: Floats, chords: Ints, closes: dict[int, float], endings: Floats) -> Floats:
    """A cadence speaks for the keys in which its chord would make one of its kind."""
    scores = np.log(chances)
    for frame, chance in closes.items():
        for share, degrees in zip(_shares(endings[[frame], 1:])[0], ARRIVALS.values(), strict=True):
            suits = np.isin((chords[frame] - TONICS) % 12, degrees)
            scores[frame] += CADENCE_SAY * chance * share * suits
    return scores


def _goal_scores(own: Floats, keys: Ints, chords: Ints, weights: Weights) -> tuple[Floats, Mask]:
    """A chord that leads to the tonic is the key's own, and not applied."""
    kinds, degrees = chords // 12, (chords - keys) % 12
    is_allowed = APPLIES[kinds] & ((degrees[:, None] + GOALS) % 12 != 0)
    is_allowed[:, 0] = True
    return own + weights["goal_in_key"][keys // 12, degrees, kinds], is_allowed


def _within(scores: Floats, is_allowed: Mask, costs: Floats) -> tuple[Ints, Floats]:
    """The best allowed choice on each frame, and its chance."""
    scores = np.asarray(log_softmax(scores))
    path = cheapest_path(np.where(is_allowed, -scores, 1e3), costs[1:])
    return path, np.exp(scores[np.arange(len(path)), path])


def _means(values: Floats, firsts: Ints) -> Floats:
    lengths = np.diff(firsts, append=len(values))
    return np.repeat(np.add.reduceat(values, firsts) / lengths, lengths)


def _calibrated(chances: Floats, slope: float, intercept: float) -> Floats:
    """A line through the log odds, which was fitted on composers that the network never heard."""
    chances = chances.astype(float).clip(1e-4, 1 - 1e-4)
    return np.asarray(1 / (1 + np.exp(-intercept) * (1 / chances - 1) ** slope))


def _cadences(
    closes: dict[int, float], endings: Floats, keys: Ints, roots: Ints, inversions: Ints
) -> dict[int, str]:
    """Each is of the likeliest kind that its chord and key allow, if they allow one."""
    found, arrivals = {}, run_starts(roots)
    for frame in sorted(closes):
        arrival = arrivals[arrivals.searchsorted(frame, "right") - 1]
        degree, last = (roots[[frame, arrival - 1]] - keys[frame]) % 12
        kinds = [kind for kind, ends in ARRIVALS.items() if degree in ends and arrival]
        if inversions[frame] or (inversions[arrival - 1] and last in (7, 11)):
            barred = ("perfect authentic", "half") if inversions[frame] else ("perfect authentic",)
            kinds = [kind for kind in kinds if kind not in barred]
        if last in (7, 11):
            kinds = [kind for kind in kinds if kind != "plagal"]
        chances = dict(zip(CADENCES, endings[frame].tolist(), strict=True))
        share = sum(chances[kind] for kind in kinds) / (1 - chances[""])
        if share * closes[frame] >= LEAST_ALLOWED:
            found[frame] = max(kinds, key=chances.__getitem__)
    return found
