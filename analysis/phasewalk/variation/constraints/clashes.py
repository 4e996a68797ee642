"""The rule against clashes: pairs of notes a semitone, a tritone or a major seventh apart."""

from collections.abc import Iterator

import numpy as np

from phasewalk.features.harmony import CLASHES, under_pedal
from phasewalk.features.voices import is_one_voice
from phasewalk.music.table import Floats, TickNote, Ticks, from_rows
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.passage import Passage, per_passage


def no_new_clashes(candidate: Candidate) -> Iterator[Ticks]:
    """The take clashes for no longer than its source does, as both sound under the pedal."""
    passage, changed, removed = candidate.passage, candidate.changed, candidate.removed
    hears_itself = _hears_itself(passage)
    if not (changed and passage.clip.is_pitched and (hears_itself or len(candidate.context.times))):
        return
    kept = [note for note in candidate.notes if note in passage.originals] if hears_itself else []
    gained, lost = (
        _clash_ticks(candidate, notes, kept, hears_itself) for notes in (changed, removed)
    )
    if gained.sum() <= lost.sum():
        return
    beats = [
        [passage.beat_index(passage.position(n.start)) for n in each] for each in (changed, removed)
    ]
    size = len(passage.beats)
    worse = np.bincount(beats[0], gained, size) > np.bincount(
        np.array(beats[1], np.int64), lost, size
    )
    for note, beat, ticks in zip(changed, beats[0], gained.tolist(), strict=True):
        if ticks and worse[beat]:
            yield passage.position(note.start)


@per_passage
def _hears_itself(passage: Passage) -> bool:
    """The legato overlaps of a single voice are no clashes."""
    ringing = under_pedal(from_rows(passage.notes), passage.clip.pedal)
    is_line = passage.policy.line == "every event" and is_one_voice(ringing)
    overlaps = (ringing["end"][:-1] - ringing["start"][1:] > passage.step // 2).any()
    return not passage.has_own_chords and (
        not is_line or bool(overlaps) or len(passage.clip.pedal) > 0
    )


def _clash_ticks(
    candidate: Candidate, notes: list[TickNote], kept: list[TickNote], hears_itself: bool
) -> Floats:
    """For each note: with the context, with the kept notes, and half of that with the others."""
    every = under_pedal(from_rows(notes + kept), candidate.passage.clip.pedal)
    own, classes = every[: len(notes)], every["pitch"] % 12
    outer = candidate.context.clash_ticks(own["start"], own["end"])
    ticks = outer[np.arange(len(own)), classes[: len(own)]]
    if hears_itself:
        ends = np.minimum(own["end"][:, None], every["end"])
        together = (ends - np.maximum(own["start"][:, None], every["start"])).clip(min=0)
        shares = np.where(np.arange(len(every)) < len(own), 0.5, 1)
        ticks = ticks + (together * CLASHES[classes[: len(own), None], classes]) @ shares
    return np.asarray(ticks)
