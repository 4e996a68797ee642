"""Parts that are locked together: a kick and its bass, or a bass and the chords' stabs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phasewalk.features.events import event_onsets
from phasewalk.music.table import BEAT, Ints, Mask

if TYPE_CHECKING:
    from phasewalk.features.listening import SceneAnalysis

#: Hits this near to each other are played together, even by loose hands.
NEAR = BEAT // 10
#: The share of a part's hits that the other must strike too.
MOST = 0.75
#: Any two parts meet on the beat, so stabs count only if this share of them lies off it.
OFFBEAT = 0.25
LEAST_HITS = 4
#: Only this many basses are compared with the other parts, which keeps the time linear.
MOST_BASSES = 3


class Lock(NamedTuple):
    #: The indexes of two clips. The other's hits are its kicks, if it is drums.
    bass: int
    other: int
    #: The scene's ticks at which both strike, in order.
    hits: Ints
    #: Whether nearly all of the other's hits have a bass note.
    needs_bass: bool


def find_locks(heard: "SceneAnalysis") -> Iterator[Lock]:
    playing = {n: clip for n, clip in enumerate(heard.clips) if len(clip.heard)}
    for bass in [n for n, clip in playing.items() if clip.role == "bass"][:MOST_BASSES]:
        line = event_onsets(heard.played(bass))
        for other, clip in playing.items():
            if clip.role not in ("drums", "chords") or not len(line):
                continue
            notes = heard.played(other)
            if not clip.is_pitched:
                notes = notes[np.isin(notes["pitch"], clip.kit.pads("kick"))]
            onsets = event_onsets(notes)
            if len(hits := onsets[are_near(onsets, line)]) < LEAST_HITS:
                continue
            shares = len(hits) / len(onsets), len(hits) / len(line)
            is_offbeat = heard.scene.bars.beat_phase(hits + NEAR) > 2 * NEAR
            are_stabs = min(shares) >= MOST and is_offbeat.mean() >= OFFBEAT
            if are_stabs if clip.is_pitched else max(shares) >= MOST:
                yield Lock(bass, other, hits, shares[0] >= MOST)


def are_near(times: Ints, others: Ints) -> Mask:
    """Which times have one of the sorted `others` with them."""
    return np.asarray(
        others.searchsorted(times - NEAR) < others.searchsorted(times + NEAR, "right")
    )
