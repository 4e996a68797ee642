"""Small figures that a player would add: a push, a tie, a restrike, a passing note, a spread chord.

They give sparse clips, even rhythms and held chords somewhere to go, where reshaping cannot.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.harmony import CLASHES
from phasewalk.music.table import BEAT, Floats, Table, from_rows
from phasewalk.variation.passage import Passage
from phasewalk.variation.rhythm import anchors, slots_of, tied_to
from phasewalk.variation.sieve import bar_harmony, passing_harmony

START, PITCH, END, VELOCITY = range(4)
Row = list[int]
#: Figures stay this close to their event's start or end.
FIGURE_SPAN = 4 * BEAT


@dataclass(frozen=True)
class Spot:
    """A slot near an event."""

    time: int
    weight: float
    accent: float
    bar: int


@dataclass(frozen=True)
class Site:
    """An event, with the room round it."""

    notes: range
    #: Earlier notes that last until it.
    tied: list[int]
    #: Free slots after it, and the one before it if it may move there.
    after: list[Spot]
    before: Spot | None
    #: When the next event begins.
    limit: int
    accent: float
    anchored: bool
    bar: int


@dataclass
class Sketch:
    """A draft while figures are added to it."""

    passage: Passage
    #: The passage's notes. A figure empties the rows that it drops, and adds new ones at the end.
    rows: list[Row]
    #: The top pitch of the event after the one in hand.
    heading: int = 0

    def at(self, site: Site) -> list[Row]:
        return sorted((self.rows[n] for n in site.notes), key=lambda row: row[PITCH])


#: Takes two uniform random numbers, which are the same wherever the figure repeats.
Figure = Callable[[Sketch, Site, float, float], None]


def embellished(
    passage: Passage,
    notes: Table,
    share: float,
    figures: Mapping[Figure, float],
    rng: np.random.Generator,
) -> Table:
    """Give about `share` of the events one of the figures, drawn by weight."""
    sites, groupings = passage.derive(_sites), passage.derive(_groupings)
    group = groupings[int(rng.random() < 0.5)]
    luck = rng.random((max(group) + 1, 4))
    luck[luck[:, 0].argmin(), 0] = 0  # At least one figure, however few the events.
    edges = np.cumsum(list(figures.values()))
    kinds = np.searchsorted(edges, luck[:, 1] * edges[-1]).tolist()
    draws, choices = luck.tolist(), list(figures)
    sketch = Sketch(passage, [list(row) for row in notes.tolist()])
    tops = np.maximum.reduceat(notes["pitch"], run_starts(passage.event)).tolist()
    busy = False
    for event, site in enumerate(sites):
        chance, _, first, second = draws[group[event]]
        figure = choices[kinds[group[event]]]
        # A push or a tie needs the event before it as it was.
        if chance > share or (busy and figure in (push, tie)):
            busy = False
            continue
        sketch.heading = tops[(event + 1) % len(tops)]
        figure(sketch, site, first, second)
        busy = True
    return from_rows(tuple(row) for row in sketch.rows if row)


def push(sketch: Sketch, site: Site, direction: float, _: float) -> None:
    """Play the event a step early or late."""
    rows = sketch.at(site)
    late = site.after[0] if site.after else None
    spot = site.before if site.before and (direction < 0.6 or not late) else late
    if site.anchored or spot is None:
        return
    move = spot.time - min(row[START] for row in rows)
    for row in rows:
        row[START] += move
        if row[END] < site.limit - BEAT // 8 or row[END] - row[START] < abs(move):
            row[END] = max(min(row[END] + move, site.limit), row[START] + 1)
    for row in (sketch.rows[n] for n in site.tied):
        if row and row[END] + move > row[START]:
            row[END] += move
    if site.notes[0] > 0 and move < 0:
        _end_by(sketch, site, spot.time)


def tie(sketch: Sketch, site: Site, _: float, __: float) -> None:
    """Leave the event out, and hold what led into it."""
    if site.anchored or sketch.passage.grounding[site.notes].any():
        return
    end = min(max(row[END] for row in sketch.at(site)), site.limit)
    for row in (sketch.rows[n] for n in site.tied):
        if row:
            row[END] = max(end, row[END])
    for index in site.notes:
        sketch.rows[index] = []


def restrike(sketch: Sketch, site: Site, place: float, more: float) -> None:
    """Strike the event again, once or in a pattern. A chord may keep its bass held."""
    rows = [row for row in sketch.at(site) if row[END] <= site.limit + BEAT // 4]
    if len(rows) > 2 and (more * 8) % 1 < 0.4:
        rows = rows[1:]
    spots = site.after
    for _ in range(1 + int(more**2 * min(len(spots) / 2, 3))):
        if not spots:
            return
        spot = _pick(spots, place)
        rows = [_split(sketch, site, row, spot) for row in rows]
        spots, place = [s for s in spots if s.time > spot.time], (place * 7) % 1


def passing_note(sketch: Sketch, site: Site, place: float, choice: float) -> None:
    """Lead the top note to the next event by way of another."""
    if not site.after:
        return
    # Late in the gap, where it is heard as leading somewhere.
    spot = _pick(site.after[len(site.after) // 2 :][-3:], place)
    *lower, top = sketch.at(site)
    if top[END] > site.limit + BEAT // 4:
        return
    doubles = [row for row in lower if len(lower) < 2 and (top[PITCH] - row[PITCH]) % 12 == 0]
    held = [row[PITCH] for row in lower if row[END] > spot.time and row not in doubles]
    pulls = sketch.passage.derive(_passing_pulls)[spot.bar]
    options = [
        (pull / (1 + abs(pitch - top[PITCH]) + abs(pitch - sketch.heading)) ** 2, pitch)
        for pitch, pull in pulls
        if 0 < abs(pitch - top[PITCH]) <= 7
        and pitch != sketch.heading
        and all(pitch > other + 1 and not CLASHES[pitch % 12, other % 12] for other in held)
        and all(
            sketch.passage.palette.allowed[max(pitch - top[PITCH] + d[PITCH], 0)] for d in doubles
        )
    ]
    if options:
        best = sorted(options, reverse=True)[: 2 if choice > 0.65 else 1]
        interval = best[-1][1] - top[PITCH]
        for row in (top, *doubles):
            _split(sketch, site, row, spot)[PITCH] += interval


def spread(sketch: Sketch, site: Site, order: float, pace: float) -> None:
    """Let a chord's upper notes enter one by one over its bass."""
    bass, *upper = sketch.at(site)
    if order > 0.7:
        upper.reverse()
    spots = site.after[:: 2 if pace > 0.6 and len(site.after) >= 2 * len(upper) + 2 else 1]
    if len(upper) > 2 and pace < 0.3:
        upper = upper[-2:]
    for row, spot in zip(upper, spots, strict=False):
        if row[END] - spot.time >= spot.time - bass[START] or row[END] - spot.time >= BEAT:
            row[START] = spot.time


def _split(sketch: Sketch, site: Site, row: Row, spot: Spot) -> Row:
    """Repeat a note from the spot: the rest of it if it still sounds, else an echo."""
    repeat = list(row)
    repeat[START] = spot.time
    repeat[VELOCITY] = max(1, min(round(row[VELOCITY] * min(spot.accent / site.accent, 1)), 127))
    if row[END] - spot.time < sketch.passage.grid.step // 2:
        repeat[END] = min(spot.time + row[END] - row[START], site.limit)
    row[END] = min(row[END], spot.time)
    sketch.rows.append(repeat)
    return repeat


def _end_by(sketch: Sketch, site: Site, time: int) -> None:
    """Stop the short notes of the event before a pushed one, so that they do not run into it."""
    passage = sketch.passage
    onset = passage.onsets[passage.event[site.notes[0]]]
    for index in passage.derive(_sites)[passage.event[site.notes[0]] - 1].notes:
        row = sketch.rows[index]
        if row and row[START] < time < row[END] <= onset and index not in site.tied:
            row[END] = time


def _pick(spots: list[Spot], luck: float) -> Spot:
    left = luck * sum(spot.weight for spot in spots)
    for spot in spots:
        left -= spot.weight
        if left <= 0:
            break
    return spot


def _passing_pulls(passage: Passage) -> list[list[tuple[int, float]]]:
    weights: Floats = passage.derive(bar_harmony) + passage.derive(passing_harmony)
    pitches = np.flatnonzero(passage.palette.allowed).tolist()
    return [[(p, bar[p % 12] ** 0.5) for p in pitches if bar[p % 12]] for bar in weights.tolist()]


def _sites(passage: Passage) -> list[Site]:
    slots, bars, step = passage.derive(slots_of), passage.bars, passage.grid.step
    spots = [
        Spot(*values)
        for values in zip(
            slots.times.tolist(),
            slots.weights.tolist(),
            slots.accents.tolist(),
            bars.index(slots.lines).tolist(),
            strict=True,
        )
    ]
    firsts = [*run_starts(passage.event).tolist(), len(passage.notes)]
    lines, onsets = passage.lines.tolist(), [*passage.onsets.tolist(), passage.end]
    since = np.searchsorted(slots.lines, passage.lines, side="right").tolist()
    until = np.searchsorted(slots.lines, [*lines, passage.end]).tolist()
    tied: dict[int, list[int]] = {}
    for index, event in enumerate(passage.derive(tied_to).tolist()):
        tied.setdefault(event, []).append(index)
    anchored, bar = passage.derive(anchors).tolist(), bars.index(passage.lines).tolist()

    sites = []
    for event, line in enumerate(lines):
        onset, limit = onsets[event : event + 2]
        ending = int(passage.notes["end"][firsts[event] : firsts[event + 1]].max())
        after = [
            spot
            for spot in spots[since[event] : until[event + 1]]
            if onset + step // 2 < spot.time < min(limit - step // 2, ending + FIGURE_SPAN)
            and (spot.time <= onset + FIGURE_SPAN or spot.time >= ending - FIGURE_SPAN)
        ]
        before = (
            spots[until[event] - 1] if until[event] > (since[event - 1] if event else 0) else None
        )
        if before and (before.bar != bar[event] or line - before.time > BEAT):
            before = None
        accent = spots[since[event] - 1].accent if since[event] else 1.0
        notes = range(firsts[event], firsts[event + 1])
        sites.append(
            Site(
                notes,
                tied.get(event, []),
                after,
                before,
                limit,
                accent,
                anchored[event],
                bar[event],
            )
        )
    return sites


def _groupings(passage: Passage) -> tuple[list[int], list[int]]:
    """Two ways to share figures: among bars of the same rhythm, or only among the same bars."""
    places = passage.bars.phase(passage.lines)
    bar = passage.bars.index(passage.lines).tolist()
    content: dict[int, list[tuple[int, int]]] = {}
    for index, pitch in enumerate(passage.notes["pitch"].tolist()):
        event = passage.event[index]
        content.setdefault(bar[event], []).append((places[event], pitch))
    same_bar = dict(zip(content, _numbered([frozenset(c) for c in content.values()]), strict=True))
    rhythm = list(zip(places.tolist(), passage.gaps.tolist(), strict=True))
    return _numbered(rhythm), _numbered(
        [(same_bar[b], p) for b, p in zip(bar, places.tolist(), strict=True)]
    )


def _numbered(keys: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
