"""Phrases: they end at a fermata, or where several signs of a close fall in one bar."""

import numpy as np

from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table, ticks
from phasewalk.report.harmonies import Entry
from phasewalk.report.subject import Subject
from phasewalk.report.tune import Tune, degrees_in_bars, first_full_bar, likeness

#: What each sign adds to a bar's score, and the score at which a phrase ends there.
CADENCES = {"perfect authentic": 2.8, "imperfect authentic": 1.4, "half": 1.0}
LONG_NOTE, REST, THINNING, RETURN, FOURTH_BAR, EIGHTH_BAR = 0.4, 0.7, 0.6, 1.2, 0.8, 0.5
HANDOVER, REPEAT_SIGN, ENOUGH = 1.5, 5.0, 2.75
#: Without a cadence, it takes two of the signs in `_breaths`, or a stronger one.
LEAST_BREATH = 0.9
#: In bars. A longer stretch probably hides an end, so its start is not given.
SHORTEST, LONGEST = 2, 10
#: A passage returns if it is this like one that started up to this many bars before.
ALIKE, FURTHEST = 0.75, 64


def phrases(subject: Subject, tune: Tune, cadences: list[Entry]) -> list[Entry]:
    ruler = subject.ruler
    bars = np.unique(ruler.struck_in(subject.pitched["start"]))

    def index(times: Ints) -> Ints:
        return (bars.searchsorted(ruler.struck_in(times), "right") - 1).clip(min=0)

    degrees = degrees_in_bars(tune.notes, subject, bars)
    opening = first_full_bar(degrees)
    counted = bars - bars[opening] + 1
    breaths = _breaths(subject, tune.notes, bars)
    if tune.solo is not None:
        is_solo = tune.notes["parent"] == tune.solo["parent"][0]
        breaths[index(tune.notes["start"][:-1][np.diff(is_solo)])] += HANDOVER
    breaths += REPEAT_SIGN * _is_at_repeat_sign(subject.written_places[bars])
    scores = breaths + RETURN * _is_before_return(degrees)
    scores += FOURTH_BAR * (counted % 4 == 0) + EIGHTH_BAR * (counted % 8 == 0)
    starts = np.array([ticks(cadence["start"]) for cadence in cadences], np.int64)
    closes = dict(zip(index(starts).tolist(), cadences, strict=True))
    # Counting bars is not enough: the music must close or breathe.
    scores[(breaths < LEAST_BREATH) & ~np.isin(np.arange(len(bars)), [*closes])] = 0
    for bar, cadence in closes.items():
        scores[bar] += CADENCES.get(cadence["cadence"], 0)
    fermatas = set(index(subject.fermatas).tolist())
    # Three fermatas or more mark every phrase, as in a chorale.
    ends = fermatas | (_peaks(scores, opening) if len(fermatas) < 3 else set())
    ends = {end for end in ends if end < len(bars) - 1 and end >= opening}
    if not ends:
        return []
    if max(ends) < len(bars) - SHORTEST or len(bars) - 1 in fermatas:
        ends.add(len(bars) - 1)
    found, first = [], opening
    for end in sorted(ends):
        is_whole = bars[end] - bars[first] < LONGEST
        found.append(
            {
                "first_bar": ruler.numbers[bars[first]] if is_whole else None,
                "last_bar": ruler.numbers[bars[end]],
                "last_downbeat": int(ruler.downbeats[bars[end]]) / BEAT,
                "cadence": closes[end]["cadence"] if end in closes else None,
            }
        )
        first = end + 1
    return found


def _breaths(subject: Subject, tune: Table, bars: Ints) -> Floats:
    """Each bar's score for a long note or a rest in the tune, and for fewer attacks than before."""
    ruler = subject.ruler
    lengths = np.diff(ruler.bars.lines)[ruler.bars.index(ruler.downbeats[bars])]
    own = bars.searchsorted(ruler.struck_in(tune["start"]))
    nexts = np.append(tune["start"][1:], tune["end"][-1])
    longest, rests = np.zeros((2, len(bars)))
    np.maximum.at(longest, own, (nexts - tune["start"]) / lengths[own])
    np.maximum.at(rests, own, (nexts - tune["end"]) / lengths[own])
    attacks = np.unique(ruler.struck_in(np.unique(subject.pitched["start"])), return_counts=True)[1]
    is_long = longest >= np.maximum(0.5, 1.5 * np.roll(longest, 1))
    is_thinner = attacks < 0.75 * np.roll(attacks, 1)
    # A rest that every bar has is part of a figure.
    is_rest = (rests >= 1 / 8) & (rests > np.roll(rests, 1))
    return np.asarray(LONG_NOTE * is_long + REST * is_rest + THINNING * is_thinner)


def _is_at_repeat_sign(places: Ints) -> Mask:
    """Whether each bar closes a repeated passage, in any playing of it."""
    moves = np.diff(places)
    closing = places[:-1][moves <= -SHORTEST]
    is_second_ending = np.append(False, moves > 1) & np.isin(places - 1, closing)
    return np.asarray(np.isin(places, closing) | is_second_ending)


def _is_before_return(degrees: Ints) -> Mask:
    """Whether the next two bars start something that has been heard before."""
    count = len(degrees)
    starts, goes_on = np.zeros((2, count), bool)
    for lag in range(3, min(FURTHEST, count - 2) + 1):
        alike = likeness(degrees[lag:], degrees[:-lag])
        is_again = alike[:-1] + alike[1:] > 2 * ALIKE
        starts[lag - 1 : count - 2] |= is_again
        goes_on[lag : count - 2] |= is_again[1:] & (alike[:-2] > 0.6)
    return starts & ~goes_on


def _peaks(scores: Floats, opening: int) -> set[int]:
    """The bars that score enough, and more than those beside them."""
    ends = set[int]()
    for bar in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= ENOUGH)].tolist():
        if bar >= opening + SHORTEST and ends.isdisjoint((bar - 1, bar + 1)):
            ends.add(bar)
    return ends
