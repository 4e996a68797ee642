"""The rule against clashes: pairs of notes a semitone, a tritone or a major seventh apart."""

from collections.abc import Callable, Iterator

import numpy as np

from phasewalk.features.harmony import CLASHES, under_pedal
from phasewalk.features.voices import is_one_voice
from phasewalk.music.table import Floats, Mask, TickNote, Ticks, from_rows
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.passage import Passage, per_passage


def no_new_clashes(candidate: Candidate) -> Iterator[Ticks]:
    """The take clashes for no longer than its source does, with other parts and within itself.

    Notes count for as long as they ring under the pedal.
    """
    passage = candidate.passage
    if candidate.changed and passage.clip.is_pitched:
        if len(candidate.context.times):
            yield from _worse(candidate, _with_context)
        if _can_clash_with_itself(passage):
            yield from _worse(candidate, _within)


def _worse(
    candidate: Candidate, ticks_of: Callable[[Candidate, list[TickNote]], Floats]
) -> Iterator[Ticks]:
    """If the changed notes clash for longer than those they replace: the positions to blame."""
    passage, sides = candidate.passage, (candidate.changed, candidate.removed)
    gained, lost = (ticks_of(candidate, notes) for notes in sides)
    if gained.sum() <= lost.sum():
        return
    new, old = (
        np.array([passage.beat_index(passage.position(n.start)) for n in notes], np.int64)
        for notes in sides
    )
    worse = np.bincount(new, gained, len(passage.beats)) > np.bincount(
        old, lost, len(passage.beats)
    )
    for note, beat, ticks in zip(candidate.changed, new.tolist(), gained.tolist(), strict=True):
        if ticks and worse[beat]:
            yield passage.position(note.start)


@per_passage
def _can_clash_with_itself(passage: Passage) -> bool:
    """False for a single voice, and for a method that brings its own chords."""
    ringing = under_pedal(from_rows(passage.notes), passage.clip.pedal)
    is_line = passage.policy.line == "every event" and is_one_voice(ringing)
    overlaps = (ringing["end"][:-1] - ringing["start"][1:] > passage.step // 2).any()
    return not passage.has_own_chords and (
        not is_line or bool(overlaps) or len(passage.clip.pedal) > 0
    )


@per_passage
def _own_pairs(passage: Passage) -> Mask:
    """Which two pitches the source strikes together, in any octave if it is to move by one.

    Shape (128, 128)."""
    pairs = np.zeros((128, 128), bool)
    for event in passage.events:
        pitches = [note.pitch for note in event.notes]
        if passage.target.directions.register:
            pitches = [pitch for pitch in range(128) if pitch % 12 in np.array(pitches) % 12]
        pairs[np.ix_(pitches, pitches)] = True
    return pairs


def _with_context(candidate: Candidate, notes: list[TickNote]) -> Floats:
    """The ticks for which each note clashes with what is outside the passage."""
    own = under_pedal(from_rows(notes), candidate.passage.clip.pedal)
    ticks = candidate.context.clash_ticks(own["start"], own["end"])
    return np.asarray(ticks[np.arange(len(own)), own["pitch"] % 12])


def _within(candidate: Candidate, notes: list[TickNote]) -> Floats:
    """The same with the unchanged notes and each other. A pair of them shares its ticks."""
    kept = [note for note in candidate.notes if note in candidate.passage.originals]
    every = under_pedal(from_rows(notes + kept), candidate.passage.clip.pedal)
    own, classes = every[: len(notes)], every["pitch"] % 12
    ends = np.minimum(own["end"][:, None], every["end"])
    together = (ends - np.maximum(own["start"][:, None], every["start"])).clip(min=0)
    is_alone = sum(clip.is_pitched for clip in candidate.passage.scene.clips) == 1
    if candidate.passage.policy.restrikes and is_alone:
        together *= ~_own_pairs(candidate.passage)[own["pitch"][:, None], every["pitch"]]
    shares = np.where(np.arange(len(every)) < len(own), 0.5, 1)
    return np.asarray((together * CLASHES[classes[: len(own), None], classes]) @ shares)
