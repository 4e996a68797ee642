"""Counts which chord follows each two in the collection's songs, and writes what each costs.

python -m tools.fitting.progressions
"""

from itertools import groupby, islice, product

import numpy as np

from benchmarks.tools import require_collection
from phasewalk.features.keys import SIGNATURES
from phasewalk.music.scales import MODES
from tools.fitting.compose import write_weights
from tools.trial.scenes import BAR, is_set_aside, songs

SONGS, SCALE = 2500, np.array(MODES["major"])
#: A bar counts if this share of what the bass and chords play lies in one triad of the key.
CLEAR = 0.7
#: The degree of a major scale on which its relative minor stands.
MINOR = 5


def degrees_of(song):
    """Each bar's triad, as a degree of the major scale that holds most of the song, or None."""
    classes = np.zeros((2, song["bars"] + 1, 12))
    for track in (track for track in song["tracks"] if track["role"] in ("bass", "chords")):
        start, pitch, length, _ = np.reshape(track["notes"], (-1, 4)).T
        bars = ((start + 3) // BAR).clip(max=song["bars"])
        np.add.at(classes[int(track["role"] == "bass")], (bars, pitch % 12), length.clip(max=BAR))
    shares = classes / np.maximum(classes.sum(axis=2, keepdims=True), 1)
    if not shares.any(axis=(1, 2)).all():
        return []
    shares = np.roll(shares, -(SIGNATURES @ shares.sum(axis=(0, 1))).argmax(), axis=2)
    fits = sum(shares.mean(axis=0)[:, np.roll(SCALE, -n)] for n in (0, 2, 4))
    best = (fits + 0.3 * shares[1][:, SCALE]).argmax(axis=1)
    return [int(n) if fit[n] >= CLEAR else None for n, fit in zip(best, fits, strict=True)]


def fit():
    """Each song has the same say, however often it repeats itself."""
    counts = np.zeros((2, 7, 7, 7))
    for song in islice(songs(lambda name: not is_set_aside(name)), SONGS):
        degrees = degrees_of(song)
        chords = [degree for degree, _ in groupby(degrees)]
        runs = [run for run in zip(chords, chords[1:], chords[2:], strict=False) if None not in run]
        for run in runs if len(runs) > 7 else ():
            counts[int(degrees.count(MINOR) > degrees.count(0)), *run] += 1 / len(runs)
    print(f"{counts.sum():.0f} songs, {counts[1].sum():.0f} of them minor")
    pairs = counts.sum(axis=1, keepdims=True) + 0.01
    counts += pairs / pairs.sum(axis=3, keepdims=True)
    costs = -np.log(counts / counts.sum(axis=3, keepdims=True))
    return {
        f"{mode} chords": {"".join(map(str, run)): own[run] for run in product(range(7), repeat=3)}
        for mode, own in zip(("major", "minor"), costs, strict=True)
    }


if __name__ == "__main__":
    require_collection()
    write_weights(fit())
