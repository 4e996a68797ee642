"""Small figures that a player would add: a push, a tie, a restrike, a passing note, a spread chord.

They give sparse clips, even rhythms and held chords somewhere to go, where reshaping cannot.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from operator import itemgetter

import numpy as np

from phasewalk.music.table import BEAT, Floats, Table, columns, from_rows
from phasewalk.variation.method import LINES
from phasewalk.variation.passage import Passage
from phasewalk.variation.sieve import bar_harmony, passing_harmony
from phasewalk.variation.sites import Site, Spot, groupings_of, sites_of
from phasewalk.variation.voicing import MUD_LINE, Chord

START, PITCH, END, VELOCITY = range(4)
Row = list[int]
BY_PITCH = itemgetter(PITCH)
#: How often a figure goes each way. The first are the ways that players take most.
EARLY, RISING, TWO_VOICES, PLAINEST_STEP = 0.6, 0.7, 0.7, 0.65
BASS_HELD, SLOW_SPREAD, TOP_TWO_ONLY = 0.4, 0.4, 0.3


@dataclass
class Sketch:
    """A draft while figures are added to it."""

    passage: Passage
    #: The passage's notes. A figure empties the rows that it drops, and adds new ones at the end.
    rows: list[Row]
    #: The pitches of the event after the one in hand.
    heading: list[int]

    def at(self, site: Site) -> list[Row]:
        return sorted(self.rows[site.notes.start : site.notes.stop], key=BY_PITCH)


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
    sites, groupings = passage.derive(sites_of), passage.derive(groupings_of)
    group = groupings[int(rng.random() < 0.5)]
    luck = rng.random((max(group) + 1, 4))
    luck[luck[:, 0].argmin(), 0] = 0  # At least one figure, however few the events.
    edges = np.array([*accumulate(figures.values())])
    kinds = edges.searchsorted(luck[:, 1] * edges[-1]).tolist()
    draws, choices = luck.tolist(), list(figures)
    sketch = Sketch(passage, columns(notes).tolist(), [])
    pitches, latest = notes["pitch"].tolist(), None
    for event in (luck[group, 0] <= share).nonzero()[0].tolist():
        figure = choices[kinds[group[event]]]
        # A push or a tie needs the event before it as it was.
        if latest != event - 1 or figure not in (push, tie):
            following = sites[(event + 1) % len(sites)].notes
            sketch.heading = pitches[following.start : following.stop]
            figure(sketch, sites[event], *draws[group[event]][2:])
            latest = event
    return from_rows(sketch.rows)


def push(sketch: Sketch, site: Site, direction: float, _: float) -> None:
    """Play the event a step early or late."""
    rows = sketch.at(site)
    late = site.after[0] if site.after else None
    spot = site.before[-1] if site.before and (direction < EARLY or not late) else late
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
    if move < 0:
        _end_by(sketch, site, spot.time)


def tie(sketch: Sketch, site: Site, _: float, __: float) -> None:
    """Leave the event out, and hold what led into it."""
    if site.anchored or site.grounds:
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
    if site.before and not (site.after or site.tied):
        # With no room after it, the event is foreshadowed in the rest before it.
        spot = _pick(site.before, place)
        _end_by(sketch, site, spot.time)
        for row in rows:
            end = min(spot.time + row[END] - row[START], row[START])
            sketch.rows.append([spot.time, row[PITCH], end, *row[VELOCITY:]])
    if len(rows) > 2 and (more * 8) % 1 < BASS_HELD:
        rows = rows[1:]
    # A long note struck again at once sounds like a stumble.
    spots, chosen = site.after[len(site.after) // 3 :], []
    for _ in range(min(1 + int(more**2 * min(len(spots) / 2, 3)), len(spots))):
        chosen.append(_pick([spot for spot in spots if spot not in chosen], place))
        place = (place * 7) % 1
    for spot in sorted(chosen, key=lambda spot: spot.time):
        rows = [_split(sketch, site, row, spot) for row in rows]


def passing_note(sketch: Sketch, site: Site, place: float, choice: float) -> None:
    """Lead a line, or the upper voices of a chord, to the next event by way of other notes."""
    if not site.after:
        # In an unbroken run of one pitch there is no room between notes, so one of them gives way.
        rows = sketch.at(site)
        if sketch.passage.role in LINES and not site.anchored and rows[-1][PITCH] in sketch.heading:
            interval = _passing_interval(sketch, rows, [], site.bar, choice)
            for row in rows:
                row[PITCH] += interval
        return
    # Late in the gap, where it is heard as leading somewhere.
    spot = _pick(site.after[len(site.after) // 2 :][-4:], place)
    rows = [row for row in sketch.at(site) if row[END] <= site.limit + BEAT // 4]
    if len(rows) == 2 and (rows[1][PITCH] - rows[0][PITCH]) % 12 == 0:
        voices = [rows]
    else:
        voices = [[row] for row in rows[len(site.notes) > 1 :][::-1][: 1 + (choice < TWO_VOICES)]]
    sounding = [row for row in sketch.at(site) if row[END] > spot.time]
    for voice in voices:
        others = [row[PITCH] for row in sounding if row not in voice]
        interval = _passing_interval(sketch, voice, others, spot.bar, choice)
        for row in voice if interval else ():
            moved = _split(sketch, site, row, spot)
            moved[PITCH] += interval
            sounding = [moved if other is row else other for other in sounding]


def _passing_interval(
    sketch: Sketch, voice: list[Row], others: list[int], bar: int, choice: float
) -> int:
    """The step to a pitch between this one and the next event's nearest, or 0 if none fits."""
    pitches = tuple([row[PITCH] for row in voice])
    aim = min(sketch.heading, key=lambda other: abs(other - pitches[-1]))
    steps = sketch.passage.derive(_passing_steps)(pitches, aim, tuple(others), bar)
    return steps[: 1 + (choice * 10 % 1 > PLAINEST_STEP)][-1] if steps else 0


def _passing_steps(passage: Passage) -> Callable[[Chord, int, Chord, int], list[int]]:
    """Gives the steps that a voice may take towards its aim in a bar, the best first."""
    weights: Floats = passage.derive(bar_harmony) + passage.derive(passing_harmony)
    allowed, pulls = passage.palette.allowed.tolist(), np.sqrt(weights).tolist()

    @cache
    def steps(voice: Chord, aim: int, others: Chord, bar: int) -> list[int]:
        pitch, reach = voice[-1], 4 if others else 7
        options = [
            (pulls[bar][new % 12] / (1 + abs(new - pitch) + abs(new - aim)) ** 2, new - pitch)
            for new in range(max(pitch - reach, 0), min(pitch + reach + 1, 128))
            if allowed[new]
            and pulls[bar][new % 12]
            and new != pitch
            and (others or new != aim)
            and all(allowed[max(own + new - pitch, 0)] for own in voice)
            and not any(_rubs(new, other, above=pitch > other) for other in others)
        ]
        return [step for _, step in sorted(options, reverse=True)]

    return steps


def _rubs(pitch: int, other: int, above: bool) -> bool:
    """It would clash with the other voice, cross it, or crowd it where that is muddy."""
    apart = pitch - other if above else other - pitch
    return apart < (3 if pitch < MUD_LINE else 2) or apart % 12 in (1, 6, 11)


def spread(sketch: Sketch, site: Site, order: float, pace: float) -> None:
    """Let a chord's upper notes enter one by one over its bass."""
    bass, *upper = sketch.at(site)
    if order > RISING:
        upper.reverse()
    slow = pace > 1 - SLOW_SPREAD and len(site.after) >= 2 * len(upper) + 2
    spots = site.after[:: 1 + slow]
    if len(upper) > 2 and pace < TOP_TWO_ONLY:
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
    """Stop the short notes of the event before this one, so that they do not run past a time."""
    passage = sketch.passage
    if site.notes[0] == 0:
        return
    onset = passage.onsets[passage.event[site.notes[0]]]
    for index in passage.derive(sites_of)[passage.event[site.notes[0]] - 1].notes:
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
