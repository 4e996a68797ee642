"""Bass lines: a figure of the idiom locked to the band, or the band's own rhythm, on the roots."""

from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from random import Random

import numpy as np

from phasewalk.compose.context import Band, Context
from phasewalk.compose.drafts import (
    Draft,
    endings_for,
    for_the_band,
    hits_on,
    in_turn,
    locked,
    on_the_changes,
    signs_for,
    speed_of,
    strongest,
    whole_hits,
    with_ending,
)
from phasewalk.compose.fit import Shape, fit
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit, hits_in, tail_of
from phasewalk.music.table import Ints, Mask

#: Each sign's degree and octave above the root.
DEGREES = {
    "R": (1, 0),
    "W": (2, 0),
    "T": (3, 0),
    "Q": (4, 0),
    "F": (5, 0),
    "X": (6, 0),
    "S": (7, 0),
    "O": (1, 12),
    "L": (5, -12),
    "D": (7, -12),
}
LOUD, SOFT = 104, 80
#: No direction takes a root under the lowest C of a piano.
LOWEST = 24
#: A root is not moved. Any other note gives way to a neighbour that saves this, for each semitone.
ROOT_PULL, PULL = 50.0, 0.2
#: The band's rhythm is followed if it has this many hits in a bar.
FEWEST_HITS, MOST_HITS = 1.2, 7.0
#: The last notes of the runs that lead to a root, in semitones from it, and what each run costs.
RUNS: dict[tuple[int, ...], float] = {
    (-5, -3, -1): 0.1,
    (-5, -4, -2): 0.1,
    (-5, -3, -2): 0.2,
    (-7, -5, -2): 0.15,
    (-8, -5, -3): 0.3,
    (-3, -2, -1): 0.2,
    (5, 4, 2): 0.1,
    (5, 3, 2): 0.1,
    (5, 3, 1): 0.15,
    (7, 5, 3): 0.2,
    (7, 4, 2): 0.25,
    (3, 5, 7): 0.5,
    (0, -2, -5): 0.5,
}

Plan = tuple[list[Hit], str, tuple[str, ...]]


def write_bass(context: Context, idiom: Idiom, count: int, rng: Random) -> list[Draft]:
    plans = list(islice(_plans(context, idiom, rng), count))
    lowest = context.level or idiom.bass.lowest + round(12 * context.register)
    roots = _roots(context, max(lowest, min(idiom.bass.lowest, LOWEST)))
    ceiling = max(min(context.band.chords.level(0.2), 53), min(roots) + 12)
    laid = [on_the_changes(hits, context, "R") for hits, _, _ in plans]
    pitches = fit([_shape(hits, context, roots, ceiling) for hits in laid], context)
    drafts = []
    for hits, line, (_, gesture, idea) in zip(laid, pitches, plans, strict=True):
        notes = [
            (step, pitch, length, LOUD if sign.isupper() else SOFT)
            for (step, length, sign), pitch in zip(hits, line.tolist(), strict=True)
        ]
        drafts.append(Draft(np.array(notes, float).reshape(-1, 4), gesture, idea))
    return drafts


def _rhythms(context: Context, idiom: Idiom) -> dict[str, Mask]:
    """What there is to follow, the best first. A kick on every beat has no rhythm to give."""
    band, chords = context.band, context.band.chords.onsets
    # Chords that keep off their own changes lean on a bass that is on them.
    is_riff = band.per_bar(chords & (band.steps.strength < ON_BEAT)) >= 0.5
    is_riff &= bool(chords[context.moves].mean() >= 0.6)
    kicks = band.kicks & (not band.has_floor)
    if band.per_bar(kicks) > MOST_HITS - 1:
        kicks = strongest(
            np.where(kicks, band.accents + 0.1 * band.steps.strength, 0), band, 5, 0.1
        )
    rhythms = {"kick": kicks, "chords": chords & is_riff}
    lines = band.steps.place == 0
    lines[[beat for beat in context.pushes.values() if beat < len(lines)]] = False
    return {
        part: onsets | lines
        for part, onsets in rhythms.items()
        if part in idiom.bass.follows and FEWEST_HITS <= band.per_bar(onsets) <= MOST_HITS
    }


def _plans(context: Context, idiom: Idiom, rng: Random) -> Iterator[Plan]:
    band, bass, speed = context.band, idiom.bass, speed_of(idiom, context.band)
    figures, rhythms = for_the_band(bass.figures, band), _rhythms(context, idiom)
    endings = in_turn([*endings_for(bass.endings, bass.endings, band), ""], rng)
    anchors = next(iter(rhythms.values()), None)
    links = endings_for(bass.links, bass.links, band) | {"held": ""}
    ways = [(part, link) for part in rhythms for link in links]
    for (source, link), ending in zip(
        in_turn([*(("", name) for name in figures), *ways], rng), endings, strict=False
    ):
        if source:
            bars = _following(rhythms[source], band, links[link], bass.sustain)
            name = f"{link} with the {source}"
        else:
            bars, name = signs_for(figures[link], band, speed), link
        own_speed = 1 if source else speed
        if ending := ending * (own_speed == 1 and bool(band.phrase_ends)):
            bars = with_ending(bars, bass.endings[ending], band)
        hits = whole_hits(bars, own_speed) or [Hit(0, len(context.steps), "R")]
        if anchors is not None:
            hits = locked(hits, rhythms.get(source, anchors), band, "R", max(bass.sustain, 4))
        gesture = source or ("idiom" if anchors is None else "locked")
        yield hits, gesture, (name, ending) if ending else (name,)


def _following(onsets: Mask, band: Band, link: str, sustain: int) -> list[str]:
    """As each bar's signs: a root on every onset, and the link at the end of its longest gap."""
    signs, firsts = ["."] * len(onsets), band.steps.firsts.tolist()
    hits = hits_on(onsets, "R", len(onsets))
    for step, gap, _ in hits:
        # A long note ends just before the next, so that each is heard to start.
        length = int(min(gap - (gap > 3), sustain))
        signs[int(step) : int(step) + length] = "R" + "-" * (length - 1)
    bar_of = band.steps.bar.tolist()
    for bar, own in groupby(hits if link else (), lambda hit: bar_of[int(hit.step)]):
        step, gap, _ = max(own, key=lambda hit: (min(hit.length, 6), hit.step))
        tail, end = tail_of(link, band.bars[bar]), int(step + gap)
        tail = tail[2 - int(gap) :] if gap > 2 else ""
        if hits_in(tail):
            signs[end - len(tail) : end] = tail
    return ["".join(signs[a:b]) for a, b in pairwise(firsts)]


def _roots(context: Context, lowest: int) -> list[int]:
    """Each chord's bass note, in the octave from near `lowest` that makes the smallest leaps."""
    basses = context.changes.basses
    if context.allowed is not None:
        # A root that the user's scale lacks gives way to another of the chord's notes.
        is_own = np.arange(12) == basses[:, None]
        basses = (
            context.allowed[:120].reshape(10, 12).any(axis=0)
            * (1 + context.changes.tones + 2 * is_own)
        ).argmax(axis=1)
    floors = lowest + np.arange(4)[:, None]
    lines: Ints = floors + (basses - floors) % 12
    leaps = np.abs(lines - np.roll(lines, 1, axis=1)).mean(axis=1)
    return list(lines[(leaps + 0.35 * lines.mean(axis=1)).argmin()].tolist())


def _shape(hits: list[Hit], context: Context, low: list[int], ceiling: int) -> Shape:
    starts = np.array([int(hit.step) for hit in hits], np.int64)
    lengths = np.array([hit.length for hit in hits])
    costs = context.costs_of(starts, starts + np.ceil(lengths).astype(np.int64))
    costs *= np.minimum(lengths / 2, 1.5)[:, None]
    chords, roots = context.changes.at[starts].tolist(), context.changes.roots.tolist()
    opens = (context.steps.place[starts] == 0).tolist()
    signs = [
        "R" if n == 0 or opens[n] or low[chords[n - 1]] != low[chords[n]] else hit.sign.upper()
        for n, hit in enumerate(hits)
    ]
    wanted, floor = list[int](), max(min(low) - 2, min(*low, 28))
    for n, (sign, chord) in enumerate(zip(signs, chords, strict=True)):
        if n < len(wanted):
            continue
        if sign == "A":
            limit = min(n + 3, len(hits))
            stop = next((k for k in range(n, limit) if signs[k] != "A"), limit)
            target = low[chords[stop % len(hits)]]
            # One note that leads nowhere would only blur the root.
            is_idle = stop == n + 1 and target == low[chord] and stop < len(hits)
            if target == low[chord]:
                costs[n:stop, (target - 1) % 12] += 2
            wanted += (
                [target] if is_idle else _run(wanted[-1], target, costs[n:stop].tolist(), floor)
            )
            continue
        bass, (degree, octave) = low[chord], DEGREES[sign]
        # Over an inversion, the other notes are still those of the chord.
        root = bass if degree == 1 else bass - (bass - roots[chord]) % 12
        step = context.degree(chord, degree)
        # A major seventh in the bass would rub against every root over it.
        pitch = root + (7 if step == 11 else step) + octave
        pitch += 12 * (pitch < floor) - 12 * (pitch > ceiling and degree > 1)
        wanted.append(bass if pitch > ceiling + 2 else pitch)
    pulls = [ROOT_PULL if sign in "RO" else PULL + 0.3 * (sign == "A") for sign in signs]
    return Shape(np.array(wanted, np.int64), np.array(pulls), costs)


def _run(last: int, target: int, costs: list[list[float]], floor: int) -> list[int]:
    """A note for each row of costs, which leads smoothly from the last note to the next root."""

    def cost(run: tuple[int, ...]) -> float:
        pitches = [target + step for step in run[-len(costs) :]]
        leap = abs(pitches[0] - last)
        return (
            RUNS[run]
            + sum(row[pitch % 12] for row, pitch in zip(costs, pitches, strict=True))
            + (0.7 if leap == 0 else 3 if leap in (6, 10, 11) or leap > 12 else 0.06 * leap)
            + 9 * (min(pitches) < floor)
        )

    return [target + step for step in min(RUNS, key=cost)[-len(costs) :]]
