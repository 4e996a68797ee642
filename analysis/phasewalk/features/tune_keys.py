"""The key and mode of an unaccompanied tune, for which the key finder has weights of their own."""

import numpy as np

from phasewalk.features.chords import ABOVE, Progression
from phasewalk.features.evidence import one_hot
from phasewalk.features.harmony import class_shares
from phasewalk.features.keys import KeyEstimate, in_its_mode, key_scores, piece_views
from phasewalk.features.rows import shares_of
from phasewalk.features.voices import is_one_voice
from phasewalk.features.weights import Weights, fitted
from phasewalk.music.bars import Bars
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import EARLY, Floats, Table

#: A line of fewer bars than this is a loop, whose end says little.
LEAST_BARS = 8
#: At most this share of a tune's notes are syncopated, and it sounds for this share of its time.
PUSHED, SOUNDS = 0.02, 0.9
#: By family: its mode with a flat seventh, the degree that marks it, and the one that it replaces.
FOLK_MODES = {"minor": ("dorian", 9, 8), "major": ("mixolydian", 10, 11)}


def is_tune(notes: Table, bars: Bars) -> bool:
    """Whether it is one line with few rests or pushes, as a folk tune is and a pop vocal is not."""
    if not (len(notes) and is_one_voice(notes)):
        return False
    starts = notes["start"] + EARLY
    phases, pulses = bars.beat_phase(starts), bars.pulses[bars.index(starts)]
    is_pushed = (phases > 2 * EARLY) & (phases + notes["end"] - starts > pulses + EARLY)
    count = int(np.ptp(bars.index(starts))) + 1
    sounds = (notes["end"] - notes["start"]).sum() / (notes["end"].max() - notes["start"][0])
    return bool(count >= LEAST_BARS and is_pushed.mean() <= PUSHED and sounds >= SOUNDS)


def tune_key(
    notes: Table, progression: Progression, is_clear: bool, weights: Weights | None = None
) -> KeyEstimate:
    views = tune_views(notes, progression)[None]
    chances = np.exp(key_scores(views, (weights or fitted("keys"))["tune"])[0])
    best, second = np.argsort(-chances, kind="stable")[:2].tolist()
    key, next_key = (_in_folk_mode(KEYS[index], class_shares(notes)) for index in (best, second))
    return KeyEstimate(key, float(chances[best]), next_key, float(chances[second]), is_clear)


def tune_views(notes: Table, progression: Progression) -> Floats:
    """Shape (views, 12)."""
    beats, pitches = progression.beats, notes["pitch"]
    classes, lengths = one_hot(pitches), notes["end"] - notes["start"]
    downbeats = beats.edges[:-1][beats.places == 0]
    strong = classes[(notes["start"].searchsorted(downbeats, "right") - 1).clip(min=0)]
    # A leap of a fourth or a fifth outlines the triad on its root.
    leaps = np.diff(pitches)
    roots = np.concatenate(
        [pitches[1:][np.isin(leaps, (5, -7))], pitches[:-1][np.isin(leaps, (-5, 7))]]
    )
    totals = [
        *(strong.sum(axis=0), strong[::2].sum(axis=0), one_hot(roots).sum(axis=0)),
        classes[lengths > np.median(lengths)].sum(axis=0),
    ]
    ends = [classes[-1], strong[:2].mean(axis=0), strong[-1]]
    return np.vstack([piece_views(notes, progression), np.sqrt(shares_of(np.array(totals))), ends])


def _in_folk_mode(key: Key, shares: Floats) -> Key:
    """A tune may sharpen its seventh at a close and still be modal."""
    degrees, (mode, own, replaced) = shares[ABOVE[key.tonic]], FOLK_MODES[key.mode]
    if degrees[own] > 2 * degrees[replaced] and degrees[10] > 2 * degrees[11]:
        return Key(key.tonic, mode)
    return in_its_mode(key, shares)
