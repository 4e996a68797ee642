"""From bars as ABC implies them to bars as a score prints them: parts, repeats and endings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

from phasewalk.formats.abc.fields import parts_in
from phasewalk.formats.abc.tune import Bar, Event, Setting, Tune, TuneError
from phasewalk.formats.scores.repeats import FROM_THE_SIGN, FROM_THE_TOP, jump_in
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES


def entered_late(voices: Sequence[tuple[list[Bar], Mapping[int, int]]]) -> list[list[Bar]]:
    """A voice that sits out a part rests through it.

    With each voice comes, for the first bar of each part, the voice's own bar at that place.
    """
    longest = max((bars for bars, _ in voices), key=len, default=[])
    found = []
    for bars, entries in voices:
        padded, taken = list[Bar](), 0
        for start, own in entries.items():
            padded += bars[taken:own]
            padded += [
                _silent(bar, bars[0].setting) for bar in longest[len(padded) : start] if bars
            ]
            taken = own
        padded += bars[taken:]
        # Where each voice is written out whole, its parts were not waiting for another's.
        found.append(padded if len(padded) <= len(longest) else bars)
    return [bars for bars in found if bars]


def _silent(bar: Bar, setting: Setting) -> Bar:
    rest = Event([], bar.beats, replace(setting, metre=bar.setting.metre))
    return replace(bar, layers=[[rest]], closing=[], label="", rests=0)


def staves_of(tune: Tune) -> list[list[Bar]]:
    """Every voice with the same bars and signs, and the parts in their playing order."""
    if any(sum(bar.beats for bar in bars) > MAX_BEATS for bars in tune.voices):
        raise TuneError(f"It lasts over {MAX_BEATS:,} beats. Split it into tunes.")
    voices = [[piece for bar in bars for piece in _barred(bar)] for bars in tune.voices]
    for bars in voices:
        _place_codas(bars)
    _share_signs(voices)
    spans = _spans(voices[0], parts_in(tune.order))
    if sum(stop - start for start, stop in spans) * len(voices) > MAX_NOTES:
        raise TuneError(f"It has over {MAX_NOTES:,} bars in all. Split it into tunes.")
    return [
        [bar for n, (a, b) in enumerate(spans) for bar in _with_repeats(bars[a:b], is_first=not n)]
        for bars in voices
    ]


def full_length(bar: Bar) -> Fraction:
    return 4 * Fraction(*(bar.setting.metre or (4, 4)))


def _barred(bar: Bar) -> list[Bar]:
    """A bar line is often left out at the end of a line, and sometimes everywhere."""
    full, beats, events = full_length(bar), bar.beats, bar.layers[0]
    if beats <= full or len(bar.layers) > 1:
        return [bar]
    is_free = bar.setting.metre is None
    is_long = beats > 4 * full if is_free else beats >= 2 * full
    cuts, since = [0], Fraction()
    for n, event in enumerate(events):
        whole = since and (since >= full if is_free else since % full == 0)
        if whole and (is_long or event.starts_line) and not events[n - 1].grace and event.beats:
            cuts.append(n)
            since = Fraction()
        since += event.beats
    pieces = [Bar([events[a:b]]) for a, b in pairwise([*cuts, len(events)])]
    pieces[0] = replace(bar, layers=pieces[0].layers, times=0, line="", closing=[])
    pieces[-1] = replace(pieces[-1], times=bar.times, line=bar.line, closing=bar.closing)
    return pieces


def _place_codas(bars: Sequence[Bar]) -> None:
    """The sign to leave by closes its bar, and the one that the coda starts with opens its own."""
    has_jumped = False
    for before, bar in pairwise(bars):
        marks = [m for e in before.layers[0] for m in (*e.decorations, *e.texts)] + before.closing
        jumps = any(type(jump_in(mark)) in FROM_THE_TOP | FROM_THE_SIGN for mark in marks)
        has_jumped |= jumps
        opening = bar.layers[0][0].decorations
        if jumps and "!coda" in before.closing:
            before.closing.remove("!coda")
            opening.append("coda")
        elif not has_jumped and "coda" in opening:
            opening.remove("coda")
            before.closing.append("!coda")


def _share_signs(voices: Sequence[list[Bar]]) -> None:
    """Repeat signs are often written in one voice only, and a voice may stop early."""
    if len(voices) == 1:
        return
    longest = max(voices, key=len)
    lines = list(accumulate(bar.beats for bar in longest))
    signed = [bars for bars in voices if any(bar.times for bar in bars)]
    for bars in voices:
        own = list(accumulate(bar.beats for bar in bars))
        wrong = next((n for n, end in enumerate(own[:-1]) if end != lines[n]), None)
        for other in signed:
            both = enumerate(zip(bars, other, strict=False))
            if any(bars is each for each in signed):
                wrong = next((n for n, (a, b) in both if a.times != b.times), wrong)
            elif len(bars) > len(other):
                wrong = next(n for n, bar in enumerate(other) if bar.times)
        if wrong is not None:
            raise TuneError(
                f"Its voices differ in their lengths or repeats at bar {wrong + 1}. "
                "Give them the same bar lines."
            )
    for bars in voices:
        setting = bars[-1].layers[0][-1].setting
        bars += [_silent(bar, setting) for bar in longest[len(bars) :]]
    for together in zip(*voices, strict=True):
        for name in ("opens", "times", "starts_ending", "line", "label"):
            values = [getattr(bar, name) for bar in together]
            for bar in together:
                setattr(bar, name, next(filter(None, values), values[0]))


def _spans(bars: Sequence[Bar], order: str) -> list[tuple[int, int]]:
    """The first bar and the end of each part, as played. What precedes them is an introduction."""
    starts = [n for n, bar in enumerate(bars) if len(bar.label) == 1 and bar.label.isupper()]
    if not (order and starts):
        return [(0, len(bars))]
    spans = {bars[a].label: (a, b) for a, b in pairwise([*starts, len(bars)])}
    if len(spans) < len(starts):
        if "".join(bars[n].label for n in starts) == order:
            return [(0, len(bars))]
        raise TuneError("Two parts have the same P: label. Give each its own.")
    if missing := sorted(set(order) - spans.keys()):
        raise TuneError(f"Its P: field plays part {missing[0]}, which it lacks. Label that part.")
    return [(0, starts[0])] * bool(starts[0]) + [spans[label] for label in order]


def _with_repeats(section: Sequence[Bar], *, is_first: bool) -> list[Bar]:
    """With each ending's extent, and a start sign wherever ABC leaves one to be understood.

    That is at the latest double bar or repeat sign. abc2midi treats double bars differently.
    """
    bars = [replace(bar) for bar in section]
    _mark_endings(bars)
    start, is_open = 0, False
    for n, bar in enumerate(bars):
        before = bars[n - 1] if n else Bar()
        is_past = not bar.ending and (before.times or before.ending)
        is_section = not (bar.ending or is_open) and before.line in ("double", "final")
        if bar.opens and is_open and not is_past:
            # The section before was opened and never closed.
            before.times = 2
        if bar.opens or is_past or is_section:
            start, is_open = n, bar.opens
        if bar.times and (start or not is_first):
            bars[start].opens = True
    return bars


def _mark_endings(bars: Sequence[Bar]) -> None:
    starts = [n for n, bar in enumerate(bars) if bar.starts_ending]
    size = 1
    for start, following in pairwise([*starts, len(bars)]):
        passes, end = bars[start].starts_ending, start
        is_first = 1 in passes
        while end + 1 < following and not (bars[end].times or bars[end + 1].opens):
            if bars[end].line and not is_first:
                break
            end += 1
        has_next = end + 1 == following < len(bars) and 1 not in bars[following].starts_ending
        if has_next:
            bars[end].times = bars[end].times or 2
        elif not (is_first and bars[end].times):
            # A last ending is often left open, and runs on into the next section.
            end = min(end, start + size - 1) if not bars[end].line or bars[end].times else end
        for bar in bars[start : end + 1]:
            bar.ending = passes
        size = end + 1 - start
