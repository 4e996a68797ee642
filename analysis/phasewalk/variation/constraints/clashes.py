"""The rule against clashes: pairs of notes a semitone, a tritone or a major seventh apart."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from phasewalk.features.harmony import CLASHING, under_pedal
from phasewalk.features.voices import is_one_voice
from phasewalk.music.table import Floats, TickNote, Ticks, from_rows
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
    if not (gained := ticks_of(candidate, candidate.changed)).any():
        return
    if gained.sum() <= (lost := ticks_of(candidate, candidate.removed)).sum():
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
def _own_pairs(passage: Passage) -> set[tuple[int, int]]:
    """For a part alone that may restrike its chords: the pitches that it strikes together.

    They count in any octave if it is to move by one."""
    pairs = set[tuple[int, int]]()
    if passage.policy.restrikes and sum(clip.is_pitched for clip in passage.scene.clips) == 1:
        for chord in {event.pitches for event in passage.events}:
            in_octaves = [p for pitch in chord for p in range(pitch % 12, 128, 12)]
            pitches = in_octaves if passage.target.directions.register else chord
            pairs.update(product(pitches, pitches))
    return pairs


def _with_context(candidate: Candidate, notes: list[TickNote]) -> Floats:
    """The ticks for which each note clashes with what is outside the passage."""
    own = under_pedal(from_rows(notes), candidate.passage.clip.pedal)
    ticks = candidate.context.clash_ticks(own["start"], own["end"])
    return np.asarray(ticks[np.arange(len(own)), own["pitch"] % 12])


def _within(candidate: Candidate, notes: list[TickNote]) -> Floats:
    """The same with the unchanged notes and each other. A pair of them shares its ticks."""
    passage, rings_until = candidate.passage, candidate.passage.rings_until
    by_class = defaultdict[int, list[tuple[Ticks, Ticks, int, float]]](list)
    for each, share in ((notes, 0.5), (passage.originals.intersection(candidate.notes), 1)):
        for start, pitch, end, _, _, _ in each:
            by_class[pitch % 12].append((start, rings_until(end), pitch, share))
    own_pairs, totals = _own_pairs(passage), []
    for start, pitch, end, _, _, _ in notes:
        stop, total = rings_until(end), 0.0
        for pitch_class in CLASHING[pitch % 12]:
            for onset, ringing, other, share in by_class[pitch_class]:
                if onset < stop and ringing > start and (pitch, other) not in own_pairs:
                    total += share * (min(stop, ringing) - max(start, onset))
        totals.append(total)
    return np.array(totals)
