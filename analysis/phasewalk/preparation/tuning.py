"""Parts whose keys do not sound their own pitches: a transposing tuning, or a microtonal one."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import counted
from phasewalk.music.scales import PITCHES
from phasewalk.music.table import Ints, Table
from phasewalk.preparation.stem import Layout, Stem, is_own, models_of, nearest, with_table

#: In cents. Keys that lie this near to whole octaves apart are one step of the tuning.
SAME_STEP = 5


def at_sounding_pitch(stems: Sequence[Stem]) -> list[Stem]:
    tuned = [stem for stem in stems if stem.clip.tuning and stem.is_pitched and len(stem.heard)]
    if not tuned:
        return list(stems)
    used = np.unique(np.concatenate([np.take(s.clip.tuning, s.heard["pitch"]) for s in tuned]))
    return [
        _in_semitones(stem, used) if stem.clip.tuning and stem.is_pitched else stem
        for stem in stems
    ]


def _in_semitones(stem: Stem, used: Ints) -> Stem:
    """`used` are the cents that the scene's tuned parts play."""
    cents, source = np.array(stem.clip.tuning), stem.table
    # A whole part that is a quarter tone sharp has not moved to another key.
    detuning = int(np.median((cents - 100 * PITCHES + 49) % 100 - 49))
    sounding = (cents - detuning + 50) // 100
    shifts = sounding - PITCHES
    is_plain = np.ptp(shifts) == 0
    if is_plain and not shifts[0]:
        return stem
    clean = source.copy()
    clean["pitch"] = sounding[source["pitch"]].clip(0, 127)
    steps = np.abs((cents[:, None] - used + 600) % 1200 - 600).min(axis=1) <= SAME_STEP
    keys = PITCHES if is_plain else PITCHES[steps]
    keys = keys[np.argsort(cents[keys], kind="stable")]

    def undo(take: Table, _: Layout) -> Table:
        is_same = is_own(take) & (take["pitch"] == models_of(take, clean)["pitch"])
        found = keys[nearest(cents[keys] - detuning, 100 * take["pitch"])]
        take = take.copy()
        take["pitch"] = np.where(is_same, models_of(take, source)["pitch"], found)
        return take

    scale = tuple(sorted((c + int(shifts[0])) % 12 for c in stem.clip.host_scale))
    clip = replace(with_table(stem.clip, clean), tuning=(), host_scale=scale if is_plain else ())
    if is_plain:
        way = "higher" if shifts[0] > 0 else "lower"
        text = f"tuned {counted(abs(int(shifts[0])), 'semitone')} {way}"
        return stem.cleaned(clip, undo).noting(text)
    per_octave = round(1200 * 127 / max(int(np.ptp(cents)), 1))
    text = f"in a tuning of {per_octave} steps to the octave, so new notes keep to the steps in use"
    return stem.cleaned(clip, undo).noting(text, is_remark=True)
