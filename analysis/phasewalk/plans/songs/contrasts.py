"""A contrasting section: other chords in the loop's colour, a tune of its own, perhaps a new groove."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.compose.methods import METHODS
from phasewalk.features.changes import written_changes
from phasewalk.features.events import run_starts
from phasewalk.features.listening import SceneAnalysis
from phasewalk.music.symbols import Symbol
from phasewalk.music.table import Table, in_order, joined
from phasewalk.parameters import Settings
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.parts import table_of_draft, write_parts
from phasewalk.plans.progressions import Change, chord_costs, chords_in, triads_of
from phasewalk.plans.readings import Reading, band_of, readings_of
from phasewalk.plans.songs.loops import PLAIN, Loop

#: In real songs' contrasts: the shares with a new kick, with other cymbals over the same kick, and
#: with a new rhythm in the chords.
NEW_KICK, NEW_HATS, NEW_COMPING = 0.37, 0.6, 0.42
#: In log probability: what it costs to open as the loop does, to have its chord in the same bar,
#: and to use one chord twice, and the spread of chance.
SAME_OPENING, SAME_PLACE, AGAIN, CHANCE = 2.0, 0.1, 0.7, 0.6
#: A new tune lies this many semitones from the loop's, and higher as often as lower.
TUNE_SHIFTS = (-2, 2, 3, 4)


def changes_for(loop: Loop, rng: Random) -> list[Change]:
    """Chords that change as often as the loop's, and lead back to its first.

    The second phrase is the first again, with another way home.
    """
    heard, lines = loop.sources.heard, loop.parts[0].grid.bars.lines[:-1]
    starts = lines + heard.scene.offsets[0][0]
    old, triads, costs = chords_in(heard, starts), triads_of(heard), chord_costs(heard)
    degrees = [degree for _, degree in old]
    length = min(len(starts), PHRASE_BARS)
    is_slow = 2 * len(run_starts(np.array(degrees))) <= len(degrees) and length == PHRASE_BARS
    options = np.array(list(product(range(7), repeat=length // (1 + is_slow))))
    paths = np.column_stack(
        [np.full(len(options), degrees[-1]), options, np.tile([degrees[0]], (len(options), 1))]
    )
    paths = np.column_stack(
        [np.full(len(options), next((d for d in degrees[::-1] if d != degrees[-1]), 0)), paths]
    )
    moves = costs[paths[:, :-2], paths[:, 1:-1], paths[:, 2:]]
    # The way in is only a guess, since any section may come before.
    totals = (
        0.4 * moves[:, 0].clip(max=3)
        + moves[:, 1:].sum(axis=1)
        + SAME_OPENING * (options[:, 0] == degrees[0])
    )
    totals += (
        SAME_PLACE * (options.repeat(1 + is_slow, axis=1) == degrees[:length]).sum(axis=1) ** 2
    )
    totals += (
        AGAIN * (np.diff(np.sort(options)) == 0).sum(axis=1)
        + np.array([len(t) != 4 for t in triads])[options].sum(axis=1) * 9
    )
    totals += CHANCE * np.random.default_rng(rng.getrandbits(32)).gumbel(size=len(totals))
    last = options[totals.argmin()]
    # The first phrase turns back to its own opening.
    ends = (
        costs[last[max(len(last) - 3, 0)], last[max(len(last) - 2, 0)]]
        + costs[last[max(len(last) - 2, 0)], :, last[0]]
    )
    ends[last[0]] += 9
    first = (
        np.append(last[:-1], (ends + [9 * (len(t) != 4) for t in triads]).argmin())
        if len(last) > 2
        else last
    )
    phrases = -(-len(starts) // length)
    new = np.concatenate([first] * (phrases - 1) + [last]).repeat(1 + is_slow).tolist()
    return [
        Change(start, triads[degree], True)
        for start, degree in zip(starts.tolist(), new, strict=False)
    ]


def leading_to(loop: Loop, following: list[Change]) -> list[Change]:
    """The loop's chords, of which the last leads to another section's first."""
    heard = loop.sources.heard
    starts = loop.parts[0].grid.bars.lines[:-1] + heard.scene.offsets[0][0]
    degrees, triads, costs = (
        [d for _, d in chords_in(heard, starts)],
        triads_of(heard),
        chord_costs(heard),
    )
    goal, (first, second) = triads.index(following[0].chord), ([degrees[0]] * 2 + degrees[:-1])[-2:]
    ways = (
        costs[first, second].clip(max=3)
        + 2 * costs[second, :, goal]
        + [9 * (len(t) != 4) for t in triads]
    )
    best = int((ways - (np.arange(7) == degrees[-1])).argmin())
    kept = [
        Change(int(start), triads[degree], False)
        for start, degree in zip(starts, degrees, strict=True)
    ]
    return [*kept[:-1], Change(int(starts[-1]), triads[best], best != degrees[-1])]


def contrast_of(
    loop: Loop, source: SceneAnalysis, changes: list[Change] | None, feel: str, seed: int
) -> Loop:
    """With no `changes`, it stays on the loop's chords."""
    rng, layers = Random(seed), loop.layers
    chords, basses, drums = (
        [n for n in loop.free if layers[n] in own]
        for own in (("chords", "extra", "piano"), ("bass",), ("drums",))
    )
    tables, leads = dict[int, Table](), [n for n in loop.free if layers[n] == "lead"]
    if changes:
        tables |= next(
            iter(
                loop.takes([*chords, *basses, *leads], "reharmonize", "chords", changes, seed=seed)
            ),
            {},
        )
    has_floor = any(
        loop.parts[n].kit.steady.intersection(loop.parts[n].kit.pads("kick")) for n in drums
    )
    has_new_kick = (
        bool(drums) and not has_floor and rng.random() < NEW_KICK and not loop.sources.kept
    )
    if has_new_kick or rng.random() < NEW_HATS + 0.3 * has_floor:
        gestures = "groove" if has_new_kick else "ride top open"
        tables |= next(
            iter(
                loop.takes(
                    drums[:1],
                    "breakdown" if has_new_kick else "auto",
                    gestures,
                    seed=seed,
                    amount=0.8,
                    feel=feel,
                )
            ),
            {},
        )
    new = loop.playing(tables, source)
    way, gestures = (
        rng.choice(
            (
                0.35,
                0.35,
                -0.35 if chords and new.parts[chords[0]].heard["pitch"].min() > 55 else 0.35,
            )
        ),
        "comp hold" if rng.random() < NEW_COMPING or not leads else "none",
    )
    tables = next(
        iter(new.takes(chords[:1], "breakdown", gestures, seed=seed, register=way, feel=feel)), {}
    )
    new = new.playing(tables, source) if tables else new
    for part, role in _new_parts(loop, basses[:1] * has_new_kick, leads):
        if len(table := _written(new, loop, part, role, feel, rng, changes)):
            new = new.playing({part: table}, source)
    return new


def _new_parts(loop: Loop, basses: list[int], leads: list[int]) -> Iterator[tuple[int, str]]:
    yield from ((n, "bass") for n in basses)
    yield from (
        (n, "melody") for n in leads[:1] or [n for n in loop.free if loop.layers[n] == "piano"][:1]
    )


def _written(
    new: Loop,
    loop: Loop,
    part: int,
    role: str,
    feel: str,
    rng: Random,
    changes: list[Change] | None,
) -> Table:
    """As `add` writes it, in the part's own register and as loud as it is."""
    heard, clip, own = new.sources.heard, new.parts[part], new.plain[part]
    old = loop.heard[part][np.isin(loop.layers_of(part, loop.heard[part]), ("lead", "bass"))]
    if clip.clip.bends or clip.may_be_drums or not len(old):
        return own[:0]
    settings = Settings({**new.settings.values, **PLAIN, "takes": 1, "feel": feel, "drafts": 14})
    offset = int(heard.scene.offsets[part][0])
    band = band_of(heard, clip.grid.bars, offset, without=part if clip.role != "piano" else -1)
    whole = band if band.chords or band.bass else band_of(heard, clip.grid.bars, offset)
    (reading,) = readings_of(
        whole, loop.sources.heard.key.key, (), [feel], new.idioms(), settings, rng
    )
    level = (
        np.median(old["pitch"]) + rng.choice(TUNE_SHIFTS)
        if role == "melody"
        else np.percentile(old["pitch"], 10)
    )
    allowed = palette_of(loop.parts[part], loop.sources.heard, METHODS["reharmonize"], settings)
    context = replace(
        reading.context, band=band, allowed=allowed, level=int(level), is_contrast=True
    )
    if changes:
        bars = [
            [Symbol(c[0], c[0], frozenset((n - c[0]) % 12 for n in c[:3]))] for _, c, _ in changes
        ]
        context = replace(context, changes=written_changes(bars, band.steps))
    for take in write_parts([role], [Reading(feel, context)], new.idioms(), settings, rng):
        table = table_of_draft(take.drafts[0], band.steps, is_pitched=True)
        table["start"], table["origin"] = table["start"].clip(min=clip.start), loop.model(part)
        table["velocity"] = np.rint(
            table["velocity"] * old["velocity"].mean() / table["velocity"].mean()
        ).clip(1, 127)
        rest = own[np.array(new.layers_of(part, own)) == "chords"]
        return in_order(joined([table[table["end"] > table["start"]], rest]))
    return own[:0]
