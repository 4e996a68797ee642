"""The form that a song gets when none is written out."""

from itertools import accumulate, product

from phasewalk.music.form import LOOP_SECTIONS, Entry, Form

#: For each named form, its orders of sections from the shortest, in units of about four bars.
FORMS = {
    "club": (
        "intro:2 build:1 drop:2 B:2 drop:2 outro:2",
        "intro:2 verse:2 build:1 drop:2 B:2 build:1 drop:2 outro:2",
        "intro:2 verse:2 build:1 drop:4 breakdown:2 B:2 build:1 drop:4 outro:2",
        "intro:4 verse:2 build:2 drop:4 breakdown:2 B:2 build:2 drop:4 outro:4",
    ),
    "song": (
        "intro:1 verse:2 chorus:2 B:2 chorus:2 outro:1",
        "intro:1 verse:2 chorus:2 verse:2 B:2 chorus:2 outro:2",
        "intro:1 verse:2 build:1 chorus:2 verse:2 chorus:2 B:2 chorus:2 outro:2",
        "intro:1 verse:4 build:1 chorus:2 verse:2 build:1 chorus:2 B:2 breakdown:1 chorus:4 "
        "outro:2",
    ),
    "beat": (
        "intro:1 chorus:2 verse:2 B:2 chorus:2 outro:1",
        "intro:1 chorus:2 verse:4 chorus:2 B:2 build:1 chorus:2 outro:1",
        "intro:1 chorus:2 verse:4 chorus:2 verse:4 B:2 build:1 chorus:2 outro:1",
        "intro:2 chorus:2 verse:4 build:1 chorus:2 verse:4 B:2 build:1 chorus:4 outro:2",
    ),
}
SECONDS, UNIT = 150, 4
#: As shares of a song's length: what the usual unit is worth, and the half minute either way.
OTHER_UNIT, MOST_MISS = 0.14, 0.2
#: A source with more bars than this is no loop, and its length does not set the sections'.
LONGEST_LOOP = 32


def default_form(
    name: str, loop_bars: int, bar_seconds: float, bars: int, *, has_drums: bool
) -> Form:
    """Near two and a half minutes or, if `bars` is not 0, exactly that long.

    >>> form = default_form("song", 4, 2.4, 0, has_drums=True)
    >>> " ".join(f"{entry.name}:{entry.bars}" for entry in form)
    'intro:4 verse:8 build:4 chorus:8 verse:8 chorus:8 B:8 chorus:8 outro:8'
    """
    if 0 < bars < len(FORMS[name][0].split()):
        return (Entry("A", bars),)
    options = []
    for unit, text in product((UNIT, 2 * UNIT, UNIT / 2, 4 * UNIT), FORMS[name]):
        form = _in_bars(text, unit, loop_bars, has_drums=has_drums)
        miss = abs(sum(entry.bars for entry in form) / (bars or SECONDS / bar_seconds) - 1)
        cost = miss + OTHER_UNIT * (unit != UNIT)
        if bars:
            fitted = _stretched(form, bars)
            lost = len(form) - len(fitted)
            options.append((cost + _unevenness(fitted) + lost, fitted))
        else:
            options.append((cost + (miss > MOST_MISS), form))
    return min(options, key=lambda option: option[0])[1]


def _in_bars(text: str, unit: float, loop_bars: int, *, has_drums: bool) -> Form:
    """A build needs drums under it."""
    pairs = (word.split(":") for word in text.split() if has_drums or "build" not in word)
    return tuple(Entry(kind, _in_laps(kind, round(unit * int(n)), loop_bars)) for kind, n in pairs)


def _unevenness(form: Form) -> float:
    """Music is heard in phrases of four bars, or else two."""
    return sum(0.1 * (entry.bars % 4 > 0) + 0.3 * (entry.bars % 2) for entry in form)


def _in_laps(kind: str, bars: int, loop_bars: int) -> int:
    """Whole laps of the loop, unless it is much longer."""
    is_long = loop_bars > LONGEST_LOOP or (loop_bars >= 2 * bars and kind not in LOOP_SECTIONS)
    return bars if is_long else loop_bars * max(round(bars / loop_bars), 1)


def _stretched(form: Form, bars: int) -> Form:
    unit = next((unit for unit in (4, 2) if bars >= unit * len(form)), 1)
    total = sum(entry.bars for entry in form)
    ends = [unit * round(end * bars / total / unit) for end in accumulate(e.bars for e in form)]
    lengths = (b - a for a, b in zip([0, *ends], [*ends[:-1], bars], strict=False))
    return tuple(Entry(entry.name, n) for entry, n in zip(form, lengths, strict=True) if n > 0)
