"""Strophic, binary, ternary and rondo forms, told from where the tune comes back."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phasewalk.music.table import Floats, Ints, Mask, Table
from phasewalk.report.subject import Subject
from phasewalk.report.tune import SILENT, Tune, degrees_in_bars, first_full_bar, likeness

#: In bars as played. Every bar is compared with every other, so a longer piece is not named.
SHORTEST, LONGEST = 16, 800
#: A theme is known by this many bars, and a part of a form has this many at least.
HEAD, PART = 4, 8
#: The likeness of a passage that is played again, and of one that returns with some changes.
REPEATED, RETURNED = 0.85, 0.65
#: In bars. A longer first part under a repeat sign may be a sonata's exposition, and a longer
#: stanza a verse with its chorus.
LONGEST_FIRST_PART, LONGEST_STANZA = 24, 24


class Part(NamedTuple):
    name: str
    #: Indexes of bars as they are played.
    first: int
    stop: int


Form = tuple[str, list[Part]]


def named_form(subject: Subject, tune: Tune) -> dict[str, Any] | None:
    """None unless the form is plain."""
    bars, places = subject.played_bars, subject.written_places
    if not SHORTEST <= len(bars) <= LONGEST or not subject.key.is_clear:
        return None
    degrees = degrees_in_bars(tune.notes, subject, bars)
    # A pickup is no part of the theme that returns.
    opening = first_full_bar(degrees)
    bars, degrees = bars[opening:], degrees[opening:]
    alike = np.array([likeness(bar, degrees) for bar in degrees])
    if len(bars) < SHORTEST or _is_loop(alike):
        return None
    found = _strophic(subject, tune.solo, bars) or _binary(alike)
    if not found:
        kept = _without_repeats(places[bars])
        bars, found = bars[kept], _with_returns(alike[np.ix_(kept, kept)])
    if not found:
        return None
    parts = []
    for name, first, stop in found[1]:
        own = bars[first:stop]
        parts.append(
            {
                "part": name,
                "first_bar": subject.ruler.numbers[own[places[own].argmin()]],
                "last_bar": subject.ruler.numbers[own[places[own].argmax()]],
            }
        )
    return {"name": found[0], "parts": parts}


def _without_repeats(places: Ints) -> Ints:
    """The indexes of the bars that are played for the first time, or in a da capo."""
    firsts = np.sort(np.unique(places, return_index=True)[1])
    restarts = firsts[-1] + np.flatnonzero(places[firsts[-1] :] == places[0])
    return np.append(firsts, np.arange(restarts[0], len(places))) if len(restarts) else firsts


def _match(alike: Floats, first: int, second: int, length: int) -> float:
    """The likeness of two passages. Bars past the end count as unlike."""
    return float(np.trace(alike[first : first + length, second : second + length])) / max(length, 1)


def _is_loop(alike: Floats) -> bool:
    """Whether it opens with one or two bars that go round and round."""
    return any(_match(alike, 0, lag, PART - lag) >= REPEATED for lag in (1, 2))


def _statements(alike: Floats, first: int, length: int) -> list[int]:
    """The first bar of each playing of the passage at `first`."""
    found = [first]
    for bar in range(first + length, len(alike)):
        here, later = (_match(alike, first, start, length) for start in (bar, bar + 1))
        if bar >= found[-1] + length and here >= max(RETURNED, later):
            found.append(bar)
    return found


def _strophic(subject: Subject, solo: Table | None, bars: Ints) -> Form | None:
    """A solo part that has the same stanza after each of its rests."""
    if solo is None:
        return None
    degrees = degrees_in_bars(solo, subject, bars)
    sung = (degrees != SILENT).mean(axis=1) > 0.4
    edges = np.flatnonzero(np.diff(sung, prepend=False, append=False)).reshape(-1, 2).tolist()
    if len(edges) < 2:
        return None
    first = edges[0][0]
    alike = np.array([likeness(bar, degrees) for bar in degrees])
    entries = [start for start, _ in edges if _match(alike, first, start, HEAD) >= RETURNED]
    # A stanza may itself open with the same line twice.
    entries = [first, *(start for start in entries if start >= first + PART)]
    if len(entries) < 2:
        return None
    length = max(stop for _, stop in edges if stop <= entries[1]) - first
    if not PART <= length <= LONGEST_STANZA:
        return None
    own = np.flatnonzero(sung[first : first + length])
    padded = np.pad(alike, (0, length))
    matches = [float(padded[first + own, start + own].mean()) for start in entries]
    stanzas = [Part("stanza", start, min(start + length, len(bars))) for start in entries]
    covered = len(entries) * len(own) / sung.sum()
    if min(matches) >= REPEATED and covered >= 0.9:
        return "strophic", stanzas
    if len(entries) >= 3 and min(matches) >= RETURNED and covered >= 0.7:
        return "modified strophic", stanzas
    return None


def _binary(alike: Floats) -> Form | None:
    """Two different parts, each played twice."""
    for length in range(PART, LONGEST_FIRST_PART + 1):
        middle = 2 * length
        second = (len(alike) - middle) // 2
        if second < length or _match(alike, 0, length, length) < REPEATED:
            continue
        if _match(alike, middle, middle + second, second) < REPEATED:
            continue
        # A part that is itself played twice over, or that copies the first, makes another form.
        if _match(alike, 0, middle, length) >= RETURNED or _has_repeat(alike, middle, second):
            continue
        parts = [Part("first part", 0, length), Part("second part", middle, middle + second)]
        returns = [bar for bar in _statements(alike, 0, HEAD) if middle < bar < middle + second]
        if returns and second > length:
            return ("rounded binary", parts) if length <= 2 * PART else None
        return "binary", parts
    return None


def _has_repeat(alike: Floats, first: int, length: int) -> bool:
    half = length // 2
    return half >= PART and _match(alike, first, first + half, half) >= REPEATED


def _with_returns(alike: Floats) -> Form | None:
    """Ternary or rondo: the opening comes back whole after music that is unlike it."""
    starts = _statements(alike, 0, PART)
    if len(starts) < 2:
        return None
    # The refrain lasts for as long as all its statements agree.
    length, room = PART, min(np.diff(starts))
    while length + 2 <= room and all(
        _match(alike, length, start + length, 2) >= RETURNED for start in starts[1:]
    ):
        length += 2
    refrains = list[Part]()
    for start in starts:
        is_again = bool(refrains) and start - refrains[-1].stop < HEAD
        first = refrains.pop().first if is_again else start
        refrains.append(Part("refrain", first, min(start + length, len(alike))))
    episodes = [Part("episode", before.stop, after.first) for before, after in pairwise(refrains)]
    if not episodes:
        return None
    return _ternary(alike, episodes) or _rondo(alike, refrains, episodes)


def _is_known(alike: Floats, bars: range, among: range) -> Mask:
    """For each of the `bars`, whether it lies in a run of `HEAD` that is also among the others."""
    block = alike[bars.start : bars.stop, among.start : among.stop]
    rows, columns = block.shape[0] - HEAD + 1, block.shape[1] - HEAD + 1
    if min(rows, columns) < 1:
        return np.zeros(len(bars), bool)
    runs = np.mean([block[n : n + rows, n : n + columns] for n in range(HEAD)], axis=0)
    is_in_run = np.zeros(block.shape, bool)
    for n in range(HEAD):
        is_in_run[n : n + rows, n : n + columns] |= runs >= RETURNED
    return np.asarray((is_in_run & (block >= 0.5)).any(axis=1))


def _ternary(alike: Floats, episodes: list[Part]) -> Form | None:
    count = len(alike)
    *shorter, longest = sorted(episodes, key=_length)
    back = longest.stop
    # The first part is as much of the opening as the return has too.
    is_kept = _is_known(alike, range(back), range(back, count))
    middle = int(np.argmax(np.cumsum(is_kept - 0.5))) + 1
    # The last bar of four may be changed to lead on.
    middle += middle % HEAD == HEAD - 1
    if shorter and _length(longest) < 1.5 * _length(shorter[-1]):
        return None
    if shorter and _length(longest) >= 3 * _length(shorter[-1]):
        # Beside so long a middle, the return may be cut short.
        middle = max(middle, longest.first)
    elif any(episode.stop > middle and episode.first < back for episode in shorter):
        return None
    if middle < PART or back - middle < max(PART, count // 8) or back - middle > 3 * middle:
        return None
    if np.mean(_is_known(alike, range(back, count), range(middle))) < 0.7:
        return None
    parts = [("first part", 0, middle), ("middle", middle, back), ("return", back, count)]
    return "ternary", [Part(*part) for part in parts]


def _rondo(alike: Floats, refrains: list[Part], episodes: list[Part]) -> Form | None:
    """Two episodes that differ, are of like weight, and are more than the middle of a theme."""
    lengths = [length for length in map(_length, episodes) if length > PART]
    coda = len(alike) - refrains[-1].stop
    if len(lengths) < 2 or max(lengths) >= 3 * min(lengths) or coda > len(alike) // 4:
        return None
    # A sonata's exposition is played twice before anything else is.
    if _match(alike, 0, refrains[1].first, refrains[1].first) >= REPEATED:
        return None
    spans = [range(first, stop) for _, first, stop in episodes if stop - first > PART]
    # An episode that comes back at its own pitch may as well belong to a ternary's outer parts.
    if any(np.mean(_is_known(alike, later, spans[0])) >= 0.5 for later in spans[1:]):
        return None
    return "rondo", sorted([*refrains, *episodes], key=lambda part: part.first)


def _length(part: Part) -> int:
    return part.stop - part.first
