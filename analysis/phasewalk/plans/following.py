"""A bass that is locked to the kick strikes again with each new one."""

import numpy as np

from phasewalk.features.events import event_onsets
from phasewalk.features.locks import NEAR, are_near
from phasewalk.music.table import Table, in_order, joined
from phasewalk.parameters import COUNTERPOINT, DIRECTIONS, LOCK, Settings
from phasewalk.plans.sources import Sources, free_notes

WORDS = "follows the kick"


def followers(sources: Sources, drums: int, settings: Settings) -> list[int]:
    """The basses that a new kick needs, if every one of them is free to follow it."""
    heard = sources.heard
    basses = [lock.bass for lock in heard.locks if lock.other == drums and lock.needs_bass]
    is_bound = settings[LOCK] != "none" or settings[COUNTERPOINT]
    if is_bound or any(settings[direction] for direction in DIRECTIONS):
        return []

    def is_free(bass: int) -> bool:
        clip, offsets = heard.clips[bass], heard.scene.offsets
        if bass not in sources.varied or clip.clip.pedal:
            return False
        return np.array_equal(offsets[bass], offsets[drums]) and bool(
            free_notes(clip, settings).all()
        )

    return basses if all(map(is_free, basses)) else []


def struck_with(bass: Table, playing: Table, kicks: Table) -> Table | None:
    """Each of the notes `playing` is split where a kick falls on it. None if no kick does."""
    times = event_onsets(kicks)
    times = times[~are_near(times, np.sort(playing["start"]))]
    pieces, is_split = [], np.zeros(len(playing), bool)
    firsts, stops = times.searchsorted(playing["start"]), times.searchsorted(playing["end"] - NEAR)
    for n in np.flatnonzero(stops > firsts).tolist():
        cuts = times[firsts[n] : stops[n]]
        own = playing[n : n + 1].repeat(len(cuts) + 1)
        own["start"][1:], own["end"][:-1], is_split[n] = cuts, cuts, True
        pieces.append(own)
    if not pieces:
        return None
    return in_order(joined([bass[~np.isin(bass, playing[is_split])], *pieces]))
