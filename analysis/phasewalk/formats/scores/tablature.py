"""Strings and frets for the notes of a take. A note's stop is its string and its fret."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from xml.etree.ElementTree import fromstring

import numpy as np
from music21 import pitch

from phasewalk.formats.scores.layout import Head, Staff, remembered

#: By the number of strings, from the first: bass, five-string bass, and guitars.
TUNINGS = {4: (43, 38, 33, 28), 5: (43, 38, 33, 28, 23), 7: (64, 59, 55, 50, 45, 40, 35)}
GUITAR = (64, 59, 55, 50, 45, 40)
#: The frets that a hand reaches without moving, and those of the neck.
STRETCH, LAST_FRET = 3, 24
#: Costs, beside that of 1 for each fret that the hand moves.
MOVED, PAST_THE_NECK, STILL_RINGING, IMPOSSIBLE = 50, 200, 400, 10_000


def tuning_of(staff: Staff) -> dict[int, int]:
    """Each open string's pitch as it sounds. Empty if the staff has no frets."""
    seen: dict[int, Counter[int]] = defaultdict(Counter)
    for head in staff.heads:
        if stop := remembered(head.member, "stop"):
            seen[stop[0]][head.pitch - stop[1]] += 1
    if not seen:
        return {}
    played = {string: counts.most_common(1)[0][0] for string, counts in seen.items()}
    declared = _declared(staff)
    # The frets have the say, since files differ over capos and octaves.
    gaps = Counter(played[string] - declared[string] for string in played if string in declared)
    gap = gaps.most_common(1)[0][0] if gaps else 0
    return {string: open_pitch + gap for string, open_pitch in declared.items()} | played


def _declared(staff: Staff) -> dict[int, int]:
    texts = (remembered(measure, "staff_details") for measure in staff.measures)
    details = fromstring(next(filter(None, texts), "<none/>"))
    tunings = details.findall("staff-tuning")
    lines = max(int(details.findtext("staff-lines") or 0), len(tunings))
    return {
        lines + 1 - int(line.get("line", 1)): round(float(line.findtext("tuning-alter") or 0))
        + pitch.Pitch(line.findtext("tuning-step", "") + line.findtext("tuning-octave", "")).midi
        for line in tunings
    } or dict(enumerate(TUNINGS.get(lines if staff.is_tablature else 6, GUITAR), 1))


def set_frets(staff: Staff, tuning: Mapping[int, int]) -> None:
    """Give a stop to each note that lacks one, near where the hand is, one note to a string."""
    heads = sorted((head for head in staff.heads if head.length), key=_onset)
    frets = (stop[1] for head in heads if (stop := remembered(head.member, "stop")))
    hand = next(filter(None, frets), 1)
    latest: dict[int, Head] = {}
    for _, group in groupby(heads, _onset):
        together = list(group)
        for head in together:
            for string, last in latest.items() if head.tie in ("stop", "continue") else ():
                if last.pitch == head.pitch and not remembered(head.member, "stop"):
                    head.member.editorial.stop = string, last.member.editorial.stop[1]
        bar, offset = _onset(together[0])
        ringing = {s for s, h in latest.items() if h.bar == bar and h.offset + h.length > offset}
        stops = [remembered(head.member, "stop") for head in together]
        if not all(stops) or len({stop[0] for stop in stops}) < len(stops):
            _choose(together, tuning, hand, ringing)
        for head in together:
            if stop := remembered(head.member, "stop"):
                latest[stop[0]], hand = head, stop[1] or hand


def _onset(head: Head) -> tuple[int, Fraction]:
    return head.bar, head.offset


def _choose(heads: Sequence[Head], tuning: Mapping[int, int], hand: int, ringing: set[int]) -> None:
    from scipy.optimize import linear_sum_assignment

    def cost(head: Head, string: int) -> float:
        stop, fret = remembered(head.member, "stop"), head.pitch - tuning[string]
        if stop and stop[0] == string:
            return 0
        if fret < 0:
            return IMPOSSIBLE
        hard = PAST_THE_NECK * (fret > LAST_FRET) + STILL_RINGING * (string in ringing)
        moved = MOVED * bool(stop) * (10 if head.tie in ("stop", "continue") else 1)
        # Low frets are preferred, or a rising line would climb one string.
        shift = max(abs(fret - hand) - STRETCH, 0) if fret else hand / 4
        return shift + fret / 3 + hard + moved

    strings = list(tuning)
    costs = np.array([[cost(head, string) for string in strings] for head in heads])
    rows, columns = linear_sum_assignment(costs)
    chosen = dict(zip(rows.tolist(), columns.tolist(), strict=True))
    for n, head in enumerate(heads):
        # A chord that no hand can hold still shows each note's own fret.
        is_placed = n in chosen and costs[n, chosen[n]] < IMPOSSIBLE
        place = chosen[n] if is_placed else int(costs[n].argmin())
        if 0 < costs[n, place] < IMPOSSIBLE or not remembered(head.member, "stop"):
            head.member.editorial.stop = strings[place], max(head.pitch - tuning[strings[place]], 0)
