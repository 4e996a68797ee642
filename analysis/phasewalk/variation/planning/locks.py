"""What a part must keep of the hits that it shares with another, and how a bass answers a kick."""

from dataclasses import dataclass

import numpy as np

from phasewalk.features.listening import SceneAnalysis
from phasewalk.features.locks import NEAR, Lock, are_near
from phasewalk.music.table import BEAT, Ints, Mask, Table, in_order, joined

#: A bass note is struck again only where both pieces last at least this long.
SHORTEST = BEAT // 8


@dataclass(frozen=True)
class SharedHits:
    """Times are ticks on the clip's own timeline."""

    #: The `origin` of each note whose place must still be struck: by a kick, in drums.
    origins: frozenset[int] = frozenset()
    #: For drums whose kicks need a bass: each such bass's notes, and whether it can answer.
    basses: tuple[tuple[Table, bool], ...] = ()

    def allows_kicks(self, times: Ints) -> Mask:
        allowed = np.ones(len(times), bool)
        for notes, can_answer in self.basses:
            allowed &= are_near(times, notes["start"]) | (can_answer & (_held(notes, times) >= 0))
        return allowed


def shared_hits(heard: SceneAnalysis, index: int, answering: frozenset[int]) -> SharedHits:
    """`answering` are the parts that may change in answer to this one."""
    clip, offsets = heard.clips[index], heard.scene.offsets[index]
    origins, basses = set[int](), []
    for lock in (lock for lock in heard.locks if index in (lock.bass, lock.other)):
        notes = heard.played(index)
        if not clip.is_pitched:
            notes = notes[np.isin(notes["pitch"], clip.kit.pads("kick"))]
        origins.update(notes["origin"][are_near(notes["start"], lock.hits)].tolist())
        if lock.needs_bass and not clip.is_pitched:
            can_answer = lock.bass in answering and _can_answer(heard, lock)
            for offset in offsets.tolist():
                line = heard.played(lock.bass)
                line["start"] -= offset
                line["end"] -= offset
                basses.append((line, can_answer))
    return SharedHits(frozenset(origins), tuple(basses))


def answered(
    heard: SceneAnalysis, tables: dict[int, Table], answering: frozenset[int]
) -> list[int]:
    """Strike each bass again under the new kicks of `tables`. Gives the basses that changed."""
    changed = []
    for lock in heard.locks:
        drums, bass = heard.clips[lock.other], heard.clips[lock.bass]
        is_due = lock.needs_bass and lock.other in tables and not drums.is_pitched
        if not (is_due and lock.bass in answering and _can_answer(heard, lock)):
            continue
        take, table = tables[lock.other], tables.get(lock.bass, bass.table)
        kicks = take[np.isin(take["pitch"], drums.kit.pads("kick")) & drums.changed(take)]
        is_heard = bass.changed(table) | ~np.isin(table["origin"], bass.unheard["origin"])
        line, before = in_order(table[is_heard]), len(table)
        for time in np.unique(kicks["start"] - drums.start + bass.start)[:, None]:
            if not are_near(time, line["start"])[0] and (held := _held(line, time)[0]) >= 0:
                again = line[line["start"] == line["start"][held]]
                line["end"][line["start"] == line["start"][held]] = time[0]
                again["start"] = time[0]
                line = in_order(joined([line, again[again["end"] > time[0]]]))
        if len(table := in_order(joined([line, table[~is_heard]]))) > before:
            tables[lock.bass] = table
            changed.append(lock.bass)
    return changed


def _can_answer(heard: SceneAnalysis, lock: Lock) -> bool:
    bass, drums = heard.clips[lock.bass], heard.clips[lock.other]
    is_free = not (bass.clip.bends or bass.clip.selection)
    return is_free and bass.end - bass.start == drums.end - drums.start


def _held(line: Table, times: Ints) -> Ints:
    """For each time, the index of the line's note that could be struck again there, or -1."""
    latest = line["start"].searchsorted(times + NEAR, "right") - 1
    notes = line[latest]
    has_room = (times - notes["start"] >= SHORTEST) & (notes["end"] - times >= SHORTEST)
    return np.where((latest >= 0) & has_room, latest, -1)
