"""Promises about which notes stay: anchors and locks, and no overlaps of one pitch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

import numpy as np

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.editing.hits import HI_HATS
from phasewalk.variation.passage import Passage


def anchors_stay(candidate: Candidate) -> Iterator[Ticks]:
    """A bass keeps its roots, and drums their backbone."""
    passage = candidate.passage
    struck = {(note.start, note.pitch) for note in candidate.notes} if passage.anchors else set()
    lost = (note for note in passage.anchors if (note.start, note.pitch) not in struck)
    lost = (note for note in lost if not _is_steered(candidate, note))
    return (passage.position(note.start) for note in lost if not _may_give_way(passage, note))


def _is_steered(candidate: Candidate, anchor: TickNote) -> bool:
    """Whether a direction has moved it by an octave, or onto or off the beat."""
    passage = candidate.passage
    _, register, syncopation = passage.target.directions
    reach = passage.beat * 5 // 8 if syncopation else 0
    return any(
        abs(note.start - anchor.start) <= reach
        and abs(note.pitch - anchor.pitch) in ((0, 12) if register else (0,))
        for note in candidate.changed
    )


def _may_give_way(passage: Passage, note: TickNote) -> bool:
    """A kick may be pushed off the middle of a bar, and a fill may take the end of one."""
    if passage.clip.is_pitched or note.pitch in passage.clip.kit.steady:
        return False
    position = passage.position(note.start)
    bar = next((bar for bar in passage.bars if bar.holds(position)), passage.bars[-1])
    return 2 * position >= bar.start + bar.end


def shared_hits_stay(candidate: Candidate) -> Iterator[Ticks]:
    """Parts that are locked together stay so: a kick keeps its bass note, and a bass its kick."""
    passage, shared = candidate.passage, candidate.passage.shared
    if not (shared.origins or shared.basses):
        return
    kicks = None if passage.clip.is_pitched else passage.clip.kit.pads("kick", spare=True)
    hits = [note for note in candidate.notes if kicks is None or note.pitch in kicks]
    struck = {passage.position(note.start) for note in hits}
    places = (passage.position(n.start) for n in candidate.removed if n.origin in shared.origins)
    yield from (position for position in places if position not in struck)
    if shared.basses:
        old = {
            passage.position(note.start) for note in passage.notes if note.pitch in (kicks or ())
        }
        new = np.array([n.start for n in hits if passage.position(n.start) not in old], np.int64)
        yield from map(passage.position, new[~shared.allows_kicks(new)].tolist())


def no_overlaps(candidate: Candidate) -> Iterator[Ticks]:
    """A changed note does not overlap another of its pitch, since Live would cut one."""
    by_pitch: dict[int, list[TickNote]] = {note.pitch: [] for note in candidate.changed}
    for note in (*candidate.notes, *candidate.around):
        if note.pitch in by_pitch:
            by_pitch[note.pitch].append(note)
    for note in candidate.changed:
        start, pitch, end = note[:3]
        if len([o for o in by_pitch[pitch] if o.start < end and start < o.end]) > 1:
            yield candidate.passage.position(note.start)


def lock_holds(candidate: Candidate) -> Iterator[Ticks]:
    """Under a lock, every onset and length stays, or else the order of the pitches."""
    passage = candidate.passage
    if passage.target.lock == "rhythm":
        spare = [(note.start, note.end) for note in candidate.removed]
        for note in candidate.changed:
            if (note.start, note.end) in spare:
                spare.remove((note.start, note.end))
            else:
                yield passage.position(note.start)
        yield from (passage.position(start) for start, _ in spare)
    elif passage.target.lock == "pitch":

        def in_order(notes: Iterable[TickNote]) -> list[TickNote]:
            return sorted((*notes, *candidate.around))

        for new, old in zip_longest(in_order(candidate.notes), in_order(passage.notes)):
            if new is None or old is None or new.pitch != old.pitch:
                yield from (passage.position(note.start) for note in (new, old) if note)


def only_chosen_pads(candidate: Candidate) -> Iterator[Ticks]:
    passage, pads = candidate.passage, candidate.passage.target.pads
    edited = (*candidate.changed, *candidate.removed) if pads is not None else ()
    return (passage.position(note.start) for note in edited if note.pitch not in (pads or ()))


def no_choked_hats(candidate: Candidate) -> Iterator[Ticks]:
    """No new hit joins a hi-hat that it would choke."""
    passage = candidate.passage
    if not passage.clip.is_pitched and passage.target.lock == "none":
        hats = passage.clip.kit.pads(*HI_HATS, spare=True)
        before, after = (
            Counter(passage.position(note.start) for note in notes if note.pitch in hats)
            for notes in (passage.notes, candidate.notes)
        )
        yield from (
            position for position, count in after.items() if count > max(before[position], 1)
        )
