"""Layers: tracks that double each other. The engine varies one, and the rest follow it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from phasewalk.features.kit import known_pads
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import joined_spans
from phasewalk.music.pads import GENERAL_MIDI, GROUPS, group_of
from phasewalk.music.table import BEAT, Ints, Table, columns, joined, shifted, ticks
from phasewalk.preparation.stem import Finding, Layout, Stem, is_own

#: A layer may be played this much early or late.
LOOSE = BEAT // 12
#: The share of each track's notes that the other must have, in the bars where the layer plays.
NEARLY_ALL = 0.9
#: Fewer notes than this may agree by chance.
LEAST_NOTES = 4
#: A track is compared with this many of those before it, which keeps the time linear.
MOST_COMPARED = 32
APART = "doubled by {}, which stays as it is. Vary both to keep them together"


def with_layers_tied(stems: Sequence[Stem], *, is_song: bool) -> list[Stem]:
    tied: list[Stem] = []
    for stem in sorted(stems, key=lambda stem: -len(stem.heard)):
        tied += _tied_in(stem, tied, is_song)
    return sorted(tied, key=lambda stem: min(stem.members))


def _tied_in(stem: Stem, tied: list[Stem], is_song: bool) -> list[Stem]:
    """Tie it to the one of `tied` that it doubles. Gives it back if it stays apart."""
    for place in range(max(len(tied) - MOST_COMPARED, 0), len(tied)):
        if (doubles := _doubles(stem, leader := tied[place])) is None:
            continue
        is_one = is_song or leader.is_kept or stem.is_kept or leader.is_varied == stem.is_varied
        if is_one and leader.is_band == stem.is_band:
            tied[place] = _tied(leader, stem, doubles)
            return []
        if leader.is_varied:
            tied[place] = leader.noting(APART.format(stem.clip.name), is_remark=True)
        elif stem.is_varied:
            return [stem.noting(APART.format(leader.clip.name), is_remark=True)]
    return [stem]


def _doubles(layer: Stem, leader: Stem) -> Ints | None:
    """For each of the layer's heard notes, the index of the leader's that it doubles, or -1."""
    own, other = layer.heard, leader.heard
    if (
        len(own) < LEAST_NOTES
        or layer.is_pitched != leader.is_pitched
        or (layer.clip.start, layer.clip.length) != (leader.clip.start, leader.clip.length)
        or layer.clip.selection
        or leader.clip.selection
    ):
        return None
    firsts = other["start"].searchsorted(own["start"] - LOOSE)
    counts = other["start"].searchsorted(own["start"] + LOOSE, "right") - firsts
    if np.count_nonzero(counts) < NEARLY_ALL * len(own):
        return None
    # Every pair of notes that start together, for chords of up to a dozen.
    counts = counts.clip(max=12)
    mine = np.repeat(np.arange(len(own)), counts)
    theirs = firsts[mine] + np.arange(len(mine)) - np.repeat(counts.cumsum() - counts, counts)
    if layer.is_pitched:
        intervals = own["pitch"][mine] - other["pitch"][theirs]
        usual = int(np.bincount(intervals % 12).argmax())
        agree = intervals % 12 == usual
        if np.count_nonzero(agree) < NEARLY_ALL * len(own):
            return None
        # Two parts on a note or two keep any interval by chance.
        if usual and len(np.unique(own["pitch"] % 12)) < 4:
            return None
        distances = np.abs(intervals - np.median(intervals[agree]))
    else:
        agree = _groups(layer)[mine] == _groups(leader)[theirs]
        distances = np.abs(own["pitch"][mine] - other["pitch"][theirs])
    order = np.flatnonzero(agree)[np.argsort(-distances[agree], kind="stable")]
    doubled = np.full(len(own), -1)
    doubled[mine[order]] = theirs[order]
    bars, found = bars_of(leader.clip), doubled[doubled >= 0]
    beside = np.isin(bars.index(other["start"] + LOOSE), bars.index(own["start"] + LOOSE))
    if len(found) < NEARLY_ALL * len(own) or len(np.unique(found)) < NEARLY_ALL * beside.sum():
        return None
    return np.where(doubled >= 0, other["origin"][doubled], -1)


def _groups(drums: Stem) -> Ints:
    """A number for each hit's kind of drum or, if that is not known, for its key."""
    known = GENERAL_MIDI | known_pads(drums.clip, drums.heard)
    numbers = np.arange(128)
    numbers[list(known)] = [128 + list(GROUPS).index(group_of(kind)) for kind in known.values()]
    return np.asarray(numbers[drums.heard["pitch"]])


def _tied(leader: Stem, layer: Stem, doubles: Ints) -> Stem:
    """Each of the layer's notes keeps its distance in time, pitch and velocity from its leader."""
    order = np.argsort(doubles, kind="stable")[np.count_nonzero(doubles < 0) :]
    followers, leaders = layer.heard[order], doubles[order]
    apart = (columns(followers) - columns(leader.table[leaders]))[:, :4]
    aside = np.delete(layer.table, followers["origin"])
    start, end = ticks(layer.clip.start), ticks(layer.clip.end)
    pads = dict(
        zip(leader.table["pitch"][leaders].tolist(), followers["pitch"].tolist(), strict=True)
    )

    def restore(take: Table, layout: Layout) -> dict[int, Table]:
        own = is_own(take)
        firsts = np.where(own, leaders.searchsorted(take["origin"]), 0)
        counts = np.where(own, leaders.searchsorted(take["origin"], "right") - firsts, 1)
        note = np.repeat(np.arange(len(take)), counts)
        follower = firsts[note] + np.arange(len(note)) - np.repeat(counts.cumsum() - counts, counts)
        copy, models = take[note], followers[follower]
        is_plain = own[note] & (
            columns(copy)[:, :4] + apart[follower] == columns(models)[:, :4]
        ).all(1)
        columns(copy)[:, :4] += apart[follower]
        if not layer.is_pitched:
            keys = np.array([pads.get(pad, -1) for pad in take["pitch"][note].tolist()], np.int64)
            copy["pitch"] = np.where(is_plain, copy["pitch"], keys)
        copy["origin"] = np.where(own[note], models["origin"], copy["origin"])
        new = copy[~is_plain]
        new["start"] = new["start"].clip(start, layout.end - 1)
        new["end"] = np.maximum(new["end"].clip(max=layout.end), new["start"] + LOOSE // 2)
        new["velocity"] = new["velocity"].clip(1, 127)
        notes = [copy[is_plain], new[(new["pitch"] >= 0) & (new["pitch"] < 128)]]
        if not len(layout.laps):
            notes.append(aside)
        elif not layout.sections:
            inside = aside[(aside["start"] >= start) & (aside["start"] < end)]
            laps = joined([shifted(inside, lap - start) for lap in layout.laps.tolist()])
            notes.append(laps[laps["start"] < layout.end])
        return leader.restore(take, layout) | layer.restore(joined(notes), layout)

    is_kept = leader.is_kept or layer.is_kept
    finding = Finding(layer.members, f"doubles {leader.clip.name}")
    bends = joined_spans([*leader.clip.bends, *layer.clip.bends])
    return replace(
        leader,
        clip=structs.replace(leader.clip, bends=bends),
        members=(*leader.members, *layer.members),
        restore=restore,
        is_plain=False,
        is_varied=(leader.is_varied or layer.is_varied) and not is_kept,
        is_kept=is_kept,
        findings=(*leader.findings, *layer.findings, finding),
    )
