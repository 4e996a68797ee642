"""For how long a draft's notes clash, beside those that it replaces."""

import numpy as np

from phasewalk.compose.passage import Passage
from phasewalk.compose.trials import Trial
from phasewalk.features.harmony import CLASHES, under_pedal
from phasewalk.music.table import Floats, Mask, Table, TickNote, from_rows, joined


def clashing_beats(trial: Trial) -> set[int]:
    """The worst beats, without which the draft would clash no more than the source."""
    passage, around, pedal = trial.passage, trial.around, trial.passage.clip.pedal
    is_alone = passage.is_alone and not around.others
    has_own_chords = is_alone and "own chords" in trial.departures
    minds_itself = not (has_own_chords or "new harmony" in trial.departures)
    clashes = CLASHES
    if is_alone and passage.role == "chords":
        # A chord part that is alone may strike its own sevenths more often.
        clashes = CLASHES & ~_struck_together(passage)
    kept = [from_rows(trial.kept_rows), around.heard] if minds_itself else []
    staying = [*around.others, *(under_pedal(notes, pedal) for notes in kept)]

    def ticks(rows: list[TickNote]) -> Floats:
        """For each note: with every note, and with the other parts' alone. Shape (notes, 2)."""
        own = under_pedal(from_rows(rows), pedal)
        every = joined([own, *staying])
        shares = np.zeros((len(every), 2))
        # A pair of these notes is met twice.
        shares[: len(own), 0], shares[len(own) :, 0] = 0.5 * minds_itself, 1
        shares[len(own) :, 1][: sum(map(len, around.others))] = 1
        return np.asarray(_ticks_together(own, every, clashes) @ shares)

    gained = ticks(trial.new_rows)
    if not gained.any():
        return set()
    beats = [int(tone.step // passage.beat) for tone in trial.new + trial.removed]
    excesses = (
        np.bincount(beats, own) for own in np.vstack([gained, -ticks(trial.removed_rows)]).T
    )
    # Fewer clashes within its own chords do not make up for more with the band.
    in_all, with_the_band = (_worst(excess.astype(np.float64)) for excess in excesses)
    return in_all or with_the_band


def _struck_together(passage: Passage) -> Mask:
    """The pairs of pitch classes that the source has in one chord. Shape (12, 12)."""
    chords = np.zeros((len(passage.events), 12), bool)
    for chord, event in zip(chords, passage.events, strict=True):
        for tone in event:
            chord[tone.pitch % 12] = True
    return chords.T @ chords


def _ticks_together(own: Table, every: Table, pairs: Mask) -> Floats:
    """For each two notes whose pitch classes are one of these pairs. Shape (own, every)."""
    starts = np.maximum(own["start"][:, None], every["start"])
    ends = np.minimum(own["end"][:, None], every["end"])
    is_pair = pairs[own["pitch"] % 12][:, every["pitch"] % 12]
    return np.asarray(np.maximum(ends - starts, 0) * is_pair)


def _worst(excess: Floats) -> set[int]:
    """The indexes of the largest values, until the rest add up to nothing."""
    worst, left = set[int](), excess.sum()
    for index in np.argsort(-excess, kind="stable").tolist():
        if left <= 0:
            break
        worst.add(index)
        left -= excess[index]
    return worst
