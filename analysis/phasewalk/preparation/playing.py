"""Ways of playing that the engine need not know: strums, slides and slices."""

from itertools import pairwise

import numpy as np

from phasewalk.features.events import TOGETHER, event_numbers, run_starts
from phasewalk.features.pad_maps import are_slices
from phasewalk.features.strums import strum_starts
from phasewalk.music.table import BEAT, Table, in_order, joined
from phasewalk.preparation.stem import (
    Layout,
    Stem,
    is_as_in,
    is_own,
    models_of,
    nearest,
    with_table,
)

#: Two notes this near are still joined, and this much overlap makes a synth slide between them.
JOINED, OVERLAP = BEAT // 8, BEAT // 16


def as_block_chords(stem: Stem) -> Stem:
    """A strummed part is varied as block chords, and each chord is strummed as its source was."""
    heard, source = stem.heard, stem.table
    if stem.verdict.role not in ("chords", "piano"):
        return stem
    starts = strum_starts(heard, stem.clip.tempo)
    if (starts == heard["start"]).all():
        return stem
    clean = source.copy()
    clean["start"][heard["origin"]] = starts
    delays = source["start"] - clean["start"]
    strums = {int(starts[a]): heard[a:b] for a, b in pairwise([*run_starts(starts), len(heard)])}

    def undo(take: Table, _: Layout) -> Table:
        take = in_order(take)
        own, is_plain = is_own(take), is_as_in(take, clean)
        for first, stop in pairwise([*run_starts(event_numbers(take["start"])), len(take)]):
            chord, origins = take[first:stop], take["origin"][first:stop][own[first:stop]]
            if is_plain[first:stop].all():
                chord["start"] += delays[origins]
            elif len(chord) > 1 and delays[origins].any():
                _strum(chord, strums[int(clean["start"][origins[delays[origins].argmax()]])])
        return take

    return stem.cleaned(with_table(stem.clip, clean), undo).noting("strummed")


def _strum(chord: Table, model: Table) -> None:
    """Spread the chord in place, in the model's direction and at its pace."""
    way = 1 if model["pitch"][-1] > model["pitch"][0] else -1
    chord[:] = chord[np.argsort(way * chord["pitch"], kind="stable")]
    start, delays = int(chord["start"].min()), model["start"] - model["start"][0]
    spread = np.interp(np.linspace(0, 1, len(chord)), np.linspace(0, 1, len(model)), delays)
    # A short chord is strummed faster, so that its last string still sounds.
    room = 1.0 if (start + spread < chord["end"]).all() else (chord["end"].min() - start) / 2
    chord["start"] = start + np.rint(spread * min(room / delays[-1], 1) if room != 1 else spread)


def with_slides_kept(stem: Stem) -> Stem:
    """On a mono synth, notes that overlap slide. Where a take still joins them, they overlap."""
    heard, source = stem.heard, stem.table
    if stem.verdict.role not in ("bass", "melody") or len(heard) < 2:
        return stem
    overlaps = heard["end"][:-1] - heard["start"][1:]
    slides = (overlaps > BEAT // 200) & (np.diff(heard["start"]) > TOGETHER)
    slides &= np.diff(heard["pitch"]) != 0
    # Under the pedal, the part is for a keyboard whose notes ring on anyway.
    if not slides.any() or stem.clip.pedal:
        return stem
    targets, lengths = heard[1:][slides], np.minimum(overlaps[slides], OVERLAP)
    places = targets["start"]

    def undo(take: Table, layout: Layout) -> Table:
        is_heard = ~is_own(take) | np.isin(take["origin"], heard["origin"])
        line = in_order(take[is_heard])
        before, after = line[:-1], line[1:]
        phases = layout.in_loop(after["start"])
        slide = nearest(places, phases)
        gaps = after["start"] - before["end"]
        is_lost = (np.abs(places[slide] - phases) <= TOGETHER) & (gaps >= 0) & (gaps <= JOINED)
        is_lost &= (before["pitch"] != after["pitch"]) & (before["start"] < after["start"])
        if not len(layout.laps):
            is_lost &= ~is_as_in(before, source)
        reach = np.minimum(lengths[slide], (after["end"] - after["start"]) // 2)
        before["end"][is_lost] = (after["start"] + reach)[is_lost]
        return joined([line, take[~is_heard]])

    stem = stem.cleaned(stem.clip, undo)
    # A keyboard player's legato overlaps most notes.
    return stem.noting("slides") if slides.mean() <= 0.5 else stem


def one_slice_at_a_time(stem: Stem) -> Stem:
    """A slice holds all of the break's drums, so a new one takes the place of the old."""
    if stem.is_pitched or not len(stem.heard) or not are_slices(stem.heard):
        return stem
    heard, source = stem.heard, stem.table

    def undo(take: Table, _: Layout) -> Table:
        is_heard = ~is_own(take) | np.isin(take["origin"], heard["origin"])
        hits = in_order(take[is_heard])
        events, models = event_numbers(hits["start"]), models_of(hits, source)
        is_old = (hits["pitch"] == models["pitch"]) & (
            (hits["start"] - models["start"]) % BEAT == 0
        )
        order = np.lexsort((is_old, events))
        hits = hits[order[run_starts(events[order])]]
        is_cut = ~is_as_in(hits, source)
        is_cut = (is_cut[:-1] | is_cut[1:]) & (hits["end"][:-1] > hits["start"][1:])
        hits["end"][:-1][is_cut] = hits["start"][1:][is_cut]
        return joined([hits, take[~is_heard]])

    return stem.cleaned(stem.clip, undo).noting("a sliced break")


def with_own_pitches(stem: Stem) -> Stem:
    """For a song, whose new chords must not move what may be drums to other pads."""
    if not stem.verdict.may_be_drums:
        return stem

    def undo(take: Table, _: Layout) -> Table:
        take = take[is_own(take)]
        take["pitch"] = models_of(take, stem.table)["pitch"]
        return take

    return stem.cleaned(stem.clip, undo)
